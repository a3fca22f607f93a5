/*
 * The one filter of browsing and of every job. All of its parts have to match. Loop thread.
 */
#pragma once

#include "base/id_set.h"
#include "broker/runtime/cache.h"
#include "message/selector/selector.h"

/* Borrows its slices. The zero spec matches everything. */
struct filter_spec {
	bool has_ids;
	struct slice ids; /* varints */
	struct slice selector;
	struct slice text;        /* in the body */
	unsigned excluded_states; /* a bit for each enum entry_state */
	unsigned excluded_kinds;  /* a bit for each enum message_kind */

	/* Where a dead letter failed; for another message, where it was last moved from. */
	struct queue_ref origin; /* no name: any */
	bool origin_has_type;
	struct slice cause; /* of a dead letter, exactly */
	uint64_t job_id;    /* that brought it here; 0: any */

	/* On its time of arrival in this queue. 0: no bound. */
	int64_t before_ms;
	int64_t after_ms;

	bool has_limit; /* for the caller to apply: the first so many, in delivery order */
	uint64_t limit;
};

void filter_spec_encode(const struct filter_spec *spec, struct buffer *out);
bool filter_spec_decode(struct slice bytes, struct filter_spec *spec);

struct filter {
	struct blob *encoded;
	struct filter_spec spec;
	id_set ids;
	struct selector *selector;
};

struct filter *filter_create(const struct filter_spec *spec, struct status *status);
void filter_free(struct filter *filter);

enum need filter_need(const struct filter *filter);

/* The parts that the entry alone decides. */
bool filter_matches_entry(const struct filter *filter, const struct entry *entry);

/* The other parts. The envelope has as much of the message as the filter needs, unless damaged. */
bool filter_matches_message(const struct filter *filter, const struct envelope *envelope);
