/*
 * What the broker keeps for MQTT sessions. Private to this folder, and to operators' views. Loop
 * thread.
 *
 * The main slot's owner routes all topics, so it has each session's filters, its will, and the
 * packet ids of its sends: those change in the same commit as the messages that they concern. A
 * clean session's backlog is there too. A lasting one is with the owner of its own slot, together
 * with the packet ids of its deliveries and its expiry. Deleting a backlog is what ends a session.
 */
#pragma once

#include "broker/api/mqtt.h"
#include "broker/session/session_state.h"

/* A record that is written at most twice in a batch, however often it changes. */
struct changing_record {
	struct link link; /* in `unsaved`, if it has changed since it was written */
	uint64_t batch;   /* in which it was last written */
	void (*write)(struct changing_record *record);
};

struct mqtt_sessions {
	struct name_map by_client_id;
	struct list all;
	size_t connected_count;
	struct name_map filters; /* see struct session_filter */
	struct list wills;
	struct list backlogs; /* the lasting ones that this node serves */
	struct list unsaved;
	id_set emptied_group_ids;
	struct task delete_groups;
	struct log_throttle log;
	struct broker *broker;
};

/* It exists while it has a connection, a filter, a packet id or a will. */
struct mqtt_session {
	struct named named; /* the client id */
	struct link link;
	struct broker *broker;
	struct session *connection; /* may be NULL */
	bool lasts;
	struct filter_subscriber subscriber;
	struct list filters;
	uint32_t filter_count;
	id_set received_ids;
	struct changing_record received_record;
	struct will *will;     /* that is not due yet, or NULL */
	struct list due_wills; /* that wait for room or a resume, oldest first */
	char client_id[];
};

struct session_filter {
	struct topic_filter routing; /* in the index only if the filter is not shared */
	struct named named; /* the session's address in memory, the group and the pattern */
	struct link link;
	struct slice group;
	uint64_t group_queue_id; /* of the subscription that counts it as a member, or 0 */
	uint64_t user_hash;      /* of the user who added it */
	char key[];
};

struct sent_packet {
	uint16_t packet_id;
	uint64_t entry_id; /* 0 once the client has received it */
	uint64_t position;
};

struct lasting_backlog {
	struct link link;
	struct queue *queue;
	int64_t expiry_ms;
	int64_t left_ms; /* wall clock: when its last connection ended, or 0 while it has one */
	ARRAY_OF(struct sent_packet) packets;
	struct changing_record record;
	struct task expire;
};

static inline struct mqtt_sessions *mqtt_sessions_of(const struct broker *broker)
{
	return broker->sessions->mqtt;
}

/* changing_record.c */

void changing_record_note(struct broker *broker, struct changing_record *record);
void changing_record_cancel(struct changing_record *record);

/* mqtt_session.c */

struct mqtt_session *mqtt_session_find(const struct broker *broker, struct slice client_id);
struct mqtt_session *mqtt_session_obtain(struct broker *broker, struct slice client_id);

/* The session of a stored backlog, for a record that is being loaded. NULL if that is gone. */
struct mqtt_session *mqtt_session_of_backlog(struct broker *broker, uint64_t queue_id);

/* The connection's session. NULL, with the request refused, if it has moved or been deleted. */
struct mqtt_session *mqtt_session_require(struct session *connection, struct request *request);

/* The session's backlog, which may be another node's. NULL if it has none yet. */
struct queue *mqtt_session_backlog(struct mqtt_session *session);

/* Sets what a connection is told when `connection` takes its session over. */
void mqtt_explain_takeover(const struct session *connection, struct status *reason);

/* Frees the session if it holds nothing any more. */
void mqtt_session_tidy(struct mqtt_session *session);

/* Removes the filters and packet ids. They stay stored unless `deletes` is set. */
void mqtt_session_clear(struct mqtt_session *session, bool deletes);

/* received_ids.c */

void received_ids_init(struct mqtt_session *session);
void received_ids_clear(struct mqtt_session *session, bool deletes);
bool received_ids_restore(struct broker *broker, const struct record *record);

/* filters.c */

void session_filter_free(struct session_filter *filter, bool deletes);
struct session_filter *session_filter_find(const struct mqtt_session *session, struct slice group,
					   struct slice pattern);
bool session_filter_restore(struct broker *broker, const struct record *record);

/* Refuses a connection of one user to a session in which another has a filter beyond its rights. */
bool filters_admit_user(const struct mqtt_session *session, const struct session *connection,
			struct status *status);

/* For a new connection: removes the filters that its user has lost, and recalls the shared ones. */
void filters_resume(struct mqtt_session *session);

/* groups.c */

/* Makes a shared filter a member of its group's subscription, which is created if need be. */
bool group_join(struct broker *broker, struct session_filter *filter, struct status *status);

/* With `deletes`, the subscription ends with its last member. */
void group_leave(struct broker *broker, struct session_filter *filter, bool deletes);

/* Runs as the `delete_groups` task. */
size_t groups_delete_emptied(struct task *task);

/* Call after a load. Has the groups deleted whose members all had clean sessions. */
void groups_review(struct broker *broker);

/* will.c */

void will_create(struct mqtt_session *session, const struct will_spec *spec);

/* Borrows from the will. `due_ms` is on the wall clock, and 0 while the connection is open. */
struct will_spec will_describe(const struct will *will, int64_t *due_ms);

/* The connection has ended, so the will's delay starts. */
void will_start_delay(struct will *will);

/* The session has ended, so the will waits no longer. Its delay must have started. */
void will_end_delay(struct will *will);

/* A new connection has come. Sends the will if it is due or the session ends, and else drops it. */
void will_settle(struct will *will, bool session_ends);
bool will_restore(struct broker *broker, const struct record *record);

/* Frees all wills, and leaves their records. */
void wills_free(struct broker *broker);

/* backlog.c */

/* The backlog of that kind, which may be another node's, or NULL. */
struct queue *backlog_find(const struct broker *broker, struct slice client_id, bool lasts);
bool backlog_attach(struct consumer *consumer, const struct consumer_spec *spec,
		    struct status *status);

/* Frees the state, and leaves its record. */
void backlog_free(struct lasting_backlog *backlog);
bool backlog_restore(struct broker *broker, const struct record *record, slot_set slots);
