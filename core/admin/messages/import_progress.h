/*
 * The progress of an import. It is stored with each batch, so that an interrupted import can
 * resume. Loop thread.
 */
#pragma once

#include "auth/crypto/digest.h"
#include "base/array.h"

struct id_range {
	uint64_t first;
	uint64_t last;
};

/* Starts zeroed. */
struct import_progress {
	uint64_t line;        /* the last line imported */
	struct digest digest; /* of the lines up to and including `line` */
	bool finished;
	struct buffer destination_ids; /* varints: the destinations that received the messages */
	uint64_t skipped;
	struct buffer bad_lines; /* in the caller's own encoding */

	uint64_t imported;
	uint64_t unrouted;  /* imported, but taken by no queue or subscription */
	uint64_t evicted;   /* imported, and then evicted to make room for a later one */
	uint64_t displaced; /* other messages evicted to make room */
	ARRAY_OF(struct id_range) message_ids; /* one range for each batch, ascending */
};

uint64_t import_progress_kept(const struct import_progress *progress);

/* Whether the message came from this import. */
bool import_progress_has(const struct import_progress *progress, uint64_t message_id);

void import_progress_encode(const struct import_progress *progress, struct buffer *out);

/* Empty `bytes` decode as an import that has not begun. */
struct import_progress import_progress_decode(struct slice bytes);
void import_progress_free(struct import_progress *progress);
