#include "store/sqlite/tables/table_writer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"
#include "store/common/codec.h"

enum write_statement {
	BEGIN,
	HIGHEST_IDS,
	COUNT_COMMIT,
	COMMIT,
	PUT_MESSAGE,
	PUT_UNWRITTEN_MESSAGE,
	DELETE_MESSAGE,
	DELETE_MESSAGES,
	GET_CLAIMS,
	PUT_CLAIMS,
	SET_CLAIMS,
	DELETE_CLAIMS,
	PUT_ENTRY,
	DELETE_ENTRY,
	DELETE_ENTRIES,
	ADD_RECORD,
	DELETE_RECORD,
	PUT_PAGE,
	DELETE_PAGE,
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
	[PUT_UNWRITTEN_MESSAGE] =
		"INSERT OR IGNORE INTO messages VALUES (?1, ?2, ?3, ?5, zeroblob(?4))",
	[DELETE_MESSAGE] = "DELETE FROM messages WHERE id = ?",
	[DELETE_MESSAGES] = "DELETE FROM messages WHERE id BETWEEN ? AND ?",
	[GET_CLAIMS] = "SELECT kept, lent FROM claims WHERE message_id = ?",
	[PUT_CLAIMS] = "REPLACE INTO claims SELECT ?1, ?2, ?3 FROM messages WHERE id = ?1",
	[SET_CLAIMS] = "UPDATE claims SET kept = ?2, lent = ?3 WHERE message_id = ?1",
	[DELETE_CLAIMS] = "DELETE FROM claims WHERE message_id = ?",
	[PUT_ENTRY] = ("INSERT INTO entries VALUES (?1, ?2, ?3)"
		       " ON CONFLICT DO UPDATE SET checksum = ?2, fields = ?3"),
	[DELETE_ENTRY] = "DELETE FROM entries WHERE id = ?",
	[DELETE_ENTRIES] = "DELETE FROM entries WHERE id BETWEEN ? AND ?",
	[ADD_RECORD] = "INSERT INTO records VALUES (?, ?, ?, ?)",
	[DELETE_RECORD] = "DELETE FROM records WHERE kind = ? AND id = ?",
	[PUT_PAGE] = "REPLACE INTO pages VALUES (?, ?, ?, ?)",
	[DELETE_PAGE] = "DELETE FROM pages WHERE stream = ? AND id = ?",
	[COUNT_PAGES] = "PRAGMA page_count",
	[COUNT_FREE_PAGES] = "PRAGMA freelist_count",
};

/* Consecutive ids that have yet to be deleted. A backlog is mostly consumed in order of its ids. */
struct deleted_ids {
	int64_t first;
	int64_t count;
};

