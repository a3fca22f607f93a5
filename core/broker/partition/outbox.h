/*
 * The outbox: entries on their way to a queue that another node serves. Loop thread.
 *
 * Entries leave their queue and join an outbox record in one commit. The target's owner deletes
 * that record in the commit that appends them. So each entry is always in exactly one place. Its
 * message stays where it is in the store.
 */
#pragma once

#include "broker/queue/queue.h"

/* Sends an entry, which must be in no queue, to a remote queue. Takes ownership of the entry. */
void outbox_send(struct queue *target, struct entry *entry);

/*
 * Sends an entry, which must be in no queue, to the non-durable subscriptions and MQTT sessions of
 * a remote topic. Takes ownership of the entry. Only the topic's owner knows those subscriptions,
 * so the message's head goes along for their selectors.
 */
void outbox_publish(const struct destination *topic, struct entry *entry, struct slice head);

/*
 * Writes one record for each target. Call before a batch closes. The records are pending here at
 * once, so that if this node takes over a target, their entries come before any newer ones.
 */
void outbox_save(struct broker *broker);

/*
 * Handles another node's outbox record: appends its entries if this node serves the target,
 * and otherwise keeps it pending. False if it is damaged.
 */
bool outbox_handle_record(struct broker *broker, const struct record *record, bool deleted);

/*
 * Appends the entries of the pending records whose targets this node serves. Call after taking over
 * slots. False if a record is damaged.
 */
bool outbox_receive_pending(struct broker *broker);
