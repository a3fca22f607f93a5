/*
 * A message that is with a consumer, and how it is settled. Loop thread.
 */
#pragma once

#include "broker/redelivery.h"

/* Finds an entry again, or nothing if its queue has been deleted. */
struct entry_reference {
	uint64_t queue_id;
	uint64_t position;
};

struct delivery {
	struct link link; /* in its consumer, oldest first */
	struct consumer *consumer;
	uint64_t entry_id;
	struct entry_reference entry;
};

/* Sends the entry, which is ready, to the consumer. */
void delivery_start(struct consumer *consumer, struct queue *queue, struct entry *entry,
		    struct message *message);

/* Frees it, and so makes room in its consumer. The entry stays as it is. */
struct entry_reference delivery_finish(struct delivery *delivery);

void delivery_acknowledge(struct broker *broker, struct entry_reference reference);

/* A failure without a cause blames nothing: the entry returns flagged, and is not counted. */
void delivery_give_back(struct broker *broker, struct entry_reference reference,
			struct failure failure);
