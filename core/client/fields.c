/*
 * Named, typed values, for properties and map messages, with the type conversions of JMS. One
 * thread at a time. Names and values are always copied in.
 */
#include <locale.h>

#include "base/text.h"
#include "client/client.h"

static struct field_entry *find(const penstock_fields *fields, const char *name)
{
	array_each(entry, &fields->entries)
		if (slice_is(slice_of(name), entry->name))
			return entry;
	return NULL;
}

static void fill(struct field_entry *entry, struct value value)
{
	struct buffer text = {0};

	if (value.type == VALUE_NESTED) {
		value_add_text(&text, value);
		value.type = VALUE_STRING;
	} else if (value.type >= VALUE_STRING) {
		buffer_add(&text, value.text);
	}
	if (value.type >= VALUE_STRING)
		value.text = (struct slice){buffer_string(&text), text.length};
	buffer_free(&entry->text);
	entry->text = text;
	entry->value = value;
}

void fields_append(penstock_fields *fields, struct slice name, struct value value)
{
	struct field_entry entry = {.name = slice_to_string(name)};

	fill(&entry, value);
	array_push(&fields->entries, entry);
}

void fields_free(penstock_fields *fields)
{
	array_each(entry, &fields->entries) {
		free(entry->name);
		buffer_free(&entry->text);
	}
	array_free(&fields->entries);
}

size_t penstock_fields_count(const penstock_fields *fields)
{
	return fields->entries.count;
}

const char *penstock_fields_name(const penstock_fields *fields, size_t index)
{
	return index < fields->entries.count ? fields->entries.items[index].name : NULL;
}

penstock_type penstock_fields_type(const penstock_fields *fields, const char *name)
{
	const struct field_entry *entry = find(fields, name);

	static_assert((int)PENSTOCK_BINARY == (int)VALUE_BYTES,
		      "both list the types of JMS in one order");
	return entry ? (penstock_type)entry->value.type : PENSTOCK_NULL;
}

static void set(penstock_fields *fields, const char *name, struct value value)
{
	struct field_entry *entry = find(fields, name);

	if (entry)
		fill(entry, value);
	else
		fields_append(fields, slice_of(name), value);
}

void penstock_set_boolean(penstock_fields *fields, const char *name, bool value)
{
	set(fields, name, value_boolean(value));
}

void penstock_set_byte(penstock_fields *fields, const char *name, int8_t value)
{
	set(fields, name, (struct value){VALUE_BYTE, .integer = value});
}

void penstock_set_short(penstock_fields *fields, const char *name, int16_t value)
{
	set(fields, name, (struct value){VALUE_SHORT, .integer = value});
}

void penstock_set_int(penstock_fields *fields, const char *name, int32_t value)
{
	set(fields, name, (struct value){VALUE_INT, .integer = value});
}

void penstock_set_long(penstock_fields *fields, const char *name, int64_t value)
{
	set(fields, name, value_long(value));
}

void penstock_set_float(penstock_fields *fields, const char *name, float value)
{
	set(fields, name, (struct value){VALUE_FLOAT, .real = value});
}

void penstock_set_double(penstock_fields *fields, const char *name, double value)
{
	set(fields, name, value_double(value));
}

void penstock_set_string(penstock_fields *fields, const char *name, const char *value)
{
	set(fields, name,
	    value ? value_string(slice_of(value)) : (struct value){.type = VALUE_NULL});
}

void penstock_set_binary(penstock_fields *fields, const char *name, const void *bytes, size_t size)
{
	set(fields, name, (struct value){VALUE_BYTES, .text = {bytes, size}});
}

/* Returns the field, or NULL with this thread's error set if it is absent or null. */
static struct field_entry *require(const penstock_fields *fields, const char *name)
{
	struct field_entry *entry = find(fields, name);

	if (entry && entry->value.type != VALUE_NULL)
		return entry;
	client_fail(PENSTOCK_NOT_FOUND, "There is no value named \"%.*s\".",
		    SLICE_ARGS(text_excerpt(slice_of(name))));
	return NULL;
}

static penstock_status refuse(const struct field_entry *entry, enum value_type wanted)
{
	return client_fail(PENSTOCK_WRONG_TYPE,
			   "\"%.*s\" has the type %s, and cannot be read as %s.",
			   SLICE_ARGS(text_excerpt(slice_of(entry->name))),
			   value_type_names[entry->value.type], value_type_names[wanted]);
}

