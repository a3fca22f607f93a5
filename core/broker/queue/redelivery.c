#include "broker/queue/redelivery.h"

#include <math.h>

#include "broker/queue/dead_letter.h"

enum {
	/* The work of expanding a packed leaf of the index, and of packing it again. */
	EXPANSION_UNITS = 16,
};

static bool is_out_of_attempts(const struct queue *queue, const struct entry *entry, bool last)
{
	int64_t limit = queue->destination->attributes.max_redeliveries;
	struct provenance provenance;

	if (!last && (limit == NO_LIMIT || entry->failures <= limit))
		return false;
	provenance_decode(entry->provenance, &provenance);
	return provenance.kind == MESSAGE_KIND_NORMAL || !queue->destination->takes_dead_letters;
}

static int64_t backed_off_delay_ms(const struct attributes *attributes, unsigned failures)
{
	if (!attributes->redelivery_delay_ms)
		return 0;
	double delay_ms = (double)attributes->redelivery_delay_ms *
			  pow(attributes->redelivery_multiplier, failures - 1);

	return (int64_t)fmin(delay_ms, (double)attributes->redelivery_max_delay_ms);
}

void redelivery_count_failure(struct queue *queue, struct entry *entry, uint32_t at_least)
{
	entry->failures = (uint16_t)MIN(MAX(entry->failures + 1U, at_least), UINT16_MAX);
	queue_save(queue, entry);
}

void redelivery_retry_or_dead_letter(struct queue *queue, struct entry *entry,
				     struct failure failure)
{
	if (is_out_of_attempts(queue, entry, failure.last)) {
		dead_letter_send(queue, entry, MESSAGE_KIND_UNDELIVERABLE, failure.cause);
		return;
	}
	int64_t delay_ms = failure.delay_ms;

	if (delay_ms == NO_LIMIT)
		delay_ms = backed_off_delay_ms(&queue->destination->attributes, entry->failures);
	if (delay_ms) {
		entry->due_ms = broker_now_ms(queue->broker) + delay_ms;
		entry->flags |= ENTRY_RETRY_DUE;
		queue_save(queue, entry);
	}
	queue_set_state(queue, entry, delay_ms ? ENTRY_RETRYING : ENTRY_READY);
}

void redelivery_return(struct queue *queue, struct entry *entry)
{
	bool flagged = entry->flags & ENTRY_SEEN;

	entry->flags |= ENTRY_SEEN;
	queue_set_state(queue, entry, ENTRY_READY);
	if (!flagged)
		queue_save(queue, entry);
}

void redelivery_adjust_to_clock(struct queue *queue, int64_t jump_ms)
{
	for (unsigned bit = INDEX_DEFERRED;
	     queue->counts[ENTRY_RETRYING] && bit < INDEX_DEFERRED + PRIORITY_COUNT; bit++) {
		for (struct entry *entry = entry_index_next(&queue->index, bit, 0); entry;
		     entry = entry_index_step(&queue->index, bit, entry)) {
			if (entry->state != ENTRY_RETRYING)
				continue;
			entry->due_ms += jump_ms;
			queue_refresh(queue, entry);
			queue_save(queue, entry);
		}
	}
	if (entry_index_earliest(&queue->index).at_ms != NEVER_MS)
		scheduler_wake(&queue->broker->scheduler, &queue->deadline_task);
}

size_t redelivery_run_deadlines(struct task *task)
{
	struct queue *queue = CONTAINER_OF(task, struct queue, deadline_task);
	struct broker *broker = queue->broker;
	int64_t now_ms = broker_now_ms(broker);
	struct entry_deadline next;
	size_t used = 0;

	if (broker->phase == BROKER_STOPPING || queue->destination->remote)
		return 0;
	if (journal_is_congested(&broker->journal)) {
		journal_wake_at_commit(&broker->journal, task);
		return 0;
	}
	for (; (next = entry_index_earliest(&queue->index)).at_ms <= now_ms && used < SLICE_UNITS;
	     used++) {
		uint64_t expansions = queue->index.pool->expansions;
		struct entry *entry = entry_index_at(&queue->index, next.position);

		used += (queue->index.pool->expansions - expansions) * EXPANSION_UNITS;
		if (entry_has_expired(entry, now_ms))
			dead_letter_expire(queue, entry);
		else
			queue_set_state(queue, entry, ENTRY_READY);
	}
	if (next.at_ms != NEVER_MS)
		scheduler_wake_at(&broker->scheduler, task,
				  next.at_ms - broker->clock.wall_offset_ms);
	return used;
}
