#include "http/api/definitions.h"

#include "admin/bridges/bridge_change.h"
#include "admin/convert/convert.h"
#include "admin/definitions_digest.h"
#include "auth/crypto/password_verifier.h"
#include "base/limits.h"
#include "broker/queue/policy.h"
#include "http/api/resources.h"
#include "http/cluster/forward_out.h"
#include "http/json/conversion_json.h"
#include "http/json/definitions_document.h"
#include "http/json/differences_json.h"
#include "http/json/input.h"
#include "http/json/output.h"
#include "http/json/rights_json.h"
#include "http/server/precondition.h"
#include "os/file.h"

/* No client is served yet, so the loop can afford to hash. An unchanged password keeps its salt. */
static void hash_at_start(struct definitions_document *document, const struct admin *admin)
{
	uint32_t iterations = (uint32_t)admin->settings->auth_password_iterations;

	array_each(password, &document->passwords) {
		const struct password_verifier *stored =
			definitions_document_stored_verifier(document, password, admin->auth);

		if (!password->text.data)
			continue;
		if (stored && stored->iterations == iterations &&
		    password_verifier_accepts(stored, password->text))
			password->verifier = *stored;
		else
			password_verifier_make(&password->verifier, password->text, iterations);
	}
}

bool definitions_load(const char *path, const struct admin_op *op, struct status *status)
{
	struct definitions_document document = {0};
	struct buffer text = {0};
	bool read = file_read(path, LIMIT_DEFINITIONS_BYTES, &text, status);
	json_t *root = read ? input_parse(buffer_slice(&text), "file", status) : NULL;
	bool loaded = root && definitions_document_read(&document, root, status);

	if (loaded && op) {
		hash_at_start(&document, op->admin);
		loaded = definitions_document_apply(&document, op, (struct definitions_request){0},
						    status);
	}
	if (read && !loaded)
		status_prefix(status, "%s: ", path);
	definitions_document_free(&document);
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
	if (definition_has_rights(definition->kind))
		rights_add_json(contents, &definition->rights);
	if (definition->verifier)
		output_set(contents, "password",
			   definition->verifier->iterations ? output_text(HIDDEN_PASSWORD)
							    : json_null());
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
	} else if (definition_has_rights(definition->kind)) {
		item = json_pack("{s:o}", "name", name);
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
	json_array_append_new(json_object_get(lists, definition_list_names[definition->kind]),
			      item);
}

static void add_configured_definition(void *lists, const struct definition *definition)
{
	if (!definition->is_auto_created)
		add_definition(lists, definition);
}

static void export_definitions(struct exchange *exchange)
{
	bool has_auto_created = input_bool(&exchange->query, "auto_created", false);

	if (!exchange_input_is_valid(exchange))
		return;
	json_t *lists = json_object();

	for (enum definition_kind kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
		if (!definition_has_rights(kind) ||
		    principal_has(exchange->op.principal, RIGHT_ADMINISTER))
			output_set(lists, definition_list_names[kind], json_array());
	admin_list_definitions(&exchange->op,
			       has_auto_created ? add_definition : add_configured_definition,
			       lists);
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
	json_array_append_new(differences,
			      json_pack("{s:s, s:o, s:b, s:o}", "kind", kind, "name",
					output_text(buffer_slice(&name)), "created", !before,
					"changes",
					differences_changes_json(comparable_json(before),
								 comparable_json(after))));
	buffer_free(&name);
}

static void reply_differences(struct exchange *exchange)
{
	bool dry_run = input_bool(&exchange->query, "dry_run", false);

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:b, s:O, s:o*}", "dry_run", dry_run, "differences",
			     exchange->handler.result, "digest",
			     dry_run ? differences_digest_json(exchange->handler.result) : NULL));
}

/* The state of a request to apply definitions, while its passwords are hashed one by one. */
struct pending_apply {
	struct definitions_document document;
	size_t hashed_count;
	size_t *unfinished_applies; /* the server's count, if that includes this request */
};

static void finish_apply(struct pending_apply *pending)
{
	if (pending->unfinished_applies)
		--*pending->unfinished_applies;
	pending->unfinished_applies = NULL;
}

static void merge_definitions(struct exchange *exchange, json_t *partials)
{
	(void)partials;
	finish_apply(exchange->handler.state);
	reply_differences(exchange);
}

static void reply_applied(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, json_object());
}

