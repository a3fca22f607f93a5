#include "store/census.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void report_free(struct store_report *report)
{
	buffer_free(&report->faults);
	array_free(&report->leaks);
}

void report_fault(struct store_report *report, const char *format, ...)
{
	char line[STATUS_DETAIL_BYTES];
	va_list arguments;

	if (report->fault_count++ >= NAMED_FAULTS)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	buffer_printf(&report->faults, "%s\n", line);
}

bool report_is_clean(const struct store_report *report, const char *name, struct status *status)
{
	return !report->fault_count ||
	       status_fail(status, STATUS_DAMAGED, "%s has %" PRIu64 " fault%s; " DAMAGE_REMEDY ".",
			   name, report->fault_count, report->fault_count == 1 ? "" : "s");
}

static void check(struct census *census, const struct row *row)
{
	static const char *const nouns[] = {"Record", "Message", "The entry of message"};
	struct entry_row entry = {.entry.id = row->id};
	struct slice provenance;

	if (!row_is_sound(row) ||
	    (row->type == ROW_ENTRY && !entry_row_decode(row->bytes, &entry, &provenance)))
		report_fault(census->report, "%s %" PRIu64 " fails its checksum.", nouns[row->type],
			     row->id);
	else if (row->type == ROW_ENTRY)
		references_add_entry(&census->references, row->id, entry.entry.message_id,
				     census->report);
	else if (row->type == ROW_RECORD && row->number == RECORD_OUTBOX)
		references_add_outbox(&census->references, row->id, row->bytes, census->report);
}

static bool put(struct row_sink *sink, const struct row *row, struct status *status)
{
	struct census *census = CONTAINER_OF(sink, struct census, sink);
	const int64_t summary[] = {row->type, row->number, row->checksum, row->body_checksum};

	check(census, row);
	if (row->type == ROW_MESSAGE)
		references_add_message(
			&census->references,
			(struct counted_message){.id = row->id,
						 .kept = row->number,
						 .bytes = row->bytes.length + row->body.length});
	if (row->type == ROW_RECORD && row->number == RECORD_BACKUP)
		census->report->taken_ms = (int64_t)row->id;
	census->report->messages += row->type == ROW_ENTRY;
	census->digest += (uint64_t)codec_checksum(
		row->id, (struct slice){(const char *)summary, sizeof(summary)});
	census->rows++;
	if (census->progress)
		census->progress(census->context, census->rows);
	return !census->next || census->next->put(census->next, row, status);
}

struct census census_of(struct store_report *report, struct row_sink *next)
{
	return (struct census){{put}, report, .next = next};
}

bool census_take(struct census *census, struct row_source *source, struct status *status)
{
	bool read = source->read(source, &census->sink, status);

	if (read)
		references_compare(&census->references, census->report);
	references_free(&census->references);
	return read;
}
