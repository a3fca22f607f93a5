#include "definitions.h"

#include "admin/definitions.h"
#include "base/file.h"
#include "base/limits.h"
#include "broker/policy.h"
#include "input.h"

static const char *const list_names[] = {
	[DEFINITION_POLICY] = "policies",
	[DEFINITION_DESTINATION] = "destinations",
	[DEFINITION_SUBSCRIPTION] = "subscriptions",
	[DEFINITION_FACTORY] = "factories",
};

/* Those that are not attributes. */
static const char *const own_fields[] = {
	[DEFINITION_POLICY] = "pattern type",
	[DEFINITION_DESTINATION] = "name type",
	[DEFINITION_FACTORY] = "name url",
};

static struct slice require_string(const struct input *input, const char *name)
{
	struct slice text = input_string(input, name);

	if (!text.data)
		input_fail(input, "%s is missing; add it.", name);
	return text;
}

static struct definition read_definition(const struct input *input, enum definition_kind kind,
					 struct buffer *attributes)
{
	struct definition definition = {.kind = kind};

	if (!json_is_object(input->object))
		input_fail(input, "It must be an object, such as {\"name\": \"orders\"}.");
	if (kind == DEFINITION_SUBSCRIPTION) {
		input_allow(input, "topic id selector");
		definition.place.type = DESTINATION_TOPIC;
		definition.place.name = require_string(input, "topic");
		definition.place.subscription = require_string(input, "id");
		definition.selector = input_string(input, "selector");
		return definition;
	}
	definition.place.name =
		require_string(input, kind == DEFINITION_POLICY ? "pattern" : "name");
	if (kind == DEFINITION_POLICY)
		definition.scope = input_choice(input, "type", policy_scope_names, -1);
	if (kind == DEFINITION_DESTINATION)
		definition.place.type = (enum destination_type)input_choice(
			input, "type", destination_type_names, DESTINATION_QUEUE);
	input_attributes(input, own_fields[kind], attributes);
	definition.attributes = buffer_slice(attributes);
	return definition;
}

/* `seen` is an object that serves as a set. */
static bool check_first(const struct definition *definition, json_t *seen, struct status *status)
{
	struct buffer key = {0};

	buffer_printf(&key, "%d %.*s\n%.*s", definition->place.type,
		      SLICE_ARGS(definition->place.name),
		      SLICE_ARGS(definition->place.subscription));

	bool is_first = !json_object_get(seen, buffer_string(&key));

	json_object_set_new(seen, buffer_string(&key), json_true());
	buffer_free(&key);
	return is_first || status_fail(status, STATUS_INVALID, "It is declared twice; keep one.");
}

static bool take_list(const struct input *file, enum definition_kind kind,
		      const struct admin_call *call)
{
	json_t *list = input_value(file, list_names[kind]);
	struct status *status = file->fault;
	json_t *seen = json_object();

	if (list && !json_is_array(list))
		input_fail(file, "%s must be a list.", list_names[kind]);
	for (size_t i = 0; i < json_array_size(list) && status->code == STATUS_OK; i++) {
		struct input item = {json_array_get(list, i), "", false, status};
		struct buffer attributes = {0};
		struct definition definition = read_definition(&item, kind, &attributes);
		bool taken = status->code == STATUS_OK &&
			     (call ? admin_apply_definition(call, &definition, status)
				   : definition_check(&definition, status) &&
					      check_first(&definition, seen, status));

		if (!taken)
			status_prefix(status, "%s[%zu]: ", list_names[kind], i);
		buffer_free(&attributes);
	}
	json_decref(seen);
	return status->code == STATUS_OK;
}

static bool take_lists(json_t *root, const struct admin_call *call, struct status *status)
{
	struct input file = {root, "", false, status};

	status->code = STATUS_OK;
	if (!json_is_object(root))
		input_fail(&file, "It must be an object, such as {\"destinations\": []}.");
	input_allow(&file, "policies destinations subscriptions factories");
	for (enum definition_kind kind = 0; kind < COUNT_OF(list_names); kind++)
		if (!take_list(&file, kind, call))
			return false;
	return true;
}

bool definitions_load(const char *path, const struct admin_call *call, struct status *status)
{
	struct buffer text = {0};
	bool read = file_read(path, LIMIT_DEFINITIONS_BYTES, &text, status);
	json_t *root = read ? input_parse(buffer_slice(&text), "file", status) : NULL;
	bool loaded =
		root && take_lists(root, NULL, status) && (!call || take_lists(root, call, status));

	if (read && !loaded)
		status_prefix(status, "%s: ", path);
	json_decref(root);
	buffer_free(&text);
	return loaded;
}
