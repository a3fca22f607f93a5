#include "broker/queue/resources.h"

#include "broker/queue/departures/pruning.h"

enum {
	BACKLOG_MESSAGES = 100,
	DISK_MARGIN_BYTES = 512 * MIB,

	RECLAIM_EVERY_MS = 1000,
	RETRY_DELIVERY_MS = 5,
};

uint64_t resources_memory_bytes(const struct broker *broker)
{
	const size_t *bytes = broker->memory.bytes;

	return broker->queues->entry_pool.bytes + bytes[MEMORY_ENTRIES] + bytes[MEMORY_OBJECTS] +
	       broker->transaction_bytes + bytes[MEMORY_TRANSACTIONS];
}

bool resources_have_room(const struct broker *broker, uint64_t entries)
{
	return !broker->options.memory_bytes ||
	       resources_memory_bytes(broker) + entries * PACKED_ENTRY_BYTES <=
		       broker->options.memory_bytes;
}

/* Objects have a share of their own, so that a backlog alone never causes this refusal. */
bool resources_admit_object(const struct broker *broker, struct status *status)
{
	const struct memory_budget *budget = &broker->memory;

	return !memory_budget_is_over(budget, MEMORY_OBJECTS) ||
	       resources_memory_bytes(broker) <
		       budget->limit_bytes + memory_budget_share_bytes(budget) ||
	       status_fail(status, STATUS_FULL,
			   "The broker is at limits.memory_bytes, and has no room for another "
			   "destination or consumer; "
			   "delete or close some, or raise the limit.");
}

static uint64_t coming_bytes(const struct broker *broker)
{
	return broker->journal.uncommitted_bytes + broker->transaction_bytes;
}

static uint64_t excess_of(uint64_t amount, uint64_t bound)
{
	return amount > bound ? amount - bound : 0;
}

/* Each byte is written twice: to the store's log, and from there to its tables. */
bool resources_disk_is_full(const struct broker *broker, uint64_t more_bytes)
{
	const struct broker_options *limits = &broker->options;
	const struct store_space *space = &broker->journal.store->space;
	uint64_t wanted_bytes = coming_bytes(broker) + more_bytes;
	uint64_t reclaimable_bytes = pruning_reclaimable_bytes(broker);
	/* Pruning takes time, so half of the room that must stay free does so in any case. */
	uint64_t least_free_bytes =
		limits->disk_free_bytes - MIN(reclaimable_bytes, limits->disk_free_bytes / 2);

	return (limits->disk_bytes &&
		excess_of(space->used_bytes, reclaimable_bytes) + wanted_bytes >
			limits->disk_bytes) ||
	       (limits->disk_free_bytes && space->free_bytes < least_free_bytes + 2 * wanted_bytes);
}

uint64_t resources_disk_need_bytes(const struct broker *broker)
{
	const struct broker_options *limits = &broker->options;
	const struct store_space *space = &broker->journal.store->space;
	uint64_t most_used_bytes =
		limits->disk_bytes - MIN(limits->disk_bytes / 8, (uint64_t)DISK_MARGIN_BYTES);
	uint64_t least_free_bytes =
		limits->disk_free_bytes + MIN(limits->disk_free_bytes, (uint64_t)DISK_MARGIN_BYTES);
	uint64_t for_size = excess_of(space->used_bytes + coming_bytes(broker), most_used_bytes);
	uint64_t for_free =
		excess_of(excess_of(least_free_bytes + 2 * coming_bytes(broker), space->free_bytes),
			  space->spare_bytes);

	return MAX(limits->disk_bytes ? for_size : 0, limits->disk_free_bytes ? for_free : 0);
}

uint64_t resources_total_memory_bytes(const struct broker *broker)
{
	const size_t *bytes = broker->memory.bytes;

	/* Messages are counted once, and not by each transaction, parked send or buffer. */
	return resources_memory_bytes(broker) - broker->transaction_bytes + message_total_bytes() +
	       bytes[MEMORY_INPUT] + bytes[MEMORY_REQUESTS] + bytes[MEMORY_CONNECTIONS];
}

/* The one message that passes the share is outside it, so a slow reader leaves it to the others. */
bool resources_may_deliver(struct queue *queue, const struct entry *entry)
{
	struct broker *broker = queue->broker;
	struct memory_budget *budget = &broker->memory;

	if (entry->body_bytes <= LARGE_MESSAGE_BYTES)
		return true;
	if (!memory_budget_is_over(budget, MEMORY_OUTPUT)) {
		budget->output_overdraft_bytes = entry->body_bytes;
		return true;
	}
	if (budget->bytes[MEMORY_OUTPUT] + entry->body_bytes <=
	    memory_budget_share_bytes(budget) + budget->output_overdraft_bytes)
		return true;
	budget->delivery_waits = true;
	scheduler_wake_at(&broker->scheduler, &queue->dispatch.task,
			  broker_steady_ms(broker) + RETRY_DELIVERY_MS);
	return false;
}

/* The limit, less up to a quarter for buffers. Parked sends take nothing: they wait for this. */
static uint64_t backlog_limit_bytes(const struct broker *broker)
{
	const size_t *bytes = broker->memory.bytes;
	size_t buffer_bytes = bytes[MEMORY_INPUT] + bytes[MEMORY_REQUESTS] + bytes[MEMORY_OUTPUT] +
			      bytes[MEMORY_LINKS];

	return broker->options.memory_bytes - MIN(buffer_bytes, broker->options.memory_bytes / 4);
}

bool resources_memory_is_full(const struct queue *queue)
{
	const struct broker *broker = queue->broker;

	return queue->load.messages >= BACKLOG_MESSAGES && broker->options.memory_bytes &&
	       resources_memory_bytes(broker) >= backlog_limit_bytes(broker);
}

bool resources_admit(const struct queue *queue, const struct message *message,
		     struct status *status)
{
	struct broker *broker = queue->broker;
	bool has_backlog = queue->load.messages >= BACKLOG_MESSAGES;

	/*
	 * A backlog of non-persistent messages spills to disk too. A head's body is there already.
	 */
	if (message->has_body && (has_backlog || (message->headers.persistent && queue->durable)) &&
	    resources_disk_is_full(broker, message_footprint_bytes(message))) {
		broker->queues->disk_was_full = true;
		return status_fail(
			status, STATUS_DISK_FULL,
			"The broker is short of disk space; consume or purge messages, free some "
			"space, or change limits.disk_bytes or limits.disk_free_bytes.");
	}
	if (resources_memory_is_full(queue))
		return status_fail(status, STATUS_FULL,
				   "%s has a backlog, and the broker is at limits.memory_bytes; "
				   "consume from it, or raise the limit.",
				   queue_label(queue).text);
	return true;
}

static size_t reclaim_space(struct task *task)
{
	struct broker *broker = CONTAINER_OF(task, struct queues, reclaim_space)->broker;
	struct store_port *store = broker->journal.store;

	if (broker->phase != BROKER_SERVING)
		return 0;
	if (resources_disk_is_full(broker, 0) || broker->queues->disk_was_full)
		store->reclaim_space(store);
	broker->queues->disk_was_full = false;
	scheduler_wake_at(&broker->scheduler, task, broker_steady_ms(broker) + RECLAIM_EVERY_MS);
	return 0;
}

void resources_watch(struct broker *broker)
{
	broker->queues->reclaim_space.run = reclaim_space;
	scheduler_wake_at(&broker->scheduler, &broker->queues->reclaim_space,
			  broker_steady_ms(broker) + RECLAIM_EVERY_MS);
}
