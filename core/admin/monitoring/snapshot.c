#include "admin/monitoring/snapshot.h"

#include "admin/server/server.h"
#include "base/fields.h"
#include "broker/session/consumer.h"

/* A part is a list of fields, with a sample in each. Nodes exchange these: never renumber. */
enum sample_tag {
	SAMPLE_OF_BROKER = 1,
	SAMPLE_OF_DESTINATION,
	SAMPLE_OF_CONSUMER,
};

/* Encodes one node's part. */
struct sampler {
	const struct admin_op *op;
	struct buffer *parts;
	struct buffer sample;
	struct buffer connection_id;
	struct figures totals;
};

static void end_sample(struct sampler *sampler, enum sample_tag tag)
{
	fields_put_bytes(sampler->parts, tag, buffer_slice(&sampler->sample));
	sampler->sample.length = 0;
}

static void add_address(struct buffer *out, struct address address)
{
	fields_add_varint(out, address.type);
	fields_add_varint(out, address.temporary);
	fields_add_sized(out, address.name);
}

static struct address read_address(struct reader *reader)
{
	struct address address;

	address.type = reader_varint(reader) ? DESTINATION_TOPIC : DESTINATION_QUEUE;
	address.temporary = reader_varint(reader);
	address.name = reader_sized(reader);
	return address;
}

static void add_usage(struct buffer *out, struct space_usage usage)
{
	fields_add_varint(out, usage.used_bytes);
	fields_add_varint(out, usage.limit_bytes);
}

static struct space_usage read_usage(struct reader *reader)
{
	struct space_usage usage;

	usage.used_bytes = reader_varint(reader);
	usage.limit_bytes = reader_varint(reader);
	return usage;
}

static void add_consumer(struct sampler *sampler, const struct consumer_sample *sample)
{
	struct buffer *out = &sampler->sample;

	add_address(out, sample->address);
	fields_add_varint(out, sample->session_id);
	fields_add_varint(out, sample->number);
	fields_add_varint(out, sample->is_durable);
	fields_add_sized(out, sample->client_id);
	fields_add_sized(out, sample->subscription_name);
	fields_add_sized(out, sample->connection_id);
	fields_add_sized(out, sample->selector);
	fields_add_varint(out, sample->prefetch);
	fields_add_varint(out, sample->pending);
	fields_add_varint(out, sample->in_flight);
	fields_add_varint(out, sample->enqueued);
	fields_add_varint(out, sample->dispatched);
	fields_add_varint(out, sample->dequeued);
	end_sample(sampler, SAMPLE_OF_CONSUMER);
}

static struct consumer_sample read_consumer(struct reader *reader)
{
	struct consumer_sample sample;

	sample.address = read_address(reader);
	sample.session_id = reader_varint(reader);
	sample.number = reader_varint(reader);
	sample.is_durable = reader_varint(reader);
	sample.client_id = reader_sized(reader);
	sample.subscription_name = reader_sized(reader);
	sample.connection_id = reader_sized(reader);
	sample.selector = reader_sized(reader);
	sample.prefetch = reader_varint(reader);
	sample.pending = reader_varint(reader);
	sample.in_flight = reader_varint(reader);
	sample.enqueued = reader_varint(reader);
	sample.dispatched = reader_varint(reader);
	sample.dequeued = reader_varint(reader);
	return sample;
}

static struct consumer_sample sample_consumer(struct sampler *sampler, const struct queue *queue,
					      const struct queue_cursor *cursor)
{
	const struct consumer *consumer = cursor_consumer(cursor);

	sampler->connection_id.length = 0;
	return (struct consumer_sample){
		.address = destination_address(queue->destination),
		.session_id = consumer->session->id,
		.number = consumer->number,
		.client_id = slice_of(consumer->session->client.id),
		.connection_id = session_connection_id(consumer->session, &sampler->connection_id),
		.selector = selector_given_text(consumer->recipient.selector),
		.prefetch = MAX(consumer->prefetch, consumer->credit),
		.in_flight = consumer->unsettled,
		.enqueued = consumer->delivered,
		.dispatched = consumer->delivered,
		.dequeued = consumer->acknowledged,
	};
}

static void take_subscription(struct sampler *sampler, const struct queue *queue)
{
	const struct queue_cursor *first =
		list_first(&queue->dispatch.cursors, struct queue_cursor, in_queue);
	struct consumer_sample sample = {.address = destination_address(queue->destination)};

	if (first)
		sample = sample_consumer(sampler, queue, first);
	if (queue->durable) {
		sample.is_durable = true;
		sample.client_id = slice_of(queue->subscription.client_id);
		/* The id is NAME, or CLIENT:NAME. */
		sample.subscription_name =
			slice_skip(slice_of(queue->subscription.id),
				   sample.client_id.length ? sample.client_id.length + 1 : 0);
	}
	sample.selector = selector_given_text(queue->subscription.selector);
	sample.in_flight = queue_published_count(queue, ENTRY_IN_FLIGHT) +
			   queue_published_count(queue, ENTRY_HELD);
	sample.pending = queue_published_load(queue).messages - sample.in_flight;
	sample.enqueued = queue->meter.total.in;
	sample.dequeued = queue->meter.total.out;
	sample.dispatched = sample.dequeued + sample.in_flight;
	add_consumer(sampler, &sample);
}

