/*
 * Writes rows in bulk: each statement takes its rows as arrays. One thread at a time.
 */
#pragma once

#include "store/codec.h"
#include "store/postgres/client.h"

/* In the order in which they are sent. */
enum sheet_kind {
	SHEET_PUT_MESSAGES,
	SHEET_CHANGE_CLAIMS,
	SHEET_DROP_MESSAGES, /* those that have no claim left */
	SHEET_DELETE_MESSAGES,
	SHEET_CHANGE_LOANS,
	SHEET_DROP_LOANS,
	SHEET_PUT_ENTRIES,
	SHEET_DELETE_ENTRIES,
	SHEET_PUT_RECORDS,
	SHEET_DELETE_RECORDS,
	SHEET_COUNT,
};

/* Prepared with the sheets' own, for what stands around them in a commit. */
enum {
	STATEMENT_BEGIN_COMMIT = SHEET_COUNT,
	STATEMENT_PUBLISH,
};

/* What pg_finish() adds up. */
enum {
	SUM_GROWTH_BYTES,
	SUM_NEWS_NUMBER,
};

enum {
	SHEET_COLUMNS = 6
};

struct sheet {
	struct column columns[SHEET_COLUMNS];
	size_t width;
	size_t bytes;
};

/* Start with only `client` set. */
struct sheets {
	struct pg_client *client;
	struct sheet sheets[SHEET_COUNT];
};

void sheets_prepare(struct pg_client *client);

/* Adds a row. A sheet that has grown large is sent at once, after those that come before it. */
void sheets_add(struct sheets *sheets, enum sheet_kind kind, struct parameters row);

/* Of a whole store, or of a change. A message that is there already only gains the claims. */
void sheets_put(struct sheets *sheets, const struct row *row, uint64_t queue_id);

/* Sends what is left, and frees it. */
void sheets_send(struct sheets *sheets);
