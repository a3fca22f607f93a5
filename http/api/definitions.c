#include "http/api/definitions.h"

#include "admin/definitions.h"
#include "auth/crypto/password_verifier.h"
#include "base/limits.h"
#include "broker/queue/policy.h"
#include "http/api/resources.h"
#include "http/cluster/forward_out.h"
#include "http/json/input.h"
#include "http/json/output.h"
#include "os/file.h"

static const char *const list_names[] = {
	[DEFINITION_POLICY] = "policies",
	[DEFINITION_DESTINATION] = "destinations",
	[DEFINITION_SUBSCRIPTION] = "subscriptions",
	[DEFINITION_FACTORY] = "factories",
	[DEFINITION_BRIDGE] = "bridges",
};

/* The fields of each kind that are not attributes. */
static const char *const own_fields[] = {
	[DEFINITION_POLICY] = "pattern type",
	[DEFINITION_DESTINATION] = "name type",
	[DEFINITION_FACTORY] = "name url",
	[DEFINITION_BRIDGE] = "name",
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

/* The definitions borrow from the JSON, and from `attributes`. */
struct definition_list {
	ARRAY_OF(struct definition) items;
	ARRAY_OF(struct buffer) attributes;
	size_t firsts[DEFINITION_KIND_COUNT];
};

static bool read_list(const struct input *file, enum definition_kind kind,
		      struct definition_list *all)
{
	json_t *list = input_value(file, list_names[kind]);
	struct status *status = file->fault;
	json_t *seen = json_object();

	all->firsts[kind] = all->items.count;
	if (list && !json_is_array(list))
		input_fail(file, "%s must be a list.", list_names[kind]);
	for (size_t i = 0; i < json_array_size(list) && status->code == STATUS_OK; i++) {
		struct input item = input_of(json_array_get(list, i), "", status);
		struct buffer attributes = {0};
		struct definition definition = read_definition(&item, kind, &attributes);

		array_push(&all->items, definition);
		array_push(&all->attributes, attributes);
		if (status->code != STATUS_OK || !definition_check(&definition, status) ||
		    !check_first(&definition, seen, status))
			status_prefix(status, "%s[%zu]: ", list_names[kind], i);
	}
	json_decref(seen);
	return status->code == STATUS_OK;
}

/* If `op` is NULL, this only checks the document. */
static bool apply(json_t *root, const struct admin_op *op, struct definitions_request request,
		  struct status *status)
{
	struct input file = input_of(root, "", status);
	struct definition_list all = {0};
	size_t refused;

	status->code = STATUS_OK;
	if (!json_is_object(root))
		input_fail(&file, "It must be an object, such as {\"destinations\": []}.");
	input_allow(&file, "policies destinations subscriptions factories bridges");
	for (enum definition_kind kind = 0;
	     kind < DEFINITION_KIND_COUNT && read_list(&file, kind, &all);)
		kind++;
	request.items = all.items.items;
	request.count = all.items.count;

	bool applied = status->code == STATUS_OK;

	if (applied && op && request.count &&
	    !admin_apply_definitions(op, &request, &refused, status)) {
		enum definition_kind kind = request.items[refused].kind;

		status_prefix(status, "%s %s[%zu]: ",
			      request.only_own_slots
				      ? "It was applied only in part; apply it again."
				      : "Nothing was changed.",
			      list_names[kind], refused - all.firsts[kind]);
		applied = false;
	}
	array_each(attributes, &all.attributes)
		buffer_free(attributes);
	array_free(&all.attributes);
	array_free(&all.items);
	return applied;
}

bool definitions_load(const char *path, const struct admin_op *op, struct status *status)
{
	struct buffer text = {0};
	bool read = file_read(path, LIMIT_DEFINITIONS_BYTES, &text, status);
	json_t *root = read ? input_parse(buffer_slice(&text), "file", status) : NULL;
	bool loaded = root && apply(root, op, (struct definitions_request){0}, status);

	if (read && !loaded)
		status_prefix(status, "%s: ", path);
	json_decref(root);
	buffer_free(&text);
	return loaded;
}

/* The definition's attributes and options, without its name. */
static json_t *contents_json(const struct definition *definition)
{
	const struct schema *schema = definition_schema(definition->kind);
	json_t *contents =
		schema ? output_own_attributes(schema, definition->attributes) : json_object();

	if (definition->selector.length)
		output_set(contents, "selector", output_text(definition->selector));
	if (definition->no_local)
		output_set(contents, "no_local", json_true());
	return contents;
}

static void add_definition(void *lists, const struct definition *definition)
{
	json_t *name = output_text(definition->ref.name);
	json_t *contents = contents_json(definition);
	json_t *item;

	if (definition->kind == DEFINITION_SUBSCRIPTION) {
		item = json_pack("{s:o, s:o}", "topic", name, "id",
				 output_text(definition->ref.subscription));
		json_object_update_new(item, contents);
	} else if (definition->kind == DEFINITION_POLICY) {
		item = json_pack("{s:o, s:s, s:o}", "pattern", name, "type",
				 policy_scope_names[definition->scope], "attributes", contents);
	} else {
		item = json_pack("{s:o, s:s*, s:o}", "name", name, "type",
				 definition->kind != DEFINITION_DESTINATION
					 ? NULL
					 : destination_type_names[definition->ref.type],
				 "attributes", contents);
	}
	json_array_append_new(json_object_get(lists, list_names[definition->kind]), item);
}

static void export_definitions(struct exchange *exchange)
{
	json_t *lists = json_object();

	for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
		output_set(lists, list_names[kind], json_array());
	admin_list_definitions(&exchange->op, add_definition, lists);
	admin_audit_definitions_export(&exchange->op);
	reply_json(exchange, MHD_HTTP_OK, lists);
}

static json_t *comparable_json(const struct definition *definition)
{
	json_t *contents = definition ? contents_json(definition) : json_object();

	if (definition && definition->kind == DEFINITION_POLICY)
		output_set(contents, "type", json_string(policy_scope_names[definition->scope]));
	return contents;
}

/*
 * Takes both arguments. An attribute that is not set has no `before` or `after`, since null is a
 * value.
 */
static json_t *changes_json(json_t *before, json_t *after)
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

static void add_difference(void *differences, const struct definition *before,
			   const struct definition *after)
{
	const char *kind = after->kind == DEFINITION_DESTINATION
				   ? destination_type_names[after->ref.type]
				   : definition_kind_names[after->kind];
	struct buffer name = {0};

	buffer_printf(&name, "%.*s%s%.*s", SLICE_ARGS(after->ref.name),
		      after->ref.subscription.length ? " / " : "",
		      SLICE_ARGS(after->ref.subscription));
	json_array_append_new(
		differences,
		json_pack("{s:s, s:o, s:b, s:o}", "kind", kind, "name",
			  output_text(buffer_slice(&name)), "created", !before, "changes",
			  changes_json(comparable_json(before), comparable_json(after))));
	buffer_free(&name);
}

static json_t *digest_json(json_t *differences)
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

static void reply_differences(struct exchange *exchange)
{
	bool dry_run = input_bool(&exchange->query, "dry_run", false);

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:b, s:O, s:o*}", "dry_run", dry_run, "differences",
			     exchange->handler.result, "digest",
			     dry_run ? digest_json(exchange->handler.result) : NULL));
}

