/*
 * A store of either kind that no broker has open, as the offline tools see it. Any one thread.
 * The caller holds the lock of the data directory.
 */
#pragma once

#include "store/common/row_check.h"
#include "store/postgres/rows.h"
#include "store/postgres/schema.h"
#include "store/sqlite/offline.h"
#include "store/sqlite/tables/rows.h"

/* Start with depot_init(), and close it whatever happens. */
struct depot {
	const char *directory;
	bool is_postgres;
	const char *label;
	struct row_source *rows; /* once it is open, and exists */

	struct path path; /* of SQLite's file */
	struct sqlite_source sqlite;

	struct pg_url url;
	struct pg_client client;
	struct store_metadata metadata;
	struct pg_source postgres;
};

/* A URL that is not PostgreSQL's stands for the SQLite store of the directory. */
bool depot_init(struct depot *depot, const char *url, const char *directory, struct status *status);
void depot_close(struct depot *depot);

enum depot_access {
	DEPOT_LOOK, /* PostgreSQL's brokers may be running */
	DEPOT_TAKE, /* refuses if one is, and keeps any from starting */
	DEPOT_MAKE, /* the same, and creates PostgreSQL's tables if need be */
};

/* A lease that is not renewed for `lease_ms` has been given up. */
bool depot_open(struct depot *depot, enum depot_access access, int64_t lease_ms,
		struct status *status);

/* Refuses if there is no store. */
bool depot_require(const struct depot *depot, struct status *status);

/* Whether replacing it would lose nothing. */
bool depot_is_empty(const struct depot *depot);

struct shipment {
	struct row_source *source;
	const char *source_label;
	/* It is told of each row, while they are copied and again while they are verified. */
	void (*progress)(void *context, uint64_t rows);
	void *context;

	/* Results, for the caller to free. */
	struct store_report report;
	struct buffer kept; /* the folder to which a SQLite store was moved, if any */
};

/* Replaces its contents, all or nothing, once they have been read back and found the same. */
bool depot_replace(struct depot *depot, struct shipment *shipment, struct status *status);

/* Makes it the store that the directory's broker may start on. See marker.h for
 * `sqlite_is_current`. */
bool depot_move_in(const struct depot *depot, const char *directory, bool sqlite_is_current,
		   struct status *status);

/* PostgreSQL's only: its brokers may start, though it lacks commits that they have confirmed. */
bool depot_accept_loss(struct depot *depot, struct status *status);

/* Drops the spare references that a check has found since it was opened with DEPOT_TAKE. */
bool depot_free_leaks(struct depot *depot, const struct store_report *report,
		      struct status *status);

/* A SQLite store is only moved, to a folder whose path is added to `kept`. */
bool depot_drop(struct depot *depot, struct buffer *kept, struct status *status);
