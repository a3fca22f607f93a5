#include "store/sqlite/fetcher.h"

#include "os/file.h"
#include "store/codec.h"
#include "store/sqlite/database.h"

enum {
	PAGE_ROWS = 8192
};

enum statement {
	BEGIN,
	END,
	GET_RECORDS,
	GET_AUDIT_RISING,
	GET_AUDIT_FALLING,
	GET_ENTRIES,
	GET_HEAD,
	GET_MESSAGE,
	STATEMENT_COUNT,
};

#define SELECT_RECORDS "SELECT id, checksum, bytes, kind FROM records WHERE "

static const char *const sql[] = {
	[BEGIN] = "BEGIN",
	[END] = "ROLLBACK",
	[GET_RECORDS] = SELECT_RECORDS "kind BETWEEN ? AND ? ORDER BY kind, id",
	[GET_AUDIT_RISING] = SELECT_RECORDS "kind = ? AND id > ? ORDER BY id LIMIT ?",
	[GET_AUDIT_FALLING] = SELECT_RECORDS "kind = ? AND id < ? ORDER BY id DESC LIMIT ?",
	[GET_ENTRIES] = "SELECT id, checksum, fields FROM entries WHERE id > ? ORDER BY id",
	[GET_HEAD] = "SELECT head_checksum, head FROM messages WHERE id = ?",
	[GET_MESSAGE] =
		"SELECT head_checksum, head, body_checksum, body FROM messages WHERE id = ?",
};

struct fetcher {
	struct intake *intake;
	struct database database;
	sqlite3_stmt *statements[STATEMENT_COUNT];
};

struct fetcher *fetcher_open(const char *directory, struct intake *intake, struct status *status)
{
	struct path path = path_in(directory, DATABASE_FILE);
	struct fetcher *fetcher = NEW(struct fetcher);

	fetcher->intake = intake;
	database_open(&fetcher->database, path.text, SQLITE_OPEN_READONLY);
	/* Every commit voids this connection's cache, so a large one would be wasted. */
	database_execute(&fetcher->database, "PRAGMA cache_size = -512");
	database_prepare(&fetcher->database, sql, fetcher->statements, STATEMENT_COUNT);
	if (!database_failed(&fetcher->database))
		return fetcher;
	*status = fetcher->database.failure;
	status_prefix(status, "Cannot read %s: ", path.text);
	fetcher_close(fetcher);
	return NULL;
}

void fetcher_close(struct fetcher *fetcher)
{
	if (fetcher)
		database_close(&fetcher->database);
	free(fetcher);
}

/* Its first three columns are the id, the checksum and the bytes. */
static struct row row_at(sqlite3_stmt *rows, enum row_type type)
{
	return (struct row){type, (uint64_t)sqlite3_column_int64(rows, 0),
			    type == ROW_RECORD ? sqlite3_column_int64(rows, 3) : 0,
			    sqlite3_column_int64(rows, 1), .bytes = database_column(rows, 2)};
}

static void read_records(struct fetcher *fetcher, struct store_read *read, int64_t first_kind,
			 int64_t last_kind)
{
	sqlite3_stmt *rows = fetcher->statements[GET_RECORDS];

	database_bind(rows, NUMBERS(first_kind, last_kind), NO_BLOBS);
	while (database_step(&fetcher->database, rows)) {
		struct row row = row_at(rows, ROW_RECORD);

		codec_take_record(read, &row, &fetcher->database.failure);
	}
}

static void read_audit(struct fetcher *fetcher, struct store_read *read)
{
	sqlite3_stmt *rows =
		fetcher->statements[read->descending ? GET_AUDIT_FALLING : GET_AUDIT_RISING];

	database_bind(rows, NUMBERS(RECORD_AUDIT, (int64_t)read->beyond_id, AUDIT_PAGE_RECORDS),
		      NO_BLOBS);
	while (database_step(&fetcher->database, rows)) {
		struct row row = row_at(rows, ROW_RECORD);

		codec_take_audit(read, &row);
	}
	sqlite3_reset(rows);
	read->truncated = fetcher->database.failure.code == STATUS_DAMAGED;
	if (read->truncated)
		fetcher->database.failure.code = STATUS_OK;
}

static void read_entries(struct fetcher *fetcher, struct store_read *read)
{
	sqlite3_stmt *rows = fetcher->statements[GET_ENTRIES];

	database_bind(rows, NUMBERS((int64_t)read->after_entry_id), NO_BLOBS);
	while (read->rows.count < PAGE_ROWS && database_step(&fetcher->database, rows)) {
		struct row row = row_at(rows, ROW_ENTRY);

		codec_take_entry(read, &row, &fetcher->database.failure);
	}
	sqlite3_reset(rows);
}

static bool checked_column(sqlite3_stmt *row, int checksum_column, uint64_t id, struct slice *bytes)
{
	*bytes = database_column(row, checksum_column + 1);
	return codec_checksum(id, *bytes) == sqlite3_column_int64(row, checksum_column);
}

static struct message *read_message(struct fetcher *fetcher, uint64_t id, bool with_body)
{
	sqlite3_stmt *row = fetcher->statements[with_body ? GET_MESSAGE : GET_HEAD];
	struct message *message = NULL;
	struct slice head;
	struct slice body;

	database_bind(row, NUMBERS((int64_t)id), NO_BLOBS);
	if (database_step(&fetcher->database, row) && checked_column(row, 0, id, &head) &&
	    (!with_body || checked_column(row, 2, id, &body)))
		message = message_restore(head, with_body ? &body : NULL);
	sqlite3_reset(row);
	/* A broken page costs the messages on it, and no others. */
	if (fetcher->database.failure.code == STATUS_DAMAGED)
		fetcher->database.failure.code = STATUS_OK;
	return message;
}

/* Returns whether it found them all. */
static bool read_messages(struct fetcher *fetcher, struct store_read *read)
{
	bool found = true;

	database_step(&fetcher->database, fetcher->statements[BEGIN]);
	for (struct wanted_message *wanted = read->wanted;
	     wanted < read->wanted + read->wanted_count; wanted++) {
		if (!wanted->message)
			wanted->message = read_message(fetcher, wanted->id, read->with_bodies);
		found = found && wanted->message;
	}
	if (!sqlite3_get_autocommit(fetcher->database.handle))
		database_step(&fetcher->database, fetcher->statements[END]);
	return found;
}

static void read_tables(struct fetcher *fetcher, struct store_read *read)
{
	if (read->kind == READ_RECORDS) {
		read_records(fetcher, read, INT64_MIN, RECORD_AUDIT - 1);
		read_records(fetcher, read, RECORD_AUDIT + 1, INT64_MAX);
	} else if (read->kind == READ_AUDIT) {
		read_audit(fetcher, read);
	} else if (read->kind == READ_ENTRIES) {
		read_entries(fetcher, read);
	} else {
		read_messages(fetcher, read);
	}
}

bool fetcher_serve(struct fetcher *fetcher, struct store_read *read, struct status *status)
{
	if (database_failed(&fetcher->database))
		return false;
	/* A message never changes, so the tables need to be up to date only if they lack it. */
	if (read->kind != READ_MESSAGES || !read_messages(fetcher, read)) {
		if (!read->is_later_page && !intake_catch_up(fetcher->intake))
			return intake_look(fetcher->intake, &(struct intake_state){0}, status);
		read_tables(fetcher, read);
	}
	if (!database_failed(&fetcher->database))
		return true;
	*status = fetcher->database.failure;
	status_prefix(status, "Cannot read the store: ");
	return false;
}
