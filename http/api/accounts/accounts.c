/*
 * Users and API tokens. Loop thread.
 */

#include "admin/accounts/accounts.h"
#include "admin/accounts/account_configuration.h"
#include "admin/accounts/tokens.h"
#include "format/timestamp.h"
#include "http/api/resources.h"
#include "http/json/output.h"
#include "http/json/rights_json.h"
#include "http/server/authentication.h"
#include "http/server/precondition.h"

#define DEFAULT_TOKEN_LIFE_MS (90 * DAY_MS)

static json_t *user_json(const struct user *user)
{
	json_t *json = rights_add_json(json_pack("{s:o}", "name", output_text(user->named.name)),
				       &user->principal->rights);

	output_set(json, "has_password", json_boolean(user_has_password(user)));
	output_set(json, "tokens", output_count(user->token_count));
	output_set(json, "created_at", output_time(user->created_ms));
	return json;
}

static void list_users(struct exchange *exchange)
{
	struct id_page page = {.limit = input_page_limit(&exchange->query)};
	uint64_t first_id = input_id_cursor(&exchange->query, 0);

	if (!exchange_input_is_valid(exchange))
		return;
	array_each(user, &auth_users(exchange->op.admin->auth)->all)
		if ((*user)->id >= first_id && !page.next_id &&
		    id_page_has_room(&page, (*user)->id))
			id_page_add(&page, user_json(*user));
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&page));
}

static void show_user(struct exchange *exchange)
{
	const struct user *user =
		admin_view_user(&exchange->op, exchange->target.ref.name, &exchange->fault);

	if (exchange_input_is_valid(exchange))
		reply_json(exchange, exchange->handler.created ? MHD_HTTP_CREATED : MHD_HTTP_OK,
			   user_json(user));
}

static bool is_method(const struct exchange *exchange, const char *method)
{
	return strcmp(exchange->route->method, method) == 0;
}

/* A route without {name} acts on the caller's own account. */
static struct slice name_of_user(const struct exchange *exchange)
{
	return exchange->target.ref.name.data ? exchange->target.ref.name
					      : slice_of(exchange->op.principal->name);
}

/*
 * The caller is authorized again, since its rights may have changed while the password was hashed.
 */
static void store_user(struct exchange *exchange, const struct password_verifier *verifier)
{
	const struct input *fields = &exchange->fields;
	bool is_own = !exchange->target.ref.name.data;
	struct user_change change = {
		.has_role = input_value(fields, "role"),
		.sets_grants =
			is_method(exchange, "PUT") || json_object_get(fields->object, "grants"),
		.rights = rights_read_json(fields),
		.verifier = verifier,
	};

	if (is_method(exchange, "PUT") && !change.has_role)
		input_fail(fields, "role is missing; give admin, operator, viewer, app or backup.");
	if (exchange->fault.code == STATUS_OK && exchange_authorize(exchange, &exchange->fault) &&
	    !admin_is_serving(exchange->op.admin))
		status_set(&exchange->fault, STATUS_UNAVAILABLE,
			   "The broker is stopping; try again once it is back.");
	if (exchange->fault.code == STATUS_OK)
		precondition_holds(exchange, &exchange->fault);
	if (exchange_input_is_valid(exchange))
		admin_put_user(exchange_admin_op(exchange, is_own ? reply_no_content : show_user),
			       name_of_user(exchange), change, is_method(exchange, "PUT"),
			       &exchange->handler.created);
	else
		rights_free(&change.rights);
}

static void on_hashed(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, caller.login);

	if (refusal)
		reply_refusal(exchange, refusal);
	else
		store_user(exchange, login->verifier);
}

