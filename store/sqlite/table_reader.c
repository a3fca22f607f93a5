#include "store/sqlite/table_reader.h"

#include "os/file.h"
#include "store/common/codec.h"
#include "store/sqlite/tables/database.h"

enum {
	PAGE_ROWS = 8192
};

enum read_statement {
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

struct table_reader {
	struct commit_log *commit_log;
	struct database database;
	sqlite3_stmt *statements[STATEMENT_COUNT];
};

struct table_reader *table_reader_open(const char *directory, struct commit_log *commit_log,
				       struct status *status)
{
	struct path path = path_in(directory, DATABASE_FILE);
	struct table_reader *reader = NEW(struct table_reader);

	reader->commit_log = commit_log;
	database_open(&reader->database, path.text, SQLITE_OPEN_READONLY);
	/* Every write invalidates this connection's cache, so a large one would be wasted. */
	database_execute(&reader->database, "PRAGMA cache_size = -512");
	database_prepare(&reader->database, sql, reader->statements, STATEMENT_COUNT);
	if (!database_failed(&reader->database))
		return reader;
	*status = reader->database.failure;
	status_prefix(status, "Cannot read %s: ", path.text);
	table_reader_close(reader);
	return NULL;
}

void table_reader_close(struct table_reader *reader)
{
	if (reader)
		database_close(&reader->database);
	free(reader);
}

/* The statement's columns are the id, the checksum, the bytes and, for a record, its kind. */
static struct stored_row row_at(sqlite3_stmt *rows, enum row_type type)
{
	return (struct stored_row){.type = type,
				   .id = (uint64_t)sqlite3_column_int64(rows, 0),
				   .number = type == ROW_RECORD ? sqlite3_column_int64(rows, 3) : 0,
				   .checksum = sqlite3_column_int64(rows, 1),
				   .bytes = database_column(rows, 2)};
}

static void read_records(struct table_reader *reader, struct store_read *read, int64_t first_kind,
			 int64_t last_kind)
{
	sqlite3_stmt *rows = reader->statements[GET_RECORDS];

	database_bind(rows, NUMBERS(first_kind, last_kind), NO_BLOBS);
	while (database_step(&reader->database, rows)) {
		struct stored_row row = row_at(rows, ROW_RECORD);

		codec_take_record(read, &row, &reader->database.failure);
	}
}

static void read_audit(struct table_reader *reader, struct store_read *read)
{
	sqlite3_stmt *rows =
		reader->statements[read->descending ? GET_AUDIT_FALLING : GET_AUDIT_RISING];

	database_bind(rows, NUMBERS(RECORD_AUDIT, (int64_t)read->beyond_id, AUDIT_PAGE_RECORDS),
		      NO_BLOBS);
	while (database_step(&reader->database, rows)) {
		struct stored_row row = row_at(rows, ROW_RECORD);

		codec_take_audit(read, &row);
	}
	sqlite3_reset(rows);
	read->truncated = reader->database.failure.code == STATUS_DAMAGED;
	if (read->truncated)
		reader->database.failure.code = STATUS_OK;
}

static void read_entries(struct table_reader *reader, struct store_read *read)
{
	sqlite3_stmt *rows = reader->statements[GET_ENTRIES];

	database_bind(rows, NUMBERS((int64_t)read->after_entry_id), NO_BLOBS);
	while (read->rows.count < PAGE_ROWS && database_step(&reader->database, rows)) {
		struct stored_row row = row_at(rows, ROW_ENTRY);

		codec_take_entry(read, &row, &reader->database.failure);
	}
	sqlite3_reset(rows);
}

static bool checked_column(sqlite3_stmt *row, int checksum_column, uint64_t id, struct slice *bytes)
{
	*bytes = database_column(row, checksum_column + 1);
	return codec_checksum(id, *bytes) == sqlite3_column_int64(row, checksum_column);
}

static struct message *read_message(struct table_reader *reader, uint64_t id, bool with_body)
{
	sqlite3_stmt *row = reader->statements[with_body ? GET_MESSAGE : GET_HEAD];
	struct message *message = NULL;
	struct slice head;
	struct slice body;

	database_bind(row, NUMBERS((int64_t)id), NO_BLOBS);
	if (database_step(&reader->database, row) && checked_column(row, 0, id, &head) &&
	    (!with_body || checked_column(row, 2, id, &body)))
		message = message_restore(head, with_body ? &body : NULL);
	sqlite3_reset(row);
	/* A corrupt page loses the messages on it, but does not fail the store. */
	if (reader->database.failure.code == STATUS_DAMAGED)
		reader->database.failure.code = STATUS_OK;
	return message;
}

/* Returns true if every wanted message was found. */
static bool read_messages(struct table_reader *reader, struct store_read *read)
{
	bool found = true;

	database_step(&reader->database, reader->statements[BEGIN]);
	for (struct wanted_message *wanted = read->wanted;
	     wanted < read->wanted + read->wanted_count; wanted++) {
		if (!wanted->message)
			wanted->message = read_message(reader, wanted->id, read->with_bodies);
		found = found && wanted->message;
	}
	if (!sqlite3_get_autocommit(reader->database.handle))
		database_step(&reader->database, reader->statements[END]);
	return found;
}

static void read_tables(struct table_reader *reader, struct store_read *read)
{
	if (read->kind == READ_RECORDS) {
		read_records(reader, read, INT64_MIN, RECORD_AUDIT - 1);
		read_records(reader, read, RECORD_AUDIT + 1, INT64_MAX);
	} else if (read->kind == READ_AUDIT) {
		read_audit(reader, read);
	} else if (read->kind == READ_ENTRIES) {
		read_entries(reader, read);
	} else {
		read_messages(reader, read);
	}
}

bool table_reader_serve(struct table_reader *reader, struct store_read *read, struct status *status)
{
	if (database_failed(&reader->database))
		return false;
	/* Messages are immutable, so the log need be applied only if the tables lack one. */
	if (read->kind != READ_MESSAGES || !read_messages(reader, read)) {
		if (!read->is_later_page && !commit_log_apply_all(reader->commit_log))
			return commit_log_get_state(reader->commit_log,
						    &(struct commit_log_state){0}, status);
		read_tables(reader, read);
	}
	if (!database_failed(&reader->database))
		return true;
	*status = reader->database.failure;
	status_prefix(status, "Cannot read the store: ");
	return false;
}
