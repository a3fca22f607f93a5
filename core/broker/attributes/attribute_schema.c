#include "broker/attributes/attribute_schema.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/text.h"
#include "format/keywords.h"
#include "format/quantity.h"
#include "message/name.h"
#include "message/selector/selector.h"

const char *const attribute_type_names[] = {"number",   "integer", "bytes", "boolean", "choice",
					    "forwards", "name",    "text",  NULL};

static uint64_t own_bit(const struct schema *schema, const struct attribute *attribute)
{
	return UINT64_C(1) << (attribute - schema->table);
}

static const struct attribute *find(const struct schema *schema, struct slice name,
				    struct status *status)
{
	struct nearest nearest = {.typed = text_excerpt(name)};

	for (size_t i = 0; i < schema->count; i++) {
		if (slice_is(name, schema->table[i].name))
			return &schema->table[i];
		nearest_consider(&nearest, schema->table[i].name);
	}
	status_set(status, STATUS_INVALID, "There is no attribute \"%.*s\"; did you mean \"%s\"?",
		   SLICE_ARGS(nearest.typed), nearest.word);
	return NULL;
}

struct value attribute_get(const struct attribute *attribute, const void *values)
{
	const void *field = (const char *)values + attribute->offset;
	const struct value null = {.type = VALUE_NULL};

	if (attribute->type >= ATTRIBUTE_NAME)
		return *(const char *)field ? value_string(slice_of(field)) : null;
	if (attribute->type == ATTRIBUTE_FORWARDS) {
		struct slice forwards = *(const struct slice *)field;

		return forwards.length ? (struct value){VALUE_BYTES, .text = forwards} : null;
	}
	if (attribute->type == ATTRIBUTE_REAL)
		return value_double(*(const double *)field);

	int64_t number = *(const int64_t *)field;

	if (attribute->type == ATTRIBUTE_CHOICE)
		return value_string(slice_of(attribute->choices[number]));
	if (attribute->type == ATTRIBUTE_BOOLEAN && number != NO_LIMIT)
		return value_boolean(number);
	return number == NO_LIMIT ? null : value_long(number);
}

static bool means_null(struct value value)
{
	int64_t integer;

	return value.type == VALUE_NULL || (value_to_integer(value, &integer) && integer == -1) ||
	       (value.type == VALUE_STRING && slice_is_any_case(value.text, "null"));
}

static bool refuse_range(const struct attribute *attribute, const char *what, struct status *status)
{
	return status_fail(status, STATUS_INVALID,
			   "%s must be %s from %" PRId64 " to %" PRId64 "%s.", attribute->name,
			   what, attribute->lowest, attribute->highest,
			   !attribute->nullable     ? ""
			   : attribute->null_is_off ? ", or null for none"
						    : ", or null for no limit");
}

/* JSON has one kind of number, and some writers spell five as 5.0. */
static struct value whole_if_possible(struct value value)
{
	bool whole = value_is_real(value) && value.real == floor(value.real) &&
		     fabs(value.real) < 0x1p53;

	return whole ? value_long((int64_t)value.real) : value;
}

static bool read_integer(const struct attribute *attribute, struct value value, int64_t *field,
			 struct status *status)
{
	int64_t number;
	bool read = attribute->type == ATTRIBUTE_BYTES && value.type == VALUE_STRING
			    ? quantity_read_bytes(value.text, &number)
			    : value_to_integer(whole_if_possible(value), &number);

	if (!read || number < attribute->lowest || number > attribute->highest)
		return refuse_range(attribute, "a whole number", status);
	*field = number;
	return true;
}

static bool read_real(const struct attribute *attribute, struct value value, double *field,
		      struct status *status)
{
	struct buffer text = {0};
	char *end;

	value_add_text(&text, value);

	double number = strtod(buffer_string(&text), &end);
	bool whole = text.length && end == text.data + text.length;

	buffer_free(&text);
	if (!whole ||
	    !(number >= (double)attribute->lowest && number <= (double)attribute->highest))
		return refuse_range(attribute, "a number", status);
	*field = number;
	return true;
}

static bool read_boolean(const struct attribute *attribute, struct value value, int64_t *field,
			 struct status *status)
{
	bool truth = value.type == VALUE_BOOLEAN && value.integer;

	if (value.type != VALUE_BOOLEAN &&
	    !(value.type == VALUE_STRING && quantity_read_bool(value.text, &truth)))
		return status_fail(status, STATUS_INVALID, "%s must be true or false.",
				   attribute->name);
	*field = truth;
	return true;
}

static bool read_choice(const struct attribute *attribute, struct value value, int64_t *field,
			struct status *status)
{
	struct buffer text = {0};
	int index;

	value_add_text(&text, value);

	bool known = keywords_choose(attribute->choices, buffer_slice(&text), attribute->name,
				     &index, status);

	buffer_free(&text);
	if (known)
		*field = index;
	return known;
}

static bool read_name(const struct attribute *attribute, struct value value, char *field,
		      struct status *status)
{
	if (value.type != VALUE_STRING)
		return status_fail(status, STATUS_INVALID, "%s must be a name, or null.",
				   attribute->name);
	if (!name_check(value.text, attribute->name, status))
		return false;
	*slice_copy(field, value.text) = '\0';
	return true;
}

