#include "broker/queue/catalog.h"

#include "base/fields.h"
#include "broker/queue/policy.h"
#include "broker/queue/subscription.h"

/* All of the catalog's records share one set of tags. */
enum catalog_tag {
	TAG_PAUSE = 1,
	TAG_TYPE,
	TAG_NAME,
	TAG_CREATED,
	TAG_ATTRIBUTES,
	TAG_CONFIGURED,
	TAG_TAKES_DEAD_LETTERS,
	TAG_TOPIC_ID,
	TAG_CLIENT_ID,
	TAG_SELECTOR,
	TAG_NO_LOCAL,
	TAG_KNOWN_SELECTORS = 13,
	TAG_SHARED_BY_MQTT,
	TAG_COUNT,
};

static void put(struct broker *broker, enum record_kind kind, uint64_t id, struct buffer *record)
{
	journal_put_record(&broker->journal, kind, id, buffer_slice(record));
	broker->ownership.catalog_batch = broker->journal.latest_batch;
	buffer_free(record);
}

void catalog_save_broker(struct broker *broker)
{
	struct buffer record = {0};

	pause_encode(&broker->queues->pause, &record, TAG_PAUSE);
	fields_put_bytes(&record, TAG_NAME, slice_of(broker->identity));
	put(broker, RECORD_BROKER, 0, &record);
}

bool catalog_restore_broker(struct broker *broker, const struct record *record)
{
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;
	pause_clear(&broker->queues->pause);
	if (field[TAG_NAME].bytes.length && !broker->identity)
		broker->identity = slice_to_string(field[TAG_NAME].bytes);
	return pause_decode(&broker->queues->pause, field[TAG_PAUSE].bytes);
}

void catalog_save_destination(struct destination *destination)
{
	struct buffer record = {0};
	struct buffer selectors = {0};

	if (destination->owner_session_id || destination->remote)
		return;
	destination->is_unstored = false;
	spare_topics_forget(destination);

	pause_encode(&destination->pause, &record, TAG_PAUSE);
	fields_put_number(&record, TAG_TYPE, destination->type);
	fields_put_bytes(&record, TAG_NAME, destination->name);
	fields_put_number(&record, TAG_CREATED, (uint64_t)destination->created_ms);
	fields_put_bytes(&record, TAG_ATTRIBUTES, blob_slice(destination->own_attributes));
	fields_put_number(&record, TAG_CONFIGURED, destination->configured);
	fields_put_number(&record, TAG_TAKES_DEAD_LETTERS, destination->takes_dead_letters);
	known_selectors_encode(&destination->known_selectors, &selectors);
	fields_put_bytes(&record, TAG_KNOWN_SELECTORS, buffer_slice(&selectors));
	buffer_free(&selectors);
	put(destination->broker, RECORD_DESTINATION, destination->id, &record);
}

static bool restore_fields(struct destination *destination, const struct field *field)
{
	struct blob *before = destination->own_attributes;
	struct slice attributes = field[TAG_ATTRIBUTES].bytes;

	destination->created_ms = (int64_t)field[TAG_CREATED].number;
	destination->configured = field[TAG_CONFIGURED].number;
	destination->takes_dead_letters = field[TAG_TAKES_DEAD_LETTERS].number;
	if (!slice_equal(attributes, blob_slice(before))) {
		destination->own_attributes = attributes.length ? blob_create(attributes) : NULL;
		policies_resolve(destination);
		blob_release(before);
	}
	known_selectors_decode(destination, field[TAG_KNOWN_SELECTORS].bytes);
	pause_clear(&destination->pause);
	return pause_decode(&destination->pause, field[TAG_PAUSE].bytes);
}

bool catalog_restore_destination(struct broker *broker, const struct record *record)
{
	struct destination *known = registry_destination(broker->registry, record->id);
	struct field field[TAG_COUNT];
	struct status unused;

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT) ||
	    field[TAG_TYPE].number > DESTINATION_TOPIC)
		return false;
	if (known)
		return restore_fields(known, field);

	enum destination_type type = (enum destination_type)field[TAG_TYPE].number;
	struct slice name = field[TAG_NAME].bytes;
	struct destination *same_name = registry_find_permanent(broker->registry, type, name);

	if (!name_check(name, "", &unused) || (same_name && !same_name->cluster.is_placeholder))
		return false;
	if (same_name)
		destination_delete(same_name);
	return restore_fields(destination_restore(broker, record->id, type, name, 0), field);
}

