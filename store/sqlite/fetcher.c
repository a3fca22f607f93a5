#include "sqlite/fetcher.h"

#include <inttypes.h>

#include "base/file.h"
#include "codec.h"
#include "sqlite/database.h"

enum {
	PAGE_ROWS = 8192
};

enum statement {
	BEGIN,
	END,
	GET_RECORDS,
	GET_ENTRIES,
	GET_HEAD,
	GET_MESSAGE,
	STATEMENT_COUNT,
};

static const char *const sql[] = {
	[BEGIN] = "BEGIN",
	[END] = "ROLLBACK",
	[GET_RECORDS] = "SELECT kind, id, checksum, bytes FROM records ORDER BY kind, id",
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

static void fail_check(struct fetcher *fetcher, const char *what, uint64_t id)
{
	status_set(&fetcher->database.failure, STATUS_DAMAGED,
		   "%s %" PRIu64 " fails its checksum; " DAMAGE_REMEDY ".", what, id);
}

static void read_records(struct fetcher *fetcher, struct store_read *read)
{
	sqlite3_stmt *rows = fetcher->statements[GET_RECORDS];

	while (database_step(&fetcher->database, rows)) {
		struct slice bytes = database_column(rows, 3);
		struct record record = {(enum record_kind)sqlite3_column_int(rows, 0),
					(uint64_t)sqlite3_column_int64(rows, 1),
					blob_create(bytes)};

		array_push(&read->records, record);
		if (codec_record_checksum(&record, bytes) != sqlite3_column_int64(rows, 2))
			fail_check(fetcher, "record", record.id);
	}
}

/* Entries that were moved together have the same trail, and share it again in memory. */
static struct blob *trail_for(const struct store_read *read, struct slice bytes)
{
	struct blob *last =
		read->rows.count ? read->rows.items[read->rows.count - 1].entry.trail : NULL;

	if (slice_equal(bytes, blob_slice(last)))
		return blob_retain(last);
	return bytes.length ? blob_create(bytes) : NULL;
}

static void read_entries(struct fetcher *fetcher, struct store_read *read)
{
	sqlite3_stmt *rows = fetcher->statements[GET_ENTRIES];

	database_bind(rows, NUMBERS((int64_t)read->after_entry_id), NO_BLOBS);
	while (read->rows.count < PAGE_ROWS && database_step(&fetcher->database, rows)) {
		struct entry_row row = {.entry.id = (uint64_t)sqlite3_column_int64(rows, 0)};
		struct slice fields = database_column(rows, 2);
		struct slice trail;

		if (codec_checksum(row.entry.id, fields) != sqlite3_column_int64(rows, 1) ||
		    !codec_decode_entry(fields, &row, &trail)) {
			fail_check(fetcher, "entry", row.entry.id);
		} else if (!read->queue_ids || id_set_has(read->queue_ids, row.queue_id)) {
			row.entry.trail = trail_for(read, trail);
			array_push(&read->rows, row);
		}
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

bool fetcher_serve(struct fetcher *fetcher, struct store_read *read, struct status *status)
{
	if (database_failed(&fetcher->database))
		return false;
	/* A message never changes, so the tables need to be up to date only if they lack it. */
	if (read->kind != READ_MESSAGES || !read_messages(fetcher, read)) {
		if (!intake_catch_up(fetcher->intake))
			return intake_look(fetcher->intake, &(struct intake_state){0}, status);
		if (read->kind == READ_RECORDS)
			read_records(fetcher, read);
		else if (read->kind == READ_ENTRIES)
			read_entries(fetcher, read);
		else
			read_messages(fetcher, read);
	}
	if (!database_failed(&fetcher->database))
		return true;
	*status = fetcher->database.failure;
	status_prefix(status, "Cannot read the store: ");
	return false;
}
