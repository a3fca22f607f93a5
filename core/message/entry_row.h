/*
 * The encoding of an entry, for the store and for other nodes. Any thread.
 */
#pragma once

#include "base/buffer.h"
#include "message/entry.h"

/* An entry's state, its deadline handle and its flags beyond ENTRY_STORED_FLAGS are not stored. */
struct entry_row {
	uint64_t queue_id;
	struct entry entry;
};

/* Encodes the row without the entry's id, which is the row's key. */
void entry_row_encode(const struct entry_row *row, struct buffer *out);

/*
 * Decodes a row whose `entry.id` the caller has set. The provenance is left encoded in
 * `*provenance`, which points into `bytes`. False if the bytes are malformed.
 */
bool entry_row_decode(struct slice bytes, struct entry_row *row, struct slice *provenance);
