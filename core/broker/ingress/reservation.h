/*
 * The room that a group of sends holds in their queues until they are applied together. Loop
 * thread. It is kept as sums, so its size does not grow with the number of sends.
 */
#pragma once

#include "broker/ingress/enqueue.h"

enum {
	/* The memory of each copy while sends are applied in one turn: an entry, and its change. */
	UNSLICED_COPY_BYTES = sizeof(struct entry) + sizeof(struct change)
};

struct load_item {
	uint64_t id;
	struct load load;
};

/* Loads by the id of a queue or destination. The zero map is empty. */
struct load_map {
	struct id_map by_id;
	ARRAY_OF(struct load_item *) items; /* in the order in which they were first added */
};

void load_map_add(struct load_map *map, uint64_t id, struct load load);
struct load load_map_get(const struct load_map *map, uint64_t id);
void load_map_free(struct load_map *map);

/* The zero reservation is empty. */
struct reservation {
	struct load_map queues;
	struct load_map destinations; /* that the sends name */
	uint64_t copies;              /* the messages in `queues` */
	uint64_t schedules;           /* the sends that are bound for the queue of schedules */
};

/* Holds room for the message in its target queues. Call directly after enqueue_admit(). */
void reservation_add(struct reservation *reservation, struct broker *broker,
		     const struct enqueue *enqueue);

/* False if a destination that the sends name has been deleted. */
bool reservation_check(const struct reservation *reservation, const struct broker *broker,
		       struct status *status);

/* Gives the room back, and leaves the reservation empty. */
void reservation_release(struct reservation *reservation, struct broker *broker);
