#include "sqlite/schema.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "broker/store_port.h"
#include "sqlite/copy.h"
#include "sqlite/high_water.h"

#define APPLICATION_ID 0x50737463 /* "Pstc" */
#define FORMAT_VERSION 2

#define TEXT_OF(macro) TEXT_OF_TOKEN(macro)
#define TEXT_OF_TOKEN(token) #token
#define PRAGMA(name, macro) "PRAGMA " name " = " TEXT_OF(macro) ";"
#define STAMP PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", FORMAT_VERSION)

/*
 * Updating any column rewrites the row, so entries stand apart from messages: a move, a priority
 * change or a delivery count is a small write, and start-up reads no body. A message's head comes
 * before its body, so that a selector does not read the body's pages. There is no index: order is
 * rebuilt in memory. A message has a row in `claims` unless its only claim is one kept one.
 * A checksum cannot vouch for a row that is gone, so `commits` counts the entries and records.
 */
static const char tables[] =
	"BEGIN;"
	"CREATE TABLE messages (id INTEGER PRIMARY KEY, head_checksum INTEGER NOT NULL,"
	" body_checksum INTEGER NOT NULL, head BLOB NOT NULL, body BLOB NOT NULL);"
	"CREATE TABLE claims (message_id INTEGER PRIMARY KEY, kept INTEGER NOT NULL,"
	" lent INTEGER NOT NULL);"
	"CREATE TABLE entries (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL,"
	" fields BLOB NOT NULL);"
	"CREATE TABLE records (kind INTEGER NOT NULL, id INTEGER NOT NULL,"
	" checksum INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (kind, id)) WITHOUT ROWID;"
	"CREATE TABLE commits (count INTEGER NOT NULL, rows INTEGER NOT NULL);"
	"INSERT INTO commits VALUES (0, 0);" STAMP "COMMIT;";

static const char settings[] =
	"PRAGMA journal_mode = WAL;"
	/* With NORMAL, a power cut can lose commits. */
	"PRAGMA synchronous = FULL;"
	/* Debian's default writes zeros over every deleted row. */
	"PRAGMA secure_delete = OFF;"
	/* In pages: a checkpoint costs two syncs, and skips pages that were since rewritten. */
	"PRAGMA wal_autocheckpoint = 4096;"
	"PRAGMA journal_size_limit = 67108864;"
	"PRAGMA cache_size = -4096;";

/* The entries that held lent claims did not survive the restart. */
static const char void_lent_claims[] =
	"BEGIN;"
	"DELETE FROM messages WHERE id IN (SELECT message_id FROM claims WHERE kept = 0);"
	"DELETE FROM claims WHERE kept = 0;"
	"UPDATE claims SET lent = 0 WHERE lent > 0;"
	"COMMIT;";

/* What takes each format to the next. */
static const char *const upgrades[FORMAT_VERSION] = {
	/* Also, users have roles, and a reader of format 1 would take them all for admins. */
	[1] = "ALTER TABLE commits ADD COLUMN rows INTEGER NOT NULL DEFAULT 0;" RECOUNT_ROWS,
};

void schema_check_format(struct database *database)
{
	int64_t application = database_query_number(database, "PRAGMA application_id");
	int64_t version = database_query_number(database, "PRAGMA user_version");

	if (database_failed(database))
		return;
	if (application != APPLICATION_ID)
		status_set(&database->failure, STATUS_DAMAGED,
			   "it is not a Penstock store; choose another data directory.");
	else if (version < 1 || version > FORMAT_VERSION)
		status_set(&database->failure, STATUS_INVALID,
			   "it has format %" PRId64 ", and this Penstock reads format %d; run the "
			   "newer Penstock that wrote it.",
			   version, FORMAT_VERSION);
}

static bool is_empty(struct database *database)
{
	return !database_query_number(database, "SELECT count(*) FROM sqlite_schema");
}

static void check_rows(struct database *database)
{
	if (database_query_number(database, "PRAGMA user_version") > 1 &&
	    !database_query_number(database,
				   "SELECT count(*) FROM commits WHERE rows = " COUNT_ROWS) &&
	    !database_failed(database))
		status_set(&database->failure, STATUS_DAMAGED,
			   "it has lost track of some messages or records; " DAMAGE_REMEDY ".");
}

uint64_t schema_check(struct database *database, uint64_t commits_seen)
{
	uint64_t commits = 0;

	if (!is_empty(database)) {
		schema_check_format(database);
		commits = (uint64_t)database_query_number(database, "SELECT count FROM commits");
	}
	if (!database_failed(database) && commits < commits_seen)
		status_set(&database->failure, STATUS_DAMAGED,
			   "it has %" PRIu64 " commits, but had %" PRIu64
			   " before, so messages may be missing; restore a "
			   "backup, or delete " HIGH_WATER_FILE " to go on with what is left.",
			   commits, commits_seen);
	if (commits)
		check_rows(database);
	return commits;
}

static void upgrade(struct database *database, const char *directory)
{
	int64_t version = database_query_number(database, "PRAGMA user_version");
	char name[64];

	if (database_failed(database) || version == FORMAT_VERSION)
		return;
	snprintf(name, sizeof(name), "format-%" PRId64 ".backup", version);
	if (!copy_whole(database, path_in(directory, name).text, &database->failure))
		status_prefix(&database->failure,
			      "its format has to be upgraded, and that needs a backup first. ");
	database_execute(database, "BEGIN");
	for (; version < FORMAT_VERSION; version++)
		database_execute(database, upgrades[version]);
	database_execute(database, STAMP "COMMIT");
}

uint64_t schema_open(struct database *database, const char *directory, uint64_t commits_seen)
{
	uint64_t commits = schema_check(database, commits_seen);
	bool empty = is_empty(database);

	/* This cannot be turned on cheaply once there are tables. */
	if (empty)
		database_execute(database, "PRAGMA auto_vacuum = INCREMENTAL");
	database_execute(database, settings);
	/*
	 * If the last run ended with a failed sync, the kernel may show us a log that is not on the
	 * disk and never will be. Commits added behind it would go with it, so it is written to the
	 * database first.
	 */
	database_execute(database, "PRAGMA wal_checkpoint(TRUNCATE)");
	if (!empty)
		upgrade(database, directory);
	database_execute(database, empty ? tables : void_lent_claims);
	return commits;
}
