/*
 * Entries on their way to a queue of another node. Loop thread.
 *
 * They leave their queue and join a record in one commit, and the owner deletes that record in the
 * commit that appends them. So at every instant each is in one place. Their messages stay where
 * they are in the store.
 */
#pragma once

#include "broker/queue/queue.h"

/* Takes an entry that is in no queue. */
void outbox_send(struct queue *target, struct entry *entry);

/*
 * Takes an entry that is in no queue, for the subscriptions of a topic that are not durable. Only
 * the topic's owner knows those, so the message's head goes along for their selectors.
 */
void outbox_publish(const struct destination *topic, struct entry *entry, struct slice head);

/* Before a batch closes. */
void outbox_save(struct broker *broker);

/* Takes in what is for a slot that is served, and keeps the rest. False on damage. */
bool outbox_follow(struct broker *broker, const struct record *record, bool deleted);

/* After it has begun to serve more slots. */
bool outbox_receive_pending(struct broker *broker);