/* Refuses to overwrite a change that this node made to a queue after the preconditions held. */
static bool check_expected(struct exchange *exchange, const struct definitions_document *document,
			   bool replace)
{
	const json_t *expected = input_value(&exchange->fields, "expected");
	ARRAY_OF(struct definition) queues = {0};
	size_t refused;

	if (!expected)
		return true;
	array_each(item, &document->items)
		if (item->kind == DEFINITION_DESTINATION && item->ref.type == DESTINATION_QUEUE &&
		    ownership_serves(&exchange->op.admin->broker->ownership,
				     slot_of(item->ref.type, item->ref.name)))
			array_push(&queues, *item);

	struct definitions_request dry_run = {.items = queues.items,
					      .count = queues.count,
					      .dry_run = true,
					      .replace = replace,
					      .difference = add_difference,
					      .context = exchange->handler.result = json_array()};
	bool valid = !queues.count ||
		     admin_apply_definitions(&exchange->op, &dry_run, &refused, &exchange->fault);

	array_free(&queues);
	return valid &&
	       (differences_are_among(exchange->handler.result, expected) ||
		status_fail(&exchange->fault, STATUS_PRECONDITION_FAILED,
			    "A queue was changed while the definitions were being applied, so they "
			    "were applied only in part; read them again, and use their new ETag."));
}

static void apply_owned(struct exchange *exchange)
{
	struct definitions_request request = {
		.only_own_slots = true, .replace = input_bool(&exchange->fields, "replace", false)};
	struct definitions_document document = {0};
	bool applied =
		definitions_document_read(&document, input_value(&exchange->fields, "definitions"),
					  &exchange->fault) &&
		check_expected(exchange, &document, request.replace) &&
		definitions_document_apply(&document, &exchange->op, request, &exchange->fault);

	definitions_document_free(&document);
	if (applied)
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
	struct principal *requester = exchange->op.principal;
	json_t *expected = precondition_is_given(exchange)
				   ? differences_by_queue(exchange->handler.result)
				   : NULL;
	struct buffer body = {0};

	/* The requester was an admin when the document, which may demote it, was applied. */
	if (!principal_has(requester, RIGHT_ADMINISTER)) {
		exchange->op.principal = principal_create(slice_of(requester->name), ROLE_ADMIN);
		principal_release(requester);
	}
	/* Users reach the other nodes as shared records, so their passwords need not travel. */
	json_object_del(exchange->fields.object, definition_list_names[DEFINITION_USER]);
	output_add_line(&body,
			json_pack("{s:b, s:O, s:o*}", "replace",
				  input_bool(&exchange->query, "replace", false), "definitions",
				  exchange->fields.object, "expected", expected));
	forward_out_redirect(exchange, &apply_owned_route, buffer_slice(&body));
	buffer_free(&body);
}

static void drop_pending_apply(void *state)
{
	struct pending_apply *pending = state;

	finish_apply(pending);
	definitions_document_free(&pending->document);
}

static bool apply(struct exchange *exchange, struct definitions_request request)
{
	const struct pending_apply *pending = exchange->handler.state;

	return definitions_document_apply(&pending->document, &exchange->op, request,
					  &exchange->fault);
}

/* Refuses a request whose differences are not those of the dry run that gave this digest. */
static bool check_digest(struct exchange *exchange, struct definitions_request request,
			 struct slice expected)
{
	request.dry_run = true;
	request.context = json_array();

	bool valid = apply(exchange, request);
	json_t *digest = differences_digest_json(request.context);
	bool same = slice_is(expected, json_string_value(digest));

	json_decref(digest);
	json_decref(request.context);
	return valid &&
	       (same || status_fail(&exchange->fault, STATUS_CHANGED,
				    "The differences are not those that the dry run listed, "
				    "so nothing was changed; confirm the new list."));
}

/* In a cluster, the tag does not show an earlier request's changes until their owners have them. */
static bool check_preconditions(struct exchange *exchange)
{
	if (precondition_is_given(exchange) && exchange->server->unfinished_applies)
		return status_fail(&exchange->fault, STATUS_PRECONDITION_FAILED,
				   "Other definitions are being applied, so nothing was changed; "
				   "read them again, and use their new ETag.");
	return precondition_holds(exchange, &exchange->fault);
}

/* The caller's rights and the definitions may have changed during the hashing. */
static void apply_hashed(struct exchange *exchange)
{
	struct pending_apply *pending = exchange->handler.state;
	struct slice expected = input_string(&exchange->query, "expect_digest");
	struct definitions_request request = {
		.dry_run = input_bool(&exchange->query, "dry_run", false),
		.replace = input_bool(&exchange->query, "replace", false),
		.difference = add_difference,
		.context = exchange->handler.result = json_array(),
	};
	bool asks_owners = exchange->server->cluster && !request.dry_run;

	if (!exchange_may_proceed(exchange))
		return;
	if (!check_preconditions(exchange) ||
	    (expected.data && !check_digest(exchange, request, expected)) ||
	    !apply(exchange, request)) {
		reply_refusal(exchange, &exchange->fault);
		return;
	}
	if (asks_owners && json_array_size(exchange->handler.result)) {
		pending->unfinished_applies = &exchange->server->unfinished_applies;
		++*pending->unfinished_applies;
	}
	admin_op_await_commit(
		exchange_admin_op(exchange, asks_owners ? ask_owners : reply_differences));
}

