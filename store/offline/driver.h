/*
 * The operations that differ between SQLite and PostgreSQL, as one table for each. Callers never
 * test which kind of store they have: store_driver_for() is the only place that chooses.
 *
 * Every call blocks, and is for one thread at a time. The caller holds the data directory's lock,
 * except for the operations up to and including `free`.
 */
#pragma once

#include "os/file.h"
#include "store/common/marker.h"
#include "store/common/options.h"
#include "store/offline/transfer.h"

/* A store as the offline tools see it. Each driver embeds this in its own state. */
struct offline_store {
	const struct store_driver *driver;
	const char *directory; /* the data directory; borrowed */
	const char *label;     /* names the store in messages */
	int64_t lease_ms;      /* a broker that has not renewed its lease for this long is gone */

	/* Set by `open`. */
	struct row_source *rows;    /* NULL if the store does not exist */
	struct store_marker marker; /* that names this store; all zero for SQLite */
};

/* A SQLite store is protected by the directory's lock alone, so its driver ignores the mode. */
enum offline_access {
	OFFLINE_READ,      /* reads one snapshot; brokers may be running */
	OFFLINE_EXCLUSIVE, /* fails if a broker is running, and keeps any from starting */
	OFFLINE_CREATE,    /* exclusive, and creates the tables if there are none */
};

struct check_options {
	bool for_repair;  /* `free_leaks` will follow */
	bool accept_loss; /* let brokers start although confirmed commits are missing */
};

struct restore_options {
	const char *path; /* of the backup; "-" is standard input, for SQLite only */
	bool force;       /* replace a store that holds data */
	/* Prints and frees the result of checking the backup, and returns `usable`. */
	bool (*print_report)(struct store_report *report, bool usable);
};

struct store_driver {
	/* Opens the store for a running broker. NULL on failure. */
	struct store_port *(*open_port)(const struct store_options *options, struct status *status);

	/* The data directory that goes with the URL, by default `own`. NULL for a bad URL. */
	const char *(*directory_of)(const char *url, const char *own);

	/* Parses the URL, and touches nothing. Call it through offline_store_create(). */
	struct offline_store *(*create)(const char *url, const char *directory,
					struct status *status);

	/* Fails if the store is known to be missing without opening it. May be NULL. */
	bool (*require_files)(const struct offline_store *store, struct status *status);

	/* Fails if the directory's broker has since run on another store. May be NULL. */
	bool (*require_current)(const struct offline_store *store, struct status *status);

	/* Rolls back whatever has not been committed. */
	void (*free)(struct offline_store *store);

	/* Succeeds even if the store does not exist. It may be called again, with another mode. */
	bool (*open)(struct offline_store *store, enum offline_access access,
		     struct status *status);

	/* Fails unless the open store exists. */
	bool (*require)(const struct offline_store *store, struct status *status);

	/* Whether replacing the open store would lose nothing. */
	bool (*is_empty)(const struct offline_store *store);

	/* Deletes the open store. SQLite moves its files to a folder, named in `moved_to`. */
	bool (*drop)(struct offline_store *store, struct buffer *moved_to, struct status *status);

	/* `penstock store check`, `backup` and `restore`. These open the store themselves. */

	/* Reads every row, and fails if the report has a fault. */
	bool (*check)(struct offline_store *store, struct check_options options,
		      struct store_report *report, struct status *status);

	/* Drops the surplus references that `check` has just reported. */
	bool (*free_leaks)(struct offline_store *store, const struct store_report *report,
			   struct status *status);

	/* Copies what is readable into a new store in the directory `target`. May be NULL. */
	bool (*salvage)(const char *directory, const char *target, struct store_report *report,
			struct status *status);

	/* Fills the empty draft with a backup, which is a SQLite file for either kind of store. */
	bool (*back_up)(struct offline_store *store, struct new_file *file, struct status *status);

	/* The caller sets the transfer's progress callback, and frees its results. */
	bool (*restore)(struct offline_store *store, const struct restore_options *options,
			struct store_transfer *transfer, struct status *status);

	/* `penstock store migrate`. */

	/* Whether two stores of this driver have the same location. Neither need be open. */
	bool (*same_location)(const struct offline_store *a, const struct offline_store *b);

	/* Opens the store exclusively, and fails unless `rows` then yields all its current data. */
	bool (*open_as_source)(struct offline_store *store, struct status *status);

	/* Whether the store is an old copy, left behind by a migration to `source`. May be NULL. */
	bool (*is_superseded_by)(const struct offline_store *store,
				 const struct offline_store *source);

	/* Replaces all rows of the open store atomically, once they read back the same. */
	bool (*replace)(struct offline_store *store, struct store_transfer *transfer,
			struct status *status);

	/* Updates the store marker so that the broker may next start on either store. */
	bool (*finish_migration)(const struct offline_store *target,
				 const struct offline_store *source, struct status *status);

	/* How to change store.url after migrating to this store: the words before "store.url". */
	const char *url_advice;
};

extern const struct store_driver sqlite_driver;
extern const struct store_driver postgres_driver;

/* Any URL that is not PostgreSQL's, or none, selects the SQLite store of the data directory. */
const struct store_driver *store_driver_for(const char *url);

/* Returns a store that is not yet open, or NULL if the URL is invalid. */
struct offline_store *offline_store_create(const char *url, const char *directory, int64_t lease_ms,
					   struct status *status);

/* Accepts NULL. */
void offline_store_free(struct offline_store *store);

/* Whether both have the same data directory. False if either directory does not exist. */
bool offline_store_same_directory(const struct offline_store *a, const struct offline_store *b);

/* Opens the store, and fails unless it exists. */
bool offline_store_open_existing(struct offline_store *store, enum offline_access access,
				 struct status *status);

/* Records in the store marker of `directory` that its broker belongs to this open store. */
bool offline_store_write_marker(const struct offline_store *store, const char *directory,
				bool sqlite_is_current, struct status *status);
