/* Copies what can still be read of a damaged store into a new one. */
#include <stdio.h>

#include "base/file.h"
#include "codec.h"
#include "sqlite/offline.h"
#include "sqlite/schema.h"

enum {
	/* Above the ids that lost rows may have had. */
	ID_MARGIN = 1000 * 1000 * 1000
};

enum statement {
	ADD_RECORD,
	ADD_MESSAGE,
	ADD_ENTRY,
	ADD_CLAIM,
	STATEMENT_COUNT,
};

static const char *const sql[] = {
	[ADD_RECORD] = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)",
	[ADD_MESSAGE] = "INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?)",
	[ADD_ENTRY] = "INSERT OR IGNORE INTO entries SELECT ?1, ?2, ?4 FROM messages WHERE id = ?3",
	[ADD_CLAIM] =
		"INSERT INTO claims VALUES (?, 1, 0) ON CONFLICT DO UPDATE SET kept = kept + 1",
};

struct salvage {
	struct database source;
	struct database target;
	sqlite3_stmt *statements[STATEMENT_COUNT];
	struct store_report *report;
	enum record_kind kind; /* that is being read */
	uint64_t highest_id;
};

/* The id is a row's first column. It returns false if the row fails its check. */
typedef bool row_taker(struct salvage *salvage, sqlite3_stmt *row, int64_t id);

static bool add(struct salvage *salvage, enum statement statement, const int64_t *numbers,
		size_t number_count, const struct slice *blobs, size_t blob_count)
{
	database_bind(salvage->statements[statement], numbers, number_count, blobs, blob_count);
	database_step(&salvage->target, salvage->statements[statement]);
	return sqlite3_changes(salvage->target.handle);
}

static void add_record(struct salvage *salvage, struct record key, struct slice bytes)
{
	add(salvage, ADD_RECORD,
	    NUMBERS(key.kind, (int64_t)key.id, codec_record_checksum(&key, bytes)), BLOBS(bytes));
}

static bool take_record(struct salvage *salvage, sqlite3_stmt *row, int64_t id)
{
	struct record key = {salvage->kind, .id = (uint64_t)id};
	bool sound = codec_record_checksum(&key, database_column(row, 2)) ==
		     sqlite3_column_int64(row, 1);

	if (sound)
		add_record(salvage, key, database_column(row, 2));
	return sound;
}

static bool take_message(struct salvage *salvage, sqlite3_stmt *row, int64_t id)
{
	struct slice head = database_column(row, 3);
	struct slice body = database_column(row, 4);
	int64_t sums[] = {codec_checksum((uint64_t)id, head), codec_checksum((uint64_t)id, body)};
	bool sound =
		sums[0] == sqlite3_column_int64(row, 1) && sums[1] == sqlite3_column_int64(row, 2);

	if (sound)
		add(salvage, ADD_MESSAGE, NUMBERS(id, sums[0], sums[1]), BLOBS(head, body));
	return sound;
}

/* Whether it had gone out may be lost too, so each is flagged. */
static bool take_entry(struct salvage *salvage, sqlite3_stmt *row, int64_t id)
{
	struct entry_row decoded = {.entry.id = (uint64_t)id};
	struct entry *entry = &decoded.entry;
	struct buffer fields = {0};
	struct slice trail;

	if (codec_checksum(entry->id, database_column(row, 2)) != sqlite3_column_int64(row, 1) ||
	    !codec_decode_entry(database_column(row, 2), &decoded, &trail))
		return false;
	entry->flags |= ENTRY_SEEN;
	entry->trail = blob_create(trail);
	codec_encode_entry(&decoded, &fields);
	if (add(salvage, ADD_ENTRY,
		NUMBERS(id, codec_checksum(entry->id, buffer_slice(&fields)),
			(int64_t)entry->message_id),
		BLOBS(buffer_slice(&fields)))) {
		add(salvage, ADD_CLAIM, NUMBERS((int64_t)entry->message_id), NO_BLOBS);
		salvage->report->messages++;
	}
	blob_release(entry->trail);
	buffer_free(&fields);
	return true;
}

/* Goes from `*id` until the rows end, or a broken page stops it. False for the latter. */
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

/* Behind a broken page it tries ever longer strides, and from where one lands it also reads
 * backwards. */
static void take_table(struct salvage *salvage, const char *select, row_taker *take)
{
	static const char *const ways[] = {"id >= ? ORDER BY id", "id < ? ORDER BY id DESC"};
	sqlite3_stmt *rows[COUNT_OF(ways)] = {0};

	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		char query[256];

		snprintf(query, sizeof(query), "%s %s", select, ways[i]);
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

/* What only says where some work had got to is of no use without all that it refers to. */
static bool is_worth_keeping(enum record_kind kind)
{
	return kind != RECORD_JOB && kind != RECORD_JOB_SKIPS && kind != RECORD_DISPATCH_MARKS &&
	       kind != RECORD_FRONT && kind != RECORD_SALVAGED && kind != RECORD_BACKUP;
}

static void take_all(struct salvage *salvage)
{
	char select[128];

	for (salvage->kind = RECORD_IDS; salvage->kind < RECORD_KIND_END; salvage->kind++) {
		snprintf(select, sizeof(select),
			 "SELECT id, checksum, bytes FROM records WHERE kind = %d AND",
			 salvage->kind);
		if (is_worth_keeping(salvage->kind))
			take_table(salvage, select, take_record);
	}
	take_table(salvage, "SELECT * FROM messages WHERE", take_message);
	take_table(salvage, "SELECT * FROM entries WHERE", take_entry);
	add_record(salvage, (struct record){RECORD_SALVAGED, .id = salvage->highest_id + ID_MARGIN},
		   SLICE(""));
}

bool sqlite_salvage(const char *directory, const char *target, struct store_report *report,
		    struct status *status)
{
	struct path path = path_in(directory, DATABASE_FILE);
	struct salvage salvage = {.report = report};

	database_open(&salvage.source, path.text, SQLITE_OPEN_READONLY);
	/* This has SQLite put up with a file that is cut short. */
	database_execute(&salvage.source, "PRAGMA writable_schema = ON");
	schema_check_format(&salvage.source);
	if (database_failed(&salvage.source)) {
		status_set(status, STATUS_DAMAGED,
			   "Nothing can be saved of %s, since its first page is damaged or of a "
			   "newer format; restore a backup.",
			   path.text);
		database_close(&salvage.source);
		return false;
	}
	database_open(&salvage.target, path_in(target, DATABASE_FILE).text,
		      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	schema_open(&salvage.target, target, 0);
	database_prepare(&salvage.target, sql, salvage.statements, STATEMENT_COUNT);
	database_execute(&salvage.target, "BEGIN");
	if (!database_failed(&salvage.target))
		take_all(&salvage);
	database_execute(
		&salvage.target,
		"DELETE FROM messages WHERE id NOT IN (SELECT message_id FROM claims);"
		"DELETE FROM claims WHERE kept = 1; UPDATE commits SET count = 1;" RECOUNT_ROWS
		"COMMIT");
	database_close(&salvage.source);
	database_close(&salvage.target);
	return !database_failed(&salvage.target) ||
	       status_fail(status, salvage.target.failure.code, "Cannot write to %s: %s", target,
			   salvage.target.failure.detail);
}
