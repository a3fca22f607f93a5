#include "cluster/load_report.h"

#include "base/fields.h"

static void add_load(struct buffer *loads, struct queue *queue)
{
	const struct attributes *limits = &queue->destination->attributes;
	struct load load = queue->load;

	if (!queue->durable || (limits->max_messages == NO_LIMIT && limits->max_bytes == NO_LIMIT))
		return;
	if (load.messages == queue->cluster.advertised_load.messages &&
	    load.bytes == queue->cluster.advertised_load.bytes &&
	    queue->cluster.advertised_arrivals == queue->meter.total.in)
		return;
	queue->cluster.advertised_load = load;
	queue->cluster.advertised_arrivals = queue->meter.total.in;
	fields_add_varint(loads, queue->id);
	fields_add_varint(loads, load.messages);
	fields_add_varint(loads, load.bytes);
}

static void add_consumers(struct buffer *counts, struct destination *destination)
{
	if (destination->cluster.has_advertised_consumers &&
	    destination->cluster.advertised_consumers == destination->consumers)
		return;
	destination->cluster.has_advertised_consumers = true;
	destination->cluster.advertised_consumers = destination->consumers;
	fields_add_varint(counts, destination->id);
	fields_add_varint(counts, destination->consumers);
}

void load_report_send(struct peers *peers)
{
	const struct broker *broker = peers->local->broker;
	struct buffer loads = {0};
	struct buffer counts = {0};
	struct buffer origins = {0};
	struct buffer stuck = {0};

	array_each(item, &broker->registry->all) {
		struct destination *destination = *item;

		if (destination->remote && destination->usage.dead_letters)
			fields_add_varint(&origins, destination->id);
		if (destination->remote)
			continue;
		add_consumers(&counts, destination);
		list_each(queue, &destination->queues, struct queue, link)
			add_load(&loads, queue);
	}
	array_each(id, &broker->ownership.stuck_session_ids)
		fields_add_varint(&stuck, *id);
	if (loads.length || counts.length || origins.length || stuck.length)
		peers_broadcast(peers,
				&(struct frame){FRAME_LOAD_REPORT, .fields = buffer_slice(&loads),
						.head = buffer_slice(&counts),
						.ids = buffer_slice(&origins),
						.key = buffer_slice(&stuck)});
	buffer_free(&loads);
	buffer_free(&counts);
	buffer_free(&origins);
	buffer_free(&stuck);
}

void load_report_reset(struct broker *broker)
{
	array_each(destination, &broker->registry->all) {
		(*destination)->cluster.has_advertised_consumers = false;
		list_each(queue, &(*destination)->queues, struct queue, link)
			queue->cluster.advertised_load.messages = UINT64_MAX;
	}
}

void load_report_receive(const struct node_sessions *node_sessions, const struct frame *frame)
{
	const struct local_node *local = node_sessions->local;
	const struct registry *registry = local->broker->registry;

	for (struct reader loads = reader_of(frame->fields); reader_has_more(&loads);) {
		struct queue *queue = registry_queue(registry, reader_varint(&loads));
		struct load load = {.messages = reader_varint(&loads)};

		load.bytes = reader_varint(&loads);
		if (queue && queue->destination->remote) {
			queue->cluster.owner_load = load;
			destination_wake_producers(queue->destination);
		}
	}
	for (struct reader ids = reader_of(frame->ids); reader_has_more(&ids);) {
		struct destination *origin = registry_destination(registry, reader_varint(&ids));

		if (origin)
			destination_touch(origin);
	}
	for (struct reader counts = reader_of(frame->head); reader_has_more(&counts);) {
		struct destination *destination =
			registry_destination(registry, reader_varint(&counts));
		size_t consumers = reader_varint(&counts);

		if (destination && destination->remote)
			destination->cluster.advertised_consumers = consumers;
	}
	for (struct reader ids = reader_of(frame->key); reader_has_more(&ids);) {
		const struct node_session *node_session =
			node_sessions_find(node_sessions, reader_varint(&ids));

		if (node_session)
			node_session->session->cluster.stuck_elsewhere_until_ms =
				local_node_now_ms(local) + 2 * local_node_tick_ms(local);
	}
}
