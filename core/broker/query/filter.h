/*
 * The message filter that browsing, searches and jobs share. Loop thread. A message matches only if
 * every part of the filter does.
 */
#pragma once

#include "base/id_set.h"
#include "broker/ports/archive_page.h"
#include "broker/runtime/cache.h"
#include "message/selector/selector.h"

/* Borrows its slices. A zeroed spec matches everything. */
struct filter_spec {
	struct slice topics;  /* a pattern for the topic that the entry names in its `via` */
	bool topics_are_mqtt; /* `topics` is an MQTT filter */
	bool has_ids;
	struct slice ids; /* entry ids, as varints */
	struct slice selector;
	struct slice text;        /* a substring of the body */
	unsigned excluded_states; /* a bit for each enum entry_state */
	unsigned excluded_kinds;  /* a bit for each enum message_kind */

	/*
	 * The queue where a dead letter failed or, for any other message, the queue it was last
	 * moved from.
	 */
	struct queue_ref origin; /* an empty name matches any origin */
	bool origin_has_type;
	struct slice cause; /* a dead letter's exact cause */
	uint64_t job_id;    /* the job that brought the message here, or 0 for any */

	/* Bounds on the time of arrival in this queue. 0 means no bound. */
	int64_t before_ms;
	int64_t after_ms;

	/* Only for messages that have left, and are kept in an archive. */
	int64_t left_before_ms;
	int64_t left_after_ms;
	unsigned excluded_ways; /* a bit for each enum left_by */
	struct slice consumer;  /* the user or the client id that acknowledged it */

	/* Take only the first `limit` matches in delivery order. The caller applies this part. */
	bool has_limit;
	uint64_t limit;
};

void filter_spec_encode(const struct filter_spec *spec, struct buffer *out);
bool filter_spec_decode(struct slice bytes, struct filter_spec *spec);

/* Adds `topics` as the broker spells it. */
void filter_spec_add_pattern(const struct filter_spec *spec, struct buffer *out);

struct filter {
	struct blob *encoded;
	struct filter_spec spec;
	id_set ids;
	struct selector *selector;
	struct buffer topic_pattern;
};

/* Copies and compiles the spec. NULL if it is refused. */
struct filter *filter_create(const struct filter_spec *spec, struct status *status);

/* As filter_create(), but also takes the parts that concern how a message left. */
struct filter *filter_create_for_archive(const struct filter_spec *spec, struct status *status);
void filter_free(struct filter *filter);

/* How much of a message the filter must read. */
enum need filter_need(const struct filter *filter);

/* Checks the parts of the filter that need no message. */
bool filter_matches_entry(const struct filter *filter, const struct entry *entry);
bool filter_matches_kept(const struct filter *filter, const struct kept_entry *kept);

/*
 * Checks the selector and the text. The envelope must have as much of the message as filter_need()
 * says; a damaged message, which is missing, does not match.
 */
bool filter_matches_message(const struct filter *filter, const struct envelope *envelope);
