/*
 * What every store writes alike: its rows, and their checksums. Any thread.
 * No database notices a flipped bit in a value, so each row carries its own check.
 */
#pragma once

#include "broker/ports/store_port.h"

/* Covers the row's key too, so a row that lands in the wrong place is caught. */
int64_t codec_checksum(uint64_t key, struct slice bytes);
int64_t codec_record_checksum(const struct record *key, struct slice bytes);

/* A whole store is read in this order, and within each type by id. */
enum row_type {
	ROW_RECORD,
	ROW_MESSAGE,
	ROW_ENTRY,
	ROW_TYPE_COUNT,
};

/* Borrows its slices. */
struct stored_row {
	enum row_type type;
	uint64_t id;
	int64_t number; /* a record's kind, or a message's kept claims */
	int64_t checksum;
	struct slice bytes; /* a record's, an entry's fields, or a message's head */
	int64_t body_checksum;
	struct slice body;
};

bool row_is_sound(const struct stored_row *row);

/* Where the rows of a whole store go. */
struct row_sink {
	bool (*put)(struct row_sink *sink, const struct stored_row *row, struct status *status);
};

/* And where they come from. It leaves out what would not outlast a restart. */
struct row_source {
	bool (*read)(struct row_source *source, struct row_sink *sink, struct status *status);
};

/* These check a row, and add it to the results if the read wants it. */
bool codec_take_record(struct store_read *read, const struct stored_row *row,
		       struct status *status);
bool codec_take_entry(struct store_read *read, const struct stored_row *row, struct status *status);

/* A damaged entry of the audit trail costs only itself. */
void codec_take_audit(struct store_read *read, const struct stored_row *row);
