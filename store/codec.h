/*
 * What every store writes alike: checksums, and an entry's fields as bytes. Any thread.
 * No database notices a flipped bit in a value, so each row carries its own check.
 */
#pragma once

#include "base/buffer.h"
#include "broker/store_port.h"

/* Covers the row's key too, so a row that lands in the wrong place is caught. */
int64_t codec_checksum(uint64_t key, struct slice bytes);
int64_t codec_record_checksum(const struct record *key, struct slice bytes);

void codec_encode_entry(const struct entry_row *row, struct buffer *out);

/* Fills all but the entry's id and its trail, which is left in `trail`. False on damage. */
bool codec_decode_entry(struct slice bytes, struct entry_row *row, struct slice *trail);
