/*
 * Writes a map in XStream's forms. Any thread.
 */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "format/base64.h"
#include "proto/stomp/xstream.h"

const char *const xstream_type_names[] = {
	[VALUE_NULL] = "null",        [VALUE_BOOLEAN] = "boolean", [VALUE_BYTE] = "byte",
	[VALUE_SHORT] = "short",      [VALUE_INT] = "int",         [VALUE_LONG] = "long",
	[VALUE_FLOAT] = "float",      [VALUE_DOUBLE] = "double",   [VALUE_STRING] = "string",
	[VALUE_BYTES] = "byte-array", [VALUE_NESTED] = "char",     NULL,
};

/* The kinds of element are the types of scalar, and then these. */
enum {
	ELEMENT_MAP = VALUE_NESTED + 1,
	ELEMENT_LIST,
	ELEMENT_KINDS,
};

enum {
	/* XML is indented only this far, since the spaces could be many times the map's size. */
	INDENTED_BYTES = MIB,
};

struct map_walk {
	struct reader reader;
	struct buffer scratch; /* holds the name or string that was read last */
	struct buffer text;
};

static unsigned kind_of(struct java_value item)
{
	if (item.kind == JAVA_VALUE_MAP)
		return ELEMENT_MAP;
	return item.kind == JAVA_VALUE_LIST ? ELEMENT_LIST : item.value.type;
}

static const char *element_name(unsigned kind)
{
	if (kind == ELEMENT_MAP)
		return "map";
	return kind == ELEMENT_LIST ? "list" : xstream_type_names[kind];
}

static struct java_value next_item(struct map_walk *walk)
{
	return java_value_read_start(&walk->reader, &walk->scratch);
}

static struct slice next_name(struct map_walk *walk)
{
	return java_value_read_name(&walk->reader, &walk->scratch);
}

/* The text of a scalar as Java writes it, valid until the next call. */
static struct slice text_of(struct map_walk *walk, struct java_value item)
{
	struct value value = item.value;

	walk->text.length = 0;
	if (value.type == VALUE_STRING)
		return value.text;
	if (item.kind == JAVA_VALUE_CHARACTER)
		text_add_character(&walk->text, (uint32_t)value.integer);
	else if (value.type == VALUE_BYTES)
		base64_encode(&walk->text, value.text);
	else if (value_is_real(value) && isnan(value.real))
		return SLICE("NaN");
	else if (value_is_real(value) && isinf(value.real))
		return slice_of(value.real < 0 ? "-Infinity" : "Infinity");
	else
		value_add_plain(&walk->text, value);
	return buffer_slice(&walk->text);
}

// NOLINTBEGIN(misc-no-recursion): a checked body nests no deeper than LIMIT_VALUE_NESTING
static void add_json(struct buffer *out, struct map_walk *walk, struct java_value item);

static void add_json_entry(struct buffer *out, struct map_walk *walk)
{
	struct buffer name = {0};

	text_add_json(&name, next_name(walk));

	struct java_value item = next_item(walk);
	bool is_string = kind_of(item) == VALUE_STRING;

	buffer_add_string(out, is_string ? "{\"string\":[" : "{\"string\":");
	buffer_add(out, buffer_slice(&name));
	buffer_add_byte(out, ',');
	if (!is_string)
		buffer_printf(out, "\"%s\":", element_name(kind_of(item)));
	add_json(out, walk, item);
	buffer_add_string(out, is_string ? "]}" : "}");
	buffer_free(&name);
}

static void add_json_map(struct buffer *out, struct map_walk *walk, int64_t count)
{
	buffer_add_string(out, count > 1 ? "{\"entry\":[" : "{\"entry\":");
	for (int64_t i = 0; i < count; i++) {
		buffer_add_string(out, i ? "," : "");
		add_json_entry(out, walk);
	}
	buffer_add_string(out, count > 1 ? "]}" : "}");
}

/* This form groups the members of a list by their type. */
static void add_json_list(struct buffer *out, struct map_walk *walk, int64_t count)
{
	struct buffer groups[ELEMENT_KINDS] = {0};
	size_t sizes[ELEMENT_KINDS] = {0};
	char opening = '{';

	for (int64_t i = 0; i < count; i++) {
		struct java_value item = next_item(walk);
		unsigned kind = kind_of(item);

		buffer_add_string(&groups[kind], sizes[kind]++ ? "," : "");
		add_json(&groups[kind], walk, item);
	}
	for (unsigned kind = 0; kind < ELEMENT_KINDS; kind++) {
		if (!sizes[kind])
			continue;
		buffer_printf(out, "%c\"%s\":%s", opening, element_name(kind),
			      sizes[kind] > 1 ? "[" : "");
		buffer_add(out, buffer_slice(&groups[kind]));
		buffer_add_string(out, sizes[kind] > 1 ? "]" : "");
		buffer_free(&groups[kind]);
		opening = ',';
	}
	buffer_add_byte(out, '}');
}

