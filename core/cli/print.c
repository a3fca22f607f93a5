#include "cli/print.h"

#include <locale.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

#include "base/array.h"
#include "base/text.h"
#include "format/quantity.h"

static void add_ref_part(struct buffer *out, json_t *object, const char *name, const char *before)
{
	json_t *value = json_object_get(object, name);

	if (!json_is_string(value))
		return;
	buffer_add_string(out, before);
	text_add_printable(out,
			   (struct slice){json_string_value(value), json_string_length(value)});
}

static bool is_destination_ref(json_t *value)
{
	return json_object_size(value) <= 3 && json_object_get(value, "type") &&
	       json_object_get(value, "name");
}

void print_add_value(struct buffer *out, json_t *value)
{
	if (!value || json_is_null(value) ||
	    ((json_is_object(value) || json_is_array(value)) && !json_object_size(value) &&
	     !json_array_size(value))) {
		buffer_add_byte(out, '-');
	} else if (json_is_string(value)) {
		text_add_printable(
			out, (struct slice){json_string_value(value), json_string_length(value)});
	} else if (json_is_real(value)) {
		text_add_real(out, json_real_value(value), false);
	} else if (is_destination_ref(value)) {
		add_ref_part(out, value, "type", "");
		add_ref_part(out, value, "name", " ");
		add_ref_part(out, value, "subscription", ", subscription ");
	} else {
		char *text = json_dumps(value, JSON_ENCODE_ANY);

		text_add_printable(out, slice_of(text));
		free(text);
	}
}

void print_add_named(struct buffer *out, const char *name, json_t *value)
{
	bool is_grants =
		slice_is(slice_of(name), "grants") || slice_fits(slice_of(name), SLICE("*.grants"));

	if (is_grants && json_is_null(value))
		buffer_add_string(out, "every destination");
	else if (is_grants && json_is_array(value) && !json_array_size(value))
		buffer_add_string(out, "no destination");
	else
		print_add_value(out, value);
}

void print_add_field(struct buffer *out, const char *before, const json_t *object, const char *name)
{
	json_t *value = json_object_get(object, name);

	if (!value)
		return;
	buffer_add_string(out, before);
	print_add_value(out, value);
}

void print_add_count(struct buffer *out, const json_t *count, const char *noun)
{
	json_int_t number = json_integer_value(count);

	buffer_printf(out, "%" JSON_INTEGER_FORMAT " %s%s", number, noun, number == 1 ? "" : "s");
}

/* The width in terminal columns, of which a Japanese character takes two. */
static size_t width_of(struct slice text)
{
	size_t width = 0;
	uint32_t point;

	for (size_t length; (length = text_character(text, &point));
	     text = slice_skip(text, length)) {
		int columns = wcwidth((wchar_t)point);

		width += columns < 0 ? 1 : (size_t)columns;
	}
	return width;
}

static json_t *field_at(json_t *item, const char *field)
{
	struct slice inner;
	struct slice outer;
	bool nested = slice_cut(slice_of(field), '.', &outer, &inner);
	json_t *value = json_object_getn(item, outer.data, outer.length);

	return nested ? json_object_get(value, inner.data) : value;
}

/* Row 0 is the headings. */
static void fill_cell(struct buffer *cell, json_t *items, size_t row,
		      const struct table_column *column)
{
	json_t *value = field_at(json_array_get(items, row - 1), column->field);

	cell->length = 0;
	if (!row)
		buffer_add_string(cell, column->heading);
	else if (json_is_real(value))
		buffer_printf(cell, "%.1f", json_real_value(value));
	else if (json_is_integer(value) && strstr(column->field, "_ms"))
		quantity_add_duration(cell, json_integer_value(value));
	else
		print_add_named(cell, column->field, value);
}

void print_table(json_t *page, const struct table_column *columns, const char *if_empty)
{
	json_t *items = json_object_get(page, "items");
	size_t rows = json_array_size(items) + 1;
	ARRAY_OF(size_t) widths = {0};
	struct buffer cell = {0};

	if (rows == 1) {
		puts(if_empty);
		return;
	}
	/* wcwidth() needs a UTF-8 locale. The output is UTF-8 whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	for (const struct table_column *column = columns; column->heading; column++) {
		size_t widest = 0;

		for (size_t row = 0; row < rows; row++) {
			fill_cell(&cell, items, row, column);
			widest = MAX(widest, width_of(buffer_slice(&cell)));
		}
		array_push(&widths, widest);
	}
	for (size_t row = 0; row < rows; row++) {
		for (size_t i = 0; i < widths.count; i++) {
			bool last = i + 1 == widths.count;

			fill_cell(&cell, items, row, &columns[i]);

			int gap = (int)(widths.items[i] - width_of(buffer_slice(&cell)));

			printf("%*s%s%*s", columns[i].numeric ? gap : 0, "", buffer_string(&cell),
			       last ? 0 : 2 + (columns[i].numeric ? 0 : gap), "");
		}
		putchar('\n');
	}
	if (json_is_string(json_object_get(page, "next")))
		puts("There are more; raise --limit to see them.");
	array_free(&widths);
	buffer_free(&cell);
}

static void print_line(int indent, const char *name, json_t *value)
{
	struct buffer label = {0};
	struct buffer text = {0};

	text_add_printable(&label, slice_of(name));
	if (value)
		print_add_named(&text, name, value);
	printf("%*s%-*s%s%s\n", indent, "", value ? 26 - indent : 0, buffer_string(&label),
	       value ? " " : "", buffer_string(&text));
	buffer_free(&label);
	buffer_free(&text);
}

void print_fields(json_t *object)
{
	for (void *field = json_object_iter(object); field;
	     field = json_object_iter_next(object, field)) {
		json_t *value = json_object_iter_value(field);
		bool nested = json_object_size(value) && !is_destination_ref(value);

		print_line(0, json_object_iter_key(field), nested ? NULL : value);
		for (void *inner = nested ? json_object_iter(value) : NULL; inner;
		     inner = json_object_iter_next(value, inner))
			print_line(2, json_object_iter_key(inner), json_object_iter_value(inner));
	}
}

void print_json(json_t *value)
{
	/* On a terminal, escaping all but ASCII disarms the C1 control characters in a body. */
	json_dumpf(value, stdout, JSON_INDENT(2) | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0));
	putchar('\n');
}
