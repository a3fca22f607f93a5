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
struct coverage_run {
	uint64_t first_position;
	uint64_t last_position;
	unsigned outcome; /* an enum job_skip */
};

/* The zero coverage covers nothing. */
struct coverage {
	uint64_t queue_id;
	uint64_t highest_id;
	int64_t latest_arrival_ms;
	ARRAY_OF(struct coverage_run) runs;
};

struct kept_coverage {
	uint64_t hash;
	struct blob *encoded;
};

/* The coverage of the marks that are too short to hold it. */
struct coverage_cache {
	ARRAY_OF(struct kept_coverage) kept; /* oldest first */
	size_t bytes;
};

/* Entries may be added in any order, until the mark is made. */
void coverage_add(struct coverage *coverage, const struct queue *queue, const struct entry *entry,
		  unsigned outcome);

/* Also covers all between the entry that was added last and this later one. */
void coverage_extend(struct coverage *coverage, const struct queue *queue,
		     const struct entry *entry);

/* For the caller to free. */
NEVER_NULL char *coverage_to_mark(struct coverage *coverage, struct broker *broker);
bool coverage_from_mark(struct coverage *coverage, const struct broker *broker, struct slice mark,
			struct status *status);

/* NULL if the entry is not covered. Like the next two, it needs coverage that came from a mark. */
const struct coverage_run *coverage_find(const struct coverage *coverage,
					 const struct entry *entry);
uint64_t coverage_last_position(const struct coverage *coverage);
void coverage_encode(const struct coverage *coverage, struct buffer *out);

/* False on damage. */
bool coverage_decode(struct coverage *coverage, struct slice bytes);

void coverage_free(struct coverage *coverage);
void coverage_cache_free(struct coverage_cache *cache);
