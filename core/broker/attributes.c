#include "broker/attributes.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/words.h"
#include "broker/name.h"

/* The largest integer that every JSON reader keeps exact. */
#define HUGE_COUNT ((INT64_C(1) << 53) - 1)

const char *const attribute_type_names[] = {"integer", "bytes", "number", "boolean",
					    "choice",  "name",  NULL};

static const char *const limit_behaviors[] = {"flow_control", "reject_newest", NULL};
static const char *const paused_sends[] = {"wait", "reject", NULL};

#define FIELD(field) .name = #field, .offset = offsetof(struct attributes, field)

const struct attribute attribute_table[] = {
	{FIELD(max_messages), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = HUGE_COUNT, .default_text = "null",
	 .help = "Most messages in the queue, or in each subscription of the topic."},
	{FIELD(max_bytes), ATTRIBUTE_BYTES, .nullable = true, .lowest = 1, .highest = HUGE_COUNT,
	 .default_text = "null",
	 .help = "Most bytes of bodies in the queue, or in each subscription of the topic."},
	{FIELD(max_message_bytes), ATTRIBUTE_BYTES, .nullable = true, .lowest = 1,
	 .highest = 512 * MIB, .default_text = "64 MiB",
	 .help = "Largest body. `limits.message_bytes` applies as well."},
	{FIELD(max_producers), ATTRIBUTE_INTEGER, .nullable = true, .highest = INT32_MAX,
	 .default_text = "null", .help = "Most open connections that have sent to it."},
	{FIELD(max_consumers), ATTRIBUTE_INTEGER, .nullable = true, .highest = INT32_MAX,
	 .default_text = "null", .help = "Most consumers."},
	{FIELD(max_active_consumers), ATTRIBUTE_INTEGER, .nullable = true, .lowest = 1,
	 .highest = INT32_MAX, .default_text = "null",
	 .help = "Most consumers that get messages. Later ones stand by, and take over in turn."},
	{FIELD(limit_behavior), ATTRIBUTE_CHOICE, .choices = limit_behaviors,
	 .default_text = "flow_control",
	 .help = "At `max_messages` or `max_bytes`, the producer waits or gets an error."},
	{FIELD(paused_send), ATTRIBUTE_CHOICE, .choices = paused_sends, .default_text = "wait",
	 .help = "While producers are paused, a send waits or gets an error."},
	{FIELD(no_acknowledge), ATTRIBUTE_BOOLEAN, .default_text = "false",
	 .help = "Settle each message as it is sent, whatever the consumer asked for."},
	{FIELD(max_redeliveries), ATTRIBUTE_INTEGER, .nullable = true, .highest = UINT16_MAX - 1,
	 .default_text = "6", .help = "Further attempts after a first delivery fails."},
	{FIELD(redelivery_delay_ms), ATTRIBUTE_INTEGER, .highest = YEAR_MS, .default_text = "0",
	 .help = "Wait before the first redelivery."},
	{FIELD(redelivery_multiplier), ATTRIBUTE_REAL, .lowest = 1, .highest = 1000,
	 .default_text = "1", .help = "Each further wait is this many times the last."},
	{FIELD(redelivery_max_delay_ms), ATTRIBUTE_INTEGER, .highest = YEAR_MS,
	 .default_text = "3600000", .help = "Longest wait before a redelivery."},
	{FIELD(dead_letter_queue), ATTRIBUTE_NAME, .nullable = true, .default_text = "DLQ",
	 .help = "Where a message goes that is out of attempts. With null it is discarded."},
	{FIELD(dead_letter_expired), ATTRIBUTE_BOOLEAN, .default_text = "true",
	 .help = "Expired messages go to the dead-letter queue too."},
};

const size_t attribute_count = COUNT_OF(attribute_table);

_Static_assert(COUNT_OF(attribute_table) <= 64, "`own` has a bit for each attribute");

static uint64_t own_bit(const struct attribute *attribute)
{
	return UINT64_C(1) << (attribute - attribute_table);
}

bool attribute_is_own(const struct attribute *attribute, const struct attributes *attributes)
{
	return attributes->own & own_bit(attribute);
}