penstock_status penstock_get_boolean(const penstock_fields *fields, const char *name, bool *value)
{
	const struct field_entry *entry = require(fields, name);

	if (!entry)
		return PENSTOCK_NOT_FOUND;
	if (entry->value.type != VALUE_BOOLEAN && entry->value.type != VALUE_STRING)
		return refuse(entry, VALUE_BOOLEAN);
	*value = entry->value.type == VALUE_STRING ? slice_is_any_case(entry->value.text, "true")
						   : entry->value.integer;
	return PENSTOCK_OK;
}

static penstock_status get_integer(const penstock_fields *fields, const char *name,
				   enum value_type type, int64_t highest, int64_t *number)
{
	const struct field_entry *entry = require(fields, name);

	if (!entry)
		return PENSTOCK_NOT_FOUND;
	if ((entry->value.type > type && entry->value.type != VALUE_STRING) ||
	    !value_to_integer(entry->value, number) || *number > highest || *number < -highest - 1)
		return refuse(entry, type);
	return PENSTOCK_OK;
}

penstock_status penstock_get_byte(const penstock_fields *fields, const char *name, int8_t *value)
{
	int64_t number = 0;
	penstock_status status = get_integer(fields, name, VALUE_BYTE, INT8_MAX, &number);

	if (!status)
		*value = (int8_t)number;
	return status;
}

penstock_status penstock_get_short(const penstock_fields *fields, const char *name, int16_t *value)
{
	int64_t number = 0;
	penstock_status status = get_integer(fields, name, VALUE_SHORT, INT16_MAX, &number);

	if (!status)
		*value = (int16_t)number;
	return status;
}

penstock_status penstock_get_int(const penstock_fields *fields, const char *name, int32_t *value)
{
	int64_t number = 0;
	penstock_status status = get_integer(fields, name, VALUE_INT, INT32_MAX, &number);

	if (!status)
		*value = (int32_t)number;
	return status;
}

penstock_status penstock_get_long(const penstock_fields *fields, const char *name, int64_t *value)
{
	return get_integer(fields, name, VALUE_LONG, INT64_MAX, value);
}

/* Parses in the C locale, so the decimal separator is a point whatever the program's locale. */
static bool parse_real(const struct field_entry *entry, double *number)
{
	locale_t plain = memory_require(newlocale(LC_ALL_MASK, "C", (locale_t)0));
	char *end;

	*number = strtod_l(entry->text.data, &end, plain);
	freelocale(plain);
	return entry->text.length && end == entry->text.data + entry->text.length;
}

static penstock_status get_real(const penstock_fields *fields, const char *name,
				enum value_type type, double *number)
{
	const struct field_entry *entry = require(fields, name);

	if (!entry)
		return PENSTOCK_NOT_FOUND;
	if (entry->value.type == VALUE_STRING)
		return parse_real(entry, number) ? PENSTOCK_OK : refuse(entry, type);
	if (!value_is_real(entry->value) || entry->value.type > type)
		return refuse(entry, type);
	*number = entry->value.real;
	return PENSTOCK_OK;
}

penstock_status penstock_get_float(const penstock_fields *fields, const char *name, float *value)
{
	double number = 0;
	penstock_status status = get_real(fields, name, VALUE_FLOAT, &number);

	if (!status)
		*value = (float)number;
	return status;
}

penstock_status penstock_get_double(const penstock_fields *fields, const char *name, double *value)
{
	return get_real(fields, name, VALUE_DOUBLE, value);
}

penstock_status penstock_get_string(penstock_fields *fields, const char *name, const char **value)
{
	struct field_entry *entry = require(fields, name);

	if (!entry)
		return PENSTOCK_NOT_FOUND;
	if (entry->value.type == VALUE_BYTES)
		return refuse(entry, VALUE_STRING);
	if (!entry->text.data)
		value_add_plain(&entry->text, entry->value);
	*value = buffer_string(&entry->text);
	return PENSTOCK_OK;
}

penstock_status penstock_get_binary(const penstock_fields *fields, const char *name,
				    const void **bytes, size_t *size)
{
	const struct field_entry *entry = require(fields, name);

	if (!entry)
		return PENSTOCK_NOT_FOUND;
	if (entry->value.type != VALUE_BYTES)
		return refuse(entry, VALUE_BYTES);
	*bytes = entry->value.text.data;
	*size = entry->value.text.length;
	return PENSTOCK_OK;
}
