#include "store/sqlite/tables/table_writer.h"

#include "store/common/codec.h"

enum write_statement {
	BEGIN,
	HIGHEST_IDS,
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
	[HIGHEST_IDS] = "SELECT (SELECT max(id) FROM messages), (SELECT max(id) FROM entries)",
	[COUNT_COMMIT] = "UPDATE commits SET count = ?, rows = rows + ?",
	[COMMIT] = "COMMIT",
	[PUT_MESSAGE] = "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?)",
	[DELETE_MESSAGE] = "DELETE FROM messages WHERE id = ?",
	[GET_CLAIMS] = "SELECT kept, lent FROM claims WHERE message_id = ?",
	[PUT_CLAIMS] = "REPLACE INTO claims SELECT ?1, ?2, ?3 FROM messages WHERE id = ?1",
	[DELETE_CLAIMS] = "DELETE FROM claims WHERE message_id = ?",
	[PUT_ENTRY] = ("INSERT INTO entries VALUES (?1, ?2, ?3)"
		       " ON CONFLICT DO UPDATE SET checksum = ?2, fields = ?3"),
	[DELETE_ENTRY] = "DELETE FROM entries WHERE id = ?",
	[ADD_RECORD] = "INSERT INTO records VALUES (?, ?, ?, ?)",
	[DELETE_RECORD] = "DELETE FROM records WHERE kind = ? AND id = ?",
	[COUNT_PAGES] = "PRAGMA page_count",
	[COUNT_FREE_PAGES] = "PRAGMA freelist_count",
};

struct table_writer {
	struct database *database;
	sqlite3_stmt *statements[STATEMENT_COUNT];
	uint64_t page_bytes;
	int64_t row_growth; /* entries and records added by this transaction, less those deleted */
};

struct table_writer *table_writer_create(struct database *database)
{
	struct table_writer *writer = NEW(struct table_writer);

	writer->database = database;
	writer->page_bytes = (uint64_t)database_query_number(database, "PRAGMA page_size");
	database_prepare(database, sql, writer->statements, STATEMENT_COUNT);
	return writer;
}

void table_writer_free(struct table_writer *writer)
{
	free(writer);
}

static bool run(struct table_writer *writer, enum write_statement statement, const int64_t *numbers,
		size_t number_count, const struct slice *blobs, size_t blob_count)
{
	database_bind(writer->statements[statement], numbers, number_count, blobs, blob_count);
	return database_step(writer->database, writer->statements[statement]);
}

/* Adds to a message's counts of references, and deletes the message when none is left. */
static void change_refs(struct table_writer *writer, int64_t id, int64_t durable, int64_t transient)
{
	sqlite3_stmt *found = writer->statements[GET_CLAIMS];

	if (run(writer, GET_CLAIMS, NUMBERS(id), NO_BLOBS)) {
		durable += sqlite3_column_int64(found, 0);
		transient += sqlite3_column_int64(found, 1);
		sqlite3_reset(found);
	} else {
		durable++;
	}
	if (durable > 0 || transient > 0) {
		run(writer, PUT_CLAIMS, NUMBERS(id, durable, transient), NO_BLOBS);
	} else {
		run(writer, DELETE_CLAIMS, NUMBERS(id), NO_BLOBS);
		run(writer, DELETE_MESSAGE, NUMBERS(id), NO_BLOBS);
	}
}

static void put_message(struct table_writer *writer, const struct stored_change *change)
{
	int64_t id = (int64_t)change->id;

	run(writer, PUT_MESSAGE,
	    NUMBERS(id, codec_checksum(change->id, change->bytes), change->body_checksum),
	    BLOBS(change->bytes, change->body));
	if (!sqlite3_changes(writer->database->handle))
		change_refs(writer, id, change->durable, change->transient);
	else if (change->durable != 1 || change->transient)
		run(writer, PUT_CLAIMS, NUMBERS(id, change->durable, change->transient), NO_BLOBS);
}

static void put_entry(struct table_writer *writer, const struct stored_change *change)
{
	sqlite3_set_last_insert_rowid(writer->database->handle, 0);
	run(writer, PUT_ENTRY,
	    NUMBERS((int64_t)change->id, codec_checksum(change->id, change->bytes)),
	    BLOBS(change->bytes));
	writer->row_growth += sqlite3_last_insert_rowid(writer->database->handle) != 0;
}

static void delete_record(struct table_writer *writer, const struct stored_change *change)
{
	run(writer, DELETE_RECORD, NUMBERS(change->record_kind, (int64_t)change->id), NO_BLOBS);
	writer->row_growth -= sqlite3_changes(writer->database->handle);
}

