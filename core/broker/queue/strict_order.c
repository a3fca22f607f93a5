#include "broker/queue/strict_order.h"

#include "base/fields.h"
#include "broker/queue/dispatch.h"

bool strict_order_applies(const struct queue *queue)
{
	return queue->destination->attributes.ordered;
}

/*
 * Delivery does not wait for the record, but it is durable no later than any failure of an entry.
 */
static void save(struct queue *queue)
{
	struct journal *journal = &queue->broker->journal;
	struct buffer record = {0};

	array_each(position, &queue->strict_order.positions)
		if (entry_index_at(&queue->index, *position)->flags & ENTRY_DURABLE)
			fields_add_varint(&record, *position);
	if (record.length)
		journal_put_record(journal, RECORD_STRICT_ORDER, queue->id, buffer_slice(&record));
	else if (queue->strict_order.stored)
		journal_delete_record(journal, RECORD_STRICT_ORDER, queue->id);
	queue->strict_order.stored = record.length;
	buffer_free(&record);
}

static size_t index_of(const struct strict_order *order, uint64_t position)
{
	size_t index = 0;

	while (index < order->positions.count && order->positions.items[index] != position)
		index++;
	return index;
}

void strict_order_add(struct queue *queue, const struct entry *entry)
{
	struct strict_order *order = &queue->strict_order;

	if (!strict_order_applies(queue) || order->positions.count >= LIMIT_ORDERED_TAKEN ||
	    index_of(order, entry->position) < order->positions.count)
		return;
	array_push(&order->positions, entry->position);
	save(queue);
}

void strict_order_remove(struct queue *queue, const struct entry *entry)
{
	size_t index = index_of(&queue->strict_order, entry->position);

	if (index == queue->strict_order.positions.count)
		return;
	array_remove(&queue->strict_order.positions, index);
	/* A stale position is harmless while it is free, so only an empty list is saved. */
	if (!queue->strict_order.positions.count)
		save(queue);
}

void strict_order_drop_stale(struct queue *queue)
{
	if (queue->strict_order.stored)
		save(queue);
}

void strict_order_review(struct queue *queue)
{
	if (strict_order_applies(queue))
		return;
	array_free(&queue->strict_order.positions);
	save(queue);
}

bool strict_order_blocks(const struct queue *queue, const struct recipient *recipient)
{
	return queue->counts[ENTRY_RETRYING] || queue->counts[ENTRY_HELD] ||
	       queue->counts[ENTRY_IN_FLIGHT] >= (recipient->pulling ? LIMIT_ORDERED_TAKEN : 1);
}

struct entry *strict_order_next(const struct queue *queue)
{
	array_each(position, &queue->strict_order.positions) {
		struct entry *entry = entry_index_at(&queue->index, *position);

		if (entry->state == ENTRY_READY && !(entry->flags & ENTRY_DAMAGED))
			return entry;
	}
	return NULL;
}

bool strict_order_restore(struct queue *queue, struct slice record)
{
	struct reader reader = reader_of(record);

	/* Entries that a prepared branch holds are listed already, but the record has them too. */
	queue->strict_order.positions.count = 0;
	while (reader_has_more(&reader)) {
		uint64_t position = reader_varint(&reader);

		if (entry_index_at(&queue->index, position))
			array_push(&queue->strict_order.positions, position);
	}
	queue->strict_order.stored = true;
	save(queue);
	return !reader.failed;
}
