/* Reads attributes from JSON into a list of properties; see input_attributes(). Any thread. */
#include <string.h>

#include "http/json/input.h"

static bool join(const json_t *list, struct buffer *out)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		if (!json_is_string(json_array_get(list, i)))
			return false;
		buffer_add_string(out, i ? ", " : "");
		buffer_add(out, input_slice(json_array_get(list, i)));
	}
	return out->length;
}

static void add_forward(const struct input *input, json_t *item, struct buffer *forwards)
{
	struct input object = input_of(item, "forward_to.", input->fault);
	bool is_topic = json_is_object(item) && input_value(&object, "topic");
	struct slice name = input_slice(item);
	struct buffer target = {0};

	input_allow(&object, is_topic ? "topic selector" : "queue name selector");
	if (json_is_object(item))
		name = input_string(&object, is_topic                       ? "topic"
					     : input_value(&object, "name") ? "name"
									    : "queue");
	if (!name.data)
		input_fail(input, "Each of forward_to must be a queue's name, or such as "
				  "{\"queue\": \"east\", \"selector\": \"region = 'east'\"}.");
	buffer_add_string(&target, is_topic ? "topic://" : "");
	buffer_add(&target, name);
	properties_add(forwards, buffer_slice(&target),
		       value_string(input_string(&object, "selector")));
	buffer_free(&target);
}

/* `value` is a list of names and objects, or a string of names with commas between. */
static void add_forwards(const struct input *input, const char *name, const json_t *value,
			 struct buffer *properties)
{
	struct slice names = input_slice(value);
	struct buffer forwards = {0};

	for (size_t i = 0; i < json_array_size(value); i++)
		add_forward(input, json_array_get(value, i), &forwards);
	for (struct slice queue; names.length && slice_next_part(&names, ',', &queue);)
		properties_add(&forwards, slice_trim(queue), value_string((struct slice){0}));
	properties_add(properties, slice_of(name),
		       (struct value){VALUE_BYTES, .text = buffer_slice(&forwards)});
	buffer_free(&forwards);
}

static bool lists_forwards(const char *name, const json_t *value)
{
	return strcmp(name, "forward_to") == 0 &&
	       (json_is_array(value) ||
		(json_is_string(value) && !slice_is_any_case(input_slice(value), "null")));
}

static void add_attributes(const struct input *input, const char *others, struct buffer *properties)
{
	struct input own = *input;

	own.object = json_object();
	for (void *field = json_object_iter(input->object); field;
	     field = json_object_iter_next(input->object, field)) {
		const char *name = json_object_iter_key(field);
		json_t *value = json_object_iter_value(field);
		struct buffer joined = {0};

		if (lists_forwards(name, value))
			add_forwards(input, name, value, properties);
		else if (!input_is_among(name, others) && strcmp(name, "attributes") != 0)
			json_object_set_new(own.object, name,
					    join(value, &joined)
						    ? json_stringn(joined.data, joined.length)
						    : json_incref(value));
		buffer_free(&joined);
	}
	input_properties(&own, properties);
	json_decref(own.object);
}

void input_attributes(const struct input *input, const char *others, struct buffer *properties)
{
	struct input nested = input_object(input, "attributes", "attributes.");

	add_attributes(input, others, properties);
	add_attributes(&nested, NULL, properties);
}