static void add_json(struct buffer *out, struct map_walk *walk, struct java_value item)
{
	struct value value = item.value;

	if (kind_of(item) >= ELEMENT_MAP && !value.integer)
		buffer_add_string(out, "\"\"");
	else if (item.kind == JAVA_VALUE_MAP)
		add_json_map(out, walk, value.integer);
	else if (item.kind == JAVA_VALUE_LIST)
		add_json_list(out, walk, value.integer);
	else if (value.type == VALUE_BOOLEAN || value_is_integer(value) ||
		 (value_is_real(value) && isfinite(value.real)))
		buffer_add(out, text_of(walk, item));
	else
		text_add_json(out, text_of(walk, item));
}

static void add_xml_text(struct buffer *out, struct slice text)
{
	static const char *const entities[] = {
		['<'] = "&lt;",    ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;",
		['\''] = "&apos;", ['\t'] = "\t",  ['\n'] = "\n"};

	for (size_t length; text.length; text = slice_skip(text, MAX(length, 1))) {
		uint32_t point;

		length = text_character(text, &point);
		if (!length)
			text_add_repaired(out, slice_prefix(text, 1));
		else if (point < COUNT_OF(entities) && entities[point])
			buffer_add_string(out, entities[point]);
		else if (point < ' ')
			buffer_printf(out, "&#x%" PRIx32 ";", point);
		else
			buffer_add(out, slice_prefix(text, length));
	}
}

/* Starts a line, unless the document is empty, and adds a tag. */
static void add_tag(struct buffer *out, int depth, const char *before, const char *name)
{
	int indent = out->length < INDENTED_BYTES ? 2 * depth : 0;

	buffer_printf(out, "%s%*s<%s%s>", out->length ? "\n" : "", indent, "", before, name);
}

static void add_xml_scalar(struct buffer *out, int depth, const char *name, struct slice text)
{
	add_tag(out, depth, "", name);
	add_xml_text(out, text);
	buffer_printf(out, "</%s>", name);
}

static void add_xml(struct buffer *out, struct map_walk *walk, struct java_value item, int depth)
{
	unsigned kind = kind_of(item);
	const char *name = element_name(kind);

	if (kind == VALUE_NULL || (kind >= ELEMENT_MAP && !item.value.integer)) {
		add_tag(out, depth, name, "/");
		return;
	}
	if (kind < ELEMENT_MAP) {
		add_xml_scalar(out, depth, name, text_of(walk, item));
		return;
	}
	add_tag(out, depth, "", name);
	for (int64_t i = 0; i < item.value.integer; i++) {
		if (kind == ELEMENT_LIST) {
			add_xml(out, walk, next_item(walk), depth + 1);
			continue;
		}
		add_tag(out, depth + 1, "", "entry");
		add_xml_scalar(out, depth + 2, "string", next_name(walk));
		add_xml(out, walk, next_item(walk), depth + 2);
		add_tag(out, depth + 1, "/", "entry");
	}
	add_tag(out, depth, "/", name);
}

/* The broker writes an advisory, so its names are fit for XML, and it has no lists. */
static void add_members(struct buffer *out, struct map_walk *walk, int64_t count, int depth)
{
	for (int64_t i = 0; i < count; i++) {
		char *name = slice_to_string(next_name(walk));
		struct java_value item = next_item(walk);

		if (item.kind == JAVA_VALUE_MAP) {
			add_tag(out, depth, "", name);
			add_members(out, walk, item.value.integer, depth + 1);
			add_tag(out, depth, "/", name);
		} else {
			add_xml_scalar(out, depth, name, text_of(walk, item));
		}
		free(name);
	}
}
// NOLINTEND(misc-no-recursion)

static void end_walk(struct map_walk *walk)
{
	buffer_free(&walk->scratch);
	buffer_free(&walk->text);
}

void xstream_add_map(struct buffer *out, struct slice body, enum xstream_form form)
{
	struct map_walk walk = {.reader = reader_of(body)};
	struct java_value map = {.kind = JAVA_VALUE_MAP,
				 .value = value_long(java_value_read_count(&walk.reader))};

	if (form == XSTREAM_XML) {
		add_xml(out, &walk, map, 0);
	} else {
		buffer_add_string(out, "{\"map\":");
		add_json(out, &walk, map);
		buffer_add_byte(out, '}');
	}
	end_walk(&walk);
}

void xstream_add_advisory(struct buffer *out, struct slice body)
{
	struct map_walk walk = {.reader = reader_of(body)};

	add_members(out, &walk, java_value_read_count(&walk.reader), 0);
	end_walk(&walk);
}
