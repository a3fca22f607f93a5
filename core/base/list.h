/*
 * An intrusive, circular, doubly linked list. One thread at a time.
 * A list needs list_init(). A zeroed link is in no list, and may be removed again harmlessly.
 */
#pragma once

#include <assert.h>
#include <stdbool.h>

#include "base/memory.h"

struct link {
	struct link *next;
	struct link *previous;
};

struct list {
	struct link ends;
};

static inline void list_init(struct list *list)
{
	list->ends.next = list->ends.previous = &list->ends;
}

static inline bool list_empty(const struct list *list)
{
	return list->ends.next == &list->ends;
}

static inline bool link_listed(const struct link *link)
{
	return link->next;
}

static inline void link_remove(struct link *link)
{
	if (!link->next)
		return;
	link->previous->next = link->next;
	link->next->previous = link->previous;
	*link = (struct link){0};
}

/* Inserts `link` before `next`, which may be a list's `ends`. */
static inline void link_insert_before(struct link *next, struct link *link)
{
	assert(!link_listed(link));
	*link = (struct link){.next = next, .previous = next->previous};
	link->previous->next = link;
	next->previous = link;
}

static inline void list_append(struct list *list, struct link *link)
{
	link_insert_before(&list->ends, link);
}

/* Appends the link, after removing it from any list that it is in. */
static inline void list_move_last(struct list *list, struct link *link)
{
	link_remove(link);
	list_append(list, link);
}

/* Appends the link unless it is already in a list. */
static inline void list_append_once(struct list *list, struct link *link)
{
	if (!link_listed(link))
		list_append(list, link);
}

/* Moves everything in `from` to the end of `list`. */
static inline void list_append_all(struct list *list, struct list *from)
{
	if (list_empty(from))
		return;
	from->ends.next->previous = list->ends.previous;
	list->ends.previous->next = from->ends.next;
	from->ends.previous->next = &list->ends;
	list->ends.previous = from->ends.previous;
	list_init(from);
}

static inline void *list_item(const struct list *list, struct link *link, size_t offset)
{
	return link == &list->ends ? NULL : (char *)link - offset;
}

static inline void *list_take_item(struct list *list, size_t offset)
{
	struct link *link = list->ends.next;

	if (link == &list->ends)
		return NULL;
	list->ends.next = link->next;
	link->next->previous = &list->ends;
	*link = (struct link){0};
	return (char *)link - offset;
}

/* Each returns the object that contains the link, or NULL. list_take() also removes the first. */
#define list_first(list, type, member) \
	((type *)list_item((list), (list)->ends.next, offsetof(type, member)))
#define list_after(list, item, type, member) \
	((type *)list_item((list), (item)->member.next, offsetof(type, member)))
#define list_take(list, type, member) ((type *)list_take_item((list), offsetof(type, member)))

/* Declares `item` and visits each in order. The body may remove or free that item, but no other. */
#define list_each(item, list, type, member)                                                  \
	for (__typeof__(type) *(item) = list_first(list, type, member), *item##_next = NULL; \
	     (item) && (item##_next = list_after(list, item, type, member), true);           \
	     (item) = item##_next)
