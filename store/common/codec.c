#include "store/common/codec.h"

#include <inttypes.h>

#include "base/quick_hash.h"

int64_t codec_checksum(uint64_t key, struct slice bytes)
{
	return (int64_t)quick_hash(bytes, key);
}

int64_t codec_record_checksum(const struct record *key, struct slice bytes)
{
	return codec_checksum(key->id ^ key->stream << 20 ^ (uint64_t)key->kind << 56, bytes);
}

static struct record key_of(const struct stored_row *row)
{
	if (row->type == ROW_PAGE)
		return (struct record){
			.kind = RECORD_PAGE, .id = row->id, .stream = (uint64_t)row->number};
	return (struct record){.kind = (enum record_kind)row->number, .id = row->id};
}

struct stored_row row_of_record(const struct record *key, struct slice bytes)
{
	bool is_page = key->kind == RECORD_PAGE;

	return (struct stored_row){.type = is_page ? ROW_PAGE : ROW_RECORD,
				   .id = key->id,
				   .number = is_page ? (int64_t)key->stream : key->kind,
				   .checksum = codec_record_checksum(key, bytes),
				   .bytes = bytes};
}

static bool fail_check(const char *what, uint64_t id, struct status *status)
{
	return status_fail(status, STATUS_DAMAGED,
			   "%s %" PRIu64 " fails its checksum; " DAMAGE_REMEDY ".", what, id);
}

bool codec_take_record(struct store_read *read, const struct stored_row *row, struct status *status)
{
	struct record record = {.kind = (enum record_kind)row->number,
				.id = row->id,
				.bytes = blob_create(row->bytes)};

	array_push(&read->records, record);
	return row_is_sound(row) || fail_check("record", row->id, status);
}

void codec_take_paged(struct store_read *read, const struct stored_row *row)
{
	struct record record = key_of(row);

	record.bytes = row_is_sound(row) ? blob_create(row->bytes) : NULL;
	array_push(&read->records, record);
}

/* Entries that were moved together have equal provenance, so neighbours share one blob. */
static struct blob *provenance_for(const struct store_read *read, struct slice bytes)
{
	struct blob *last =
		read->rows.count ? read->rows.items[read->rows.count - 1].entry.provenance : NULL;

	if (slice_equal(bytes, blob_slice(last)))
		return blob_retain(last);
	return bytes.length ? blob_create(bytes) : NULL;
}

bool codec_take_entry(struct store_read *read, const struct stored_row *row, struct status *status)
{
	struct entry_row entry = {.entry.id = row->id};
	struct slice provenance;

	if (!row_is_sound(row) || !entry_row_decode(row->bytes, &entry, &provenance))
		return fail_check("entry", row->id, status);
	if (!read->queue_ids || id_set_has(read->queue_ids, entry.queue_id)) {
		entry.entry.provenance = provenance_for(read, provenance);
		array_push(&read->rows, entry);
	}
	return true;
}

bool row_is_sound(const struct stored_row *row)
{
	struct record key = key_of(row);

	if (row->type == ROW_RECORD || row->type == ROW_PAGE)
		return codec_record_checksum(&key, row->bytes) == row->checksum;
	return codec_checksum(row->id, row->bytes) == row->checksum &&
	       (row->type == ROW_ENTRY || codec_checksum(row->id, row->body) == row->body_checksum);
}
