#include "http/json/filter_json.h"

#include "base/fields.h"
#include "http/json/output.h"

static uint64_t read_job(const struct input *input)
{
	const json_t *value = input_value(input, "job");
	uint64_t id = (uint64_t)MAX(json_integer_value(value), 0);

	if (value && !id && (!slice_to_u64(input_slice(value), &id) || !id))
		input_fail(input, "%sjob is no id; use the `id` of a job.", input->prefix);
	return id;
}

enum spelling {
	SPELLING_BROKER,
	SPELLING_MQTT,
};

const char *const spelling_names[] = {"broker", "mqtt", NULL};

static bool reads_as_mqtt(const struct input *input)
{
	struct slice topics = input_string(input, "topics");
	bool looks_so = slice_has(topics, '/') || slice_has(topics, '+') || slice_has(topics, '#');

	return input_choice(input, "spelling", spelling_names,
			    looks_so ? SPELLING_MQTT : SPELLING_BROKER) == SPELLING_MQTT;
}

/* Whether `one` and `rest` are whole levels, and `rest` only the last. */
static bool has_valid_wildcards(struct slice topics, char separator, char one, char rest)
{
	for (struct slice level; slice_next_part(&topics, separator, &level);)
		if ((level.length > 1 && (slice_has(level, one) || slice_has(level, rest))) ||
		    (topics.data && slice_has(level, rest)))
			return false;
	return true;
}

/* An empty text is an error: a script's unset variable must not widen a job. */
static struct slice read_topics(const struct input *input)
{
	struct slice topics = input_string(input, "topics");
	struct status refusal;

	if (!topics.data)
		return topics;
	if (!name_check(topics, "topics", &refusal))
		input_fail(input,
			   "%stopics is no topic filter; write one such as plant/+/temp, or leave "
			   "it out.",
			   input->prefix);
	else if (reads_as_mqtt(input)
			 ? !has_valid_wildcards(topics, '/', '+', '#')
			 : name_is_pattern(topics) && !has_valid_wildcards(topics, '.', '*', '>'))
		input_fail(input,
			   "%stopics has a misplaced wildcard; make each a whole level, and put # "
			   "or > last.",
			   input->prefix);
	return topics;
}

static struct filter_spec read_parts(const struct input *input, bool limited)
{
	return (struct filter_spec){
		.selector = input_string(input, "selector"),
		.text = input_string(input, "text"),
		.topics = read_topics(input),
		.topics_are_mqtt = reads_as_mqtt(input),
		.excluded_states = input_excluded(input, "states", entry_state_names),
		.excluded_kinds = input_excluded(input, "kinds", message_kind_names),
		.origin = input_ref(input, "origin", "filter.origin."),
		.origin_has_type = json_is_object(input_value(input, "origin")),
		.cause = input_string(input, "cause"),
		.job_id = read_job(input),
		.before_ms = input_time(input, "before"),
		.after_ms = input_time(input, "after"),
		.left_before_ms = input_time(input, "left_before"),
		.left_after_ms = input_time(input, "left_after"),
		.excluded_ways = input_excluded(input, "left_by", left_by_names),
		.consumer = input_string(input, "consumer"),
		.has_limit = limited && input_value(input, "limit"),
		.limit = limited ? (uint64_t)input_integer(input, "limit", 0, INT64_MAX, 0) : 0,
	};
}

struct filter_spec filter_from_query(const struct input *input, bool limited, struct buffer *ids)
{
	struct filter_spec spec = read_parts(input, limited);
	int origin_type = input_choice(input, "origin_type", destination_type_names, -1);
	struct slice rest = input_string(input, "ids");

