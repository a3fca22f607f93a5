/*
 * The stored form of the broker's own state, its destinations and its subscriptions. Loop thread.
 * What does not outlive the process is passed over, so callers need not ask.
 */
#pragma once

#include "broker/queue/queue.h"

void catalog_save_broker(struct broker *broker);
void catalog_save_destination(const struct destination *destination);
void catalog_save_subscription(const struct queue *queue);

void catalog_delete_destination(const struct destination *destination);

/* Leaves a record by which recovery finishes removing the queue's entries. */
void catalog_delete_queue(const struct queue *queue);

/* These are false if the record is damaged. */
bool catalog_restore_broker(struct broker *broker, const struct record *record);
bool catalog_restore_destination(struct broker *broker, const struct record *record);
bool catalog_restore_subscription(struct broker *broker, const struct record *record);

/* The slot of a RECORD_DELETED_QUEUE. */
unsigned catalog_slot_of_deleted(const struct record *record);

/* Takes in another node's change to one of the first three. False on damage. */
bool catalog_apply_remote(struct broker *broker, const struct record *record, bool deleted);
