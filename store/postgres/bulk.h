/*
 * Writes rows in bulk: each statement takes its rows as arrays. One thread at a time.
 */
#pragma once

#include "store/common/codec.h"
#include "store/postgres/client.h"

/* In the order in which they are sent. */
enum bulk_kind {
	BULK_PUT_MESSAGES,
	BULK_CHANGE_REFS,
	BULK_DELETE_UNREFERENCED, /* those that have no claim left */
	BULK_DELETE_MESSAGES,
	BULK_CHANGE_TRANSIENT_REFS,
	BULK_DELETE_TRANSIENT_REFS,
	BULK_PUT_ENTRIES,
	BULK_DELETE_ENTRIES,
	BULK_PUT_RECORDS,
	BULK_DELETE_RECORDS,
	BULK_COUNT,
};

/* Prepared with the sheets' own, for what stands around them in a commit. */
enum {
	STATEMENT_BEGIN_COMMIT = BULK_COUNT,
	STATEMENT_PUBLISH,
};

/* What pg_finish() adds up. */
enum {
	SUM_GROWTH_BYTES,
	SUM_CHANGELOG_NUMBER,
};

enum {
	BULK_COLUMNS = 6
};

struct bulk_statement {
	struct pg_array columns[BULK_COLUMNS];
	size_t width;
	size_t bytes;
};

/* Start with only `client` set. */
struct bulk_writer {
	struct pg_client *client;
	struct bulk_statement statements[BULK_COUNT];
};

void bulk_prepare(struct pg_client *client);

/* Adds a row. A sheet that has grown large is sent at once, after those that come before it. */
void bulk_add(struct bulk_writer *bulk, enum bulk_kind kind, struct parameters row);

/* Of a whole store, or of a change. A message that is there already only gains the claims. */
void bulk_put_row(struct bulk_writer *bulk, const struct stored_row *row, uint64_t queue_id);

/* Sends what is left, and frees it. */
void bulk_flush(struct bulk_writer *bulk);