static void take_consumers(struct sampler *sampler, const struct queue *queue)
{
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue) {
		struct consumer_sample sample = sample_consumer(sampler, queue, cursor);

		add_consumer(sampler, &sample);
	}
}

/* A topic that is a pattern is not listed, but its subscriptions are. */
static void take_destination(struct sampler *sampler, const struct destination *destination)
{
	struct buffer *out = &sampler->sample;

	if (!destination || !admin_observes(sampler->op, destination))
		return;
	if (figures_cover(destination)) {
		struct figures figures = figures_of(destination);

		add_address(out, destination_address(destination));
		figures_encode(&figures, out);
		add_usage(out, figures_memory_of(destination));
		fields_add_varint(out, destination->pause.scope & PAUSE_CONSUMERS);
		fields_add_varint(out, destination->takes_dead_letters);
		end_sample(sampler, SAMPLE_OF_DESTINATION);
		figures_add(&sampler->totals, &figures);
	}
	list_each(queue, &destination->queues, struct queue, link) {
		if (queue->subscription.id)
			take_subscription(sampler, queue);
		else
			take_consumers(sampler, queue);
	}
}

static struct destination_sample read_destination(struct reader *reader)
{
	struct destination_sample sample;

	sample.address = read_address(reader);
	sample.figures = figures_decode(reader);
	sample.memory = read_usage(reader);
	sample.is_paused = reader_varint(reader);
	sample.takes_dead_letters = reader_varint(reader);
	return sample;
}

/* A requester with grants is told only of its own connections, and so only of open ones. */
static void take_broker(struct sampler *sampler)
{
	const struct broker *broker = sampler->op->admin->broker;
	size_t connections = admin_view_broker(sampler->op).connections;
	struct buffer *out = &sampler->sample;

	if (admin_observes_all(sampler->op))
		sampler->totals.enqueued += broker->queues->spare_topics.dropped_sends;
	figures_encode(&sampler->totals, out);
	add_usage(out, figures_memory(broker));
	add_usage(out, figures_store(broker));
	fields_add_varint(out, connections);
	fields_add_varint(out, admin_observes_all(sampler->op) ? broker->sessions->opened_count
							       : connections);
	fields_add_varint(out, (uint64_t)MAX(broker_now_ms(broker) - broker->started_ms, 0));
	fields_add_sized(out, slice_of(broker->identity));
	end_sample(sampler, SAMPLE_OF_BROKER);
}

/* The nodes of a cluster share one store, and each has its own memory. */
static void read_and_add_broker(struct reader *reader, struct broker_sample *sum)
{
	struct figures totals = figures_decode(reader);
	struct space_usage memory = read_usage(reader);

	figures_add(&sum->totals, &totals);
	sum->memory.used_bytes += memory.used_bytes;
	sum->memory.limit_bytes += memory.limit_bytes;
	sum->store = read_usage(reader);
	sum->connections += reader_varint(reader);
	sum->opened_connections += reader_varint(reader);

	uint64_t uptime_ms = reader_varint(reader);

	sum->uptime_ms = MAX(sum->uptime_ms, uptime_ms);
	sum->identity = reader_sized(reader);
}

void snapshot_take_part(const struct admin_op *op, struct slice name, struct buffer *parts)
{
	const struct registry *registry = op->admin->broker->registry;
	struct sampler sampler = {.op = op, .parts = parts};

	if (name.length) {
		for (enum destination_type type = 0; type <= DESTINATION_TOPIC; type++) {
			take_destination(&sampler, registry_find_permanent(registry, type, name));
			take_destination(&sampler, registry_find_temporary(registry, type, name));
		}
	} else {
		array_each(destination, &registry->all)
			take_destination(&sampler, *destination);
		take_broker(&sampler);
	}
	buffer_free(&sampler.sample);
	buffer_free(&sampler.connection_id);
}

void snapshot_decode(struct snapshot *snapshot)
{
	struct reader parts = reader_of(buffer_slice(&snapshot->parts));

	for (struct field field; fields_next(&parts, &field);) {
		struct reader sample = reader_of(field.bytes);

		if (field.tag == SAMPLE_OF_BROKER)
			read_and_add_broker(&sample, &snapshot->broker);
		else if (field.tag == SAMPLE_OF_DESTINATION)
			array_push(&snapshot->destinations, read_destination(&sample));
		else if (field.tag == SAMPLE_OF_CONSUMER)
			array_push(&snapshot->consumers, read_consumer(&sample));
	}
}

void snapshot_free(struct snapshot *snapshot)
{
	buffer_free(&snapshot->parts);
	array_free(&snapshot->destinations);
	array_free(&snapshot->consumers);
}
