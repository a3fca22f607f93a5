/*
 * The stored records of the broker's own state, its destinations and its subscriptions. Loop
 * thread. Saving or deleting a temporary or remote destination does nothing, so callers need not
 * check.
 */
#pragma once

#include "broker/queue/queue.h"

void catalog_save_broker(struct broker *broker);
void catalog_save_destination(struct destination *destination);
void catalog_save_subscription(const struct queue *queue);

void catalog_delete_destination(const struct destination *destination);

/* Deletes the queue's records. */
void catalog_delete_queue(const struct queue *queue);

/* Each loads one record, and returns false if it is damaged. */
bool catalog_restore_broker(struct broker *broker, const struct record *record);
bool catalog_restore_destination(struct broker *broker, const struct record *record);
bool catalog_restore_subscription(struct broker *broker, const struct record *record);

/*
 * Applies another node's change to a broker, destination or subscription record. False if damaged.
 */
bool catalog_apply_remote(struct broker *broker, const struct record *record, bool deleted);