void catalog_delete_destination(const struct destination *destination)
{
	if (destination->owner_session_id || destination->remote || destination->is_unstored)
		return;
	journal_delete_record(&destination->broker->journal, RECORD_DESTINATION, destination->id);
	chart_store_delete(destination->broker, &destination->meter, destination->id);
}

void catalog_save_subscription(const struct queue *queue)
{
	struct buffer record = {0};

	destination_ensure_stored(queue->destination);
	pause_encode(&queue->pause, &record, TAG_PAUSE);
	fields_put_number(&record, TAG_TOPIC_ID, queue->destination->id);
	fields_put_bytes(&record, TAG_NAME, slice_of(queue->subscription.id));
	fields_put_bytes(&record, TAG_CLIENT_ID, slice_of(queue->subscription.client_id));
	fields_put_bytes(&record, TAG_SELECTOR, selector_text(queue->subscription.selector));
	fields_put_number(&record, TAG_NO_LOCAL, queue->subscription.no_local.client_hash != 0);
	fields_put_number(&record, TAG_SHARED_BY_MQTT, queue->subscription.is_mqtt_group);
	put(queue->broker, RECORD_SUBSCRIPTION, queue->id, &record);
}

bool catalog_restore_subscription(struct broker *broker, const struct record *record)
{
	struct field field[TAG_COUNT];
	struct queue *known = registry_queue(broker->registry, record->id);
	struct selector *selector;
	struct status unused;

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return false;
	struct destination *topic =
		registry_destination(broker->registry, field[TAG_TOPIC_ID].number);
	struct subscription_spec spec = {.id = field[TAG_NAME].bytes,
					 .client_id = field[TAG_CLIENT_ID].bytes,
					 .no_local = field[TAG_NO_LOCAL].number};

	if (!topic || topic->type != DESTINATION_TOPIC || (known && known->destination != topic) ||
	    !selector_parse(field[TAG_SELECTOR].bytes, &selector, &unused))
		return false;
	if (known) {
		queue_set_selector(known, selector);
		pause_clear(&known->pause);
	} else {
		known = subscription_restore(topic, record->id, true, &spec, selector);
	}
	known->subscription.is_mqtt_group = field[TAG_SHARED_BY_MQTT].number;
	return pause_decode(&known->pause, field[TAG_PAUSE].bytes);
}

void catalog_delete_queue(const struct queue *queue)
{
	struct journal *journal = &queue->broker->journal;

	if (!queue->durable || queue->destination->remote)
		return;
	if (queue->subscription.id)
		journal_delete_record(journal, RECORD_SUBSCRIPTION, queue->id);
	if (queue->dispatch.watermarks)
		journal_delete_record(journal, RECORD_DISPATCH_WATERMARKS, queue->id);
	if (queue->strict_order.stored)
		journal_delete_record(journal, RECORD_STRICT_ORDER, queue->id);
	chart_store_delete(queue->broker, &queue->meter, queue->id);
}

static bool apply_remote_broker(struct broker *broker, const struct record *record)
{
	bool intact = catalog_restore_broker(broker, record);

	pause_changed_in_slots(broker, ALL_SLOTS);
	return intact;
}

bool catalog_apply_remote(struct broker *broker, const struct record *record, bool deleted)
{
	struct destination *destination = registry_destination(broker->registry, record->id);
	struct queue *queue = registry_queue(broker->registry, record->id);

	if (record->kind == RECORD_BROKER)
		return apply_remote_broker(broker, record);
	if (deleted && destination)
		destination_delete(destination);
	else if (deleted && queue)
		queue_delete(queue);
	if (deleted)
		return true;
	if (record->kind == RECORD_SUBSCRIPTION)
		return catalog_restore_subscription(broker, record);
	if (destination) {
		destination_wake_producers(destination);
		pause_rewind_skipping(broker);
	}
	return catalog_restore_destination(broker, record);
}
