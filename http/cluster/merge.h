/*
 * Combines the nodes' partial results into one response. Loop thread.
 *
 * `partials` is a JSON list with the body of each node's response. How a field is combined is
 * declared in its shape; see enum merge_rule.
 */
#pragma once

#include "http/server/exchange.h"

/* Merges `part` into `sum`. Both are objects of the named shape. */
void merge_object(shape_find_fn *find_shape, struct slice shape, json_t *sum, const json_t *part);

/* Sets the page's `total` to the sum of the partial results' totals, if they have any. */
void merge_totals(json_t *page, const json_t *partials);

/* Returns a new list: the concatenation of the list that each partial result has under `name`. */
json_t *merge_lists(const json_t *partials, const char *name);

/* Takes the list, and returns a sorted one. */
json_t *merge_sort(json_t *list, int (*compare)(const json_t *a, const json_t *b, void *context),
		   void *context);

/*
 * How to merge pages whose cursors are sort keys. Each partial result lists the `keys` of its
 * `items`, unless the keys are their ids.
 */
struct paging {
	size_t limit;
	int (*compare)(struct slice a, struct slice b, void *context);
	void *context;
	bool cursor_is_last; /* a cursor names the page's last item, not the next page's first */

	/* Merges two nodes' items with the same key. NULL if only one node can have an item. */
	void (*combine)(json_t *item, const json_t *other);
};

json_t *merge_pages(const json_t *partials, const struct paging *paging);

/* Compares keys that are a number, or two numbers with a dot between. */
int merge_compare_numbers(struct slice a, struct slice b, void *context);

/* A route's `merge` for a paged list with the keys of merge_compare_numbers(). */
void merge_numbered(struct exchange *exchange, json_t *partials);

/* A route's `merge` for a subject that only one node has. That node's response is relayed. */
void merge_single(struct exchange *exchange, json_t *partials);
