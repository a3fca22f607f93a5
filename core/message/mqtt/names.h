/*
 * How MQTT's topics and client ids are named in the broker. Any thread.
 *
 * As in ActiveMQ, `/` and `.` change places, as do `+` and `*`, and `#` and `>`. A comma would make
 * a list, so it becomes `%2C`. Text that already looks like that escape gains a `25` after its `%`,
 * so no two names are mapped to one.
 */
#pragma once

#include "message/name.h"

/* Each session's backlog is the one subscription of a topic that is named after its client id. */
#define LASTING_SESSION_PREFIX "Penstock.Session."
#define CLEAN_SESSION_PREFIX "Penstock.CleanSession."

/* Starts a shared filter, and the id of its group's subscription. */
#define SHARE_PREFIX "$share/"

/* Adds the broker's form of an MQTT topic name or filter. */
void mqtt_name_to_broker(struct buffer *out, struct slice name);

/* Adds MQTT's form of a name. MQTT allows no wildcard in one, so those become `%2B` and `%23`. */
void mqtt_name_from_broker(struct buffer *out, struct slice name);

/*
 * Convert between a topic name and any address. Other destinations than permanent topics have a
 * prefix, such as `$queue/`, so that a request from any protocol can be answered. The address that
 * is returned borrows from `storage`.
 */
struct address mqtt_address_of(struct buffer *storage, struct slice topic_name);
void mqtt_add_address(struct buffer *out, struct address address);

/* Refuses a new pattern that has one of MQTT's wildcards as a level, since that matches nothing. */
bool mqtt_check_not_filter(struct slice pattern, struct status *status);

/* The topic of a session's backlog. The address borrows from `storage`. */
struct address mqtt_session_address(struct buffer *storage, struct slice client_id, bool lasts);

/* Refuses an id that cannot be a part of such a name. */
bool mqtt_check_client_id(struct slice client_id, struct status *status);

/* The client id that a session gets if it has brought none. */
void mqtt_add_assigned_id(struct buffer *out, uint64_t session_id);

bool is_lasting_session_topic(enum destination_type type, struct slice name);
bool is_session_topic(enum destination_type type, struct slice name);

/* MQTT keeps the topics that start with `$` from the filters that start with a wildcard. */
static inline bool mqtt_hides_topic(struct slice pattern, struct slice topic)
{
	return topic.data[0] == '$' && (pattern.data[0] == '*' || pattern.data[0] == '>');
}
