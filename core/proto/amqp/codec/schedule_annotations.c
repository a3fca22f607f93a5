#include "proto/amqp/codec/schedule_annotations.h"

#include "message/schedule.h"
#include "proto/amqp/codec/encoding.h"

static const struct schedule_annotation {
	const char *key;
	const char *property;
	bool is_text;
} known[] = {
	{.key = "x-opt-delivery-delay", .property = SCHEDULE_DELAY},
	{.key = "x-opt-delivery-period", .property = SCHEDULE_PERIOD},
	{.key = "x-opt-delivery-repeat", .property = SCHEDULE_REPEAT},
	{.key = "x-opt-delivery-cron", .property = SCHEDULE_CRON, .is_text = true},
};

static const struct schedule_annotation *find_known(struct slice key)
{
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (slice_is(key, known[i].key))
			return &known[i];
	return NULL;
}

static bool read_annotation(pn_data_t *codec, const struct schedule_annotation *annotation,
			    struct slice encoded, struct buffer *properties, struct status *status)
{
	struct slice name = slice_of(annotation->property);
	struct buffer storage = {0};
	struct value value;
	int64_t number = 0;
	bool is_valid = amqp_read_value(codec, encoded, &storage, &value) &&
			(annotation->is_text ? value.type == VALUE_STRING
					     : value_to_integer(value, &number));

	/* As in ActiveMQ, a number that is not positive asks for nothing, and a property wins. */
	if (is_valid && (annotation->is_text || number > 0) &&
	    properties_find(buffer_slice(properties), name).type == VALUE_NULL)
		properties_add(properties, name, annotation->is_text ? value : value_long(number));
	buffer_free(&storage);
	return is_valid || status_fail(status, STATUS_INVALID,
				       "The annotation %s has the wrong type; give a cron line as "
				       "a string, and the others as whole numbers.",
				       annotation->key);
}

bool amqp_read_schedule(pn_data_t *codec, struct slice annotations, struct buffer *properties,
			struct status *status)
{
	struct slice values[COUNT_OF(known)] = {0};

	/* Only a key's first value is read, so that repeating it cannot multiply the work. */
	for (struct reader elements = encoding_elements(annotations); reader_has_more(&elements);) {
		const struct schedule_annotation *annotation =
			find_known(encoding_payload(encoding_take(&elements)));
		struct slice encoded = encoding_take(&elements);

		if (annotation && !values[annotation - known].length)
			values[annotation - known] = encoded;
	}
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (encoding_kind(values[i]) != ENCODING_NULL &&
		    !read_annotation(codec, &known[i], values[i], properties, status))
			return false;
	return true;
}

bool amqp_is_schedule_annotation(struct slice key)
{
	return find_known(key) != NULL;
}
