/*
 * The row format that both stores share, and its checksums. Any thread. Neither database notices a
 * flipped bit inside a value, so every row carries its own checksum.
 */
#pragma once

#include "broker/ports/store_port.h"

/* The checksum covers the key too, so bytes that land in the wrong row are detected. */
int64_t codec_checksum(uint64_t key, struct slice bytes);
int64_t codec_record_checksum(const struct record *key, struct slice bytes);

/* A whole store is read in this order: records by kind and id, pages by stream and id, and the
 * others by id. */
enum row_type {
	ROW_RECORD,
	ROW_MESSAGE,
	ROW_ENTRY,
	ROW_PAGE,
	ROW_TYPE_COUNT,
};

/* One row of any table, in a form that is the same for both stores. Its slices are borrowed. */
struct stored_row {
	enum row_type type;
	uint64_t id;
	int64_t number; /* a record's kind, a page's stream, or a message's durable references */
	int64_t checksum;
	struct slice bytes; /* a record's bytes, an entry's fields, or a message's head */
	int64_t body_checksum;
	struct slice body;
};

/* Whether the row matches its checksums. */
bool row_is_sound(const struct stored_row *row);

/* The row of a record or a page, with its checksum. */
struct stored_row row_of_record(const struct record *key, struct slice bytes);

/* Receives the rows of a whole store. Returning false stops the source. */
struct row_sink {
	bool (*put)(struct row_sink *sink, const struct stored_row *row, struct status *status);
};

/* Yields every row of a store, except messages that have only transient references. */
struct row_source {
	bool (*read)(struct row_source *source, struct row_sink *sink, struct status *status);
};

/*
 * Verify a row and add it to the read's results, unless the read filters it out. False if the row
 * is damaged.
 */
bool codec_take_record(struct store_read *read, const struct stored_row *row,
		       struct status *status);
bool codec_take_entry(struct store_read *read, const struct stored_row *row, struct status *status);

/* Adds an audit record or a page to the results. A damaged one has no bytes, and is no failure. */
void codec_take_paged(struct store_read *read, const struct stored_row *row);
