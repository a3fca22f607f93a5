#include "store/sqlite/tables/schema.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/ports/store_port.h"
#include "os/file.h"
#include "store/sqlite/tables/page_copy.h"

#define APPLICATION_ID 0x50737463 /* "Pstc" */

/* Format 4 adds the table `pages`, and kinds of record that 3 would take for damage. */
#define FORMAT_VERSION 4
#define OLDEST_FORMAT_VERSION 3

#define TEXT_OF(macro) TEXT_OF_TOKEN(macro)
#define TEXT_OF_TOKEN(token) #token
#define PRAGMA(name, macro) "PRAGMA " name " = " TEXT_OF(macro) ";"
/*
 * Must be set before the first table is created; later it would take a full VACUUM. With SQLite's
 * usual pages of 4 KiB, writing messages of 1 KiB takes a third more time.
 */
#define FILE_LAYOUT PRAGMA("page_size", 16384) PRAGMA("auto_vacuum", INCREMENTAL)
#define STAMP PRAGMA("application_id", APPLICATION_ID) PRAGMA("user_version", FORMAT_VERSION)

/* Pages are large, and a table without a rowid would read each one that a search passes. */
#define PAGES_TABLE                                                                       \
	"pages (stream INTEGER NOT NULL, id INTEGER NOT NULL, checksum INTEGER NOT NULL," \
	" bytes BLOB NOT NULL, UNIQUE (stream, id));"

/*
 * Updating any column rewrites the row, so entries are stored apart from messages: a move, a
 * priority change or a delivery count is a small write, and start-up reads no body. A message's
 * head comes before its body, so that a selector does not read the body's pages. There is no index,
 * because order is rebuilt in memory.
 *
 * `claims` holds reference counts: `kept` is the durable count and `lent` the transient one. A
 * message without a row there has exactly one durable reference.
 *
 * `commits` has one row, with the key of the last applied commit. It also counts the entries and
 * records, because a checksum cannot reveal a row that has vanished.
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
	"CREATE TABLE " PAGES_TABLE
	"CREATE TABLE commits (count INTEGER NOT NULL, rows INTEGER NOT NULL,"
	" salt INTEGER NOT NULL);"
	"INSERT INTO commits VALUES (0, 0, 0);" STAMP "COMMIT;";

static const char settings[] = "PRAGMA journal_mode = WAL;"
			       /* With NORMAL, a power cut can lose commits. */
			       "PRAGMA synchronous = FULL;"
			       /* Debian's default writes zeros over every deleted row. */
			       "PRAGMA secure_delete = OFF;"
			       "PRAGMA journal_size_limit = 67108864;"
			       "PRAGMA cache_size = -4096;";

/* Transient references belong to entries that did not survive the restart. */
static const char new_run[] =
	"BEGIN;"
	"UPDATE commits SET salt = random();"
	"DELETE FROM messages WHERE id IN (SELECT message_id FROM claims WHERE kept = 0);"
	"DELETE FROM claims WHERE kept = 0;"
	"UPDATE claims SET lent = 0 WHERE lent > 0;"
	"COMMIT;";

void schema_check_format(struct database *database)
{
	int64_t application = database_query_number(database, "PRAGMA application_id");
	int64_t version = database_query_number(database, "PRAGMA user_version");

	if (database_failed(database))
		return;
	if (application != APPLICATION_ID)
		status_set(&database->failure, STATUS_DAMAGED,
			   "it is not a Penstock store; choose another data directory.");
	else if (version < OLDEST_FORMAT_VERSION)
		status_set(&database->failure, STATUS_INVALID,
			   "it has format %" PRId64 ", which is older than any release, and this "
			   "Penstock reads formats %d to %d; start the first release on it once to "
			   "upgrade it, or choose another data directory.",
			   version, OLDEST_FORMAT_VERSION, FORMAT_VERSION);
	else if (version > FORMAT_VERSION)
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
	if (!database_query_number(database,
				   "SELECT count(*) FROM commits WHERE rows = " COUNT_ROWS) &&
	    !database_failed(database))
		status_set(&database->failure, STATUS_DAMAGED,
			   "it has lost track of some messages or records; " DAMAGE_REMEDY ".");
}

struct commit_key schema_last_commit(struct database *database)
{
	return (struct commit_key){
		.salt = (uint64_t)database_query_number(database, "SELECT salt FROM commits"),
		.number = (uint64_t)database_query_number(database, "SELECT count FROM commits")};
}

struct commit_key schema_check(struct database *database)
{
	if (is_empty(database))
		return (struct commit_key){0};
	schema_check_format(database);

	struct commit_key last = schema_last_commit(database);

	check_rows(database);
	return last;
}

static bool has_pages(struct database *database)
{
	return database_query_number(database,
				     "SELECT count(*) FROM sqlite_schema WHERE name = 'pages'");
}

static void upgrade(struct database *database, const char *directory)
{
	int64_t version = database_query_number(database, "PRAGMA user_version");
	char name[64];

	if (database_failed(database) || has_pages(database))
		return;
	snprintf(name, sizeof(name), "format-%" PRId64 ".backup", version);
	if (!page_copy_to_file(database, path_in(directory, name).text, &database->failure))
		status_prefix(&database->failure,
			      "its format has to be upgraded, and that needs a backup first. ");
	/* The new table takes over a page of another, and must not keep its bytes, secrets among
	 * them. */
	database_execute(database,
			 "PRAGMA secure_delete = ON; BEGIN; CREATE TABLE " PAGES_TABLE STAMP
			 "COMMIT; PRAGMA secure_delete = OFF");
}

void schema_read_as_current(struct database *database)
{
	if (!has_pages(database))
		database_execute(database,
				 "PRAGMA temp_store = MEMORY; CREATE TEMP TABLE " PAGES_TABLE);
}

void schema_create(struct database *database)
{
	database_execute(database, FILE_LAYOUT);
	database_execute(database, tables);
}

void schema_open(struct database *database, const char *directory)
{
	bool empty = is_empty(database);

	if (empty)
		database_execute(database, FILE_LAYOUT);
	database_execute(database, settings);
	/*
	 * If the last run ended with a failed sync, the page cache may show WAL frames that are not
	 * on the disk and never will be. Frames appended after them would be lost with them, so
	 * checkpoint first.
	 */
	database_execute(database, "PRAGMA wal_checkpoint(TRUNCATE)");
	if (empty)
		database_execute(database, tables);
	else
		upgrade(database, directory);
}

struct commit_key schema_begin_run(struct database *database)
{
	database_execute(database, new_run);
	return schema_last_commit(database);
}
