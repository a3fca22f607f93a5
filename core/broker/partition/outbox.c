#include "broker/partition/outbox.h"

#include "base/fields.h"
#include "broker/ingress/eviction.h"
#include "broker/queue/catalog.h"

enum outbox_tag {
	TAG_QUEUE_ID = 1,
	TAG_TYPE,
	TAG_NAME,
	TAG_SUBSCRIPTION,
	TAG_TAKES_DEAD_LETTERS,
	TAG_ENTRIES, /* of each, its id and then its fields with their size */
	TAG_HEADS,   /* for a whole topic: the head of each entry's message, with its size */
	TAG_COUNT,
};

/* What one batch sends to one queue, or to one topic. */
struct outbox_batch {
	struct link link;
	uint64_t queue_id;
	struct buffer record;
	ARRAY_OF(struct entry *) entries;
	struct buffer heads;
};

static struct outbox_batch *batch_for(const struct destination *target, uint64_t id,
				      struct queue_ref place)
{
	struct ownership *ownership = &target->broker->ownership;
	struct outbox_batch *batch = id_map_get(&ownership->outbox_batches_by_queue, id);

	if (batch)
		return batch;
	batch = NEW(struct outbox_batch);
	batch->queue_id = id;
	fields_put_number(&batch->record, TAG_QUEUE_ID, id);
	fields_put_number(&batch->record, TAG_TYPE, place.type);
	fields_put_bytes(&batch->record, TAG_NAME, place.name);
	fields_put_bytes(&batch->record, TAG_SUBSCRIPTION, place.subscription);
	fields_put_number(&batch->record, TAG_TAKES_DEAD_LETTERS, target->takes_dead_letters);
	list_append(&ownership->outbox_batches, &batch->link);
	id_map_put(&ownership->outbox_batches_by_queue, id, batch);
	return batch;
}

/* The entry's claim on its message may not be counted until the caller is through. */
void outbox_send(struct queue *target, struct entry *entry)
{
	struct outbox_batch *batch =
		batch_for(target->destination, target->id, queue_ref_of(target));

	array_push(&batch->entries, entry);
	load_add(&target->remote_load, load_of(entry));
	journal_delete_entry(&target->broker->journal, entry);
}

void outbox_publish(const struct destination *topic, struct entry *entry, struct slice head)
{
	struct outbox_batch *batch =
		batch_for(topic, topic->id,
			  (struct queue_ref){.type = DESTINATION_TOPIC, .name = topic->name});

	array_push(&batch->entries, entry);
	fields_add_sized(&batch->heads, head);
}

static void save(struct broker *broker, struct outbox_batch *batch)
{
	struct buffer entries = {0};
	struct buffer fields = {0};

	array_each(entry, &batch->entries) {
		cache_export(&broker->cache, *entry);
		fields.length = 0;
		entry_row_encode(&(struct entry_row){.entry = **entry}, &fields);
		fields_add_varint(&entries, (*entry)->id);
		fields_add_sized(&entries, buffer_slice(&fields));
		entry_free(*entry);
	}
	fields_put_bytes(&batch->record, TAG_ENTRIES, buffer_slice(&entries));
	fields_put_bytes(&batch->record, TAG_HEADS, buffer_slice(&batch->heads));
	journal_put_record(&broker->journal, RECORD_OUTBOX, journal_take_id(&broker->journal),
			   buffer_slice(&batch->record));
	buffer_free(&entries);
	buffer_free(&fields);
}

void outbox_save(struct broker *broker)
{
	struct ownership *ownership = &broker->ownership;

	for (struct outbox_batch *batch;
	     (batch = list_take(&ownership->outbox_batches, struct outbox_batch, link));) {
		save(broker, batch);
		id_map_remove(&ownership->outbox_batches_by_queue, batch->queue_id);
		array_free(&batch->entries);
		buffer_free(&batch->record);
		buffer_free(&batch->heads);
		free(batch);
	}
}

/* A queue that has been deleted meanwhile comes back. A subscription takes its messages with it. */
static struct queue *find_target(struct broker *broker, const struct field *field,
				 struct queue_ref place)
{
	struct queue *queue = registry_queue(&broker->registry, field[TAG_QUEUE_ID].number);

	if (!queue && place.type == DESTINATION_QUEUE)
		queue = destination_own_queue(destination_obtain_lasting_queue(broker, place.name));
	if (!queue)
		queue = registry_find_queue(&broker->registry, place);
	if (queue && field[TAG_TAKES_DEAD_LETTERS].number &&
	    !queue->destination->takes_dead_letters) {
		queue->destination->takes_dead_letters = true;
		catalog_save_destination(queue->destination);
	}
	return queue;
}

