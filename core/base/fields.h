/*
 * Tagged fields: the encoding of everything that Penstock stores. One thread at a time.
 *
 * A field is a varint key (tag * 2, plus 1 for bytes), then a varint or a length and bytes. Readers
 * skip unknown tags and take an absent field as zero, so adding a field needs no migration. A tag's
 * meaning never changes.
 */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"

struct field {
	uint64_t tag;
	uint64_t number;
	struct slice bytes;
};

/* Add a bare value, without a key: a varint, or a varint length and then the bytes. */
void fields_add_varint(struct buffer *out, uint64_t number);
void fields_add_sized(struct buffer *out, struct slice bytes);

/* Add a tagged field. A zero or empty value is left out. */
void fields_put_number(struct buffer *out, unsigned tag, uint64_t number);
void fields_put_bytes(struct buffer *out, unsigned tag, struct slice bytes);

/* Reads the next field. False at the end, and on malformed input, which also fails the reader. */
bool fields_next(struct reader *reader, struct field *field);

/* Decodes a record without repeated fields into `by_tag`, indexed by tag. False if malformed. */
bool fields_read(struct slice bytes, struct field *by_tag, size_t tag_count);
