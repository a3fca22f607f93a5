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
	GET_PAGES_RISING,
	GET_PAGES_FALLING,
	GET_ENTRIES,
	GET_HEADS,
	GET_MESSAGES,
	STATEMENT_COUNT,
};

#define SELECT_RECORDS "SELECT id, checksum, bytes, kind FROM records WHERE "
#define SELECT_PAGES "SELECT id, checksum, bytes, stream FROM pages WHERE stream = ?1 AND "

static const char *const sql[] = {
	[BEGIN] = "BEGIN",
	[END] = "ROLLBACK",
	[GET_RECORDS] = SELECT_RECORDS "kind BETWEEN ? AND ? ORDER BY kind, id",
	[GET_AUDIT_RISING] = SELECT_RECORDS "kind = ? AND id > ? ORDER BY id LIMIT ?",
	[GET_AUDIT_FALLING] = SELECT_RECORDS "kind = ? AND id < ? ORDER BY id DESC LIMIT ?",
	[GET_PAGES_RISING] = SELECT_PAGES "id > ?2 AND id <= ?4 ORDER BY id LIMIT ?3",
	[GET_PAGES_FALLING] = SELECT_PAGES "id < ?2 AND id >= ?4 ORDER BY id DESC LIMIT ?3",
	[GET_ENTRIES] = "SELECT id, checksum, fields FROM entries WHERE id > ? ORDER BY id",
	[GET_HEADS] =
		"SELECT id, head_checksum, head FROM messages WHERE id BETWEEN ? AND ? ORDER BY id",
	/*
	 * SQLite would make a copy of a large body, so that is left out and read through a handle.
	 */
	[GET_MESSAGES] = ("SELECT id, head_checksum, head, body_checksum,"
			  " CASE WHEN length(body) <= 65536 THEN body END, length(body)"
			  " FROM messages WHERE id BETWEEN ? AND ? ORDER BY id"),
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

/* The statement's columns are the id, the checksum, the bytes, and a kind or a stream, if any. */
static struct stored_row row_at(sqlite3_stmt *rows, enum row_type type)
{
	return (struct stored_row){.type = type,
				   .id = (uint64_t)sqlite3_column_int64(rows, 0),
				   .number = type == ROW_ENTRY ? 0 : sqlite3_column_int64(rows, 3),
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

static void take_paged(struct table_reader *reader, struct store_read *read, sqlite3_stmt *rows,
		       enum row_type type)
{
	while (database_step(&reader->database, rows)) {
		struct stored_row row = row_at(rows, type);

		codec_take_paged(read, &row);
	}
	sqlite3_reset(rows);
	read->truncated = reader->database.failure.code == STATUS_DAMAGED;
	if (read->truncated)
		reader->database.failure.code = STATUS_OK;
}

static void read_audit(struct table_reader *reader, struct store_read *read)
{
	sqlite3_stmt *rows =
		reader->statements[read->descending ? GET_AUDIT_FALLING : GET_AUDIT_RISING];

	database_bind(rows, NUMBERS(RECORD_AUDIT, (int64_t)read->beyond_id, AUDIT_PAGE_RECORDS),
		      NO_BLOBS);
	take_paged(reader, read, rows, ROW_RECORD);
}

/* Returns true if it has found any. */
static bool read_pages(struct table_reader *reader, struct store_read *read)
{
	sqlite3_stmt *rows =
		reader->statements[read->descending ? GET_PAGES_FALLING : GET_PAGES_RISING];

	database_bind(rows,
		      NUMBERS((int64_t)read->stream, (int64_t)read->beyond_id,
			      (int64_t)read->max_pages, (int64_t)read->last_id),
		      NO_BLOBS);
	take_paged(reader, read, rows, ROW_PAGE);
	return read->records.count;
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

static struct message *read_large_message(struct database *database, sqlite3_stmt *row, uint64_t id,
					  struct slice head)
{
	int bytes = sqlite3_column_int(row, 5);
	sqlite3_blob *body = NULL;
	char *content;
	struct message *message = message_restore_unread(head, (size_t)bytes, &content);

	if (!message)
		return NULL;

	int result = sqlite3_blob_open(database->handle, "main", "messages", "body", (int64_t)id,
				       false, &body);

	if (result == SQLITE_OK)
		result = sqlite3_blob_read(body, content, bytes, 0);
	/* SQLITE_ERROR means that the value is no blob, which only damage can cause. */
	if (result != SQLITE_ERROR)
		database_check(database, result);
	sqlite3_blob_close(body);
	if (result == SQLITE_OK &&
	    codec_checksum(id, message->content) == sqlite3_column_int64(row, 3))
		return message;
	message_release(message);
	return NULL;
}

static struct message *message_at(struct database *database, sqlite3_stmt *row, uint64_t id,
				  bool with_body)
{
	struct slice head;
	struct slice body;

	if (!checked_column(row, 1, id, &head))
		return NULL;
	if (!with_body)
		return message_restore(head, NULL);
	if (sqlite3_column_type(row, 4) == SQLITE_NULL)
		return read_large_message(database, row, id, head);
	return checked_column(row, 3, id, &body) ? message_restore(head, &body) : NULL;
}

/* Reads wanted messages whose ids are consecutive, with one search. */
static void read_run(struct table_reader *reader, struct wanted_message *wanted, size_t count,
		     bool with_bodies)
{
	struct database *database = &reader->database;
	sqlite3_stmt *rows = reader->statements[with_bodies ? GET_MESSAGES : GET_HEADS];

	database_bind(rows, NUMBERS((int64_t)wanted->id, (int64_t)wanted[count - 1].id), NO_BLOBS);
	while (database_step(database, rows)) {
		uint64_t id = (uint64_t)sqlite3_column_int64(rows, 0);
		uint64_t index = id - wanted->id;

		if (index < count && !wanted[index].message)
			wanted[index].message = message_at(database, rows, id, with_bodies);
	}
	sqlite3_reset(rows);
	/* A corrupt page loses the messages on it, but does not fail the store. */
	if (database->failure.code == STATUS_DAMAGED)
		database->failure.code = STATUS_OK;
}

static size_t run_length(const struct wanted_message *wanted, const struct wanted_message *end)
{
	size_t count = 1;

	while (wanted + count < end && !wanted[count].message &&
	       wanted[count].id == wanted->id + count)
		count++;
	return count;
}

/* Returns true if every wanted message was found. */
static bool read_messages(struct table_reader *reader, struct store_read *read)
{
	const struct wanted_message *end = read->wanted + read->wanted_count;
	const struct wanted_message *searched = read->wanted;
	bool found = true;

	database_step(&reader->database, reader->statements[BEGIN]);
	for (struct wanted_message *wanted = read->wanted; wanted < end; wanted++) {
		if (!wanted->message) {
			/*
			 * Damage may have cut a run short, so what that lacks is searched for
			 * alone.
			 */
			size_t count = wanted < searched ? 1 : run_length(wanted, end);

			read_run(reader, wanted, count, read->with_bodies);
			searched = MAX(searched, wanted + count);
		}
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
	} else if (read->kind == READ_PAGES) {
		read_pages(reader, read);
	} else if (read->kind == READ_ENTRIES) {
		read_entries(reader, read);
	} else {
		read_messages(reader, read);
	}
}

/*
 * Applying the log early makes rows of messages that are about to be consumed, so a read first
 * tries the tables as they are, if it can tell that they suffice. Messages never change.
 */
static bool read_without_applying(struct table_reader *reader, struct store_read *read)
{
	if (read->kind == READ_MESSAGES)
		return read_messages(reader, read);
	if (read->kind == READ_PAGES)
		return read->is_later_page && read_pages(reader, read);
	if (read->is_later_page)
		read_tables(reader, read);
	return read->is_later_page;
}

bool table_reader_serve(struct table_reader *reader, struct store_read *read, struct status *status)
{
	if (database_failed(&reader->database))
		return false;
	if (!read_without_applying(reader, read)) {
		if (!commit_log_apply_all(reader->commit_log))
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