/* Even a dry run hashes, since only that shows whether a password differs. */
static void hash_next_or_apply(struct exchange *exchange)
{
	struct pending_apply *pending = exchange->handler.state;
	const struct definitions_document *document = &pending->document;
	struct auth *auth = exchange->op.admin->auth;

	for (; pending->hashed_count < document->passwords.count; pending->hashed_count++) {
		const struct declared_password *password =
			&document->passwords.items[pending->hashed_count];

		if (password->text.data) {
			auth_hash_password(
				auth, exchange->caller.peer.text, password->text,
				definitions_document_stored_verifier(document, password, auth),
				&exchange->caller.login);
			return;
		}
	}
	apply_hashed(exchange);
}

static void on_hashed(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, caller.login);
	struct pending_apply *pending = exchange->handler.state;

	if (refusal) {
		reply_refusal(exchange, refusal);
		return;
	}
	pending->document.passwords.items[pending->hashed_count++].verifier = *login->verifier;
	hash_next_or_apply(exchange);
}

static void apply_definitions(struct exchange *exchange)
{
	struct pending_apply *pending =
		exchange_new_state(exchange, sizeof(*pending), drop_pending_apply);

	exchange->caller.login.done = on_hashed;
	if (definitions_document_read(&pending->document, exchange->fields.object,
				      &exchange->fault))
		hash_next_or_apply(exchange);
	else
		reply_refusal(exchange, &exchange->fault);
}

static void convert_configuration(struct exchange *exchange)
{
	json_t *conversion = conversion_json(&exchange->fields);

	if (conversion)
		reply_json(exchange, MHD_HTTP_OK, conversion);
	else
		reply_refusal(exchange, &exchange->fault);
}

static bool definitions_etag(const struct exchange *exchange, struct buffer *configuration)
{
	struct digest digest = admin_definitions_digest(&exchange->op);

	buffer_add(configuration, digest_slice(&digest));
	return true;
}

static const struct shape shapes[] = {
	{"PolicyDefinition", .fields = "pattern:string type~PolicyType attributes~Attributes"},
	{"DestinationDefinition",
	 .fields = "name:string type~DestinationType attributes~Attributes"},
	{"SubscriptionDefinition",
	 .fields = "topic:string id:string selector~string no_local~boolean"},
	{"FactoryDefinition", .fields = "name:string attributes~FactoryAttributes"},
	{"BridgeDefinition", .fields = "name:string attributes~BridgeAttributes"},
	{"AlertDefinition", .fields = "name:string attributes~AlertAttributes"},
	{"GroupDefinition", .fields = "name:string role:Role grants~[]Grant?"},
	{"UserDefinition", .fields = "name:string role:Role grants~[]Grant? password~string?"},
	{"Definitions",
	 .fields = "policies~[]PolicyDefinition destinations~[]DestinationDefinition "
		   "subscriptions~[]SubscriptionDefinition factories~[]FactoryDefinition "
		   "bridges~[]BridgeDefinition alerts~[]AlertDefinition "
		   "groups~[]GroupDefinition users~[]UserDefinition"},
	{"PropertyFile", .fields = "name:string content:string"},
	{"ActiveMqFiles", .fields = "configuration:string properties~[]PropertyFile"},
	{"NoteKind", .words = note_kind_names},
	{"Note", .fields =
			 "kind:NoteKind line:integer subject:string detail:string template:string "
			 "arguments:[]string"},
	{"Conversion", .fields = "definitions:Definitions settings:{}string notes:[]Note"},
	{"Change", .fields = "name:string before~any after~any"},
	{"Difference", .fields = "kind:string name:string created:boolean changes:[]Change"},
	{"Differences", .fields = "dry_run:boolean differences:[]Difference digest~string"},
};

static const struct http_route routes[] = {
	{"GET", "definitions", export_definitions, ALL(MANAGE),
	 .summary = "Export policies, destinations, durable subscriptions, factories, bridges "
		    "and alerts, and for an admin the groups and users. It contains no secret, "
		    "and no destination that was only auto-created.",
	 .parameters = "auto_created", .response = "Definitions", .audited = true,
	 .etag = definitions_etag},
	{"POST", "definitions", apply_definitions, ADMIN,
	 .summary = "Apply a definitions document, all or none, and list the differences. Nothing "
		    "is deleted.",
	 .parameters = "dry_run replace expect_digest", .body = "Definitions",
	 .response = "Differences", .body_bytes = LIMIT_DEFINITIONS_BYTES, .needs_body = true,
	 .audited = true, .owner = &main_slot_owner, .needs_barrier = true,
	 .etag = definitions_etag},
	{"POST", "definitions/convert", convert_configuration, ADMIN,
	 .summary = "Convert ActiveMQ's configuration to definitions, settings and a report, and "
		    "change nothing. Each file's content is in base64.",
	 .fields = "configuration properties", .body = "ActiveMqFiles", .response = "Conversion",
	 .body_bytes = 2 * LIMIT_CONVERTED_BYTES, .key_use = KEY_UNUSED},
};

const struct http_resource definitions_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
	.internal_route = &apply_owned_route,
};
