#include "broker/front.h"

#include "base/fields.h"
#include "broker/consumer.h"

bool front_applies(const struct queue *queue)
{
	return queue->destination->attributes.ordered;
}

/* Nothing waits for this, but it is stored no later than any failure of what it names. */
static void save(struct queue *queue)
{
	struct journal *journal = &queue->broker->journal;
	struct buffer record = {0};

	array_each(position, &queue->front.positions)
		if (entry_index_at(&queue->index, *position)->flags & ENTRY_DURABLE)
			fields_add_varint(&record, *position);
	if (record.length)
		journal_put_record(journal, RECORD_FRONT, queue->id, buffer_slice(&record));
	else if (queue->front.stored)
		journal_delete_record(journal, RECORD_FRONT, queue->id);
	queue->front.stored = record.length;
	buffer_free(&record);
}

static size_t index_of(const struct front *front, uint64_t position)
{
	size_t index = 0;

	while (index < front->positions.count && front->positions.items[index] != position)
		index++;
	return index;
}

void front_join(struct queue *queue, const struct entry *entry)
{
	struct front *front = &queue->front;

	if (!front_applies(queue) || front->positions.count >= LIMIT_ORDERED_TAKEN ||
	    index_of(front, entry->position) < front->positions.count)
		return;
	array_push(&front->positions, entry->position);
	save(queue);
}

void front_leave(struct queue *queue, const struct entry *entry)
{
	size_t index = index_of(&queue->front, entry->position);

	if (index == queue->front.positions.count)
		return;
	array_remove(&queue->front.positions, index);
	/* A record that names what is gone does no harm, until the last has gone. */
	if (!queue->front.positions.count)
		save(queue);
}

void front_review(struct queue *queue)
{
	if (front_applies(queue))
		return;
	array_free(&queue->front.positions);
	save(queue);
}

bool front_blocks(const struct queue *queue, const struct consumer *consumer)
{
	return queue->counts[ENTRY_RETRYING] || queue->counts[ENTRY_HELD] ||
	       queue->counts[ENTRY_IN_FLIGHT] >= (consumer->pulling ? LIMIT_ORDERED_TAKEN : 1);
}

struct entry *front_next(const struct queue *queue)
{
	array_each(position, &queue->front.positions) {
		struct entry *entry = entry_index_at(&queue->index, *position);

		if (entry->state == ENTRY_READY && !(entry->flags & ENTRY_DAMAGED))
			return entry;
	}
	return NULL;
}

bool front_restore(struct queue *queue, struct slice record)
{
	struct reader reader = reader_of(record);

	/* Entries that a prepared branch holds have joined already, and are in the record too. */
	queue->front.positions.count = 0;
	while (reader_has_more(&reader)) {
		uint64_t position = reader_varint(&reader);

		if (entry_index_at(&queue->index, position))
			array_push(&queue->front.positions, position);
	}
	queue->front.stored = true;
	save(queue);
	return !reader.failed;
}
