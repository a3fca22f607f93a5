#include "census.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
	NAMED_FAULTS = 20
};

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
	struct slice trail;

	if (!row_is_sound(row) ||
	    (row->type == ROW_ENTRY && !entry_row_decode(row->bytes, &entry, &trail)))
		report_fault(census->report, "%s %" PRIu64 " fails its checksum.", nouns[row->type],
			     row->id);
	else if (row->type == ROW_ENTRY &&
		 !id_set_has(&census->message_ids, entry.entry.message_id))
		report_fault(census->report, "Message %" PRIu64 " has lost its content.", row->id);
}

static bool put(struct row_sink *sink, const struct row *row, struct status *status)
{
	struct census *census = CONTAINER_OF(sink, struct census, sink);
	const int64_t summary[] = {row->type, row->number, row->checksum, row->body_checksum};

	check(census, row);
	if (row->type == ROW_MESSAGE)
		id_set_add(&census->message_ids, row->id);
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

	array_free(&census->message_ids);
	return read;
}
