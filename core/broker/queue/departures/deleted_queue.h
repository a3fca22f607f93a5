/*
 * Removes the entries of a deleted queue in time slices, even across a crash. Loop thread. What the
 * trace and the trash need of the queue is noted in its RECORD_DELETED_QUEUE.
 */
#pragma once

#include "broker/queue/queue.h"

/*
 * Says who is about to delete the queue, and has its messages kept in the trash unless the deletion
 * is `permanent`. Without this call, a deletion keeps nothing.
 */
void deleted_queue_announce(struct queue *queue, struct blob *actor, bool permanent);

/* Stores that the queue is deleted. It is a step of queue_delete(). */
void deleted_queue_record(struct queue *queue);

/* Creates the queue of a RECORD_DELETED_QUEUE, if it belongs to `slots`. Else returns NULL. */
struct queue *deleted_queue_restore(struct broker *broker, const struct record *record,
				    slot_set slots);

/* After a restart, call once the queue's entries and the archives are loaded. */
void deleted_queue_start_removing(struct queue *queue);
