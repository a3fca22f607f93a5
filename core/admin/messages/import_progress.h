/*
 * How far an import has come. It is stored with each batch, so that the import can go on from
 * there. Loop thread.
 */
#pragma once

#include "auth/crypto/password_verifier.h"
#include "base/array.h"

struct id_range {
	uint64_t first;
	uint64_t last;
};

/* Starts zeroed. */
struct import_progress {
	uint64_t line;        /* the last that is imported */
	struct digest digest; /* of the lines up to that one */
	bool finished;
	struct buffer destination_ids; /* varints: of those that took the lines */
	uint64_t skipped;
	struct buffer bad_lines; /* in the caller's own encoding */

	uint64_t imported;
	uint64_t unrouted;  /* of those, taken by no queue or subscription */
	uint64_t evicted;   /* of those, removed from one again to make room for a later one */
	uint64_t displaced; /* other messages that were removed to make room */
	ARRAY_OF(struct id_range) message_ids; /* of each batch, rising */
};

uint64_t import_progress_kept(const struct import_progress *progress);

/* Whether the import brought that message. */
bool import_progress_has(const struct import_progress *progress, uint64_t message_id);

void import_progress_encode(const struct import_progress *progress, struct buffer *out);

/* No bytes give an import that has not begun. */
struct import_progress import_progress_decode(struct slice bytes);
void import_progress_free(struct import_progress *progress);