const struct attribute *attribute_find(struct slice name, struct status *status)
{
	struct nearest nearest = {.typed = text_excerpt(name)};

	for (size_t i = 0; i < attribute_count; i++) {
		if (slice_is(name, attribute_table[i].name))
			return &attribute_table[i];
		nearest_consider(&nearest, attribute_table[i].name);
	}
	status_set(status, STATUS_INVALID, "There is no attribute \"%.*s\"; did you mean \"%s\"?",
		   SLICE_ARGS(nearest.typed), nearest.word);
	return NULL;
}

struct value attribute_get(const struct attribute *attribute, const struct attributes *attributes)
{
	const void *field = (const char *)attributes + attribute->offset;
	const struct value null = {.type = VALUE_NULL};

	if (attribute->type == ATTRIBUTE_NAME)
		return *(const char *)field ? value_string(slice_of(field)) : null;
	if (attribute->type == ATTRIBUTE_REAL)
		return value_double(*(const double *)field);

	int64_t number = *(const int64_t *)field;

	if (attribute->type == ATTRIBUTE_CHOICE)
		return value_string(slice_of(attribute->choices[number]));
	if (attribute->type == ATTRIBUTE_BOOLEAN)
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
			   attribute->nullable ? ", or null for no limit" : "");
}

static bool read_integer(const struct attribute *attribute, struct value value, int64_t *field,
			 struct status *status)
{
	int64_t number;
	bool read = attribute->type == ATTRIBUTE_BYTES && value.type == VALUE_STRING
			    ? quantity_read_bytes(value.text, &number)
			    : value_to_integer(value, &number);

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

	bool known = words_choose(attribute->choices, buffer_slice(&text), attribute->name, &index,
				  status);

	buffer_free(&text);
	if (known)
		*field = index;
	return known;
}

static bool read_name(const struct attribute *attribute, struct value value, char *field,
		      struct status *status)
{
	if (value.type != VALUE_STRING)
		return status_fail(status, STATUS_INVALID, "%s must be a queue's name, or null.",
				   attribute->name);
	if (!name_check(value.text, attribute->name, status))
		return false;
	*slice_copy(field, value.text) = '\0';
	return true;
}

static bool store_value(const struct attribute *attribute, struct attributes *attributes,
			struct value value, struct status *status)
{
	void *field = (char *)attributes + attribute->offset;

	if (means_null(value)) {
		if (attribute->type == ATTRIBUTE_NAME)
			*(char *)field = '\0';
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
	default:
		return read_integer(attribute, value, field, status);
	}
}

static void restore_default(const struct attribute *attribute, struct attributes *attributes)
{
	struct status unused;

	store_value(attribute, attributes, value_string(slice_of(attribute->default_text)),
		    &unused);
	attributes->own &= ~own_bit(attribute);
}

void attributes_init(struct attributes *attributes)
{
	*attributes = (struct attributes){0};
	for (size_t i = 0; i < attribute_count; i++)
		restore_default(&attribute_table[i], attributes);
}

bool attribute_set(const struct attribute *attribute, struct attributes *attributes,
		   struct value value, struct status *status)
{
	if (means_null(value) && !attribute->nullable) {
		restore_default(attribute, attributes);
		return true;
	}
	if (!store_value(attribute, attributes, value, status))
		return false;
	attributes->own |= own_bit(attribute);
	return true;
}

bool attributes_check(const struct attributes *attributes, struct status *status)
{
	if (attributes->redelivery_delay_ms > attributes->redelivery_max_delay_ms)
		return status_fail(status, STATUS_INVALID,
				   "redelivery_delay_ms (%" PRId64
				   ") is above redelivery_max_delay_ms (%" PRId64
				   "); lower the one or raise the other.",
				   attributes->redelivery_delay_ms,
				   attributes->redelivery_max_delay_ms);
	return true;
}

void attributes_encode(const struct attributes *attributes, struct buffer *out)
{
	for (size_t i = 0; i < attribute_count; i++)
		if (attribute_is_own(&attribute_table[i], attributes))
			properties_add(out, slice_of(attribute_table[i].name),
				       attribute_get(&attribute_table[i], attributes));
}

bool attributes_apply(struct attributes *attributes, struct slice properties, struct status *status)
{
	struct reader reader = reader_of(properties);

	for (struct property property; properties_next(&reader, &property);) {
		const struct attribute *attribute = attribute_find(property.name, status);

		if (!attribute || !attribute_set(attribute, attributes, property.value, status))
			return false;
	}
	return attributes_check(attributes, status);
}
