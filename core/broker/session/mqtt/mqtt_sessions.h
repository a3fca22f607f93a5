/*
 * How the rest of the broker calls the part that keeps MQTT sessions. Loop thread.
 */
#pragma once

#include "broker/session/session_state.h"

void mqtt_sessions_init(struct broker *broker);

/* Changes nothing that is stored. */
void mqtt_sessions_free(struct broker *broker);

/* Call before a batch closes. */
void mqtt_sessions_save(struct broker *broker);

/* Loads an MQTT record, unless it belongs to none of `slots`. False if it is damaged. */
bool mqtt_sessions_restore(struct broker *broker, const struct record *record, slot_set slots);

/* Call once all records of `slots` are loaded. */
void mqtt_sessions_resume(struct broker *broker, slot_set slots);

/* Ends the connections that depend on `slots`, and leaves the records for the new owner. */
void mqtt_sessions_release(struct broker *broker, slot_set slots);

/* The main slot while a session has a connection, since that could not follow it. Else none. */
slot_set mqtt_sessions_pinned_slots(const struct broker *broker);

/* Attaches an MQTT connection's consumer to its backlog, or to a group of which it is a member. */
bool mqtt_attach(struct consumer *consumer, const struct consumer_spec *spec,
		 struct status *status);

/* Call when a consumer has left a lasting backlog. */
void mqtt_note_detached(struct queue *backlog);

/* The observer's `deleting_backlog`. */
void mqtt_end_session(struct queue *backlog);

/* Call when a connection that has `mqtt` set ends, after its consumers have closed. */
void mqtt_end_connection(struct session *connection);

/* Call before routing a send of a connection that has `mqtt` set, so that it passes no will. */
void mqtt_send_due_wills(struct session *connection);

/* Whether the connection's user may still consume by each filter of its session. */
bool mqtt_check_filters(const struct session *connection, struct status *status);

/* The packet ids of the sends that have not been released. The connection must have `mqtt` set. */
bool mqtt_has_received(const struct session *connection, uint16_t packet_id);
void mqtt_note_received(struct session *connection, uint16_t packet_id);

/* Refuses a connection whose session this node does not have, or that has been deleted. */
bool mqtt_check_connected(const struct session *connection, struct status *status);
