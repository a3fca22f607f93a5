/*
 * Copies what can still be read of a damaged store into a new one. One thread at a time. The source
 * is only read, and a row is copied only if it passes its checksum.
 */
#include <stdio.h>

#include "os/file.h"
#include "store/common/codec.h"
#include "store/sqlite/log/replay.h"
#include "store/sqlite/offline.h"
#include "store/sqlite/tables/schema.h"

enum {
	/* Added to the highest id found, to stay above the ids of rows that were lost. */
	ID_MARGIN = 1000 * 1000 * 1000
};

enum salvage_statement {
	PUT_RECORD,
	DELETE_RECORD,
	ADD_MESSAGE,
	PUT_ENTRY,
	DELETE_ENTRY,
	STATEMENT_COUNT,
};

/* Entries go to a scratch table until it is known which of them still have their message. */
static const char preparation[] =
	"BEGIN;"
	"CREATE TABLE found (id INTEGER PRIMARY KEY, checksum, message_id, fields);";

static const char *const sql[] = {
	[PUT_RECORD] = "REPLACE INTO records VALUES (?, ?, ?, ?)",
	[DELETE_RECORD] = "DELETE FROM records WHERE kind = ? AND id = ?",
	[ADD_MESSAGE] = "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?)",
	[PUT_ENTRY] = "REPLACE INTO found VALUES (?, ?, ?, ?)",
	[DELETE_ENTRY] = "DELETE FROM found WHERE id = ?",
};

static const char completion[] =
	"DELETE FROM found WHERE message_id NOT IN (SELECT id FROM messages);"
	"INSERT INTO entries SELECT id, checksum, fields FROM found;"
	"INSERT INTO claims SELECT message_id, count(*), 0 FROM found GROUP BY message_id;"
	"DROP TABLE found;"
	"DELETE FROM messages WHERE id NOT IN (SELECT message_id FROM claims);"
	"DELETE FROM claims WHERE kept = 1; UPDATE commits SET count = 1;" RECOUNT_ROWS "COMMIT";

struct salvage {
	struct database source;
	struct database target;
	sqlite3_stmt *statements[STATEMENT_COUNT];
	enum record_kind kind; /* of the records that are being read */
	uint64_t highest_id;
};

/* Copies one row, whose first column is `id`. Returns false if the row fails its checksum. */
typedef bool row_taker(struct salvage *salvage, sqlite3_stmt *row, int64_t id);

static void run(struct salvage *salvage, enum salvage_statement statement, const int64_t *numbers,
		size_t number_count, const struct slice *blobs, size_t blob_count)
{
	database_bind(salvage->statements[statement], numbers, number_count, blobs, blob_count);
	database_step(&salvage->target, salvage->statements[statement]);
}

static void add_record(struct salvage *salvage, struct record key, struct slice bytes)
{
	run(salvage, PUT_RECORD,
	    NUMBERS(key.kind, (int64_t)key.id, codec_record_checksum(&key, bytes)), BLOBS(bytes));
}

static bool take_record(struct salvage *salvage, sqlite3_stmt *row, int64_t id)
{
	struct record key = {.kind = salvage->kind, .id = (uint64_t)id};
	bool sound = codec_record_checksum(&key, database_column(row, 2)) ==
		     sqlite3_column_int64(row, 1);

	if (sound)
		add_record(salvage, key, database_column(row, 2));
	return sound;
}

static bool add_message(struct salvage *salvage, int64_t id, struct slice head, struct slice body,
			int64_t body_checksum)
{
	bool sound = codec_checksum((uint64_t)id, body) == body_checksum;

	if (sound)
		run(salvage, ADD_MESSAGE,
		    NUMBERS(id, codec_checksum((uint64_t)id, head), body_checksum),
		    BLOBS(head, body));
	return sound;
}

