/*
 * Read-only views of MQTT sessions. Loop thread. A view borrows from the broker, so it must be used
 * before the broker next runs. A requester sees the sessions whose backlog it may observe.
 *
 * In a cluster, the main slot's owner lists every session, with its connection, filters and will.
 * Any other node lists only the sessions whose backlog it has, with that and its expiry.
 */
#pragma once

#include "admin/destinations/queue_views.h"
#include "admin/mqtt/name_page.h"
#include "broker/api/mqtt.h"

/* Whatever this node does not know is zero. */
struct mqtt_session_view {
	struct slice client_id;
	bool lasts;
	bool is_connected;
	struct queue_ref backlog; /* without a name until a clean session subscribes */

	/* Known to the main slot's owner. */
	uint64_t connection_id; /* only for a requester who observes all, as are the next two */
	const char *peer;
	const char *user;
	int64_t connected_ms;
	ARRAY_OF(struct topic_filter_spec) filters;
	size_t filter_count; /* including those that `max_filters` left out */
	struct will_spec will;
	int64_t will_due_ms; /* 0 until its connection has ended */

	/* Known to the backlog's owner. */
	const struct queue_view *stats;
	int64_t expiry_ms; /* or NEVER_MS */
	int64_t left_ms;
};

struct mqtt_session_query {
	struct slice text;      /* a substring of the client id, in any letter case */
	struct slice client_id; /* if not empty, only exactly this one */
	size_t max_filters;     /* of each session */
	struct name_page page;  /* only the main slot's owner has a total */
	void (*item)(void *context, const struct mqtt_session_view *view);
	void *context;
};

void admin_list_mqtt_sessions(const struct admin_op *op, struct mqtt_session_query *query);

/* Lists those that get the topic's messages by an unshared filter. On the main slot's owner. */
void admin_list_mqtt_subscribers(const struct admin_op *op, struct slice topic,
				 struct mqtt_session_query *query);

/* This node's share of the sessions, so that the nodes' figures add up. */
struct mqtt_totals {
	size_t connected;
	size_t away;
	size_t stuck; /* backlogs that need attention */
	struct load load;
};

struct mqtt_totals admin_total_mqtt_sessions(const struct admin *admin);
