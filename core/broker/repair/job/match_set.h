/*
 * Coverage: exactly which entries of one queue a preview counted. A mark is its text form, which a
 * client hands back so that a job covers those entries and no other. Loop thread.
 *
 * Entries are named by runs of positions. A queue that is loaded again reuses the positions past
 * its last entry, so coverage also bounds the entries' ids and times of arrival.
 *
 * A mark holds all of its coverage where that is short, and then outlasts a restart or a takeover.
 * Any other mark is a hash of coverage that this node keeps in memory, and is refused once that is
 * gone.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"
#include "message/entry.h"

struct broker;
struct queue;

/* The entries at these positions, for which the preview foresaw one outcome. */
struct match_range {
	uint64_t first_position;
	uint64_t last_position;
	unsigned outcome; /* an enum job_skip */
};

/* The zero coverage covers nothing. */
struct match_set {
	uint64_t queue_id;
	uint64_t highest_id;
	int64_t latest_arrival_ms;
	ARRAY_OF(struct match_range) ranges;
};

struct cached_match_set {
	uint64_t hash;
	struct blob *encoded;
};

/* The coverage of the marks that are too short to hold it. */
struct match_set_cache {
	ARRAY_OF(struct cached_match_set) cached; /* oldest first */
	size_t bytes;
};

/* Entries may be added in any order, until the mark is made. */
void match_set_add(struct match_set *match_set, const struct queue *queue,
		   const struct entry *entry, unsigned outcome);

/* Also covers all between the entry that was added last and this later one. */
void match_set_extend(struct match_set *match_set, const struct queue *queue,
		      const struct entry *entry);

/* For the caller to free. */
NEVER_NULL char *match_set_to_mark(struct match_set *match_set, struct broker *broker);
bool match_set_from_mark(struct match_set *match_set, const struct broker *broker,
			 struct slice mark, struct status *status);

/* NULL if the entry is not covered. Like the next two, it needs coverage that came from a mark. */
const struct match_range *match_set_find(const struct match_set *match_set,
					 const struct entry *entry);
uint64_t match_set_last_position(const struct match_set *match_set);
void match_set_encode(const struct match_set *match_set, struct buffer *out);

/* False on damage. */
bool match_set_decode(struct match_set *match_set, struct slice bytes);

void match_set_free(struct match_set *match_set);
void match_set_cache_free(struct match_set_cache *cache);
