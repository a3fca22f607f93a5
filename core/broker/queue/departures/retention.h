/*
 * Retention: keeps the messages that leave a queue with `retain_ms`, in an archive. Loop thread.
 * The archive goes by the queue's name, so it outlasts a deletion of the queue.
 */
#pragma once

#include "broker/archive/archive.h"
#include "broker/queue/queue.h"

/*
 * Takes the entry out of its queue, and frees it. Its message is kept if the queue retains.
 * `consumer` is who acknowledged it, or NULL.
 */
void retention_remove(struct queue *queue, struct entry *entry, enum departure departure,
		      struct blob *consumer);

/* If the queue retains, keeps a copy of an entry that is about to become a dead letter. */
void retention_keep_copy(struct queue *queue, struct entry *entry, enum departure departure);

/* The queue's `retain_ms`, or 0 if it retains nothing. */
int64_t retention_ms_of(const struct queue *queue);

/* The queue's archive, or NULL. */
struct archive *retention_find(const struct queue *queue);

/* How long the archive keeps its entries: its queue's last `retain_ms`, or 0 if retention is off.
 */
int64_t retention_keep_ms(struct broker *broker, struct archive *archive);
