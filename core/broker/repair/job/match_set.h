/*
 * A match set: exactly which entries of one queue a dry run or a search counted. Loop thread. Its
 * text form is the API's `mark`, which a client passes back so that a job affects those entries and
 * no others.
 *
 * Entries are named by ranges of positions. A queue that is loaded again reuses the positions after
 * its last entry, so a match set also bounds the entries' ids and arrival times.
 *
 * A small match set is encoded whole in its mark, which then survives a restart or a takeover. The
 * mark of a larger one is only a hash, which this node looks up in a cache, and refuses once the
 * set has left it.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/status.h"
#include "message/entry.h"

struct broker;
struct queue;

/* A range of positions whose entries all had the same outcome in the dry run. */
struct match_range {
	uint64_t first_position;
	uint64_t last_position;
	unsigned outcome; /* an enum job_skip */
};

/* A zeroed match set is empty. */
struct match_set {
	uint64_t queue_id; /* or the id of an archive */
	uint64_t highest_id;
	int64_t latest_arrival_ms;
	ARRAY_OF(struct match_range) ranges;
};

struct cached_match_set {
	uint64_t hash;
	struct blob *encoded;
};

/* The match sets that are too large for their marks. */
struct match_set_cache {
	ARRAY_OF(struct cached_match_set) cached; /* oldest first */
	size_t bytes;
};

/* Adds an entry, in any order. Not allowed after match_set_to_mark(). */
void match_set_add(struct match_set *match_set, const struct queue *queue,
		   const struct entry *entry, unsigned outcome);

/* Extends the last range up to `entry`, which must lie after it. */
void match_set_extend(struct match_set *match_set, const struct queue *queue,
		      const struct entry *entry);

/* For the entries of an archive, which go by their numbers. Add them in rising order. */
void match_set_add_numbers(struct match_set *match_set, uint64_t first, uint64_t last);
bool match_set_has_number(const struct match_set *match_set, uint64_t number);

/* The caller frees the result. */
NEVER_NULL char *match_set_to_mark(struct match_set *match_set, struct broker *broker);
bool match_set_from_mark(struct match_set *match_set, const struct broker *broker,
			 struct slice mark, struct status *status);

/*
 * The range that contains the entry, or NULL. Finding, encoding and the last position all need
 * sorted ranges, as those decoded from a mark are.
 */
const struct match_range *match_set_find(const struct match_set *match_set,
					 const struct entry *entry);
uint64_t match_set_last_position(const struct match_set *match_set);
void match_set_encode(const struct match_set *match_set, struct buffer *out);

/* False if the bytes are damaged. */
bool match_set_decode(struct match_set *match_set, struct slice bytes);

void match_set_free(struct match_set *match_set);
void match_set_cache_free(struct match_set_cache *cache);
