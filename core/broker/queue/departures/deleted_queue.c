#include "broker/queue/departures/deleted_queue.h"

#include "base/fields.h"
#include "broker/queue/departures/tracing.h"
#include "broker/queue/departures/trash.h"

enum deletion_tag {
	TAG_SLOT = 12,
	TAG_REF,
	TAG_TRACED, /* one more than an enum traced_messages; 0 in a record of an older release */
	TAG_ACTOR,
	TAG_ARCHIVE_ID,
	TAG_WATERMARK, /* no entry beyond that position was with a consumer */
	TAG_RELOADED,  /* never stored: the entries' states are no longer known */
	TAG_COUNT,
};

void deleted_queue_announce(struct queue *queue, struct blob *actor, bool permanent)
{
	fields_put_bytes(&queue->deletion, TAG_ACTOR, blob_slice(actor));
	if (permanent || !(queue->load.messages || queue->subscription.id) ||
	    !trash_takes_from(queue))
		return;
	fields_put_number(&queue->deletion, TAG_ARCHIVE_ID,
			  trash_open(queue, ARCHIVE_DELETION, actor)->id);
}

static uint64_t highest_watermark(const struct queue *queue)
{
	uint64_t level = 0;

	for (unsigned i = 0;
	     queue->out.messages && queue->dispatch.watermarks && i < PRIORITY_COUNT; i++)
		level = MAX(level, queue->dispatch.watermarks[i].latest.level);
	return level;
}

void deleted_queue_record(struct queue *queue)
{
	struct buffer ref = {0};

	queue_ref_add(&ref, queue_ref_of(queue));
	fields_put_number(&queue->deletion, TAG_SLOT, queue->slot);
	fields_put_bytes(&queue->deletion, TAG_REF, buffer_slice(&ref));
	fields_put_number(&queue->deletion, TAG_TRACED, tracing_of(queue->destination) + 1);
	fields_put_number(&queue->deletion, TAG_WATERMARK, highest_watermark(queue));
	buffer_free(&ref);
	if (!queue->durable || queue->destination->remote)
		return;
	journal_put_record(&queue->broker->journal, RECORD_DELETED_QUEUE, queue->id,
			   buffer_slice(&queue->deletion));
	queue->broker->ownership.catalog_batch = queue->broker->journal.latest_batch;
}

struct queue *deleted_queue_restore(struct broker *broker, const struct record *record,
				    slot_set slots)
{
	struct field field[TAG_COUNT];

	fields_read(blob_slice(record->bytes), field, TAG_COUNT);

	unsigned slot = (unsigned)(field[TAG_SLOT].number % SLOT_COUNT);

	if (!(slots & slot_bit(slot)))
		return NULL;

	struct queue *queue = queue_create(broker, NULL, record->id, true);

	queue->slot = slot;
	buffer_add(&queue->deletion, blob_slice(record->bytes));
	fields_put_number(&queue->deletion, TAG_RELOADED, true);
	return queue;
}

static const char *cause_of(const struct queue *queue)
{
	return queue->durable ? "Its queue or subscription was deleted."
			      : "Its temporary queue or non-durable subscription ended.";
}

static bool may_be_with_consumer(const struct entry *entry, const struct field *deletion)
{
	return deletion[TAG_RELOADED].number ? entry->position <= deletion[TAG_WATERMARK].number
					     : !entry_is_waiting(entry);
}

/* Returns the units of work, which exceed a slice if entries are left. */
static size_t remove_slice(struct queue *queue, const struct field *deletion)
{
	struct broker *broker = queue->broker;
	struct archive *archive = trash_find(broker, deletion[TAG_ARCHIVE_ID].number);
	struct reader ref = reader_of(deletion[TAG_REF].bytes);
	struct trace_place place = {.id = queue->id, .ref = queue_ref_read(&ref)};
	uint64_t traced = deletion[TAG_TRACED].number;
	struct event deleted = {.kind = TRACE_DELETED,
				.actor = blob_create(deletion[TAG_ACTOR].bytes),
				.cause = cause_of(queue)};
	size_t used = 0;

	for (struct entry *entry; (entry = entry_index_next(&queue->index, INDEX_PRESENT, 0)) &&
				  ++used <= SLICE_UNITS;) {
		if (traced && tracing_covers((enum traced_messages)(traced - 1), entry))
			tracing_note_in(broker, place, entry, deleted);
		queue_extract_deleted(queue, entry);
		if (may_be_with_consumer(entry, deletion))
			entry->flags |= ENTRY_SEEN;
		trash_end_entry(broker, archive, entry);
	}
	blob_release(deleted.actor);
	return used;
}

static void set_filling(const struct queue *queue, bool is_filling)
{
	struct field deletion[TAG_COUNT];

	fields_read(buffer_slice(&queue->deletion), deletion, TAG_COUNT);

	struct archive *archive = archive_find(queue->broker, deletion[TAG_ARCHIVE_ID].number);

	if (archive)
		archive->is_filling = is_filling;
}

static size_t remove_entries(struct task *task)
{
	struct queue *queue = CONTAINER_OF(task, struct queue, remove_entries);
	struct broker *broker = queue->broker;
	struct field deletion[TAG_COUNT];

	if (broker->phase == BROKER_STOPPING && queue->durable)
		return 0;
	fields_read(buffer_slice(&queue->deletion), deletion, TAG_COUNT);

	size_t used = remove_slice(queue, deletion);

	if (used > SLICE_UNITS) {
		if (journal_is_durable(&broker->journal))
			scheduler_wake(&broker->scheduler, task);
		else
			journal_wake_at_commit(&broker->journal, task);
		return used;
	}
	if (queue->durable)
		journal_delete_record(&broker->journal, RECORD_DELETED_QUEUE, queue->id);
	set_filling(queue, false);
	queue_free(queue);
	return used;
}

void deleted_queue_start_removing(struct queue *queue)
{
	set_filling(queue, true);
	list_move_last(&queue->broker->queues->deleted, &queue->link);
	queue->remove_entries.run = remove_entries;
	scheduler_wake(&queue->broker->scheduler, &queue->remove_entries);
}