struct table_writer {
	struct deleted_ids deleted_messages;
	struct deleted_ids deleted_entries;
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

static bool range_has(struct deleted_ids ids, int64_t id)
{
	return id >= ids.first && id < ids.first + ids.count;
}

/* Deletes a range's rows with the first statement if there is one row, or else with the second. */
static int delete_range(struct table_writer *writer, struct deleted_ids *ids,
			enum write_statement one, enum write_statement many)
{
	if (!ids->count)
		return 0;
	if (ids->count == 1)
		run(writer, one, NUMBERS(ids->first), NO_BLOBS);
	else
		run(writer, many, NUMBERS(ids->first, ids->first + ids->count - 1), NO_BLOBS);
	*ids = (struct deleted_ids){0};
	return sqlite3_changes(writer->database->handle);
}

static void flush_messages(struct table_writer *writer)
{
	delete_range(writer, &writer->deleted_messages, DELETE_MESSAGE, DELETE_MESSAGES);
}

static void flush_entries(struct table_writer *writer)
{
	writer->row_growth -=
		delete_range(writer, &writer->deleted_entries, DELETE_ENTRY, DELETE_ENTRIES);
}

static void add_to_range(struct table_writer *writer, struct deleted_ids *ids, int64_t id,
			 void (*flush)(struct table_writer *writer))
{
	if (id != ids->first + ids->count) {
		flush(writer);
		ids->first = id;
	}
	ids->count++;
}

/* Adds to a message's counts of references, and deletes the message when none is left. */
static void change_refs(struct table_writer *writer, int64_t id, int64_t durable, int64_t transient)
{
	sqlite3_stmt *found = writer->statements[GET_CLAIMS];
	bool has_row = run(writer, GET_CLAIMS, NUMBERS(id), NO_BLOBS);

	if (has_row) {
		durable += sqlite3_column_int64(found, 0);
		transient += sqlite3_column_int64(found, 1);
		sqlite3_reset(found);
	} else {
		durable++;
	}
	if (durable > 0 || transient > 0) {
		run(writer, has_row ? SET_CLAIMS : PUT_CLAIMS, NUMBERS(id, durable, transient),
		    NO_BLOBS);
	} else {
		run(writer, DELETE_CLAIMS, NUMBERS(id), NO_BLOBS);
		run(writer, DELETE_MESSAGE, NUMBERS(id), NO_BLOBS);
	}
}

/* Call after the insert. Returns true if that has added the row. */
static bool add_refs_of_put(struct table_writer *writer, const struct stored_change *change)
{
	int64_t id = (int64_t)change->id;
	bool is_new = sqlite3_changes(writer->database->handle);

	if (!is_new)
		change_refs(writer, id, change->durable, change->transient);
	else if (change->durable != 1 || change->transient)
		run(writer, PUT_CLAIMS, NUMBERS(id, change->durable, change->transient), NO_BLOBS);
	return is_new;
}

static void put_message(struct table_writer *writer, const struct stored_change *change)
{
	run(writer, PUT_MESSAGE,
	    NUMBERS((int64_t)change->id, codec_checksum(change->id, change->bytes),
		    change->body_checksum),
	    BLOBS(change->bytes, change->body));
	add_refs_of_put(writer, change);
}

void table_writer_put_large_message(struct table_writer *writer, const struct stored_change *change,
				    struct slice (*read_piece)(void *context,
							       const struct stored_change *change,
							       size_t offset),
				    void *context)
{
	struct database *database = writer->database;
	int64_t id = (int64_t)change->id;
	sqlite3_blob *body = NULL;
	struct slice piece;

	flush_messages(writer);
	run(writer, PUT_UNWRITTEN_MESSAGE,
	    NUMBERS(id, codec_checksum(change->id, change->bytes), change->body_checksum,
		    (int64_t)change->body.length),
	    BLOBS(change->bytes));
	if (!add_refs_of_put(writer, change) || database_failed(database))
		return;
	database_check(database, sqlite3_blob_open(database->handle, "main", "messages", "body", id,
						   true, &body));
	for (size_t offset = 0; offset < change->body.length && !database_failed(database) &&
				(piece = read_piece(context, change, offset)).length;
	     offset += piece.length)
		database_check(database, sqlite3_blob_write(body, piece.data, (int)piece.length,
							    (int)offset));
	database_check(database, sqlite3_blob_close(body));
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
	struct record key = stored_change_key(change);

	delete_record(writer, change);
	writer->row_growth++;
	run(writer, ADD_RECORD,
	    NUMBERS(key.kind, (int64_t)key.id, codec_record_checksum(&key, change->bytes)),
	    BLOBS(change->bytes));
}

static void change_page(struct table_writer *writer, const struct stored_change *change)
{
	struct record key = stored_change_key(change);

	if (change->kind == CHANGE_DELETE_RECORD)
		run(writer, DELETE_PAGE, NUMBERS((int64_t)key.stream, (int64_t)key.id), NO_BLOBS);
	else
		run(writer, PUT_PAGE,
		    NUMBERS((int64_t)key.stream, (int64_t)key.id,
			    codec_record_checksum(&key, change->bytes)),
		    BLOBS(change->bytes));
}

struct highest_ids table_writer_begin(struct table_writer *writer)
{
	sqlite3_stmt *row = writer->statements[HIGHEST_IDS];
	struct highest_ids highest = {0};

	writer->row_growth = 0;
	writer->deleted_messages = writer->deleted_entries = (struct deleted_ids){0};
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

	if (change->record_kind == RECORD_PAGE) {
		change_page(writer, change);
		return;
	}
	if (change->kind <= CHANGE_DROP_REFS && range_has(writer->deleted_messages, id))
		flush_messages(writer);
	if (change->kind == CHANGE_PUT_ENTRY && range_has(writer->deleted_entries, id))
		flush_entries(writer);
	switch (change->kind) {
	case CHANGE_PUT_MESSAGE:
		put_message(writer, change);
		break;
	case CHANGE_ADD_REFS:
		change_refs(writer, id, change->durable, change->transient);
		break;
	case CHANGE_DROP_REFS:
		if (change->sole)
			add_to_range(writer, &writer->deleted_messages, id, flush_messages);
		else
			change_refs(writer, id, -(int64_t)change->durable,
				    -(int64_t)change->transient);
		break;
	case CHANGE_PUT_ENTRY:
		put_entry(writer, change);
		break;
	case CHANGE_DELETE_ENTRY:
		add_to_range(writer, &writer->deleted_entries, id, flush_entries);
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
	flush_messages(writer);
	flush_entries(writer);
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
	char vacuum[64];

	snprintf(vacuum, sizeof(vacuum), "PRAGMA incremental_vacuum(%" PRIu64 ")",
		 MIB / writer->page_bytes);
	database_execute(writer->database, vacuum);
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
