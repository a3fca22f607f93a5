/*
 * Last-value queues: a new message replaces the waiting one that has the same key. Loop thread.
 *
 * An entry has its key in its provenance, so a start reads no message. A hop clears the key, and
 * so a management operation never makes one message replace another.
 */
#pragma once

#include "base/list.h"
#include "base/name_map.h"
#include "message/entry.h"
#include "message/message.h"

struct queue;
struct reserved_range;

/* Where the newest entry of each key is or was, for as long as any entry has that key. */
struct last_values {
	struct name_map by_key;
	struct list all;
};

void last_values_init(struct queue *queue);
void last_values_free(struct queue *queue);

/* Gives a new entry its key, if the queue has a `last_value_key` and the message that property. */
void last_value_set_key(const struct queue *queue, struct entry *entry,
			const struct message *message);

/*
 * Discards the waiting entry that `arriving` replaces. Call before that is put into `range` or, if
 * that is NULL, appended.
 */
void last_value_make_way(struct queue *queue, const struct entry *arriving,
			 const struct reserved_range *range);

/* Discards the entry if a newer one has had its key, as after it was in flight. True if it did. */
bool last_value_discard_if_stale(struct queue *queue, struct entry *entry);

/* Steps of an entry's arrival in the queue, and of its departure. */
void last_value_enter(struct queue *queue, const struct entry *entry);
void last_value_leave(struct queue *queue, const struct entry *entry);

/* Makes an entry that is in no queue one that neither replaces nor is replaced. */
void last_value_clear_key(struct entry *entry);
