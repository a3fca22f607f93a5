#include "broker/query/figures.h"

#include "base/fields.h"
#include "broker/queue/resources.h"

/* Every member of struct figures is a number of 64 bits. */
union figure_numbers {
	struct figures figures;
	uint64_t numbers[sizeof(struct figures) / sizeof(uint64_t)];
};

bool figures_cover(const struct destination *destination)
{
	return !destination->remote && !destination->wildcard &&
	       !destination_holds_schedules(destination) && !destination->holds_retained;
}

static int64_t earlier(int64_t a_ms, int64_t b_ms)
{
	return a_ms && b_ms ? MIN(a_ms, b_ms) : a_ms + b_ms;
}

/* To ActiveMQ, a message that waits for its delivery time is not in its queue yet. */
static void add_queue(struct figures *figures, const struct queue *queue)
{
	const struct entry *oldest = entry_index_next(&queue->index, INDEX_PRESENT, 0);
	struct load load = queue_published_load(queue);

	figures->bytes += load.bytes;
	figures->in_flight += queue_published_count(queue, ENTRY_IN_FLIGHT) +
			      queue_published_count(queue, ENTRY_HELD);
	figures->oldest_arrival_ms =
		earlier(figures->oldest_arrival_ms, oldest ? oldest->arrived_ms : 0);
	if (queue->subscription.id) {
		figures->consumers += queue->durable && list_empty(&queue->dispatch.cursors);
		return;
	}

	uint64_t scheduled = queue_published_count(queue, ENTRY_SCHEDULED);

	figures->size = load.messages - scheduled;
	figures->enqueued -= MIN(figures->enqueued, scheduled);
}

struct figures figures_of(const struct destination *destination)
{
	const struct totals *totals = &destination->totals;
	struct figures figures = {
		.enqueued = totals->received,
		.dequeued = totals->departed,
		.dispatched = totals->dispatched,
		.expired = totals->expired,
		.consumers = destination->consumers,
		.producers = destination->open_producers + destination->implicit_producers,
		.sent = totals->sent,
		.sent_bytes = totals->received_bytes,
		.acknowledged = totals->acknowledged,
		.stay_sum_ms = totals->stay_ms.sum,
		.shortest_stay_ms = totals->stay_ms.shortest,
		.longest_stay_ms = totals->stay_ms.longest,
	};

	list_each(queue, &destination->queues, struct queue, link)
		add_queue(&figures, queue);
	return figures;
}

void figures_add(struct figures *sum, const struct figures *more)
{
	if (more->acknowledged)
		sum->shortest_stay_ms = sum->acknowledged
						? MIN(sum->shortest_stay_ms, more->shortest_stay_ms)
						: more->shortest_stay_ms;
	sum->longest_stay_ms = MAX(sum->longest_stay_ms, more->longest_stay_ms);
	sum->oldest_arrival_ms = earlier(sum->oldest_arrival_ms, more->oldest_arrival_ms);
	sum->size += more->size;
	sum->bytes += more->bytes;
	sum->enqueued += more->enqueued;
	sum->dequeued += more->dequeued;
	sum->dispatched += more->dispatched;
	sum->expired += more->expired;
	sum->in_flight += more->in_flight;
	sum->consumers += more->consumers;
	sum->producers += more->producers;
	sum->sent += more->sent;
	sum->sent_bytes += more->sent_bytes;
	sum->acknowledged += more->acknowledged;
	sum->stay_sum_ms += more->stay_sum_ms;
}

void figures_encode(const struct figures *figures, struct buffer *out)
{
	union figure_numbers all = {.figures = *figures};

	for (size_t i = 0; i < COUNT_OF(all.numbers); i++)
		fields_add_varint(out, all.numbers[i]);
}

struct figures figures_decode(struct reader *reader)
{
	union figure_numbers all;

	for (size_t i = 0; i < COUNT_OF(all.numbers); i++)
		all.numbers[i] = reader_varint(reader);
	return all.figures;
}

uint64_t figures_average_bytes(const struct figures *figures)
{
	return figures->sent ? figures->sent_bytes / figures->sent : 0;
}

double figures_average_stay_ms(const struct figures *figures)
{
	return figures->acknowledged ? (double)figures->stay_sum_ms / (double)figures->acknowledged
				     : 0;
}

/* ActiveMQ's producers wait at a destination's memory limit, as Penstock's do at `max_bytes`. */
struct space_usage figures_memory_of(const struct destination *destination)
{
	struct space_usage usage = {.limit_bytes =
					    (uint64_t)MAX(destination->attributes.max_bytes, 0)};

	list_each(queue, &destination->queues, struct queue, link)
		usage.used_bytes = MAX(usage.used_bytes, queue_published_load(queue).bytes);
	return usage;
}

struct space_usage figures_memory(const struct broker *broker)
{
	return (struct space_usage){.used_bytes = resources_total_memory_bytes(broker),
				    .limit_bytes = broker->options.memory_bytes};
}

/* Without `limits.disk_bytes`, the limit is what the disk has room for. */
struct space_usage figures_store(const struct broker *broker)
{
	const struct store_space *space = &broker->journal.store->space;
	struct space_usage usage = {.used_bytes = space->used_bytes,
				    .limit_bytes = broker->options.disk_bytes};

	if (!usage.limit_bytes && space->free_bytes != UINT64_MAX)
		usage.limit_bytes = space->used_bytes + space->free_bytes -
				    MIN(space->free_bytes, broker->options.disk_free_bytes);
	return usage;
}

int usage_percent(struct space_usage usage)
{
	return usage.limit_bytes ? (int)MIN(usage.used_bytes * 100 / usage.limit_bytes, INT32_MAX)
				 : 0;
}
