/*
 * An entry's provenance: the queues that it has left, and why it became a dead letter. Any thread.
 *
 * Provenance is kept encoded, in a blob. Entries with the same history share one blob, so moving a
 * million messages allocates only one. Most entries have none.
 */
#pragma once

#include "base/blob.h"
#include "base/limits.h"
#include "message/name.h"

/* Stored: never renumber. */
enum message_kind {
	MESSAGE_KIND_NORMAL,
	MESSAGE_KIND_UNDELIVERABLE,
	MESSAGE_KIND_EXPIRED,
	MESSAGE_KIND_EVICTED,
	MESSAGE_KIND_COUNT,
};

extern const char *const message_kind_names[];

/* Stored: never renumber. */
enum hop_kind {
	HOP_MOVED,
	HOP_DEAD_LETTERED,
	HOP_RETRIED,
	HOP_COPIED,
	HOP_REPLAYED,
	HOP_KIND_COUNT,
};

extern const char *const hop_kind_names[];

/* One departure from a queue or subscription. */
struct hop {
	struct queue_ref from;
	int64_t at_ms;
	uint64_t job_id; /* 0 unless a job caused it */
	enum hop_kind kind;
};

/* What the filters of an MQTT session that matched a message ask of its delivery. */
struct filter_match {
	bool exists;
	uint8_t qos;
	bool keeps_retain_flag;
	struct slice subscription_ids; /* varints */
};

/* The decoded form. Its slices point into the blob. */
struct provenance {
	/* In a wildcard subscription: the topic that the message was sent to. */
	struct slice via;
	struct filter_match match;

	/* The entry is a topic's retained message, or a new subscriber's copy of that. */
	bool is_retained;

	/* For a copy by a virtual topic or by `forward_to`: where the producer sent the message. */
	struct address sent_to;

	/* The key under which the entry entered a last-value queue; see last_value.h. */
	struct slice last_value;

	/* Why and where the entry was dead-lettered. These fields survive later moves. */
	enum message_kind kind;
	struct hop origin;
	uint64_t origin_destination_id;
	struct slice origin_via; /* the value of `via` at the origin */
	struct slice cause;

	size_t hop_count;
	struct hop hops[LIMIT_HISTORY_HOPS]; /* newest first */
};

/* A NULL blob decodes as empty. False if the blob is malformed. */
bool provenance_decode(const struct blob *blob, struct provenance *provenance);

/* Returns a blob for the caller to release, or NULL if the provenance is empty. */
struct blob *provenance_encode(const struct provenance *provenance);

/* Adds the newest hop, and drops the oldest if there is no room. Clears `last_value`. */
void provenance_add_hop(struct provenance *provenance, struct hop hop);

/* Makes a dead letter an ordinary message again, to which `max_redeliveries` applies. */
void provenance_clear_dead_letter(struct provenance *provenance);

bool provenance_was_replayed(const struct provenance *provenance);

/* Copies `via` to `sent_to`, so that the topic stays known once the entry is somewhere else. */
void provenance_keep_topic(struct provenance *provenance);

/* The topic that the message was sent to, or else the first place that it left. May be empty. */
struct slice provenance_first_name(const struct provenance *provenance);
