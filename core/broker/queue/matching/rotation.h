/*
 * The order in which a queue's consumers are served: highest priority first, and round-robin among
 * equals. Loop thread. Each priority has lists of its own, so no step visits every consumer.
 */
#pragma once

#include "base/list.h"

/* The consumers of one priority. */
struct rotation_rank {
	struct link link;
	int priority;
	size_t members;       /* including those that are in none of the lists */
	struct list waiting;  /* for their turn */
	struct list unserved; /* had nothing to take in this round, and keep their place */
	struct list deferred; /* go to the back when this round ends */
};

struct rotation {
	struct list ranks; /* highest priority first */
};

void rotation_init(struct rotation *rotation);

/* Counts a new member of that priority, and returns its rank. The last to leave frees the rank. */
struct rotation_rank *rotation_join(struct rotation *rotation, int priority);
void rotation_leave(struct rotation_rank *rank);

/* The link of the member whose turn it is, or NULL if none is waiting. */
struct link *rotation_first(const struct rotation *rotation);

/* Makes the unserved and the deferred members wait for a turn again. */
void rotation_end_round(struct rotation *rotation);
