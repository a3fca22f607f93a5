#include "http/json/csv.h"

#include "base/text.h"
#include "http/json/input.h"

struct csv_line {
	struct buffer *out;
	shape_find_fn *find_shape;
	size_t cells;
	const json_t *object;
	bool is_heading;
	struct slice outer; /* the field whose own fields are being visited */
};

static bool starts_formula(struct slice text)
{
	/* Japanese editions of spreadsheets also take the full-width signs. */
	static const char *const signs[] = {"=",      "+",      "-",      "@",
					    "\uff1d", "\uff0b", "\uff0d", "\uff20"};
	struct slice visible = slice_trim(text);

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (slice_take_prefix(&visible, signs[i]))
			return true;
	return text.length && (text.data[0] == '\t' || text.data[0] == '\r');
}

/*
 * Control characters other than tabs and line breaks are escaped, since the file may be printed to
 * a terminal.
 */
static void add_text(struct buffer *out, struct slice text)
{
	buffer_add_string(out, starts_formula(text) ? "\"'" : "\"");
	while (text.length) {
		uint32_t point = 0;
		size_t length = text_character(text, &point);
		struct slice character = slice_prefix(text, MAX(length, 1));

		if (point == '"')
			buffer_add_string(out, "\"\"");
		else if (point == '\n' || point == '\t')
			buffer_add(out, character);
		else if (point != '\r' || !slice_is(slice_prefix(text, 2), "\r\n"))
			text_add_printable(out, character);
		text = slice_skip(text, character.length);
	}
	buffer_add_byte(out, '"');
}

static void add_value(struct buffer *out, const json_t *value)
{
	if (json_is_string(value)) {
		add_text(out, input_slice(value));
	} else if (json_is_real(value)) {
		text_add_real(out, json_real_value(value), false);
	} else if (value && !json_is_null(value)) {
		char *text = memory_require(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));

		if (json_is_object(value) || json_is_array(value))
			add_text(out, slice_of(text));
		else
			buffer_add_string(out, text);
		free(text);
	}
}

/* A field that is itself a shape gets a column for each of its own, such as counts.ready. */
static void add_cells(void *context, const struct shape_field *field)
{
	struct csv_line *line = context;
	const json_t *value = json_object_getn(line->object, field->name.data, field->name.length);
	struct slice type;
	struct slice unused;

	slice_cut(field->type, '?', &type, &unused);

	const struct shape *shape = line->outer.length ? NULL : line->find_shape(type);

	if (shape && !shape->words) {
		struct csv_line inner = *line;

		inner.object = value;
		inner.outer = field->name;
		shape_each_field(line->find_shape, shape, add_cells, &inner);
		line->cells = inner.cells;
		return;
	}
	buffer_add_string(line->out, line->cells++ ? "," : "");
	if (line->is_heading)
		buffer_printf(line->out, "%.*s%s%.*s", SLICE_ARGS(line->outer),
			      line->outer.length ? "." : "", SLICE_ARGS(field->name));
	else
		add_value(line->out, value);
}

static void add_line(struct csv_line line, const char *shape)
{
	shape_each_field(line.find_shape, line.find_shape(slice_of(shape)), add_cells, &line);
	buffer_add_string(line.out, "\r\n");
}

void csv_add_headings(struct buffer *out, shape_find_fn *find_shape, const char *shape)
{
	buffer_add_string(out, "\ufeff");
	add_line((struct csv_line){.out = out, .find_shape = find_shape, .is_heading = true},
		 shape);
}

void csv_add_rows(struct buffer *out, shape_find_fn *find_shape, const char *shape,
		  const json_t *items)
{
	for (size_t i = 0; i < json_array_size(items); i++)
		add_line((struct csv_line){.out = out,
					   .find_shape = find_shape,
					   .object = json_array_get(items, i)},
			 shape);
}
