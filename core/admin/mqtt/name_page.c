#include "admin/mqtt/name_page.h"

#include <stdlib.h>

static int compare_items(const void *a, const void *b)
{
	return slice_compare(blob_slice(((const struct page_item *)a)->name),
			     blob_slice(((const struct page_item *)b)->name));
}

void name_page_finish(struct name_page *page)
{
	if (page->items.count)
		qsort(page->items.items, page->items.count, sizeof(*page->items.items),
		      compare_items);
	while (page->items.count > page->limit) {
		blob_release(page->items.items[--page->items.count].name);
		page->has_more = true;
	}
}

struct slice name_page_next(const struct name_page *page)
{
	return page->has_more ? blob_slice(page->items.items[page->limit - 1].name)
			      : (struct slice){0};
}

void name_page_offer(struct name_page *page, struct slice name)
{
	page->total++;
	if (page->items.count == 2 * page->limit)
		name_page_finish(page);
	if (slice_compare(name, page->after) > 0 &&
	    (!page->has_more || slice_compare(name, name_page_next(page)) < 0))
		array_push(&page->items, (struct page_item){.name = blob_create(name)});
}

void name_page_free(struct name_page *page)
{
	array_each(item, &page->items)
		blob_release(item->name);
	array_free(&page->items);
}