static bool read_text(const struct attribute *attribute, struct value value, char *field,
		      struct status *status)
{
	if (value.type != VALUE_STRING || value.text.length > (uint64_t)attribute->highest ||
	    slice_has(value.text, '\0'))
		return status_fail(status, STATUS_INVALID,
				   "%s must be text of up to %" PRId64 " bytes, or null.",
				   attribute->name, attribute->highest);
	*slice_copy(field, value.text) = '\0';
	return true;
}

static bool check_forward(struct property forward, struct status *status)
{
	struct selector *selector = NULL;
	bool valid = name_check(address_parse(forward.name, DESTINATION_QUEUE).name,
				"The destination's name", status) &&
		     selector_parse(forward.value.text, &selector, status);

	selector_free(selector);
	return valid;
}

static bool read_forwards(const struct attribute *attribute, struct value value,
			  struct slice *field, struct status *status)
{
	struct reader reader =
		reader_of(value.type == VALUE_BYTES ? value.text : (struct slice){0});
	size_t count = 0;

	for (struct property forward; properties_next(&reader, &forward); count++) {
		if (!check_forward(forward, status)) {
			status_prefix(status, "%s[%zu]: ", attribute->name, count);
			return false;
		}
	}
	if (value.type != VALUE_BYTES || count > LIMIT_FORWARDS)
		return status_fail(status, STATUS_INVALID,
				   "%s must be a list of up to %d destinations, or null.",
				   attribute->name, LIMIT_FORWARDS);
	*field = value.text;
	return true;
}

static bool store_value(const struct attribute *attribute, void *values, struct value value,
			struct status *status)
{
	void *field = (char *)values + attribute->offset;

	if (means_null(value)) {
		if (attribute->type >= ATTRIBUTE_NAME)
			*(char *)field = '\0';
		else if (attribute->type == ATTRIBUTE_FORWARDS)
			*(struct slice *)field = (struct slice){0};
		else
			*(int64_t *)field = NO_LIMIT;
		return true;
	}
	switch (attribute->type) {
	case ATTRIBUTE_REAL:
		return read_real(attribute, value, field, status);
	case ATTRIBUTE_BOOLEAN:
		return read_boolean(attribute, value, field, status);
	case ATTRIBUTE_CHOICE:
		return read_choice(attribute, value, field, status);
	case ATTRIBUTE_NAME:
		return read_name(attribute, value, field, status);
	case ATTRIBUTE_FORWARDS:
		return read_forwards(attribute, value, field, status);
	case ATTRIBUTE_TEXT:
		return read_text(attribute, value, field, status);
	default:
		return read_integer(attribute, value, field, status);
	}
}

static void restore_default(const struct schema *schema, const struct attribute *attribute,
			    void *values)
{
	struct status unused;

	store_value(attribute, values, value_string(slice_of(attribute->default_text)), &unused);
	*(uint64_t *)values &= ~own_bit(schema, attribute);
}

void schema_init(const struct schema *schema, void *values)
{
	*(uint64_t *)values = 0;
	for (size_t i = 0; i < schema->count; i++)
		restore_default(schema, &schema->table[i], values);
}

static bool set(const struct schema *schema, const struct attribute *attribute, void *values,
		struct value value, struct status *status)
{
	if (means_null(value) && !attribute->nullable) {
		restore_default(schema, attribute, values);
		return true;
	}
	if (!store_value(attribute, values, value, status))
		return false;
	*(uint64_t *)values |= own_bit(schema, attribute);
	return true;
}

bool schema_is_own(const struct schema *schema, const struct attribute *attribute,
		   const void *values)
{
	return *(const uint64_t *)values & own_bit(schema, attribute);
}

void schema_encode(const struct schema *schema, const void *values, struct buffer *out)
{
	for (size_t i = 0; i < schema->count; i++)
		if (schema_is_own(schema, &schema->table[i], values))
			properties_add(out, slice_of(schema->table[i].name),
				       attribute_get(&schema->table[i], values));
}

static bool inherit(const struct schema *schema, void *values, struct value names,
		    struct status *status)
{
	if (names.type != VALUE_STRING)
		return status_fail(status, STATUS_INVALID,
				   "inherit must be a list of the names of attributes.");
	for (struct slice name; slice_next_part(&names.text, ',', &name);) {
		const struct attribute *attribute = find(schema, slice_trim(name), status);

		if (!attribute)
			return false;
		restore_default(schema, attribute, values);
	}
	return true;
}

bool schema_set(const struct schema *schema, void *values, struct slice properties,
		struct status *status)
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);) {
		const struct attribute *attribute;
		bool done =
			slice_is(property.name, "inherit")
				? inherit(schema, values, property.value, status)
				: (attribute = find(schema, property.name, status)) &&
					  set(schema, attribute, values, property.value, status);

		if (!done)
			return false;
	}
	return true;
}

bool schema_apply(const struct schema *schema, void *values, struct slice properties,
		  struct status *status)
{
	return schema_set(schema, values, properties, status) && schema->check(values, status);
}

bool schema_equal(const struct schema *schema, const void *values, const void *other)
{
	struct buffer encoded[2] = {0};

	schema_encode(schema, values, &encoded[0]);
	schema_encode(schema, other, &encoded[1]);

	bool equal = slice_equal(buffer_slice(&encoded[0]), buffer_slice(&encoded[1]));

	buffer_free(&encoded[0]);
	buffer_free(&encoded[1]);
	return equal;
}
