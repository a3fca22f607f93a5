#include "store/sqlite/verify.h"

#include <inttypes.h>

#include "base/id_map.h"
#include "store/common/codec.h"
#include "store/common/ref_check.h"
#include "store/sqlite/tables/schema.h"

enum verify_statement {
	CHECK_PAGES,
	GET_RECORDS,
	GET_MESSAGES,
	GET_ENTRIES,
	GET_PAGES,
	STATEMENT_COUNT,
};

static const char *const sql[] = {
	[CHECK_PAGES] = "PRAGMA integrity_check(20)",
	[GET_RECORDS] = "SELECT id, checksum, bytes, kind FROM records",
	[GET_MESSAGES] = ("SELECT id, head_checksum, head, body_checksum, body,"
			  " coalesce(kept, 1), coalesce(lent, 0)"
			  " FROM messages LEFT JOIN claims ON message_id = id ORDER BY id"),
	[GET_ENTRIES] = "SELECT id, checksum, fields FROM entries",
	[GET_PAGES] = "SELECT id, checksum, bytes, stream FROM pages",
};

/* The commit log's last change to an entry, a RECORD_OUTBOX or a page, which supersedes its row. */
struct override {
	enum change_kind kind;
	uint64_t id;
	uint64_t stream; /* 0 unless it is a page */
	struct blob *bytes;
};

struct store_verifier {
	struct store_report *report;
	struct ref_check ref_check;
	ARRAY_OF(struct override *) overrides;
	struct id_map overrides_by_id; /* see override_key() */
};

/* Entries and outbox records never share an id. A page goes by a hash of its stream and id. */
static uint64_t override_key(uint64_t stream, uint64_t id)
{
	return stream ? (uint64_t)codec_checksum(stream, (struct slice){(char *)&id, sizeof(id)})
		      : id;
}

static uint64_t id_of(sqlite3_stmt *row)
{
	return (uint64_t)sqlite3_column_int64(row, 0);
}

static void note_bad_checksum(const struct store_verifier *verifier, const char *what, uint64_t id)
{
	report_fault(verifier->report, "%s %" PRIu64 " fails its checksum.", what, id);
}

static bool is_sound(sqlite3_stmt *row, int checksum_column)
{
	return codec_checksum(id_of(row), database_column(row, checksum_column + 1)) ==
	       sqlite3_column_int64(row, checksum_column);
}

static void verify_record(struct store_verifier *verifier, sqlite3_stmt *row)
{
	struct record key = {.kind = (enum record_kind)sqlite3_column_int(row, 3),
			     .id = id_of(row)};
	struct slice bytes = database_column(row, 2);

	if (codec_record_checksum(&key, bytes) != sqlite3_column_int64(row, 1))
		note_bad_checksum(verifier, "Record", key.id);
	else if (key.kind == RECORD_BACKUP)
		verifier->report->taken_ms = (int64_t)key.id;
	else if (key.kind == RECORD_OUTBOX && !id_map_get(&verifier->overrides_by_id, key.id))
		ref_check_add_outbox(&verifier->ref_check, key.id, bytes, verifier->report);
}

static void verify_page(struct store_verifier *verifier, sqlite3_stmt *row)
{
	struct stored_row page = {.type = ROW_PAGE,
				  .id = id_of(row),
				  .number = sqlite3_column_int64(row, 3),
				  .checksum = sqlite3_column_int64(row, 1),
				  .bytes = database_column(row, 2)};

	if (!row_is_sound(&page))
		note_bad_checksum(verifier, "History page", page.id);
	else if (!id_map_get(&verifier->overrides_by_id,
			     override_key((uint64_t)page.number, page.id)))
		ref_check_add_page(&verifier->ref_check, &page, verifier->report);
}

static void verify_message(struct store_verifier *verifier, sqlite3_stmt *row)
{
	if (!is_sound(row, 1) || !is_sound(row, 3))
		note_bad_checksum(verifier, "Message", id_of(row));
	ref_check_add_message(&verifier->ref_check,
			      (struct counted_message){.id = id_of(row),
						       .durable = sqlite3_column_int64(row, 5),
						       .transient = sqlite3_column_int64(row, 6),
						       .bytes = database_column(row, 2).length +
								database_column(row, 4).length});
}

static void verify_entry(struct store_verifier *verifier, uint64_t id, struct slice fields,
			 bool sound)
{
	struct entry_row row = {.entry.id = id};
	struct slice provenance;

	verifier->report->messages++;
	if (sound && entry_row_decode(fields, &row, &provenance))
		ref_check_add_entry(&verifier->ref_check, id, row.entry.message_id,
				    verifier->report);
	else
		note_bad_checksum(verifier, "The entry of message", id);
}