static void put_user(struct exchange *exchange)
{
	struct slice password = input_string(&exchange->fields, "password");
	const struct user *user =
		users_find(auth_users(exchange->op.admin->auth), name_of_user(exchange));

	exchange->caller.login.done = on_hashed;
	if (password.data)
		auth_hash_password(exchange->op.admin->auth, exchange->caller.peer.text, password,
				   user ? &user->verifier : NULL, &exchange->caller.login);
	else if (json_is_null(json_object_get(exchange->fields.object, "password")))
		store_user(exchange, &(struct password_verifier){0});
	else
		store_user(exchange, NULL);
}

/*
 * The old password is required, so that someone who finds a token or an open session cannot take
 * over the account.
 */
static void change_own_password(struct exchange *exchange)
{
	const struct user *user = admin_own_user(&exchange->op, &(struct status){0});

	if (!exchange->caller.used_password)
		status_set(&exchange->fault, STATUS_FORBIDDEN,
			   "This needs the old password; send it by Basic.");
	else if (!user || !user_has_password(user))
		input_fail(&exchange->fields, "Your password is the directory's; change it there.");
	else if (!input_value(&exchange->fields, "password"))
		input_fail(&exchange->fields, "password is missing; give the new one.");
	if (exchange_input_is_valid(exchange))
		put_user(exchange);
}

static void delete_user(struct exchange *exchange)
{
	admin_delete_user(exchange_admin_op(exchange, reply_no_content), exchange->target.ref.name);
}

static bool user_etag(const struct exchange *exchange, struct buffer *configuration)
{
	return admin_add_user_configuration(&exchange->op, exchange->target.ref.name,
					    configuration);
}

static json_t *effective_json(const struct api_token *token)
{
	struct rights common;
	unsigned held = principal_effective_rights(token->principal, &common);
	json_t *rights = json_array();

	for (enum right right = 0; right < RIGHT_COUNT; right++)
		if (held & 1U << right && !token->user->link.is_suspended)
			json_array_append_new(rights, json_string(right_names[right]));

	json_t *json = json_pack("{s:o, s:o}", "rights", rights, "grants", grants_json(&common));

	rights_free(&common);
	return json;
}

static json_t *token_json(const struct api_token *token)
{
	json_t *json = json_pack("{s:o, s:s, s:s}", "id", output_id(token->id), "name", token->name,
				 "owner", token->principal->name);

	rights_add_json(json, &token->principal->rights);
	output_set(json, "effective", effective_json(token));
	output_set(json, "created_at", output_time(token->created_ms));
	output_set(json, "expires_at", output_time(token->expires_ms));
	return json;
}

static bool add_token(void *page, const struct api_token *token)
{
	return id_page_has_room(page, token->id) && id_page_add(page, token_json(token));
}

static void list_tokens(struct exchange *exchange)
{
	struct id_page page = {.limit = input_page_limit(&exchange->query)};
	uint64_t first_id = input_id_cursor(&exchange->query, 0);

	if (!exchange_input_is_valid(exchange))
		return;
	admin_list_tokens(&exchange->op, first_id, add_token, &page);
	reply_json(exchange, MHD_HTTP_OK, id_page_json(&page));
}

static void show_token(struct exchange *exchange)
{
	const struct api_token *token =
		admin_view_token(&exchange->op, exchange->target.id, &exchange->fault);

	if (exchange_input_is_valid(exchange))
		reply_json(exchange, MHD_HTTP_OK, token_json(token));
}

static bool token_etag(const struct exchange *exchange, struct buffer *configuration)
{
	return admin_add_token_configuration(&exchange->op, exchange->target.id, configuration);
}

static void reply_token(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_CREATED, json_incref(exchange->handler.result));
}