static bool take_message(struct salvage *salvage, sqlite3_stmt *row, int64_t id)
{
	struct slice head = database_column(row, 3);

	return codec_checksum((uint64_t)id, head) == sqlite3_column_int64(row, 1) &&
	       add_message(salvage, id, head, database_column(row, 4),
			   sqlite3_column_int64(row, 2));
}

/* The record of what was dispatched may be lost, so every entry is flagged as redelivered. */
static bool add_entry(struct salvage *salvage, int64_t id, struct slice stored)
{
	struct entry_row decoded = {.entry.id = (uint64_t)id};
	struct entry *entry = &decoded.entry;
	struct buffer fields = {0};
	struct slice provenance;

	if (!entry_row_decode(stored, &decoded, &provenance))
		return false;
	entry->flags |= ENTRY_SEEN;
	entry->provenance = blob_create(provenance);
	entry_row_encode(&decoded, &fields);
	run(salvage, PUT_ENTRY,
	    NUMBERS(id, codec_checksum(entry->id, buffer_slice(&fields)),
		    (int64_t)entry->message_id),
	    BLOBS(buffer_slice(&fields)));
	blob_release(entry->provenance);
	buffer_free(&fields);
	return true;
}

static bool take_entry(struct salvage *salvage, sqlite3_stmt *row, int64_t id)
{
	struct slice fields = database_column(row, 2);

	return codec_checksum((uint64_t)id, fields) == sqlite3_column_int64(row, 1) &&
	       add_entry(salvage, id, fields);
}

/*
 * Copies rows starting at `*id`, and raises that to the highest sound id. Returns false if a
 * corrupt page ends the scan early.
 */
static bool scan(struct salvage *salvage, sqlite3_stmt *rows, int64_t *id, row_taker *take)
{
	int result;

	sqlite3_bind_int64(rows, 1, *id);
	while ((result = sqlite3_step(rows)) == SQLITE_ROW) {
		int64_t found = sqlite3_column_int64(rows, 0);

		if (!take(salvage, rows, found))
			continue;
		*id = MAX(*id, found);
		salvage->highest_id = MAX(salvage->highest_id, (uint64_t)found);
	}
	sqlite3_reset(rows);
	return result == SQLITE_DONE;
}

/*
 * Skips a corrupt page by seeking ahead in doubling strides. From where a seek succeeds it also
 * scans backwards, to recover the rows that it jumped over.
 */
static void take_table(struct salvage *salvage, const char *select, row_taker *take)
{
	static const char *const directions[] = {"id >= ? ORDER BY id", "id < ? ORDER BY id DESC"};
	sqlite3_stmt *rows[COUNT_OF(directions)] = {0};

	for (size_t i = 0; i < COUNT_OF(directions); i++) {
		char query[256];

		snprintf(query, sizeof(query), "%s %s", select, directions[i]);
		sqlite3_prepare_v2(salvage->source.handle, query, -1, &rows[i], NULL);
	}
	for (int64_t from = 0, reached = 0, stride = 1;
	     rows[0] && rows[1] && stride < INT64_MAX / 4 - reached; from = reached + stride) {
		int64_t last = from;
		bool ended = scan(salvage, rows[0], &last, take);

		if (from && (ended || last > from))
			scan(salvage, rows[1], &(int64_t){from}, take);
		if (ended)
			break;
		stride = last > from ? 1 : 2 * stride;
		reached = last > from ? last : reached;
	}
	sqlite3_finalize(rows[0]);
	sqlite3_finalize(rows[1]);
}

/*
 * Records that track progress are useless once the rows that they refer to may be missing. Without
 * the state of the backups, the salvaged store starts a new series, and prunes none of the old.
 */
static bool is_worth_keeping(enum record_kind kind)
{
	return kind != RECORD_JOB && kind != RECORD_JOB_SKIPS &&
	       kind != RECORD_DISPATCH_WATERMARKS && kind != RECORD_STRICT_ORDER &&
	       kind != RECORD_SALVAGED && kind != RECORD_BACKUP && kind != RECORD_BACKUP_STATE;
}