/* Mirrors table_writer.c, except that a deleted message stays listed, with no references. */
static void change_refs(struct ref_check *ref_check, const struct stored_change *change)
{
	if (change->kind == CHANGE_PUT_MESSAGE && !ref_check_find(ref_check, change->id))
		ref_check_add_message(ref_check,
				      (struct counted_message){.id = change->id,
							       .bytes = change->bytes.length +
									change->body.length});

	struct counted_message *message = ref_check_find(ref_check, change->id);
	int64_t sign = change->kind == CHANGE_DROP_REFS ? -1 : 1;

	if (!message ||
	    (change->kind != CHANGE_PUT_MESSAGE && !message->durable && !message->transient))
		return;
	message->durable += sign * change->durable;
	message->transient += sign * change->transient;
	if (change->sole || (message->durable <= 0 && message->transient <= 0))
		message->durable = message->transient = 0;
}

static void note_override(struct store_verifier *verifier, const struct stored_change *change)
{
	uint64_t key = override_key(change->stream, change->id);
	struct override *override = id_map_get(&verifier->overrides_by_id, key);

	if (!override) {
		override = NEW(struct override);
		array_push(&verifier->overrides, override);
		id_map_put(&verifier->overrides_by_id, key, override);
	}
	blob_release(override->bytes);
	*override = (struct override){.kind = change->kind,
				      .id = change->id,
				      .stream = change->stream,
				      .bytes = blob_create(change->bytes)};
}

static void verify_change(void *context, const struct stored_change *change)
{
	struct store_verifier *verifier = context;

	if (change->kind == CHANGE_PUT_MESSAGE &&
	    codec_checksum(change->id, change->body) != change->body_checksum)
		note_bad_checksum(verifier, "Message", change->id);
	if (change->kind <= CHANGE_DROP_REFS)
		change_refs(&verifier->ref_check, change);
	else if (change->kind <= CHANGE_DELETE_ENTRY || change->record_kind == RECORD_OUTBOX ||
		 change->stream >= STREAM_FIRST_ARCHIVE)
		note_override(verifier, change);
}

/* Verifies what the commit log holds, and frees the overrides. */
static void finish_overrides(struct store_verifier *verifier)
{
	array_each(each, &verifier->overrides) {
		struct override *override = *each;

		if (override->kind == CHANGE_PUT_ENTRY)
			verify_entry(verifier, override->id, blob_slice(override->bytes), true);
		if (override->kind == CHANGE_PUT_RECORD && override->stream)
			ref_check_add_page(
				&verifier->ref_check,
				&(struct stored_row){.id = override->id,
						     .number = (int64_t) override->stream,
						     .bytes = blob_slice(override->bytes)},
				verifier->report);
		else if (override->kind == CHANGE_PUT_RECORD)
			ref_check_add_outbox(&verifier->ref_check, override->id,
					     blob_slice(override->bytes), verifier->report);
		blob_release(override->bytes);
		free(override);
	}
	array_free(&verifier->overrides);
	id_map_free(&verifier->overrides_by_id);
}

void verify_database(struct database *database, const struct replay *replay,
		     struct store_report *report)
{
	struct store_verifier verifier = {.report = report};
	sqlite3_stmt *rows[STATEMENT_COUNT] = {0};

	schema_read_as_current(database);
	database_prepare(database, sql, rows, STATEMENT_COUNT);
	while (database_step(database, rows[CHECK_PAGES])) {
		struct slice finding = database_column(rows[CHECK_PAGES], 0);

		if (!slice_is(finding, "ok"))
			report_fault(report, "%.*s", SLICE_ARGS(finding));
	}
	while (database_step(database, rows[GET_MESSAGES]))
		verify_message(&verifier, rows[GET_MESSAGES]);
	if (!database_failed(database))
		replay_each_change(replay, verify_change, &verifier);
	while (database_step(database, rows[GET_RECORDS]))
		verify_record(&verifier, rows[GET_RECORDS]);
	for (sqlite3_stmt *row = rows[GET_ENTRIES]; database_step(database, row);)
		if (!id_map_get(&verifier.overrides_by_id, id_of(row)))
			verify_entry(&verifier, id_of(row), database_column(row, 2),
				     is_sound(row, 1));
	while (database_step(database, rows[GET_PAGES]))
		verify_page(&verifier, rows[GET_PAGES]);
	finish_overrides(&verifier);
	if (!database_failed(database))
		ref_check_compare(&verifier.ref_check, report);
	ref_check_free(&verifier.ref_check);
}
