#include "message/property.h"

#include <inttypes.h>

#include "base/fields.h"
#include "base/text.h"
#include "message/java_values.h"

const char *const value_type_names[] = {"null",  "boolean", "byte",   "short", "int",    "long",
					"float", "double",  "string", "bytes", "nested", NULL};

struct value value_boolean(bool truth)
{
	return (struct value){.type = VALUE_BOOLEAN, .integer = truth};
}

struct value value_long(int64_t integer)
{
	return (struct value){.type = VALUE_LONG, .integer = integer};
}

struct value value_double(double real)
{
	return (struct value){.type = VALUE_DOUBLE, .real = real};
}

struct value value_string(struct slice text)
{
	return (struct value){.type = VALUE_STRING, .text = text};
}

bool value_is_integer(struct value value)
{
	return value.type >= VALUE_BYTE && value.type <= VALUE_LONG;
}

bool value_is_real(struct value value)
{
	return value.type == VALUE_FLOAT || value.type == VALUE_DOUBLE;
}

bool value_equal(struct value a, struct value b)
{
	if (a.type != b.type || a.type == VALUE_NULL)
		return a.type == b.type;
	return a.type >= VALUE_STRING ? slice_equal(a.text, b.text) : a.integer == b.integer;
}

bool value_to_integer(struct value value, int64_t *integer)
{
	if (value.type == VALUE_STRING)
		return slice_to_i64(slice_trim(value.text), integer);
	if (!value_is_integer(value))
		return false;
	*integer = value.integer;
	return true;
}

void value_add_plain(struct buffer *out, struct value value)
{
	if (value.type == VALUE_STRING)
		buffer_add(out, value.text);
	else if (value.type == VALUE_BYTES)
		buffer_add_hex(out, value.text);
	else if (value.type == VALUE_BOOLEAN)
		buffer_add_string(out, value.integer ? "true" : "false");
	else if (value_is_real(value))
		text_add_real(out, value.real, value.type == VALUE_FLOAT);
	else if (value_is_integer(value))
		buffer_printf(out, "%" PRId64, value.integer);
}

void value_add_text(struct buffer *out, struct value value)
{
	if (value.type == VALUE_NESTED)
		java_values_add_json(out, value.text, JAVA_VALUES_ONE, SIZE_MAX);
	else
		value_add_plain(out, value);
}

/*
 * A property is encoded as its sized name, a type byte, and then sized text or a varint. A real is
 * stored as the bits of a double, which holds every float exactly, and which `integer` aliases.
 */
void properties_add(struct buffer *properties, struct slice name, struct value value)
{
	fields_add_sized(properties, name);
	buffer_add_byte(properties, (uint8_t)value.type);
	if (value.type >= VALUE_STRING)
		fields_add_sized(properties, value.text);
	else if (value.type != VALUE_NULL)
		fields_add_varint(properties, (uint64_t)value.integer);
}

bool properties_next(struct reader *reader, struct property *property)
{
	if (!reader_has_more(reader))
		return false;
	property->name = reader_sized(reader);
	property->value = (struct value){.type = reader_byte(reader)};
	if (property->value.type > VALUE_NESTED)
		reader_fail(reader);
	else if (property->value.type >= VALUE_STRING)
		property->value.text = reader_sized(reader);
	else if (property->value.type != VALUE_NULL)
		property->value.integer = (int64_t)reader_varint(reader);
	return !reader->failed;
}

struct value properties_find(struct slice properties, struct slice name)
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);)
		if (slice_equal(property.name, name))
			return property.value;
	return (struct value){.type = VALUE_NULL};
}

void properties_add_except(struct buffer *out, struct slice properties,
			   bool (*omits)(struct slice name))
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);)
		if (!omits(property.name))
			properties_add(out, property.name, property.value);
}
