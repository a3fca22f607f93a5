#include "http/json/property_json.h"

#include "base/text.h"
#include "format/base64.h"
#include "http/json/output.h"
#include "message/java_values.h"

#include <inttypes.h>
#include <math.h>

/* JavaScript and jq round integers above this. */
#define SAFE_INTEGER ((INT64_C(1) << 53) - 1)

json_t *exact_text_json(struct slice text)
{
	return text_is_utf8(text) ? output_text(text)
				  : json_pack("{s:o}", "base64", output_base64(text));
}

struct slice exact_text_of(const json_t *json, struct buffer *scratch)
{
	struct slice base64 = input_slice(json_object_get(json, "base64"));

	scratch->length = 0;
	buffer_add(scratch, SLICE(""));
	return base64.data && base64_decode(scratch, base64) ? buffer_slice(scratch)
							     : input_slice(json);
}

static json_t *exact_json(struct value value)
{
	if (value.type == VALUE_STRING)
		return exact_text_json(value.text);
	if (value.type == VALUE_LONG &&
	    (value.integer > SAFE_INTEGER || value.integer < -SAFE_INTEGER))
		return json_sprintf("%" PRId64, value.integer);
	if (value.type == VALUE_NESTED)
		value.type = VALUE_BYTES;
	return output_value(value);
}

static bool json_implies_type(enum value_type type)
{
	return type == VALUE_NULL || type == VALUE_BOOLEAN || type == VALUE_INT ||
	       type == VALUE_STRING;
}

void properties_to_json(json_t *message, struct slice properties, bool exact)
{
	struct reader reader = reader_of(properties);
	json_t *values = json_object();
	json_t *types = json_object();

	for (struct property property; properties_next(&reader, &property);) {
		struct slice name = property.name;

		/* If two properties have one name, selectors see the first. */
		if (json_object_getn(values, name.data, name.length))
			continue;
		json_object_setn_new(values, name.data, name.length,
				     (exact ? exact_json : output_value)(property.value));
		if (!json_implies_type(property.value.type))
			json_object_setn_new(types, name.data, name.length,
					     json_string(value_type_names[property.value.type]));
	}
	output_set(message, "properties", values);
	if (json_object_size(types))
		json_object_set(message, "property_types", types);
	json_decref(types);
}

static bool read_integer(const json_t *json, struct value *value)
{
	static const int bits[] = {
		[VALUE_BYTE] = 8, [VALUE_SHORT] = 16, [VALUE_INT] = 32, [VALUE_LONG] = 64};
	int64_t highest = INT64_MAX >> (64 - bits[value->type]);

	return value_to_integer(input_scalar(json), &value->integer) && value->integer <= highest &&
	       value->integer >= -highest - 1;
}

static bool read_real(const json_t *json, struct value *value)
{
	struct slice text = input_slice(json);
	char *end = NULL;

	value->real = text.length ? strtod(text.data, &end) : json_number_value(json);
	if (value->type == VALUE_FLOAT && isfinite(value->real))
		value->real = fabs(value->real) < 0x1.ffffffp127 ? (float)value->real
								 : copysign(INFINITY, value->real);
	return json_is_number(json) || (text.length && end == text.data + text.length);
}

static bool read_hex(const json_t *json, struct value *value, struct buffer *scratch)
{
	scratch->length = 0;
	if (!json_is_string(json) || !buffer_add_from_hex(scratch, input_slice(json)))
		return false;
	value->text = buffer_slice(scratch);
	return value->type == VALUE_BYTES || java_values_check(value->text, JAVA_VALUES_ONE);
}

/* `type` is -1 to take it from the JSON. */
static bool read_value(const json_t *json, int type, struct value *value, struct buffer *scratch)
{
	if (type < 0 || json_implies_type((enum value_type)type)) {
		*value = json_is_object(json) ? value_string(exact_text_of(json, scratch))
					      : input_scalar(json);
		return !json_is_array(json) && (value->type != VALUE_STRING || value->text.data) &&
		       (type < 0 || type == (int)value->type);
	}
	*value = (struct value){.type = (enum value_type)type};
	if (value_is_integer(*value))
		return read_integer(json, value);
	return value_is_real(*value) ? read_real(json, value) : read_hex(json, value, scratch);
}

void properties_from_json(const struct input *message, struct buffer *properties)
{
	struct input values = input_object(message, "properties", "properties.");
	struct input types = input_object(message, "property_types", "property_types.");
	struct buffer scratch = {0};

	for (void *field = json_object_iter(values.object); field;
	     field = json_object_iter_next(values.object, field)) {
		const char *name = json_object_iter_key(field);
		struct slice shown = text_excerpt(slice_of(name));
		int type = input_choice(&types, name, value_type_names, -1);
		struct value value;

		if (read_value(json_object_iter_value(field), type, &value, &scratch))
			properties_add(properties, slice_of(name), value);
		else if (type < 0)
			input_fail(
				message,
				"properties.%.*s must be a string, a number, true, false or null.",
				SLICE_ARGS(shown));
		else
			input_fail(message,
				   "properties.%.*s is no %s; correct it, or its type in "
				   "property_types.",
				   SLICE_ARGS(shown), value_type_names[type]);
	}
	buffer_free(&scratch);
}

static bool has_property(struct slice properties, struct slice name)
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);)
		if (slice_equal(property.name, name))
			return true;
	return false;
}

void properties_merge(struct buffer *out, struct slice old, struct slice changes)
{
	struct reader reader = reader_of(old);

	for (struct property property; properties_next(&reader, &property);)
		if (!has_property(changes, property.name))
			properties_add(out, property.name, property.value);
	reader = reader_of(changes);
	for (struct property property; properties_next(&reader, &property);)
		if (property.value.type != VALUE_NULL)
			properties_add(out, property.name, property.value);
}
