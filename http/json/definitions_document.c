#include "http/json/definitions_document.h"

#include "broker/queue/policy.h"
#include "http/json/input.h"
#include "http/json/rights_json.h"

const char *const definition_list_names[] = {
	[DEFINITION_POLICY] = "policies",
	[DEFINITION_DESTINATION] = "destinations",
	[DEFINITION_SUBSCRIPTION] = "subscriptions",
	[DEFINITION_FACTORY] = "factories",
	[DEFINITION_BRIDGE] = "bridges",
	[DEFINITION_ALERT] = "alerts",
	[DEFINITION_GROUP] = "groups",
	[DEFINITION_USER] = "users",
};

/* The fields of each kind that are not attributes. */
static const char *const own_fields[] = {
	[DEFINITION_POLICY] = "pattern type", [DEFINITION_DESTINATION] = "name type",
	[DEFINITION_FACTORY] = "name url",    [DEFINITION_BRIDGE] = "name",
	[DEFINITION_ALERT] = "name",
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
		input_allow(input, "topic id selector no_local");
		definition.ref.type = DESTINATION_TOPIC;
		definition.ref.name = require_string(input, "topic");
		definition.ref.subscription = require_string(input, "id");
		definition.selector = input_string(input, "selector");
		definition.no_local = input_bool(input, "no_local", false);
		return definition;
	}
	definition.ref.name = require_string(input, kind == DEFINITION_POLICY ? "pattern" : "name");
	if (definition_has_rights(kind)) {
		input_allow(input, kind == DEFINITION_USER ? "name role grants password"
							   : "name role grants");
		require_string(input, "role");
		definition.rights = rights_read_json(input);
		definition.keeps_grants = !json_object_get(input->object, "grants");
		return definition;
	}
	if (kind == DEFINITION_POLICY)
		definition.scope = input_choice(input, "type", policy_scope_names, -1);
	if (kind == DEFINITION_DESTINATION)
		definition.ref.type = (enum destination_type)input_choice(
			input, "type", destination_type_names, DESTINATION_QUEUE);
	input_attributes(input, own_fields[kind], attributes);
	definition.attributes = buffer_slice(attributes);
	return definition;
}

/* Refuses a definition that is declared twice. `seen` is an object that serves as a set. */
static bool check_first(const struct definition *definition, json_t *seen, struct status *status)
{
	struct buffer key = {0};

	buffer_printf(&key, "%d %.*s\n%.*s", definition->ref.type, SLICE_ARGS(definition->ref.name),
		      SLICE_ARGS(definition->ref.subscription));

	bool is_first = !json_object_get(seen, buffer_string(&key));

	json_object_set_new(seen, buffer_string(&key), json_true());
	buffer_free(&key);
	return is_first || status_fail(status, STATUS_INVALID, "It is declared twice; keep one.");
}

static void read_password(const struct input *user, struct definitions_document *all)
{
	struct slice text = input_string(user, "password");

	if (json_object_get(user->object, "password") && user->fault->code == STATUS_OK &&
	    (!text.data || auth_check_new_password(text, user->fault)))
		array_push(&all->passwords,
			   (struct declared_password){.item = all->items.count, .text = text});
}

static bool read_list(const struct input *file, enum definition_kind kind,
		      struct definitions_document *all)
{
	json_t *list = input_value(file, definition_list_names[kind]);
	struct status *status = file->fault;
	json_t *seen = json_object();

	all->firsts[kind] = all->items.count;
	if (list && !json_is_array(list))
		input_fail(file, "%s must be a list.", definition_list_names[kind]);
	for (size_t i = 0; i < json_array_size(list) && status->code == STATUS_OK; i++) {
		struct input item = input_of(json_array_get(list, i), "", status);
		struct buffer attributes = {0};
		struct definition definition = read_definition(&item, kind, &attributes);

		if (kind == DEFINITION_USER)
			read_password(&item, all);
		array_push(&all->items, definition);
		array_push(&all->attributes, attributes);
		if (status->code != STATUS_OK || !definition_check(&definition, status) ||
		    !check_first(&definition, seen, status))
			status_prefix(status, "%s[%zu]: ", definition_list_names[kind], i);
	}
	json_decref(seen);
	return status->code == STATUS_OK;
}

bool definitions_document_read(struct definitions_document *document, json_t *root,
			       struct status *status)
{
	struct input file = input_of(root, "", status);

	status->code = STATUS_OK;
	if (!json_is_object(root))
		input_fail(&file, "It must be an object, such as {\"destinations\": []}.");
	input_allow(&file,
		    "policies destinations subscriptions factories bridges alerts groups users");
	for (enum definition_kind kind = 0;
	     kind < DEFINITION_KIND_COUNT && read_list(&file, kind, document);)
		kind++;
	array_each(password, &document->passwords)
		document->items.items[password->item].verifier = &password->verifier;
	return status->code == STATUS_OK;
}

void definitions_document_free(struct definitions_document *document)
{
	array_each(item, &document->items)
		rights_free(&item->rights);
	array_each(attributes, &document->attributes)
		buffer_free(attributes);
	array_free(&document->items);
	array_free(&document->attributes);
	array_free(&document->passwords);
}

const struct password_verifier *
definitions_document_stored_verifier(const struct definitions_document *document,
				     const struct declared_password *password, struct auth *auth)
{
	const struct user *user =
		users_find(auth_users(auth), document->items.items[password->item].ref.name);

	return user ? &user->verifier : NULL;
}

bool definitions_document_apply(const struct definitions_document *document,
				const struct admin_op *op, struct definitions_request request,
				struct status *status)
{
	size_t refused;

	request.items = document->items.items;
	request.count = document->items.count;
	if (!request.count || admin_apply_definitions(op, &request, &refused, status))
		return true;

	enum definition_kind kind = request.items[refused].kind;

	status_prefix(status, "%s %s[%zu]: ",
		      request.only_own_slots ? "It was applied only in part; apply it again."
					     : "Nothing was changed.",
		      definition_list_names[kind], refused - document->firsts[kind]);
	return false;
}
