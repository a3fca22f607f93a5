/*
 * An entry as it is stored, or sent to another node. Any thread.
 */
#pragma once

#include "base/buffer.h"
#include "message/entry.h"

/* The store keeps all of the entry but its state, its deadline and its passing flags. */
struct entry_row {
	uint64_t queue_id;
	struct entry entry;
};

/* Adds all but the entry's id. */
void entry_row_encode(const struct entry_row *row, struct buffer *out);

/* Fills all but the entry's id and its trail, which is left in `trail`. False on damage. */
bool entry_row_decode(struct slice bytes, struct entry_row *row, struct slice *provenance);