/* The trace and the archives are not salvaged. Their ids are not among those that are issued. */
static bool is_history(enum record_kind kind)
{
	return kind == RECORD_PAGE || kind == RECORD_ARCHIVE;
}

/* Changes to references are ignored, because `completion` counts them afresh. */
static void take_change(void *context, const struct stored_change *change)
{
	struct salvage *salvage = context;
	struct record key = {.kind = change->record_kind, .id = change->id};
	int64_t id = (int64_t)change->id;

	if (is_history(key.kind))
		return;
	salvage->highest_id = MAX(salvage->highest_id, change->id);
	if (change->kind == CHANGE_PUT_MESSAGE)
		add_message(salvage, id, change->bytes, change->body, change->body_checksum);
	else if (change->kind == CHANGE_PUT_ENTRY)
		add_entry(salvage, id, change->bytes);
	else if (change->kind == CHANGE_DELETE_ENTRY)
		run(salvage, DELETE_ENTRY, NUMBERS(id), NO_BLOBS);
	else if (change->kind == CHANGE_PUT_RECORD && is_worth_keeping(key.kind))
		add_record(salvage, key, change->bytes);
	else if (change->kind == CHANGE_DELETE_RECORD)
		run(salvage, DELETE_RECORD, NUMBERS(key.kind, id), NO_BLOBS);
}

static void take_all(struct salvage *salvage, const char *directory)
{
	struct replay replay;
	char select[128];

	for (salvage->kind = RECORD_IDS; salvage->kind < RECORD_KIND_END; salvage->kind++) {
		snprintf(select, sizeof(select),
			 "SELECT id, checksum, bytes FROM records WHERE kind = %d AND",
			 salvage->kind);
		if (is_worth_keeping(salvage->kind) && !is_history(salvage->kind))
			take_table(salvage, select, take_record);
	}
	take_table(salvage, "SELECT * FROM messages WHERE", take_message);
	take_table(salvage, "SELECT * FROM entries WHERE", take_entry);
	replay_find_for_salvage(&replay, directory, schema_last_commit(&salvage->source).number);
	replay_each_change(&replay, take_change, salvage);
	replay_close(&replay);
	add_record(salvage,
		   (struct record){.kind = RECORD_SALVAGED, .id = salvage->highest_id + ID_MARGIN},
		   SLICE(""));
}

bool sqlite_salvage(const char *directory, const char *target, struct store_report *report,
		    struct status *status)
{
	struct path path = path_in(directory, DATABASE_FILE);
	struct salvage salvage = {0};

	database_open(&salvage.source, path.text, SQLITE_OPEN_READONLY);
	/* This pragma makes SQLite accept a truncated file. */
	database_execute(&salvage.source, "PRAGMA writable_schema = ON");
	schema_check_format(&salvage.source);
	if (database_failed(&salvage.source)) {
		status_set(status, STATUS_DAMAGED,
			   "Nothing can be saved of %s, since its first page is damaged or of a "
			   "format that this Penstock does not read; restore a backup.",
			   path.text);
		database_close(&salvage.source);
		return false;
	}
	database_open(&salvage.target, path_in(target, DATABASE_FILE).text,
		      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	schema_open(&salvage.target, target);
	database_execute(&salvage.target, preparation);
	database_prepare(&salvage.target, sql, salvage.statements, STATEMENT_COUNT);
	if (!database_failed(&salvage.target))
		take_all(&salvage, directory);
	database_execute(&salvage.target, completion);
	report->messages =
		(uint64_t)database_query_number(&salvage.target, "SELECT count(*) FROM entries");
	database_close(&salvage.source);
	database_close(&salvage.target);
	return !database_failed(&salvage.target) ||
	       status_fail(status, salvage.target.failure.code, "Cannot write to %s: %s", target,
			   salvage.target.failure.detail);
}
