#include "broker/queue/matching/rotation.h"

void rotation_init(struct rotation *rotation)
{
	list_init(&rotation->ranks);
}

struct rotation_rank *rotation_join(struct rotation *rotation, int priority)
{
	struct rotation_rank *next = list_first(&rotation->ranks, struct rotation_rank, link);

	while (next && next->priority > priority)
		next = list_after(&rotation->ranks, next, struct rotation_rank, link);
	if (next && next->priority == priority) {
		next->members++;
		return next;
	}
	struct rotation_rank *rank = NEW(struct rotation_rank);

	rank->priority = priority;
	rank->members = 1;
	list_init(&rank->waiting);
	list_init(&rank->unserved);
	list_init(&rank->deferred);
	link_insert_before(next ? &next->link : &rotation->ranks.ends, &rank->link);
	return rank;
}

void rotation_leave(struct rotation_rank *rank)
{
	if (--rank->members)
		return;
	link_remove(&rank->link);
	free(rank);
}

struct link *rotation_first(const struct rotation *rotation)
{
	list_each(rank, &rotation->ranks, struct rotation_rank, link)
		if (!list_empty(&rank->waiting))
			return rank->waiting.ends.next;
	return NULL;
}

void rotation_end_round(struct rotation *rotation)
{
	list_each(rank, &rotation->ranks, struct rotation_rank, link) {
		list_append_all(&rank->unserved, &rank->waiting);
		list_append_all(&rank->unserved, &rank->deferred);
		list_append_all(&rank->waiting, &rank->unserved);
	}
}