	spec.origin.subscription = input_string(input, "origin_subscription");
	spec.origin.type = origin_type < 0 ? DESTINATION_QUEUE : (enum destination_type)origin_type;
	spec.origin_has_type = origin_type >= 0;
	if (!spec.origin.name.length && (spec.origin_has_type || spec.origin.subscription.length))
		input_fail(input, "origin is missing; give the name of the destination too.");
	spec.has_ids = rest.data;
	for (struct slice text; slice_next_part(&rest, ',', &text);) {
		uint64_t id = 0;

		if (!slice_to_u64(slice_trim(text), &id))
			input_fail(input,
				   "ids must be ids as browsing gives them, with commas between.");
		fields_add_varint(ids, id);
	}
	spec.ids = buffer_slice(ids);
	return spec;
}

/*
 * A null list is an error, not an absent one: a script's unset variable must not select every
 * message.
 */
void filter_read_ids(const struct input *input, const json_t *list, struct buffer *ids)
{
	if (!json_is_array(list))
		input_fail(input, "%sids must be a list of ids.", input->prefix);
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *item = json_array_get(list, i);
		uint64_t id = (uint64_t)json_integer_value(item);

		if (json_is_integer(item) ? json_integer_value(item) < 0
					  : !slice_to_u64(input_slice(item), &id))
			input_fail(input,
				   "%sids[%zu] is no id; use each `id` as browsing gives it.",
				   input->prefix, i);
		fields_add_varint(ids, id);
	}
}

struct filter_spec filter_from_object(const struct input *input, struct buffer *ids)
{
	const json_t *list = json_object_get(input->object, "ids");

	input_allow(input, "ids selector text states kinds origin cause job before after limit "
			   "left_after left_before left_by consumer topics spelling");

	struct filter_spec spec = read_parts(input, true);

	if (list)
		filter_read_ids(input, list, ids);
	spec.has_ids = list;
	spec.ids = buffer_slice(ids);
	return spec;
}

static json_t *included_json(unsigned excluded, const char *const *words)
{
	json_t *list = json_array();

	for (unsigned i = 0; words[i]; i++)
		if (!(excluded & 1U << i))
			json_array_append_new(list, json_string(words[i]));
	return list;
}

static json_t *ids_json(struct slice varints)
{
	json_t *list = json_array();

	for (struct reader ids = reader_of(varints); reader_has_more(&ids);)
		json_array_append_new(list, output_id(reader_varint(&ids)));
	return list;
}

json_t *filter_json(const struct filter_spec *spec)
{
	json_t *filter = json_object();

	if (spec->has_ids)
		output_set(filter, "ids", ids_json(spec->ids));
	if (spec->selector.length)
		output_set(filter, "selector", output_text(spec->selector));
	if (spec->text.length)
		output_set(filter, "text", output_text(spec->text));
	if (spec->topics.length) {
		output_set(filter, "topics", output_text(spec->topics));
		output_set(filter, "spelling",
			   json_string(spelling_names[spec->topics_are_mqtt ? SPELLING_MQTT
									    : SPELLING_BROKER]));
	}
	if (spec->excluded_states)
		output_set(filter, "states",
			   included_json(spec->excluded_states, entry_state_names));
	if (spec->excluded_kinds)
		output_set(filter, "kinds",
			   included_json(spec->excluded_kinds, message_kind_names));
	if (spec->origin.name.length)
		output_set(filter, "origin",
			   spec->origin_has_type ? output_ref(spec->origin)
						 : output_text(spec->origin.name));
	if (spec->cause.length)
		output_set(filter, "cause", output_text(spec->cause));
	if (spec->job_id)
		output_set(filter, "job", output_id(spec->job_id));
	if (spec->before_ms)
		output_set(filter, "before", output_time(spec->before_ms));
	if (spec->after_ms)
		output_set(filter, "after", output_time(spec->after_ms));
	if (spec->left_before_ms)
		output_set(filter, "left_before", output_time(spec->left_before_ms));
	if (spec->left_after_ms)
		output_set(filter, "left_after", output_time(spec->left_after_ms));
	if (spec->excluded_ways)
		output_set(filter, "left_by", included_json(spec->excluded_ways, left_by_names));
	if (spec->consumer.length)
		output_set(filter, "consumer", output_text(spec->consumer));
	if (spec->has_limit)
		output_set(filter, "limit", output_count(spec->limit));
	return filter;
}
