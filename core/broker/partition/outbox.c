#include "broker/partition/outbox.h"

#include "base/fields.h"
#include "broker/ingress/eviction.h"
#include "broker/ingress/route.h"
#include "broker/partition/partition.h"
#include "broker/ports/outbox_record.h"
#include "broker/queue/catalog.h"
#include "broker/queue/departures/tracing.h"
#include "message/mqtt/names.h"

/* The entries that the open batch sends to one queue, or to one topic. */
struct outbox_batch {
	struct link link;
	uint64_t queue_id;
	struct buffer record;
	ARRAY_OF(struct entry *) entries;
	struct buffer heads;
};

static struct outbox_batch *batch_for(const struct destination *target, uint64_t id,
				      struct queue_ref ref)
{
	struct partition *partition = target->broker->partition;
	struct outbox_batch *batch = id_map_get(&partition->outbox_batches_by_queue, id);

	if (batch)
		return batch;
	batch = NEW(struct outbox_batch);
	batch->queue_id = id;
	fields_put_number(&batch->record, OUTBOX_QUEUE_ID, id);
	fields_put_number(&batch->record, OUTBOX_TYPE, ref.type);
	fields_put_bytes(&batch->record, OUTBOX_NAME, ref.name);
	fields_put_bytes(&batch->record, OUTBOX_SUBSCRIPTION, ref.subscription);
	fields_put_number(&batch->record, OUTBOX_TAKES_DEAD_LETTERS, target->takes_dead_letters);
	list_append(&partition->outbox_batches, &batch->link);
	id_map_put(&partition->outbox_batches_by_queue, id, batch);
	return batch;
}

/*
 * The entry is encoded only in outbox_save(), since the caller may not have counted its message
 * reference yet.
 */
void outbox_send(struct queue *target, struct entry *entry)
{
	struct outbox_batch *batch =
		batch_for(target->destination, target->id, queue_ref_of(target));

	array_push(&batch->entries, entry);
	load_add(&target->cluster.owner_load, load_of(entry));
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
	fields_put_bytes(&batch->record, OUTBOX_ENTRIES, buffer_slice(&entries));
	fields_put_bytes(&batch->record, OUTBOX_HEADS, buffer_slice(&batch->heads));

	struct record record = {.kind = RECORD_OUTBOX,
				.id = journal_take_id(&broker->journal),
				.bytes = blob_create(buffer_slice(&batch->record))};

	journal_put_record(&broker->journal, record.kind, record.id, blob_slice(record.bytes));
	pending_records_put(&broker->partition->outbox_records, &record, false);
	blob_release(record.bytes);
	buffer_free(&entries);
	buffer_free(&fields);
}

void outbox_save(struct broker *broker)
{
	struct partition *partition = broker->partition;

	for (struct outbox_batch *batch;
	     (batch = list_take(&partition->outbox_batches, struct outbox_batch, link));) {
		save(broker, batch);
		id_map_remove(&partition->outbox_batches_by_queue, batch->queue_id);
		array_free(&batch->entries);
		buffer_free(&batch->record);
		buffer_free(&batch->heads);
		free(batch);
	}
}

/*
 * A queue that has been deleted meanwhile is created again. For a deleted subscription this returns
 * NULL, and its entries are discarded, unless another has its name. An MQTT session never inherits
 * from the one before, since its client has asked for a clean start.
 */
static struct queue *find_target(struct broker *broker, const struct field *field,
				 struct queue_ref ref)
{
	struct queue *queue = registry_queue(broker->registry, field[OUTBOX_QUEUE_ID].number);

	if (!queue && ref.type == DESTINATION_QUEUE)
		queue = destination_own_queue(destination_obtain_permanent_queue(broker, ref.name));
	if (!queue && !is_session_topic(ref.type, ref.name))
		queue = registry_find_queue(broker->registry, ref);
	if (queue && field[OUTBOX_TAKES_DEAD_LETTERS].number &&
	    !queue->destination->takes_dead_letters) {
		queue->destination->takes_dead_letters = true;
		catalog_save_destination(queue->destination);
	}
	return queue;
}

static bool has_hops(const struct entry *entry)
{
	struct provenance provenance;

	return provenance_decode(entry->provenance, &provenance) && provenance.hop_count;
}

/*
 * A job has reserved room for an entry that has a hop. Any other was admitted against the sender's
 * view of the load, so the queue may have to evict.
 */
static void append(struct queue *queue, struct entry *entry)
{
	last_value_make_way(queue, entry, NULL);
	if (!has_hops(entry))
		eviction_make_room(queue, load_of(entry), NULL);
	queue->destination->totals.received++;
	queue_append(queue, entry);
}

struct outbox_arrival {
	struct broker *broker;
	struct queue *queue; /* NULL for a whole topic, or a deleted subscription */
	struct queue_ref ref;
	struct reader heads;     /* for a whole topic: the head of each entry's message */
	struct blob *provenance; /* of the previous entry, which the next may share */
};