static void put_record(struct table_writer *writer, const struct stored_change *change)
{
	struct record key = {.kind = change->record_kind, .id = change->id};

	delete_record(writer, change);
	writer->row_growth++;
	run(writer, ADD_RECORD,
	    NUMBERS(key.kind, (int64_t)key.id, codec_record_checksum(&key, change->bytes)),
	    BLOBS(change->bytes));
}

struct highest_ids table_writer_begin(struct table_writer *writer)
{
	sqlite3_stmt *row = writer->statements[HIGHEST_IDS];
	struct highest_ids highest = {0};

	writer->row_growth = 0;
	database_step(writer->database, writer->statements[BEGIN]);
	if (database_step(writer->database, row))
		highest = (struct highest_ids){.message = (uint64_t)sqlite3_column_int64(row, 0),
					       .entry = (uint64_t)sqlite3_column_int64(row, 1)};
	sqlite3_reset(row);
	return highest;
}

void table_writer_apply(struct table_writer *writer, const struct stored_change *change)
{
	int64_t id = (int64_t)change->id;

	switch (change->kind) {
	case CHANGE_PUT_MESSAGE:
		put_message(writer, change);
		break;
	case CHANGE_ADD_REFS:
		change_refs(writer, id, change->durable, change->transient);
		break;
	case CHANGE_DROP_REFS:
		if (change->sole)
			run(writer, DELETE_MESSAGE, NUMBERS(id), NO_BLOBS);
		else
			change_refs(writer, id, -(int64_t)change->durable,
				    -(int64_t)change->transient);
		break;
	case CHANGE_PUT_ENTRY:
		put_entry(writer, change);
		break;
	case CHANGE_DELETE_ENTRY:
		run(writer, DELETE_ENTRY, NUMBERS(id), NO_BLOBS);
		writer->row_growth -= sqlite3_changes(writer->database->handle);
		break;
	case CHANGE_PUT_RECORD:
		put_record(writer, change);
		break;
	case CHANGE_DELETE_RECORD:
		delete_record(writer, change);
		break;
	}
}

static bool succeeded(const struct table_writer *writer, struct status *status)
{
	*status = writer->database->failure;
	return !database_failed(writer->database);
}

bool table_writer_commit(struct table_writer *writer, uint64_t commits, struct status *status)
{
	run(writer, COUNT_COMMIT, NUMBERS((int64_t)commits, writer->row_growth), NO_BLOBS);
	database_step(writer->database, writer->statements[COMMIT]);
	return succeeded(writer, status);
}

/*
 * The file shrinks only at a checkpoint, and a vacuum step may add too little to the WAL to trigger
 * one. If this checkpoint fails, the next does its work.
 */
bool table_writer_shrink(struct table_writer *writer, struct status *status)
{
	database_execute(writer->database, "PRAGMA incremental_vacuum(256)");
	if (!database_failed(writer->database))
		sqlite3_wal_checkpoint_v2(writer->database->handle, NULL, SQLITE_CHECKPOINT_PASSIVE,
					  NULL, NULL);
	return succeeded(writer, status);
}

bool table_writer_roll_back(struct table_writer *writer)
{
	struct database *database = writer->database;

	if (database->failure.code != STATUS_DISK_FULL)
		return false;
	database->failure.code = STATUS_OK;
	if (!sqlite3_get_autocommit(database->handle))
		database_execute(database, "ROLLBACK");
	/*
	 * A restarted WAL is overwritten from its start, and so needs no more space. The
	 * checkpoint's result is ignored, since it may find the disk full too.
	 */
	if (!database_failed(database))
		sqlite3_wal_checkpoint_v2(database->handle, NULL, SQLITE_CHECKPOINT_RESTART, NULL,
					  NULL);
	return !database_failed(database);
}

static uint64_t count_bytes(struct table_writer *writer, enum write_statement pages)
{
	sqlite3_stmt *statement = writer->statements[pages];
	int64_t count =
		database_step(writer->database, statement) ? sqlite3_column_int64(statement, 0) : 0;

	sqlite3_reset(statement);
	return (uint64_t)count * writer->page_bytes;
}

struct table_space table_writer_measure(struct table_writer *writer)
{
	uint64_t spare_bytes = count_bytes(writer, COUNT_FREE_PAGES);

	return (struct table_space){.used_bytes = count_bytes(writer, COUNT_PAGES) - spare_bytes,
				    .spare_bytes = spare_bytes};
}

void table_writer_limit_wal(struct table_writer *writer, uint64_t bytes)
{
	sqlite3_wal_autocheckpoint(writer->database->handle, (int)(bytes / writer->page_bytes));
}
