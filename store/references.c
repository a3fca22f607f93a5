#include "store/references.h"

#include <inttypes.h>

#include "broker/ports/outbox_record.h"
#include "store/census.h"

void references_free(struct references *references)
{
	array_free(&references->messages);
	array_free(&references->in_outbox);
}

/* The index of the first message whose id is not lower. */
static size_t lower_bound(const struct references *references, uint64_t message_id)
{
	size_t low = 0;

	for (size_t high = references->messages.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (references->messages.items[middle].id < message_id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct counted_message *references_find(const struct references *references, uint64_t message_id)
{
	size_t index = lower_bound(references, message_id);

	if (index == references->messages.count ||
	    references->messages.items[index].id != message_id)
		return NULL;
	return &references->messages.items[index];
}

void references_add_message(struct references *references, struct counted_message message)
{
	array_insert(&references->messages, lower_bound(references, message.id), message);
}

void references_add_entry(struct references *references, uint64_t entry_id, uint64_t message_id,
			  struct store_report *report)
{
	struct counted_message *message = references_find(references, message_id);

	if (message)
		message->entries++;
	else
		report_fault(report, "Message %" PRIu64 " has lost its content.", entry_id);
}

static void note_in_outbox(void *context, struct entry *entry, struct slice provenance)
{
	struct references *references = context;

	(void)provenance;
	array_push(&references->in_outbox, entry->message_id);
}

void references_add_outbox(struct references *references, uint64_t record_id, struct slice record,
			   struct store_report *report)
{
	if (!outbox_record_each_entry(record, note_in_outbox, references))
		report_fault(report, "Record %" PRIu64 " cannot be decoded.", record_id);
}

void references_compare(struct references *references, struct store_report *report)
{
	array_each(id, &references->in_outbox)
		references_add_entry(references, *id, *id, report);
	array_each(message, &references->messages)
		if (message->entries && message->kept < message->entries)
			report_fault(report,
				     "Message %" PRIu64 " has fewer references (%" PRId64
				     ") than entries (%" PRId64 "), so it would be deleted early.",
				     message->id, message->kept, message->entries);
	/* A reference that looks spare may belong to an entry that could not be read. */
	if (report->fault_count)
		return;
	array_each(message, &references->messages)
		if (message->kept > message->entries)
			array_push(&report->leaks, *message);
}
