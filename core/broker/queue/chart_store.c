#include "broker/queue/chart_store.h"

#include "base/fields.h"
#include "broker/queue/destination.h"
#include "broker/queue/resources.h"
#include "format/timestamp.h"

enum {
	SAVE_UNITS = 16 /* the scheduler's units of work for saving one meter */
};

enum chart_tag {
	TAG_STEPS = 1,
	TAG_DEPTH,
	TAG_SAVED,
	TAG_SINCE,
	TAG_COUNT,
};

/* A meter, with the key of its record and the current depth of its queues. */
struct chart_source {
	struct meter *meter;
	enum record_kind kind;
	uint64_t id;
	uint64_t depth;
};

static struct chart_source of_queue(struct queue *queue)
{
	return (struct chart_source){.meter = &queue->meter,
				     .kind = RECORD_CHART,
				     .id = queue->id,
				     .depth = queue->load.messages};
}

static struct chart_source of_topic(struct destination *topic)
{
	struct chart_source source = {
		.meter = &topic->meter, .kind = RECORD_CHART, .id = topic->id};

	list_each(queue, &topic->queues, struct queue, link)
		source.depth += queue->load.messages;
	return source;
}

/* A node's depth changes with its slots, so in a cluster it is not stored or corrected. */
static struct chart_source of_broker(struct broker *broker)
{
	return (struct chart_source){
		.meter = &broker->queues->meter,
		.kind = RECORD_BROKER_CHART,
		.id = broker->ownership.node_index,
		.depth = broker->ownership.cluster ? 0 : broker->queues->entry_count};
}

static struct meter_moment moment_of(const struct broker *broker)
{
	return (struct meter_moment){.now_ms = broker_steady_ms(broker),
				     .wall_offset_ms = broker->clock.wall_offset_ms};
}

/* Returns the units of work. Saves nothing if the disk is full, to leave the room for messages. */
static size_t save(struct broker *broker, struct chart_source source)
{
	struct meter *meter = source.meter;
	struct buffer steps = {0};
	struct buffer record = {0};

	if (!meter->has_changed || !broker->options.chart_save_ms ||
	    resources_disk_is_full(broker, 0))
		return 1;
	meter_encode(meter, moment_of(broker), &steps);
	fields_put_bytes(&record, TAG_STEPS, buffer_slice(&steps));
	fields_put_number(&record, TAG_DEPTH, source.depth);
	fields_put_number(&record, TAG_SAVED, (uint64_t)broker_now_ms(broker));
	fields_put_number(
		&record, TAG_SINCE,
		(uint64_t)(broker->queues->charts.since_ms + broker->clock.wall_offset_ms));
	journal_put_record(&broker->journal, source.kind, source.id, buffer_slice(&record));
	meter->has_changed = false;
	meter->is_stored = true;
	buffer_free(&steps);
	buffer_free(&record);
	return SAVE_UNITS;
}

static bool is_served(const struct destination *destination, slot_set slots)
{
	return !destination->remote && !destination->owner_session_id &&
	       !destination->is_unstored && slots & slot_bit(destination->slot);
}

static size_t save_destination(struct destination *destination, slot_set slots)
{
	size_t units = 1;

	if (!is_served(destination, slots))
		return units;
	if (destination->type == DESTINATION_TOPIC)
		units += save(destination->broker, of_topic(destination));
	list_each(queue, &destination->queues, struct queue, link)
		if (queue->durable)
			units += save(destination->broker, of_queue(queue));
	return units;
}

/* Each slice waits for the commit of the last, so that messages never queue behind many charts. */
static size_t save_slice(struct task *task)
{
	struct broker *broker = CONTAINER_OF(task, struct queues, charts.save)->broker;
	const struct registry *registry = broker->registry;
	struct chart_store *charts = &broker->queues->charts;
	size_t units = 0;

	while (units < SLICE_UNITS && charts->next_index < registry->all.count)
		units += save_destination(registry->all.items[charts->next_index++], ALL_SLOTS);
	if (charts->next_index >= registry->all.count) {
		units += save(broker, of_broker(broker));
		charts->next_index = 0;
		scheduler_wake_at(&broker->scheduler, task,
				  broker_steady_ms(broker) + broker->options.chart_save_ms);
	} else if (journal_is_durable(&broker->journal)) {
		scheduler_wake(&broker->scheduler, task);
	} else {
		journal_wake_at_commit(&broker->journal, task);
	}
	return units;
}

void chart_store_start(struct broker *broker)
{
	if (!broker->options.chart_save_ms)
		return;
	broker->queues->charts.save.run = save_slice;
	scheduler_wake_at(&broker->scheduler, &broker->queues->charts.save,
			  broker_steady_ms(broker) + broker->options.chart_save_ms);
}

void chart_store_save_slots(struct broker *broker, slot_set slots)
{
	array_each(destination, &broker->registry->all)
		save_destination(*destination, slots);
}

void chart_store_stop(struct broker *broker)
{
	scheduler_cancel(&broker->scheduler, &broker->queues->charts.save);
	chart_store_save_slots(broker, ALL_SLOTS);
	save(broker, of_broker(broker));
}

/* A damaged chart is ignored, since it is no reason to refuse a start. */
static void restore(struct broker *broker, struct chart_source source, const struct field *field)
{
	struct meter *meter = source.meter;
	int64_t depth_change = (int64_t)(source.depth - field[TAG_DEPTH].number);
	int64_t since_ms = (int64_t)field[TAG_SINCE].number - broker->clock.wall_offset_ms;

	if (meter_decode(meter, field[TAG_STEPS].bytes, depth_change, moment_of(broker)))
		broker->queues->charts.since_ms = MIN(broker->queues->charts.since_ms, since_ms);
	meter->has_changed = depth_change != 0;
	meter->is_stored = true;
}

void chart_store_restore(struct broker *broker, const struct record *record, slot_set slots)
{
	struct destination *topic = registry_destination(broker->registry, record->id);
	struct queue *queue = registry_queue(broker->registry, record->id);
	struct field field[TAG_COUNT];

	if (!fields_read(blob_slice(record->bytes), field, TAG_COUNT))
		return;
	if (record->kind == RECORD_BROKER_CHART) {
		if (broker->phase == BROKER_LOADING && record->id == broker->ownership.node_index)
			restore(broker, of_broker(broker), field);
	} else if (queue) {
		if (is_served(queue->destination, slots))
			restore(broker, of_queue(queue), field);
	} else if (topic) {
		if (is_served(topic, slots))
			restore(broker, of_topic(topic), field);
	} else if (slots & slot_bit(MAIN_SLOT) &&
		   (int64_t)field[TAG_SAVED].number < broker_now_ms(broker) - DAY_MS) {
		/* The queue is gone. A newer record may be of a queue not yet known here. */
		journal_delete_record(&broker->journal, RECORD_CHART, record->id);
	}
}

void chart_store_delete(struct broker *broker, const struct meter *meter, uint64_t id)
{
	if (meter->is_stored)
		journal_delete_record(&broker->journal, RECORD_CHART, id);
}
