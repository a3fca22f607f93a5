/*
 * The stored form of an archive, apart from its entries: a RECORD_ARCHIVE. Any thread.
 */
#pragma once

#include "broker/archive/archive.h"

/* Borrows its slices. */
struct archive_record {
	struct archive_state state;
	struct slice ref;
	struct slice actor;
	struct slice definition;
};

void archive_record_encode(const struct archive_record *record, struct buffer *out);

/* False if the bytes are damaged. */
bool archive_record_decode(struct slice bytes, struct archive_record *record);
