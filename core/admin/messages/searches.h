/*
 * Operations that scan many messages and change none: count, export, search, and grouping dead
 * letters. Loop thread. The caller keeps a scan alive until its `done`, or multi_scan_cancel().
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/query/multi_scan.h"
#include "broker/repair/job/match_set.h"
#include "message/message_id.h"

bool admin_multi_scan(const struct admin_op *op, struct queue_ref ref,
		      const struct filter_spec *filter, struct multi_scan *multi_scan,
		      struct status *status);

/* Like admin_multi_scan(), but loads the bodies and is audited, since messages leave the broker. */
bool admin_export(const struct admin_op *op, struct queue_ref ref, const struct filter_spec *filter,
		  struct multi_scan *multi_scan, struct status *status);

/* A search of all observable queues for a message's id, its producer's id or its correlation id. */
struct message_search {
	/* The caller sets `from` and `done`; the page ends at `next`. */
	struct multi_scan multi_scan;
	struct slice id;
	size_t limit;
	void (*item)(struct message_search *search, struct queue_ref ref,
		     const struct envelope *envelope);

	size_t found;
	uint64_t entry_id;
	struct wanted_spellings spellings;
};

/* A page examines a limited number of messages, so it may be empty and still have a next page. */
void admin_search(const struct admin_op *op, struct message_search *search);

/* The dead letters of one queue that have the same origin, kind and cause. */
struct dead_letter_group {
	struct named named;
	struct queue_ref ref;
	struct queue_ref origin;
	enum message_kind kind;
	struct slice cause;
	bool origin_exists;
	uint64_t count;
	int64_t first_ms;
	int64_t last_ms;
	struct match_set match_set;
	char *mark; /* limits a job with the group's filter to the messages that were counted */
	char key[];
};

struct dead_letters {
	struct multi_scan multi_scan;
	void (*done)(struct dead_letters *dead_letters);

	/* Results. */
	ARRAY_OF(struct dead_letter_group *) groups; /* largest first */
	/* Dead letters beyond LIMIT_DEAD_LETTER_GROUPS groups. */
	uint64_t ungrouped;

	struct name_map by_key;
	struct buffer key;
};

/* Groups the dead letters in `ref` or, if it has no name, in all observable queues. */
bool admin_group_dead_letters(const struct admin_op *op, struct queue_ref ref,
			      struct dead_letters *dead_letters, struct status *status);

/* Cancels the scan too. Harmless if it never started. */
void dead_letters_free(struct dead_letters *dead_letters);
