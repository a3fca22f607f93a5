#include "sqlite/writer.h"

#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "codec.h"
#include "sqlite/high_water.h"
#include "sqlite/schema.h"

enum statement {
	BEGIN,
	COUNT_COMMIT,
	COMMIT,
	PUT_MESSAGE,
	DELETE_MESSAGE,
	GET_CLAIMS,
	PUT_CLAIMS,
	DELETE_CLAIMS,
	PUT_ENTRY,
	DELETE_ENTRY,
	ADD_RECORD,
	DELETE_RECORD,
	COUNT_PAGES,
	COUNT_FREE_PAGES,
	STATEMENT_COUNT,
};

static const char *const sql[] = {
	[BEGIN] = "BEGIN IMMEDIATE",
	[COUNT_COMMIT] = "UPDATE commits SET count = ?, rows = rows + ?",
	[COMMIT] = "COMMIT",
	[PUT_MESSAGE] = "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?)",
	[DELETE_MESSAGE] = "DELETE FROM messages WHERE id = ?",
	[GET_CLAIMS] = "SELECT kept, lent FROM claims WHERE message_id = ?",
	[PUT_CLAIMS] = "REPLACE INTO claims VALUES (?, ?, ?)",
	[DELETE_CLAIMS] = "DELETE FROM claims WHERE message_id = ?",
	[PUT_ENTRY] = ("INSERT INTO entries VALUES (?1, ?2, ?3)"
		       " ON CONFLICT DO UPDATE SET checksum = ?2, fields = ?3"),
	[DELETE_ENTRY] = "DELETE FROM entries WHERE id = ?",
	[ADD_RECORD] = "INSERT INTO records VALUES (?, ?, ?, ?)",
	[DELETE_RECORD] = "DELETE FROM records WHERE kind = ? AND id = ?",
	[COUNT_PAGES] = "PRAGMA page_count",
	[COUNT_FREE_PAGES] = "PRAGMA freelist_count",
};

struct writer {
	struct database database;
	sqlite3_stmt *statements[STATEMENT_COUNT];
	struct buffer scratch;
	int high_water_fd;
	uint64_t commits;
	uint64_t page_bytes;
	int64_t more_rows; /* these two: in this commit */
	bool tidied;
};

struct writer *writer_open(const char *directory, const char *path, struct status *status)
{
	uint64_t commits_seen;
	int high_water_fd = high_water_open(directory, &commits_seen, status);

	if (high_water_fd < 0)
		return NULL;
	struct writer *writer = NEW(struct writer);