static void issue_token(struct exchange *exchange)
{
	const struct input *fields = &exchange->fields;
	int64_t life_ms = input_integer(fields, "ttl_ms", 1, 10 * YEAR_MS, DEFAULT_TOKEN_LIFE_MS);
	struct token_request request = {
		.owner = input_string(fields, "owner"),
		.name = input_string(fields, "name"),
		.has_role = input_value(fields, "role"),
		.rights = rights_read_json(fields),
		.expires_ms = input_time(fields, "expires_at"),
	};
	struct buffer secret = {0};

	if (request.expires_ms && input_value(fields, "ttl_ms"))
		input_fail(fields, "expires_at stands in place of ttl_ms; give one of them.");
	if (!exchange_input_is_valid(exchange)) {
		rights_free(&request.rights);
		return;
	}
	if (!request.expires_ms)
		request.expires_ms = admin_now_ms(exchange->op.admin) + life_ms;

	const struct api_token *token =
		admin_issue_token(&exchange->op, request, &secret, &exchange->fault);

	if (!exchange_input_is_valid(exchange))
		return;
	exchange->handler.result = token_json(token);
	output_set(exchange->handler.result, "token", output_text(buffer_slice(&secret)));
	buffer_free(&secret);
	admin_op_await_commit(exchange_admin_op(exchange, reply_token));
}

static void revoke_token(struct exchange *exchange)
{
	admin_revoke_token(exchange_admin_op(exchange, reply_no_content), exchange->target.id);
}

static const struct shape shapes[] = {
	{"Role", .words = role_names},
	{"Right", .words = grantable_names},
	{"Grant", .fields = "pattern:string type~PolicyType rights~[]Right"},
	{"User", .fields = "name:string role:Role grants:[]Grant? has_password:boolean "
			   "tokens:integer created_at:time?"},
	{"EffectiveRights", .fields = "rights:[]string grants:[]Grant?"},
	{"Token", .fields =
			  "id:id name:string owner:string role:Role grants:[]Grant? "
			  "effective:EffectiveRights created_at:time expires_at:time token~string"},
};

static const struct http_route routes[] = {
	{"GET", "users", list_users, ADMIN, .summary = "List the users.", .parameters = PAGED,
	 .item = "User"},
	{"GET", "users/{name}", show_user, ADMIN, .summary = "Show a user.", .response = "User",
	 .etag = user_etag},
	{"PUT", "users/{name}", put_user, ADMIN,
	 .summary = "Create a user, or replace its role and grants.",
	 .fields = "role grants password", .required = "role", .response = "User", MAY_CREATE,
	 .owner = &main_slot_owner, .etag = user_etag},
	{"PATCH", "users/{name}", put_user, ADMIN,
	 .summary = "Change a user's role, grants or password.", .fields = "role grants password",
	 .response = "User", .audited = true, .owner = &main_slot_owner, .etag = user_etag},
	{"DELETE", "users/{name}", delete_user, ADMIN,
	 .summary = "Delete a user, with its tokens, login sessions and connections.",
	 .audited = true, .owner = &main_slot_owner, .etag = user_etag},
	{"GET", "tokens", list_tokens, LOGIN,
	 .summary = "List your API tokens. For an admin, list those of all users.",
	 .parameters = PAGED, .item = "Token"},
	{"POST", "tokens", issue_token, LOGIN,
	 .summary = "Create an API token. Only this answer contains its secret.",
	 .fields = "name owner role grants expires_at ttl_ms", .required = "name",
	 .response = "Token", .statuses = "201", .audited = true, .owner = &main_slot_owner,
	 .key_use = KEY_REFUSES_REPEAT},
	{"GET", "tokens/{id}", show_token, LOGIN,
	 .summary = "Show an API token, without its secret.", .response = "Token",
	 .etag = token_etag},
	{"DELETE", "tokens/{id}", revoke_token, LOGIN, .summary = "Revoke an API token.",
	 .audited = true, .owner = &main_slot_owner, .etag = token_etag},
	{"POST", "session/password", change_own_password, LOGIN,
	 .summary = "Change your own password. The request must log in with the old password, "
		    "by Basic.",
	 .fields = "password", .required = "password", .audited = true, .owner = &main_slot_owner},
};

const struct http_resource accounts_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
