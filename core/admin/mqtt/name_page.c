#include "admin/mqtt/name_page.h"

#include <stdlib.h>

static int compare_items(const void *a, const void *b)
{
	return slice_compare(blob_slice(((const struct page_item *)a)->name),
			     blob_slice(((const struct page_item *)b)->name));
}

static void sort_and_drop_repeats(struct name_page *page)
{
	struct page_item *items = page->items.items;
	size_t kept = 1;

	qsort(items, page->items.count, sizeof(*items), compare_items);
	for (size_t i = 1; i < page->items.count; i++) {
		if (compare_items(&items[kept - 1], &items[i]))
			items[kept++] = items[i];
		else
			blob_release(items[i].name);
	}
	page->total -= page->items.count - kept;
	page->items.count = kept;
}

void name_page_finish(struct name_page *page)
{
	if (page->items.count)
		sort_and_drop_repeats(page);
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
