/*
 * Bulk statements: rows are gathered into one array for each column, and each kind of change is
 * sent as a single statement in the client's pipeline. One thread at a time.
 */
#pragma once

#include "store/common/codec.h"
#include "store/postgres/client.h"

/* The statements are sent in this order. */
enum bulk_kind {
	BULK_ADD_MESSAGES,
	BULK_PUT_MESSAGES,
	BULK_CHANGE_REFS,
	BULK_DELETE_UNREFERENCED, /* of the given messages, those with no reference left */
	BULK_DELETE_MESSAGES,     /* by ranges of ids, as for entries */
	BULK_CHANGE_TRANSIENT_REFS,
	BULK_DELETE_TRANSIENT_REFS,
	BULK_ADD_ENTRIES,
	BULK_PUT_ENTRIES,
	BULK_DELETE_ENTRIES,
	BULK_PUT_RECORDS,
	BULK_DELETE_RECORDS,
	BULK_DELETE_PAGES,
	BULK_ADD_PAGES, /* delete any that they replace, so that their sizes are counted */
	BULK_COUNT,
};

/* Prepared along with the bulk statements: the first and last statements of a commit. */
enum {
	STATEMENT_BEGIN_COMMIT = BULK_COUNT,
	STATEMENT_PUBLISH,
};

/* Indexes into the `sums` of pg_finish(). */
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

/* No stored message or entry has an id above these. */
struct id_bounds {
	uint64_t message;
	uint64_t entry;
};

#define NO_ID_BOUNDS ((struct id_bounds){UINT64_MAX, UINT64_MAX})

/* Initialise `client` and `stored`, and zero the rest. */
struct bulk_writer {
	struct pg_client *client;
	/* A row above these is inserted plainly, which costs far less than an upsert. */
	struct id_bounds stored;
	struct id_bounds added; /* the highest ids that have been put */
	struct bulk_statement statements[BULK_COUNT];
};

void bulk_prepare(struct pg_client *client);

/* Adds a row. A statement that has grown large is sent at once, after all earlier kinds. */
void bulk_add(struct bulk_writer *bulk, enum bulk_kind kind, struct parameters row);

/*
 * Adds an upsert of the row; `queue_id` is for entries. A message that is already stored only gains
 * the row's references. A page must not be stored already.
 */
void bulk_put_row(struct bulk_writer *bulk, const struct stored_row *row, uint64_t queue_id);

/* Deletes messages or entries. Neighbours in `ids` that rise by one share a search of the index. */
void bulk_delete(struct bulk_writer *bulk, enum bulk_kind kind, const uint64_t *ids, size_t count);

/* Sends the remaining rows and frees the buffers. The caller then calls pg_finish(). */
void bulk_flush(struct bulk_writer *bulk);
