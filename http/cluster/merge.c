#include "http/cluster/merge.h"

#include "http/json/output.h"

/* An absent number counts as 0. */
static json_t *sum_of_numbers(const json_t *a, const json_t *b)
{
	return json_is_real(a) || json_is_real(b)
		       ? json_real(json_number_value(a) + json_number_value(b))
		       : json_integer(json_integer_value(a) + json_integer_value(b));
}

/* Both series end at the present. `more` may be the shorter, if its node started later. */
static void add_series(json_t *sum, const json_t *more)
{
	for (size_t back = 1; back <= MIN(json_array_size(sum), json_array_size(more)); back++) {
		size_t index = json_array_size(sum) - back;

		json_array_set_new(
			sum, index,
			sum_of_numbers(json_array_get(sum, index),
				       json_array_get(more, json_array_size(more) - back)));
	}
}

/* Times sort as text. Null is less than any time. */
static bool is_greater(const json_t *a, const json_t *b)
{
	if (json_is_string(a))
		return !json_is_string(b) || slice_compare(input_slice(a), input_slice(b)) > 0;
	return json_integer_value(a) > json_integer_value(b);
}

static json_t *value_of(const json_t *object, const struct shape_field *field)
{
	return json_object_getn(object, field->name.data, field->name.length);
}

struct key_comparison {
	const json_t *a;
	const json_t *b;
	bool differs;
};

static void compare_key(void *context, const struct shape_field *field)
{
	struct key_comparison *comparison = context;

	if (field->merge == MERGE_KEY &&
	    !json_equal(value_of(comparison->a, field), value_of(comparison->b, field)))
		comparison->differs = true;
}

static bool has_item_with_keys(shape_find_fn *find_shape, struct slice shape, const json_t *list,
			       const json_t *item)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		struct key_comparison comparison = {.a = json_array_get(list, i), .b = item};

		shape_each_field(find_shape, find_shape(shape), compare_key, &comparison);
		if (!comparison.differs)
			return true;
	}
	return false;
}

struct object_merge {
	shape_find_fn *find_shape;
	json_t *sum;
	const json_t *part;
};

static void merge_field(void *context, const struct shape_field *field)
{
	const struct object_merge *merge = context;
	json_t *value = value_of(merge->sum, field);
	json_t *other = value_of(merge->part, field);
	struct slice shape;
	struct slice unused;

	slice_cut(field->type, '?', &shape, &unused);

	bool is_list = slice_take_prefix(&shape, "[]");

	switch (field->merge) {
	case MERGE_SUM:
		if (is_list)
			add_series(value, other);
		else
			json_object_setn_new(merge->sum, field->name.data, field->name.length,
					     sum_of_numbers(value, other));
		break;
	case MERGE_MAX:
		if (is_greater(other, value))
			json_object_setn(merge->sum, field->name.data, field->name.length, other);
		break;
	case MERGE_KNOWN:
		if (json_is_null(value) || json_is_false(value))
			json_object_setn(merge->sum, field->name.data, field->name.length, other);
		break;
	case MERGE_FIELDS:
		if (json_is_object(value))
			merge_object(merge->find_shape, shape, value, other);
		break;
	case MERGE_CONCAT:
		json_array_extend(value, other);
		break;
	case MERGE_UNION:
		for (size_t i = 0; i < json_array_size(other); i++)
			if (!has_item_with_keys(merge->find_shape, shape, value,
						json_array_get(other, i)))
				json_array_append(value, json_array_get(other, i));
		break;
	case MERGE_FIRST:
	case MERGE_KEY:
		break;
	}
}

void merge_object(shape_find_fn *find_shape, struct slice shape, json_t *sum, const json_t *part)
{
	shape_each_field(
		find_shape, find_shape(shape), merge_field,
		&(struct object_merge){.find_shape = find_shape, .sum = sum, .part = part});
}

void merge_totals(json_t *page, const json_t *partials)
{
	for (size_t i = 0; i < json_array_size(partials); i++) {
		const json_t *total = json_object_get(json_array_get(partials, i), "total");

		if (total)
			output_set(page, "total",
				   sum_of_numbers(json_object_get(page, "total"), total));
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

/* A row is a JSON list of two: a key and its item. */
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

/*
 * The merged page must end at the earliest of the nodes' cursors. Beyond it, items of that node
 * would be missing.
 */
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

		if (paging->combine && json_equal(key, last_key)) {
			paging->combine(json_array_get(items, count - 1), item);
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

	merge_totals(page, partials);
	json_decref(rows);
	return page;
}

void merge_numbered(struct exchange *exchange, json_t *partials)
{
	reply_json(
		exchange, MHD_HTTP_OK,
		merge_pages(partials, &(struct paging){.limit = input_page_limit(&exchange->query),
						       .compare = merge_compare_numbers}));
}

void merge_single(struct exchange *exchange, json_t *partials)
{
	reply_json(exchange, MHD_HTTP_OK, json_incref(json_array_get(partials, 0)));
}