static void merge_definitions(struct exchange *exchange, json_t *partials)
{
	(void)partials;
	reply_differences(exchange);
}

static void reply_applied(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_object());
}

static void apply_owned(struct exchange *exchange)
{
	struct definitions_request request = {
		.only_own_slots = true, .replace = input_bool(&exchange->fields, "replace", false)};

	if (apply(input_value(&exchange->fields, "definitions"), &exchange->op, request,
		  &exchange->fault))
		admin_op_await_commit(exchange_admin_op(exchange, reply_applied));
	else
		reply_refusal(exchange, &exchange->fault);
}

/*
 * Has each node apply the definitions that it owns. The path is part of the protocol between nodes.
 */
static const struct http_route apply_owned_route = {
	"POST", "share", apply_owned, ADMIN, .body = "any", .merge = merge_definitions};

/* This node has validated the whole document, so the other nodes will accept their parts. */
static void ask_owners(struct exchange *exchange)
{
	struct buffer body = {0};

	output_add_line(&body, json_pack("{s:b, s:O}", "replace",
					 input_bool(&exchange->query, "replace", false),
					 "definitions", exchange->fields.object));
	forward_out_redirect(exchange, &apply_owned_route, buffer_slice(&body));
	buffer_free(&body);
}

/* Refuses a request whose differences are not those of the dry run that gave this digest. */
static bool check_digest(struct exchange *exchange, struct definitions_request request,
			 struct slice expected)
{
	request.dry_run = true;
	request.context = json_array();

