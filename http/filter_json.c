#include "filter_json.h"

#include "base/fields.h"
#include "output.h"

struct filter_spec filter_from_query(const struct input *input)
{
	return (struct filter_spec){
		.selector = input_string(input, "selector"),
		.text = input_string(input, "text"),
		.excluded_states = input_excluded(input, "states", entry_state_names),
		.excluded_kinds = input_excluded(input, "kinds", message_kind_names),
		.origin = input_place(input, "origin", "filter.origin."),
		.origin_has_type = json_is_object(input_value(input, "origin")),
		.before_ms = input_time(input, "before"),
		.after_ms = input_time(input, "after"),
	};
}

/* Here null is not taken for absent: a script's unset variable must not select every message. */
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

	input_allow(input, "ids " FILTER_PARAMETERS " limit");

	struct filter_spec spec = filter_from_query(input);

	if (list)
		filter_read_ids(input, list, ids);
	spec.has_ids = list;
	spec.ids = buffer_slice(ids);
	spec.has_limit = input_value(input, "limit");
	spec.limit = (uint64_t)input_integer(input, "limit", 0, INT64_MAX, 0);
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
	if (spec->excluded_states)
		output_set(filter, "states",
			   included_json(spec->excluded_states, entry_state_names));
	if (spec->excluded_kinds)
		output_set(filter, "kinds",
			   included_json(spec->excluded_kinds, message_kind_names));
	if (spec->origin.name.length)
		output_set(filter, "origin",
			   spec->origin_has_type ? output_place(spec->origin)
						 : output_text(spec->origin.name));
	if (spec->before_ms)
		output_set(filter, "before", output_time(spec->before_ms));
	if (spec->after_ms)
		output_set(filter, "after", output_time(spec->after_ms));
	if (spec->has_limit)
		output_set(filter, "limit", output_count(spec->limit));
	return filter;
}
