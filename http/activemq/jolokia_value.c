#include "http/activemq/jolokia_value.h"

#include "http/json/input.h"
#include "http/json/output.h"

// NOLINTNEXTLINE(misc-no-recursion): one level for each level of the value
static json_t *each_member_at(json_t *value, const json_t *path, size_t first)
{
	json_t *found = json_is_array(value) ? json_array() : json_object();

	for (size_t i = 0; i < json_array_size(value); i++) {
		json_t *member = jolokia_value_at(json_array_get(value, i), path, first);

		if (member)
			json_array_append_new(found, member);
	}
	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
		json_t *member = jolokia_value_at(json_object_iter_value(at), path, first);

		if (member)
			output_set(found, json_object_iter_key(at), member);
	}
	if (json_array_size(found) || json_object_size(found))
		return found;
	json_decref(found);
	return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each level of the value
json_t *jolokia_value_at(json_t *value, const json_t *path, size_t first)
{
	if (!value || first >= json_array_size(path))
		return json_incref(value);

	struct slice part = input_slice(json_array_get(path, first));
	uint64_t index;

	if (slice_is(part, "*"))
		return each_member_at(value, path, first + 1);
	if (json_is_array(value) && slice_to_u64(part, &index))
		return jolokia_value_at(json_array_get(value, index), path, first + 1);
	return jolokia_value_at(json_object_getn(value, part.data, part.length), path, first + 1);
}

// NOLINTNEXTLINE(misc-no-recursion): one level for each level of the value
json_t *jolokia_value_truncated(json_t *value, int levels)
{
	if (!json_is_object(value))
		return json_incref(value);
	if (levels <= 0)
		return json_integer(1);

	json_t *kept = json_object();

	for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
		output_set(kept, json_object_iter_key(at),
			   jolokia_value_truncated(json_object_iter_value(at), levels - 1));
	return kept;
}
