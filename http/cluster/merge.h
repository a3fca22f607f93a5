/*
 * Makes one answer of the nodes' shares. Private to http. `shares` is a list of their answers.
 */
#pragma once

#include <jansson.h>

#include "base/slice.h"

/* Adds those fields, which have spaces between their names, to the same of `sum`. */
void merge_add(json_t *sum, const json_t *partial_result, const char *names);

/* The lists under that name, one after another. */
json_t *merge_lists(const json_t *partials, const char *name);

/* Takes the list, and gives it sorted. */
json_t *merge_sort(json_t *list, int (*compare)(const json_t *a, const json_t *b, void *context),
		   void *context);

/* Of pages whose cursors are keys. Each share has its items' `keys`, unless those are their ids. */
struct paging {
	size_t limit;
	int (*compare)(struct slice a, struct slice b, void *context);
	void *context;
	bool cursor_is_last; /* it names the last item given, and not the first of the next page */

	/* Takes in the same item of another node. It may be NULL if that cannot happen. */
	void (*unite)(json_t *item, const json_t *twin);
};

json_t *merge_pages(const json_t *partials, const struct paging *paging);

/* For keys that are a number, or two with a dot between. */
int merge_compare_numbers(struct slice a, struct slice b, void *context);
