#include "store/common/ref_check.h"

#include <inttypes.h>

#include "broker/ports/archive_page.h"
#include "broker/ports/outbox_record.h"

void ref_check_free(struct ref_check *ref_check)
{
	array_free(&ref_check->messages);
	array_free(&ref_check->in_outbox);
}

/* Returns the index of the first message whose id is at least `message_id`. */
static size_t lower_bound(const struct ref_check *ref_check, uint64_t message_id)
{
	size_t low = 0;

	for (size_t high = ref_check->messages.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (ref_check->messages.items[middle].id < message_id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct counted_message *ref_check_find(const struct ref_check *ref_check, uint64_t message_id)
{
	size_t index = lower_bound(ref_check, message_id);

	if (index == ref_check->messages.count || ref_check->messages.items[index].id != message_id)
		return NULL;
	return &ref_check->messages.items[index];
}

void ref_check_add_message(struct ref_check *ref_check, struct counted_message message)
{
	array_insert(&ref_check->messages, lower_bound(ref_check, message.id), message);
}

void ref_check_add_entry(struct ref_check *ref_check, uint64_t entry_id, uint64_t message_id,
			 struct store_report *report)
{
	struct counted_message *message = ref_check_find(ref_check, message_id);

	if (message)
		message->entries++;
	else
		report_fault(report, "Message %" PRIu64 " has lost its content.", entry_id);
}

static void note_in_outbox(void *context, struct entry *entry, struct slice provenance)
{
	struct ref_check *ref_check = context;

	(void)provenance;
	array_push(&ref_check->in_outbox, entry->message_id);
}

void ref_check_add_outbox(struct ref_check *ref_check, uint64_t record_id, struct slice record,
			  struct store_report *report)
{
	if (!outbox_record_each_entry(record, note_in_outbox, ref_check))
		report_fault(report, "Record %" PRIu64 " cannot be decoded.", record_id);
}

void ref_check_add_page(struct ref_check *ref_check, const struct stored_row *page,
			struct store_report *report)
{
	if (page->number < STREAM_FIRST_ARCHIVE)
		return;

	struct archive_page_reader reader = archive_page_reader_of(page->bytes);

	while (archive_page_next(&reader))
		if (reader.kept.left_by != LEFT_BY_NOTHING)
			ref_check_add_entry(ref_check, reader.kept.entry.id,
					    reader.kept.entry.message_id, report);
	if (reader.in.failed)
		report_fault(report, "History page %" PRIu64 " cannot be decoded.", page->id);
}

void ref_check_compare(struct ref_check *ref_check, struct store_report *report)
{
	array_each(id, &ref_check->in_outbox)
		ref_check_add_entry(ref_check, *id, *id, report);
	array_each(message, &ref_check->messages)
		if (message->entries && message->durable < message->entries)
			report_fault(report,
				     "Message %" PRIu64 " has fewer references (%" PRId64
				     ") than entries (%" PRId64 "), so it would be deleted early.",
				     message->id, message->durable, message->entries);
	/* After a fault, a seemingly surplus reference may belong to an unreadable entry. */
	if (report->fault_count)
		return;
	array_each(message, &ref_check->messages)
		if (message->durable > message->entries)
			array_push(&report->leaks, *message);
}
