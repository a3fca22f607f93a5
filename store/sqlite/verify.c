#include "sqlite/verify.h"

#include <inttypes.h>

#include "base/id_map.h"
#include "codec.h"

enum statement {
	CHECK_PAGES,
	GET_RECORDS,
	GET_MESSAGES,
	GET_ENTRIES,
	FIND_MESSAGE,
	STATEMENT_COUNT,
};

static const char *const sql[] = {
	[CHECK_PAGES] = "PRAGMA integrity_check(20)",
	[GET_RECORDS] = "SELECT id, checksum, bytes, kind FROM records",
	[GET_MESSAGES] = "SELECT id, head_checksum, head, body_checksum, body FROM messages",
	[GET_ENTRIES] = "SELECT id, checksum, fields FROM entries",
	[FIND_MESSAGE] = "SELECT 1 FROM messages WHERE id = ?",
};

static uint64_t id_of(sqlite3_stmt *row)
{
	return (uint64_t)sqlite3_column_int64(row, 0);
}

static void note_fault(struct store_report *report, const char *what, uint64_t id,
		       const char *fault)
{
	report_fault(report, "%s %" PRIu64 " %s.", what, id, fault);
}

static bool is_sound(sqlite3_stmt *row, int checksum_column)
{
	return codec_checksum(id_of(row), database_column(row, checksum_column + 1)) ==
	       sqlite3_column_int64(row, checksum_column);
}

static void verify_record(sqlite3_stmt *row, struct store_report *report)
{
	struct record key = {(enum record_kind)sqlite3_column_int(row, 3), .id = id_of(row)};

	if (codec_record_checksum(&key, database_column(row, 2)) != sqlite3_column_int64(row, 1))
		note_fault(report, "Record", id_of(row), "fails its checksum");
	else if (key.kind == RECORD_BACKUP)
		report->taken_ms = (int64_t)key.id;
}

static void verify_entry(struct database *database, sqlite3_stmt *row, sqlite3_stmt *find,
			 struct store_report *report)
{
	struct entry_row entry = {.entry.id = id_of(row)};
	struct slice trail;

	report->messages++;
	if (!is_sound(row, 1) || !entry_row_decode(database_column(row, 2), &entry, &trail)) {
		note_fault(report, "The entry of message", id_of(row), "fails its checksum");
		return;
	}
	database_bind(find, NUMBERS((int64_t)entry.entry.message_id), NO_BLOBS);
	if (!database_step(database, find))
		note_fault(report, "Message", id_of(row), "has lost its content");
	sqlite3_reset(find);
}

/* What the leftovers say of an entry overrides its row. */
struct overlay {
	struct store_report *report;
	struct id_map put;
	struct id_map deleted;
};

static void verify_change(void *context, const struct stored_change *change)
{
	struct overlay *overlay = context;

	if (change->kind == CHANGE_PUT_MESSAGE &&
	    codec_checksum(change->id, change->body) != change->body_checksum)
		note_fault(overlay->report, "Message", change->id, "fails its checksum");
	if (change->kind != CHANGE_PUT_ENTRY && change->kind != CHANGE_DELETE_ENTRY)
		return;
	id_map_remove(&overlay->put, change->id);
	id_map_remove(&overlay->deleted, change->id);
	id_map_put(change->kind == CHANGE_PUT_ENTRY ? &overlay->put : &overlay->deleted, change->id,
		   overlay);
}

void verify_database(struct database *database, const struct leftovers *leftovers,
		     struct store_report *report)
{
	struct overlay overlay = {.report = report};
	sqlite3_stmt *rows[STATEMENT_COUNT] = {0};

	database_prepare(database, sql, rows, STATEMENT_COUNT);
	while (database_step(database, rows[CHECK_PAGES])) {
		struct slice finding = database_column(rows[CHECK_PAGES], 0);

		if (!slice_is(finding, "ok"))
			report_fault(report, "%.*s", SLICE_ARGS(finding));
	}
	while (database_step(database, rows[GET_RECORDS]))
		verify_record(rows[GET_RECORDS], report);
	while (database_step(database, rows[GET_MESSAGES]))
		if (!is_sound(rows[GET_MESSAGES], 1) || !is_sound(rows[GET_MESSAGES], 3))
			note_fault(report, "Message", id_of(rows[GET_MESSAGES]),
				   "fails its checksum");
	leftovers_each(leftovers, verify_change, &overlay);
	report->messages += overlay.put.count;
	while (database_step(database, rows[GET_ENTRIES]))
		if (!id_map_get(&overlay.put, id_of(rows[GET_ENTRIES])) &&
		    !id_map_get(&overlay.deleted, id_of(rows[GET_ENTRIES])))
			verify_entry(database, rows[GET_ENTRIES], rows[FIND_MESSAGE], report);
	id_map_free(&overlay.put);
	id_map_free(&overlay.deleted);
}
