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
	list_init(&rank->set_aside);
	link_insert_before(next ? &next->link : &rotation->ranks.ends, &rank->link);
	return rank;
}

void rotation_leave(struct rotation_rank *rank)
{
	if (--rank->members)
		return;
	link_remove(&rank->link);
	heap_free(&rank->by_load);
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
		list_each(load, &rank->set_aside, struct rotation_load, in_set_aside)
			rotation_enter_load(rank, load);
	}
}

void rotation_enter_load(struct rotation_rank *rank, struct rotation_load *load)
{
	link_remove(&load->in_set_aside);
	if (!load->in_heap)
		heap_push(&rank->by_load, load->groups, &load->in_heap);
}

void rotation_withdraw_load(struct rotation_rank *rank, struct rotation_load *load)
{
	link_remove(&load->in_set_aside);
	heap_remove(&rank->by_load, &load->in_heap);
}

void rotation_set_load_aside(struct rotation_rank *rank, struct rotation_load *load)
{
	rotation_withdraw_load(rank, load);
	list_append(&rank->set_aside, &load->in_set_aside);
}

void rotation_change_load(struct rotation_rank *rank, struct rotation_load *load, uint32_t groups)
{
	load->groups = groups;
	if (!load->in_heap)
		return;
	rotation_withdraw_load(rank, load);
	rotation_enter_load(rank, load);
}

struct rotation_load *rotation_lighter_than(const struct rotation_rank *rank, uint32_t groups)
{
	const struct heap_item *top = heap_top(&rank->by_load);

	return top && top->key < groups ? CONTAINER_OF(top->handle, struct rotation_load, in_heap)
					: NULL;
}
