/*
 * Picks one page, in order of name, from items that are offered in any order. Loop thread. It keeps
 * at most two pages, so most offers cost one comparison and nothing large is sorted.
 */
#pragma once

#include "base/array.h"
#include "base/blob.h"

struct page_item {
	struct blob *name;
	uint64_t id; /* for the caller's use */
};

/* The caller sets `after` and `limit`, and zeroes the rest. */
struct name_page {
	struct slice after; /* the last name of the previous page, or empty */
	size_t limit;

	ARRAY_OF(struct page_item) items;
	size_t total;  /* of the names offered */
	bool has_more; /* an item after the page has been dropped */
};

/*
 * Counts the name, and keeps a copy while it may belong on the page. A name that is offered again
 * is on the page once, but one that is not on the page may be counted again.
 */
void name_page_offer(struct name_page *page, struct slice name);

/* Call after the last offer. `items` is then the page, in order. */
void name_page_finish(struct name_page *page);

/* The `after` of the next page, or an empty slice if this finished page is the last. */
struct slice name_page_next(const struct name_page *page);

void name_page_free(struct name_page *page);
