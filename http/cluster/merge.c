#include "http/cluster/merge.h"

#include "http/api/handlers.h"
#include "http/json/output.h"

void merge_add(json_t *sum, const json_t *partial_result, const char *names)
{
	struct slice rest = slice_of(names);

	for (struct slice name; slice_next_part(&rest, ' ', &name);) {
		const json_t *a = json_object_getn(sum, name.data, name.length);
		const json_t *b = json_object_getn(partial_result, name.data, name.length);

		json_object_setn_new(
			sum, name.data, name.length,
			json_is_real(a) || json_is_real(b)
				? json_real(json_number_value(a) + json_number_value(b))
				: json_integer(json_integer_value(a) + json_integer_value(b)));
	}
}

json_t *merge_lists(const json_t *partials, const char *name)
{
	json_t *list = json_array();

	for (size_t i = 0; i < json_array_size(partials); i++)
		json_array_extend(list, json_object_get(json_array_get(partials, i), name));
	return list;
}

struct sorting {
	int (*compare)(const json_t *a, const json_t *b, void *context);
	void *context;
};

static int compare_items(const void *a, const void *b, void *context)
{
	const struct sorting *sorting = context;

	return sorting->compare(*(json_t *const *)a, *(json_t *const *)b, sorting->context);
}

json_t *merge_sort(json_t *list, int (*compare)(const json_t *a, const json_t *b, void *context),
		   void *context)
{
	ARRAY_OF(json_t *) items = {0};
	json_t *sorted = json_array();

	for (size_t i = 0; i < json_array_size(list); i++)
		array_push(&items, json_array_get(list, i));
	if (items.count)
		qsort_r(items.items, items.count, sizeof(json_t *), compare_items,
			&(struct sorting){compare, context});
	array_each(item, &items)
		json_array_append(sorted, *item);
	array_free(&items);
	json_decref(list);
	return sorted;
}

int merge_compare_numbers(struct slice a, struct slice b, void *context)
{
	(void)context;
	for (struct slice x, y; slice_next_part(&a, '.', &x) && slice_next_part(&b, '.', &y);) {
		if (x.length != y.length)
			return x.length < y.length ? -1 : 1;
		if (!slice_equal(x, y))
			return slice_compare(x, y);
	}
	return 0;
}

/* A row is a list of a key and an item. */
static json_t *key_of(const json_t *row)
{
	return json_array_get(row, 0);
}

static int compare_keys(const json_t *a, const json_t *b, const struct paging *paging)
{
	return paging->compare(input_slice(a), input_slice(b), paging->context);
}

static int compare_rows(const json_t *a, const json_t *b, void *paging)
{
	return compare_keys(key_of(a), key_of(b), paging);
}

static json_t *sorted_rows(const json_t *partials, const struct paging *paging)
{
	json_t *items = merge_lists(partials, "items");
	json_t *keys = merge_lists(partials, "keys");
	json_t *rows = json_array();

	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *item = json_array_get(items, i);
		json_t *key = json_array_size(keys) ? json_array_get(keys, i)
						    : json_object_get(item, "id");

		json_array_append_new(rows, json_pack("[O, O]", key, item));
	}
	json_decref(items);
	json_decref(keys);
	return merge_sort(rows, compare_rows, (void *)paging);
}

/* Beyond the first place where a node has stopped, something of that node's could be missing. */
static json_t *earliest_cursor(const json_t *partials, const struct paging *paging)
{
	json_t *earliest = NULL;

	for (size_t i = 0; i < json_array_size(partials); i++) {
		json_t *next = json_object_get(json_array_get(partials, i), "next");

		if (json_is_string(next) && (!earliest || compare_keys(next, earliest, paging) < 0))
			earliest = next;
	}
	return earliest;
}

json_t *merge_pages(const json_t *partials, const struct paging *paging)
{
	json_t *rows = sorted_rows(partials, paging);
	json_t *next = earliest_cursor(partials, paging);
	json_t *items = json_array();
	json_t *last_key = NULL;

	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *key = key_of(json_array_get(rows, i));
		json_t *item = json_array_get(json_array_get(rows, i), 1);
		size_t count = json_array_size(items);

		if (paging->unite && json_equal(key, last_key)) {
			paging->unite(json_array_get(items, count - 1), item);
			continue;
		}
		if (next && compare_keys(key, next, paging) >= (paging->cursor_is_last ? 1 : 0))
			break;
		if (count == paging->limit) {
			next = paging->cursor_is_last ? last_key : key;
			break;
		}
		json_array_append(items, item);
		last_key = key;
	}

	json_t *page = output_page(items, next ? json_incref(next) : json_null());

	for (size_t i = 0; json_object_get(json_array_get(partials, i), "total"); i++)
		merge_add(page, json_array_get(partials, i), "total");
	json_decref(rows);
	return page;
}

void merge_numbered(struct exchange *exchange, json_t *partials)
{
	reply_json(exchange, MHD_HTTP_OK,
		   merge_pages(partials, &(struct paging){input_page_limit(&exchange->query),
							  .compare = merge_compare_numbers}));
}

void merge_single(struct exchange *exchange, json_t *partials)
{
	reply_json(exchange, MHD_HTTP_OK, json_incref(json_array_get(partials, 0)));
}
