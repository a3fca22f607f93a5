/*
 * A queue's `max_messages` and `max_bytes`, and the room that is reserved within them. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"

/* The limit that a further load would exceed. */
struct limit_violation {
	const char *attribute; /* the limit's name, or NULL if the load fits */
	uint64_t limit;
	uint64_t used;
	uint64_t wanted;
};

struct limit_violation queue_check_limits(const struct queue *queue, struct load used,
					  struct load wanted);

/* What counts against the queue's limits: its entries and its reservations. */
struct load queue_load_with_reserved(const struct queue *queue);

void queue_reserve(struct queue *queue, struct load load);
void queue_unreserve(struct queue *queue, struct load load);