/* Each was moved or copied with its room reserved, or admitted as far as its sender could tell. */
static void arrive(struct queue *queue, struct entry *entry)
{
	struct provenance provenance;

	if (!provenance_decode(entry->provenance, &provenance) || !provenance.hop_count)
		eviction_make_room(queue, load_of(entry), NULL);
	queue->destination->totals.received++;
	queue_append(queue, entry);
}

bool outbox_record_each_entry(struct slice record,
			      void (*visit)(void *context, struct entry *entry,
					    struct slice provenance),
			      void *context)
{
	struct field field[TAG_COUNT];

	if (!fields_read(record, field, TAG_COUNT))
		return false;
	for (struct reader reader = reader_of(field[TAG_ENTRIES].bytes);
	     reader_has_more(&reader);) {
		struct entry_row row = {.entry.id = reader_varint(&reader)};
		struct slice provenance;

		if (!entry_row_decode(reader_sized(&reader), &row, &provenance) || reader.failed)
			return false;
		visit(context, &row.entry, provenance);
	}
	return true;
}

struct receiver {
	struct broker *broker;
	struct queue *queue; /* NULL for a whole topic, or a subscription that has been deleted */
	struct queue_ref place;
	struct reader heads;     /* of the entries that are for a whole topic */
	struct blob *provenance; /* of the last entry, which the next may share */
};

static void copy_to_subscription(const struct route_target *target, const struct entry *entry)
{
	struct entry *copy = entry_copy(entry);

	if (target->via) {
		struct provenance provenance;
		struct provenance by;

		provenance_decode(entry->provenance, &provenance);
		provenance_decode(target->via, &by);
		provenance.via = by.via;
		blob_release(copy->provenance);
		copy->provenance = provenance_encode(&provenance);
	}
	copy->id = journal_take_id(&target->queue->broker->journal);
	entry_clear_flag(copy, ENTRY_DURABLE);
	cache_share(&target->queue->broker->cache, entry->message_id, 0, 1);
	arrive(target->queue, copy);
}

/* The durable subscriptions have each been sent an entry of their own. */
static void publish(struct receiver *receiver, const struct entry *entry)
{
	struct destination *topic = registry_find_lasting(&receiver->broker->registry,
							  DESTINATION_TOPIC, receiver->place.name);
	struct message *head = message_restore(reader_sized(&receiver->heads), NULL);
	struct route route = {0};

	if (topic && head)
		route_add_subscriptions(&route, topic, entry, head);
	array_each(target, &route.targets)
		if (!target->queue->durable)
			copy_to_subscription(target, entry);
	route_free(&route);
	message_release(head);
}

static void take_entry(void *context, struct entry *entry, struct slice provenance)
{
	struct receiver *receiver = context;

	if (!slice_equal(provenance, blob_slice(receiver->provenance))) {
		blob_release(receiver->provenance);
		receiver->provenance = provenance.length ? blob_create(provenance) : NULL;
	}
	entry->provenance = receiver->provenance;
	entry->flags |= ENTRY_DURABLE;
	if (receiver->queue) {
		arrive(receiver->queue, entry_copy(entry));
		return;
	}
	if (receiver->place.subscription.length)
		discards_add(receiver->broker, DISCARD_DELETED, receiver->place, 1);
	else
		publish(receiver, entry);
	cache_release(&receiver->broker->cache, entry);
}

static bool take_in(struct broker *broker, struct pending_record *pending)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(pending->record.bytes), field, TAG_COUNT))
		return false;

	struct queue_ref place = {field[TAG_TYPE].number ? DESTINATION_TOPIC : DESTINATION_QUEUE,
				  field[TAG_NAME].bytes, field[TAG_SUBSCRIPTION].bytes};

	if (!ownership_serves(&broker->ownership, slot_of(place.type, place.name)))
		return true;

	struct queue *queue = find_target(broker, field, place);

	/* Something that goes with a connection has taken the name, so the entries wait. */
	if (queue && !queue->durable)
		return true;

	struct receiver receiver = {.broker = broker,
				    .queue = queue,
				    .place = place,
				    .heads = reader_of(field[TAG_HEADS].bytes)};
	bool taken =
		outbox_record_each_entry(blob_slice(pending->record.bytes), take_entry, &receiver);

	blob_release(receiver.provenance);
	journal_delete_record(&broker->journal, RECORD_OUTBOX, pending->record.id);
	pending_records_drop(&broker->ownership.outbox_records, pending);
	return taken;
}

bool outbox_follow(struct broker *broker, const struct record *record, bool deleted)
{
	struct pending_record *pending =
		pending_records_put(&broker->ownership.outbox_records, record, deleted);

	return !pending || take_in(broker, pending);
}

bool outbox_review(struct broker *broker)
{
	list_each(pending, &broker->ownership.outbox_records.all, struct pending_record, link)
		if (!take_in(broker, pending))
			return false;
	return true;
}
