/*
 * What lets a search pass over a page of the trace without reading it. One thread at a time.
 *
 * Each page has two small ones beside it. Its filter is a Bloom filter of the producers' ids in it.
 * Its summary has its times, the runs of 1,024 numbers in which it has an entry or a message, and
 * a Bloom filter of the queues that a message left.
 */
#pragma once

#include "base/buffer.h"
#include "base/id_set.h"
#include "message/message_id.h"

enum {
	TRACE_RECENT_RUNS = 16
};

/* Gathers the index of the page that is being written. The zero index is empty. */
struct trace_index {
	int64_t first_ms;
	int64_t last_ms;
	ARRAY_OF(uint64_t) id_hashes;
	ARRAY_OF(uint64_t) place_hashes;
	id_set runs;
	uint64_t recent_runs[TRACE_RECENT_RUNS]; /* each is one more than a member of `runs` */
};

/* The part of a producer's id that the trace keeps. */
struct slice trace_cut_id(struct slice id);

/* `encoded` is from queue_ref_add(). */
uint64_t trace_hash_place(struct slice encoded);

void trace_index_add_time(struct trace_index *index, int64_t at_ms);
void trace_index_add_id(struct trace_index *index, struct slice id);
void trace_index_add_number(struct trace_index *index, uint64_t number);
void trace_index_free(struct trace_index *index);

void trace_index_add_filter(const struct trace_index *index, struct buffer *out);

/* Adds the hashes under which a filter has the ids that match these spellings, which are cut. */
void trace_hash_wanted(const struct wanted_spellings *wanted, id_set *hashes);
bool trace_filter_may_have(struct slice filter, const id_set *hashes);

/* Borrows its slices. A page that is not sealed may have any event. */
struct trace_summary {
	bool is_sealed;
	int64_t first_ms;
	int64_t last_ms;
	uint64_t bytes; /* of the page and its filter */
	struct slice runs;
	struct slice places;
};

/* Takes the runs and places from `index`, unless that is NULL. */
void trace_summary_add(struct buffer *out, const struct trace_summary *summary,
		       const struct trace_index *index);

/* A damaged summary decodes as that of a page which is not sealed, and very old. */
struct trace_summary trace_summary_decode(struct slice bytes);

bool trace_summary_may_have_any(const struct trace_summary *summary, const id_set *numbers);
bool trace_summary_may_have_place(const struct trace_summary *summary, uint64_t place_hash);
