/*
 * Dead-lettering: moves an entry that is out of attempts, expired or evicted to its destination's
 * dead-letter queue, or discards it if there is none. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"

/* Each of the next three takes the entry out of the queue, and may free it. */
void dead_letter_send(struct queue *queue, struct entry *entry, enum message_kind kind,
		      const char *cause);
void dead_letter_expire(struct queue *queue, struct entry *entry);
void dead_letter_evict(struct queue *queue, struct entry *entry);

/* What a `dead_letter_queue` names for a destination of that name. It borrows from `storage`. */
struct address dead_letter_address(struct slice template, struct slice name,
				   struct buffer *storage);

/* Finds or creates the queue that takes the destination's dead letters. NULL if it has none. */
struct destination *dead_letter_queue_of(const struct destination *origin);

/* Whether the destination's dead letters stay in it, however the attribute spells that. */
bool dead_letter_queue_is_itself(const struct destination *origin);

/* Returns `before` with a dead-lettering from `ref` added. The caller releases the result. */
struct blob *dead_letter_provenance(const struct blob *before, const struct destination *origin,
				    struct queue_ref ref, enum message_kind kind,
				    const char *cause);

/*
 * The durable queue to which a dead letter can return, or NULL. It is found by name, so a queue
 * that was deleted and created again qualifies.
 */
struct queue *dead_letter_origin(const struct broker *broker, const struct entry *entry);
