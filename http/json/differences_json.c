#include "http/json/differences_json.h"

#include "auth/crypto/digest.h"
#include "http/json/input.h"
#include "http/json/output.h"

json_t *differences_changes_json(json_t *before, json_t *after)
{
	json_t *names = json_copy(before);
	json_t *changes = json_array();

	json_object_update(names, after);
	for (void *field = json_object_iter(names); field;
	     field = json_object_iter_next(names, field)) {
		const char *name = json_object_iter_key(field);
		json_t *old = json_object_get(before, name);
		json_t *new = json_object_get(after, name);

		if (!json_equal(old, new))
			json_array_append_new(changes, json_pack("{s:s, s:O*, s:O*}", "name", name,
								 "before", old, "after", new));
	}
	json_decref(names);
	json_decref(before);
	json_decref(after);
	return changes;
}

json_t *differences_digest_json(json_t *differences)
{
	struct buffer text = {0};

	output_add_line(&text, json_incref(differences));

	struct digest digest = digest_of(&(struct digest){0}, buffer_slice(&text));

	text.length = 0;
	buffer_add_hex(&text, (struct slice){(const char *)digest.bytes, DIGEST_BYTES});

	json_t *json = output_text(buffer_slice(&text));

	buffer_free(&text);
	return json;
}

static const char *name_of(const json_t *difference)
{
	return json_string_value(json_object_get(difference, "name"));
}

json_t *differences_by_queue(const json_t *differences)
{
	json_t *by_queue = json_object();

	for (size_t i = 0; i < json_array_size(differences); i++) {
		const json_t *difference = json_array_get(differences, i);

		if (slice_is(input_slice(json_object_get(difference, "kind")), "queue"))
			json_object_set(by_queue, name_of(difference),
					json_object_get(difference, "changes"));
	}
	return by_queue;
}

bool differences_are_among(const json_t *differences, const json_t *by_queue)
{
	for (size_t i = 0; i < json_array_size(differences); i++) {
		const json_t *difference = json_array_get(differences, i);

		if (!json_equal(json_object_get(difference, "changes"),
				json_object_get(by_queue, name_of(difference))))
			return false;
	}
	return true;
}
