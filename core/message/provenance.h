/*
 * An entry's side record: where it has been, and why it became a dead letter. Any thread.
 *
 * A trail is kept encoded, in a blob. Entries that took the same way share one, so a million moved
 * messages cost one trail. Most entries have none.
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
	HOP_KIND_COUNT,
};

extern const char *const hop_kind_names[];

/* One departure from a place. */
struct hop {
	struct queue_ref from;
	int64_t at_ms;
	uint64_t job_id; /* or 0 */
	enum hop_kind kind;
};

/* Decoded; the slices point into the blob. */
struct provenance {
	/* In a wildcard subscription: the topic that the message came by. */
	struct slice via;

	/* Of a dead letter. They stay through later moves. */
	enum message_kind kind;
	struct hop origin;
	uint64_t origin_destination_id;
	struct slice origin_via; /* what `via` was there */
	struct slice cause;

	size_t hop_count;
	struct hop hops[LIMIT_HISTORY_HOPS]; /* newest first */
};

/* NULL gives the empty trail. False on damage. */
bool provenance_decode(const struct blob *blob, struct provenance *provenance);

/* NULL for the empty trail. */
struct blob *provenance_encode(const struct provenance *provenance);

/* Forgets the oldest hop if there is no room. */
void provenance_add_hop(struct provenance *provenance, struct hop hop);

/* A dead letter becomes an ordinary message again, with the redelivery limit that goes with that.
 */
void provenance_clear_dead_letter(struct provenance *provenance);
