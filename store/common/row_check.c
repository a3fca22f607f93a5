#include "store/common/row_check.h"

#include <inttypes.h>

static void check_row(struct row_check *check, const struct stored_row *row)
{
	static const char *const nouns[] = {"Record", "Message", "The entry of message",
					    "History page"};
	struct entry_row entry = {.entry.id = row->id};
	struct slice provenance;

	if (!row_is_sound(row) ||
	    (row->type == ROW_ENTRY && !entry_row_decode(row->bytes, &entry, &provenance)))
		report_fault(check->report, "%s %" PRIu64 " fails its checksum.", nouns[row->type],
			     row->id);
	else if (row->type == ROW_ENTRY)
		ref_check_add_entry(&check->ref_check, row->id, entry.entry.message_id,
				    check->report);
	else if (row->type == ROW_RECORD && row->number == RECORD_OUTBOX)
		ref_check_add_outbox(&check->ref_check, row->id, row->bytes, check->report);
	else if (row->type == ROW_PAGE)
		ref_check_add_page(&check->ref_check, row, check->report);
}

static bool put(struct row_sink *sink, const struct stored_row *row, struct status *status)
{
	struct row_check *check = CONTAINER_OF(sink, struct row_check, sink);
	const int64_t summary[] = {row->type, row->number, row->checksum, row->body_checksum};

	check_row(check, row);
	if (row->type == ROW_MESSAGE)
		ref_check_add_message(
			&check->ref_check,
			(struct counted_message){.id = row->id,
						 .durable = row->number,
						 .bytes = row->bytes.length + row->body.length});
	if (row->type == ROW_RECORD && row->number == RECORD_BACKUP)
		check->report->taken_ms = (int64_t)row->id;
	check->report->messages += row->type == ROW_ENTRY;
	check->digest += (uint64_t)codec_checksum(
		row->id, (struct slice){(const char *)summary, sizeof(summary)});
	check->rows++;
	if (check->progress)
		check->progress(check->context, check->rows);
	return !check->next || check->next->put(check->next, row, status);
}

struct row_check row_check_of(struct store_report *report, struct row_sink *next)
{
	return (struct row_check){.sink.put = put, .report = report, .next = next};
}

bool row_check_run(struct row_check *check, struct row_source *source, struct status *status)
{
	bool read = source->read(source, &check->sink, status);

	if (read)
		ref_check_compare(&check->ref_check, check->report);
	ref_check_free(&check->ref_check);
	return read;
}