	writer->high_water_fd = high_water_fd;
	database_open(&writer->database, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	writer->commits = schema_open(&writer->database, directory, commits_seen);
	writer->page_bytes = (uint64_t)database_query_number(&writer->database, "PRAGMA page_size");
	database_prepare(&writer->database, sql, writer->statements, STATEMENT_COUNT);
	if (!database_failed(&writer->database))
		return writer;
	*status = writer->database.failure;
	status_prefix(status, "Cannot open %s: ", path);
	writer_close(writer);
	return NULL;
}

void writer_close(struct writer *writer)
{
	if (!writer)
		return;
	database_close(&writer->database);
	close(writer->high_water_fd);
	buffer_free(&writer->scratch);
	free(writer);
}

static bool run(struct writer *writer, enum statement statement, const int64_t *numbers,
		size_t number_count, const struct slice *blobs, size_t blob_count)
{
	database_bind(writer->statements[statement], numbers, number_count, blobs, blob_count);
	return database_step(&writer->database, writer->statements[statement]);
}

static void change_claims(struct writer *writer, int64_t id, int64_t kept, int64_t lent)
{
	sqlite3_stmt *found = writer->statements[GET_CLAIMS];

	if (run(writer, GET_CLAIMS, NUMBERS(id), NO_BLOBS)) {
		kept += sqlite3_column_int64(found, 0);
		lent += sqlite3_column_int64(found, 1);
		sqlite3_reset(found);
	} else {
		kept++;
	}
	if (kept > 0 || lent > 0) {
		run(writer, PUT_CLAIMS, NUMBERS(id, kept, lent), NO_BLOBS);
	} else {
		run(writer, DELETE_CLAIMS, NUMBERS(id), NO_BLOBS);
		run(writer, DELETE_MESSAGE, NUMBERS(id), NO_BLOBS);
	}
}

static void put_message(struct writer *writer, const struct claims *claims)
{
	const struct message *message = claims->message;
	int64_t id = (int64_t)claims->message_id;

	run(writer, PUT_MESSAGE,
	    NUMBERS(id, codec_checksum(claims->message_id, message->head),
		    codec_checksum(claims->message_id, message->content)),
	    BLOBS(message->head, message->content));
	if (!sqlite3_changes(writer->database.handle))
		change_claims(writer, id, claims->kept, claims->lent);
	else if (claims->kept != 1 || claims->lent)
		run(writer, PUT_CLAIMS, NUMBERS(id, claims->kept, claims->lent), NO_BLOBS);
}

static void drop_claims(struct writer *writer, const struct claims *claims)
{
	int64_t id = (int64_t)claims->message_id;

	if (claims->sole)
		run(writer, DELETE_MESSAGE, NUMBERS(id), NO_BLOBS);
	else
		change_claims(writer, id, -(int64_t)claims->kept, -(int64_t)claims->lent);
}

static void put_entry(struct writer *writer, const struct entry_row *row)
{
	writer->scratch.length = 0;
	codec_encode_entry(row, &writer->scratch);

	struct slice fields = buffer_slice(&writer->scratch);

	sqlite3_set_last_insert_rowid(writer->database.handle, 0);
	run(writer, PUT_ENTRY,
	    NUMBERS((int64_t)row->entry.id, codec_checksum(row->entry.id, fields)), BLOBS(fields));
	writer->more_rows += sqlite3_last_insert_rowid(writer->database.handle) != 0;
}

static void delete_record(struct writer *writer, const struct record *record)
{
	run(writer, DELETE_RECORD, NUMBERS(record->kind, (int64_t)record->id), NO_BLOBS);
	writer->more_rows -= sqlite3_changes(writer->database.handle);
}

static void put_record(struct writer *writer, const struct record *record)
{
	struct slice bytes = blob_slice(record->bytes);

	delete_record(writer, record);
	writer->more_rows++;
	run(writer, ADD_RECORD,
	    NUMBERS(record->kind, (int64_t)record->id, codec_record_checksum(record, bytes)),
	    BLOBS(bytes));
}

static void apply(struct writer *writer, const struct change *change)
{
	switch (change->kind) {
	case CHANGE_PUT_MESSAGE:
		put_message(writer, &change->claims);
		break;
	case CHANGE_ADD_CLAIMS:
		change_claims(writer, (int64_t)change->claims.message_id, change->claims.kept,
			      change->claims.lent);
		break;
	case CHANGE_DROP_CLAIMS:
		drop_claims(writer, &change->claims);
		break;
	case CHANGE_PUT_ENTRY:
		put_entry(writer, &change->row);
		break;
	case CHANGE_DELETE_ENTRY:
		run(writer, DELETE_ENTRY, NUMBERS((int64_t)change->entry_id), NO_BLOBS);
		writer->more_rows -= sqlite3_changes(writer->database.handle);
		break;
	case CHANGE_PUT_RECORD:
		put_record(writer, &change->record);
		break;
	case CHANGE_DELETE_RECORD:
		delete_record(writer, &change->record);
		break;
	case CHANGE_TIDY:
		/* In pages: few enough that a send which shares the commit is not kept waiting. */
		database_execute(&writer->database, "PRAGMA incremental_vacuum(256)");
		writer->tidied = true;
		break;
	}
}

static uint64_t count_bytes(struct writer *writer, enum statement pages)
{
	sqlite3_stmt *statement = writer->statements[pages];
	int64_t count = database_step(&writer->database, statement)
				? sqlite3_column_int64(statement, 0)
				: 0;

	sqlite3_reset(statement);
	return (uint64_t)count * writer->page_bytes;
}

static uint64_t disk_free_bytes(const struct writer *writer)
{
	struct statvfs disk;

	return fstatvfs(writer->high_water_fd, &disk) || !disk.f_blocks
		       ? UINT64_MAX
		       : (uint64_t)disk.f_bavail * disk.f_frsize;
}

/*
 * The file shrinks only at a checkpoint, and a step that moves no page adds too little to the log
 * to bring one about. If it fails, the next one does the same work.
 */
static void shrink_file(struct writer *writer)
{
	sqlite3_wal_checkpoint_v2(writer->database.handle, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL,
				  NULL);
	writer->tidied = false;
}

bool writer_commit(struct writer *writer, struct list *batches, struct status *status)
{
	struct database *database = &writer->database;

	writer->more_rows = 0;
	database_step(database, writer->statements[BEGIN]);
	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes)
			apply(writer, change);
	}
	run(writer, COUNT_COMMIT, NUMBERS((int64_t)writer->commits + 1, writer->more_rows),
	    NO_BLOBS);

	struct store_space space = {.spare_bytes = count_bytes(writer, COUNT_FREE_PAGES)};

	space.used_bytes = count_bytes(writer, COUNT_PAGES) - space.spare_bytes;
	database_step(database, writer->statements[COMMIT]);
	if (database_failed(database)) {
		*status = database->failure;
		status_prefix(status, "Cannot write to the store: ");
		return false;
	}
	high_water_write(writer->high_water_fd, ++writer->commits);
	if (writer->tidied)
		shrink_file(writer);
	space.free_bytes = disk_free_bytes(writer);
	list_each(batch, batches, struct batch, link)
		batch->space = space;
	return true;
}

void writer_limit_log(struct writer *writer, uint64_t bytes)
{
	sqlite3_wal_autocheckpoint(writer->database.handle, (int)(bytes / writer->page_bytes));
}

bool writer_retreat(struct writer *writer)
{
	struct database *database = &writer->database;

	if (database->failure.code != STATUS_DISK_FULL)
		return false;
	database->failure.code = STATUS_OK;
	if (!sqlite3_get_autocommit(database->handle))
		database_execute(database, "ROLLBACK");
	/* The log is then used again from its start, which takes no more room. This too may find
	 * none. */
	if (!database_failed(database))
		sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_RESTART, NULL,
					  NULL);
	return !database_failed(database);
}

void writer_begin_copy(struct writer *writer, struct copy *copy, const char *path,
		       uint64_t keep_free_bytes)
{
	uint64_t bytes = count_bytes(writer, COUNT_PAGES);

	*copy = (struct copy){0};
	if (disk_free_bytes(writer) >= bytes + keep_free_bytes)
		copy_begin(copy, &writer->database, path);
	else
		status_set(&copy->target.failure, STATUS_DISK_FULL,
			   "it needs %" PRIu64
			   " MiB in the data directory, besides limits.disk_free_bytes; free some "
			   "space, or stop the broker, "
			   "and \"penstock store backup\" then writes straight to its file.",
			   (bytes >> 20) + 1);
}