	bool valid = apply(exchange->fields.object, &exchange->op, request, &exchange->fault);
	json_t *digest = digest_json(request.context);
	bool same = slice_is(expected, json_string_value(digest));

	json_decref(digest);
	json_decref(request.context);
	return valid &&
	       (same || status_fail(&exchange->fault, STATUS_CHANGED,
				    "The differences are not those that the dry run listed, "
				    "so nothing was changed; confirm the new list."));
}

static void apply_definitions(struct exchange *exchange)
{
	struct slice expected = input_string(&exchange->query, "expect_digest");
	struct definitions_request request = {
		.dry_run = input_bool(&exchange->query, "dry_run", false),
		.replace = input_bool(&exchange->query, "replace", false),
		.difference = add_difference,
		.context = exchange->handler.result = json_array(),
	};

	if (!exchange_input_is_valid(exchange))
		return;
	if ((!expected.data || check_digest(exchange, request, expected)) &&
	    apply(exchange->fields.object, &exchange->op, request, &exchange->fault))
		admin_op_await_commit(
			exchange_admin_op(exchange, exchange->server->cluster && !request.dry_run
							    ? ask_owners
							    : reply_differences));
	else
		reply_refusal(exchange, &exchange->fault);
}

static const struct shape shapes[] = {
	{"PolicyDefinition", .fields = "pattern:string type~PolicyType attributes~Attributes"},
	{"DestinationDefinition",
	 .fields = "name:string type~DestinationType attributes~Attributes"},
	{"SubscriptionDefinition",
	 .fields = "topic:string id:string selector~string no_local~boolean"},
	{"FactoryDefinition", .fields = "name:string attributes~FactoryAttributes"},
	{"BridgeDefinition", .fields = "name:string attributes~BridgeAttributes"},
	{"Definitions",
	 .fields = "policies~[]PolicyDefinition destinations~[]DestinationDefinition "
		   "subscriptions~[]SubscriptionDefinition factories~[]FactoryDefinition "
		   "bridges~[]BridgeDefinition"},
	{"Change", .fields = "name:string before~any after~any"},
	{"Difference", .fields = "kind:string name:string created:boolean changes:[]Change"},
	{"Differences", .fields = "dry_run:boolean differences:[]Difference digest~string"},
};

static const struct http_route routes[] = {
	{"GET", "definitions", export_definitions, ALL(MANAGE),
	 .summary = "Export policies, destinations, durable subscriptions, factories and bridges.",
	 .response = "Definitions", .audited = true},
	{"POST", "definitions", apply_definitions, ADMIN,
	 .summary = "Apply a definitions document, all or none, and list the differences. Nothing "
		    "is deleted.",
	 .parameters = "dry_run replace expect_digest", .body = "Definitions",
	 .response = "Differences", .body_bytes = LIMIT_DEFINITIONS_BYTES, .needs_body = true,
	 .audited = true, .owner = &main_slot_owner, .needs_barrier = true},
};

const struct http_resource definitions_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
	.internal_route = &apply_owned_route,
};
