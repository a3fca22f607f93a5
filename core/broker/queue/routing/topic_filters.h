/*
 * The topic filters of MQTT sessions, as routing sees them. Loop thread, on the main slot's owner.
 *
 * All filters of a session feed one queue, its backlog. So a session gets its messages in the order
 * in which they were sent, and gets each once, however many of its filters match.
 */
#pragma once

#include "base/id_map.h"
#include "message/mqtt/qos.h"
#include "message/name_tree.h"

struct queue;

/* The session layer embeds this in a session. */
struct filter_subscriber {
	struct queue *backlog; /* may be NULL while there is no filter */
	uint64_t client_hash;
	bool is_connected;
	struct topic_filter *first_match; /* during a search */
};

struct topic_filter {
	uint64_t id;
	struct filter_subscriber *subscriber;
	struct slice pattern;
	enum qos qos;
	bool no_local;
	bool retain_as_published;
	uint32_t subscription_id;        /* or 0 */
	struct topic_filter *next_match; /* during a search */
};

/* The zero value is empty. */
struct topic_filters {
	struct name_tree patterns;
	struct id_map by_id;

	/* Kept from one search to the next, for their memory. */
	id_set found_ids;
	ARRAY_OF(struct filter_subscriber *) found_subscribers;
	struct buffer subscription_ids;
};

/* The caller owns the filter, and must remove it before it frees it. */
void topic_filters_add(struct topic_filters *filters, struct topic_filter *filter);
void topic_filters_remove(struct topic_filters *filters, const struct topic_filter *filter);
void topic_filters_free(struct topic_filters *filters);

/* How many filters have exactly that pattern. */
size_t topic_filters_count(const struct topic_filters *filters, struct slice pattern);

struct filter_search {
	struct slice topic;
	const struct message *message; /* NULL stands for any */
	uint64_t sender_hash;          /* of its client id, or 0 */

	/* The match is valid only during the call. */
	void (*visit)(void *context, struct queue *backlog, const struct filter_match *match);
	void *context;
};

/* Visits each session that wants the message. One without a connection wants none with QoS 0. */
void topic_filters_search(struct topic_filters *filters, const struct filter_search *search);