static void copy_to_subscription(const struct route_target *target, const struct entry *entry,
				 bool is_persistent)
{
	bool is_durable = is_persistent && target->queue->durable && !target->is_transient;
	struct entry *copy = entry_copy(entry);

	if (target->via) {
		struct provenance provenance;
		struct provenance wildcard;

		provenance_decode(entry->provenance, &provenance);
		provenance_decode(target->via, &wildcard);
		provenance.via = wildcard.via;
		provenance.match = wildcard.match;
		blob_release(copy->provenance);
		copy->provenance = provenance_encode(&provenance);
	}
	copy->id = journal_take_id(&target->queue->broker->journal);
	entry_clear_flag(copy, is_durable ? ENTRY_EXPORTED : ENTRY_DURABLE);
	cache_share(&target->queue->broker->cache, entry->message_id, is_durable, !is_durable);
	append(target->queue, copy);
}

/* Whether a job has taken the entry from that queue, to which it must not return. */
static bool comes_from(const struct entry *entry, const struct queue *queue)
{
	struct provenance provenance;

	provenance_decode(entry->provenance, &provenance);
	return provenance.hop_count && provenance.hops[0].kind != HOP_REPLAYED &&
	       queue_ref_equal(provenance.hops[0].from, queue_ref_of(queue));
}

/*
 * Copies the entry to the non-durable subscriptions and the MQTT sessions. Each other subscription
 * has been sent an entry of its own. A topic that `forward_to` names may not exist here yet, but
 * have wildcard subscribers.
 */
static void publish(struct outbox_arrival *arrival, const struct entry *entry)
{
	struct destination *topic = destination_obtain_permanent(
		arrival->broker,
		(struct address){.type = DESTINATION_TOPIC, .name = arrival->ref.name});
	struct message *head = message_restore(reader_sized(&arrival->heads), NULL);
	struct route route = {0};

	if (!head)
		return;
	route_add_subscriptions(&route, topic, entry, head);
	array_each(target, &route.targets)
		if (!target->queue->durable || (target->queue->destination->is_session_topic &&
						!comes_from(entry, target->queue)))
			copy_to_subscription(target, entry, head->headers.persistent);
	if (message_asks_to_be_retained(head) && !has_hops(entry))
		retained_take_over(arrival->broker, topic->name, entry, message_qos(head));
	route_free(&route);
	message_release(head);
}

static void discard(const struct outbox_arrival *arrival, const struct entry *entry)
{
	const struct destination *topic = registry_find_permanent(
		arrival->broker->registry, DESTINATION_TOPIC, arrival->ref.name);

	discards_add(arrival->broker, DISCARD_DELETED, arrival->ref, 1);
	if (topic)
		tracing_note_at(topic, entry,
				(struct event){TRACE_DELETED,
					       .cause = "Its queue or subscription was deleted."});
}

static void receive_entry(void *context, struct entry *entry, struct slice provenance)
{
	struct outbox_arrival *arrival = context;

	if (!slice_equal(provenance, blob_slice(arrival->provenance))) {
		blob_release(arrival->provenance);
		arrival->provenance = provenance.length ? blob_create(provenance) : NULL;
	}
	entry->provenance = arrival->provenance;
	entry->flags |= ENTRY_DURABLE;
	if (arrival->queue) {
		append(arrival->queue, entry_copy(entry));
		return;
	}
	if (arrival->ref.subscription.length)
		discard(arrival, entry);
	else
		publish(arrival, entry);
	cache_release(&arrival->broker->cache, entry);
}

static bool receive(struct broker *broker, struct pending_record *pending)
{
	struct field field[OUTBOX_TAG_COUNT];

	if (!fields_read(blob_slice(pending->record.bytes), field, OUTBOX_TAG_COUNT))
		return false;

	struct queue_ref ref = {.type = field[OUTBOX_TYPE].number ? DESTINATION_TOPIC
								  : DESTINATION_QUEUE,
				.name = field[OUTBOX_NAME].bytes,
				.subscription = field[OUTBOX_SUBSCRIPTION].bytes};

	if (!ownership_serves(&broker->ownership, slot_of(ref.type, ref.name)))
		return true;

	struct queue *queue = find_target(broker, field, ref);

	/*
	 * A temporary queue or a non-durable subscription has taken the name, so the record stays
	 * pending.
	 */
	if (queue && !queue->durable)
		return true;

	struct outbox_arrival arrival = {.broker = broker,
					 .queue = queue,
					 .ref = ref,
					 .heads = reader_of(field[OUTBOX_HEADS].bytes)};
	bool taken = outbox_record_each_entry(blob_slice(pending->record.bytes), receive_entry,
					      &arrival);

	blob_release(arrival.provenance);
	journal_delete_record(&broker->journal, RECORD_OUTBOX, pending->record.id);
	pending_records_drop(&broker->partition->outbox_records, pending);
	return taken;
}

bool outbox_handle_record(struct broker *broker, const struct record *record, bool deleted)
{
	struct pending_record *pending =
		pending_records_put(&broker->partition->outbox_records, record, deleted);

	/* A node that starts reads the pending records by id, so later ones need higher ids. */
	journal_advance_past_id(&broker->journal, record->id);
	return !pending || receive(broker, pending);
}

bool outbox_receive_pending(struct broker *broker)
{
	outbox_save(broker);
	list_each(pending, &broker->partition->outbox_records.all, struct pending_record, link)
		if (!receive(broker, pending))
			return false;
	return true;
}
