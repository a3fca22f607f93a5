/*
 * The order in which a queue's consumers are served: highest priority first, and round-robin among
 * equals. Loop thread. Each priority has lists of its own, so no step visits every consumer.
 *
 * A new message group is the exception: it goes to the equal that owns the fewest groups.
 */
#pragma once

#include "base/heap.h"
#include "base/list.h"

/* The consumers of one priority. */
struct rotation_rank {
	struct link link;
	int priority;
	size_t members;       /* including those that are in none of the lists */
	struct list waiting;  /* for their turn */
	struct list unserved; /* had nothing to take in this round, and keep their place */
	struct list deferred; /* go to the back when this round ends */

	struct heap by_load;   /* the loads of the members that may be able to take a new group */
	struct list set_aside; /* loads that return to the heap when this round ends */
};

/* How many message groups a member owns. Starts zeroed, and withdrawn. */
struct rotation_load {
	uint32_t groups;
	uint32_t in_heap;
	struct link in_set_aside;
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

/* Makes the member a candidate for new groups, or stops that. Either may be repeated. */
void rotation_enter_load(struct rotation_rank *rank, struct rotation_load *load);
void rotation_withdraw_load(struct rotation_rank *rank, struct rotation_load *load);

/* Withdraws the load until this round ends. */
void rotation_set_load_aside(struct rotation_rank *rank, struct rotation_load *load);

void rotation_change_load(struct rotation_rank *rank, struct rotation_load *load, uint32_t groups);

/* The lightest candidate, if it owns fewer groups than that. Otherwise NULL. */
struct rotation_load *rotation_lighter_than(const struct rotation_rank *rank, uint32_t groups);
