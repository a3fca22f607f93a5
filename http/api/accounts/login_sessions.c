/* Login sessions, by a password or by single sign-on: /session. Loop thread. */
#include "admin/accounts/accounts.h"
#include "admin/accounts/logins.h"
#include "auth/single_sign_on.h"
#include "base/limits.h"
#include "format/url.h"
#include "http/api/resources.h"
#include "http/json/output.h"
#include "http/json/rights_json.h"
#include "http/server/authentication.h"

static json_t *session_json(const struct exchange *exchange)
{
	const struct principal *principal = exchange->op.principal;
	json_t *somewhere = json_array();
	json_t *everywhere = json_array();

	for (enum right right = 0; right < RIGHT_COUNT; right++) {
		if (principal_has(principal, right))
			json_array_append_new(somewhere, json_string(right_names[right]));
		if (principal_may(principal, right, (struct queue_ref){0}))
			json_array_append_new(everywhere, json_string(right_names[right]));
	}

	struct rights expanded = principal_expanded_rights(principal);
	json_t *grants = grants_json(&expanded);

	rights_free(&expanded);
	return json_pack("{s:o, s:s, s:o, s:o, s:o, s:b}", "user",
			 output_text(slice_of(principal->name)), "role",
			 role_names[principal->rights.role], "grants", grants, "rights", somewhere,
			 "rights_on_all", everywhere, "stored",
			 admin_own_user(&exchange->op, &(struct status){0}) != NULL);
}

static void show_session(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, session_json(exchange));
}

/* The console gets the session's token only as a cookie, which its scripts cannot read. */
static void reply_opened(struct exchange *exchange)
{
	struct buffer token = {0};
	json_t *session = session_json(exchange);

	admin_open_login_session(&exchange->op, exchange->caller.used_password, &token);
	if (!exchange_is_from_console(exchange))
		output_set(session, "token", output_text(buffer_slice(&token)));
	reply_json(exchange, MHD_HTTP_CREATED, session);
	if (exchange_is_from_console(exchange))
		authentication_set_cookie(exchange, buffer_string(&token),
					  LOGIN_SESSION_LIFE_SECONDS);
	buffer_free(&token);
}

static void open_session(struct exchange *exchange)
{
	if (authentication_used_token(exchange))
		status_set(&exchange->fault, STATUS_UNAUTHORIZED,
			   "A token cannot renew itself; log in with the password.");
	if (exchange_input_is_valid(exchange))
		reply_opened(exchange);
}

static void show_methods(struct exchange *exchange)
{
	const struct admin *admin = exchange->op.admin;
	bool is_local = settings_use_source(admin->settings, SOURCE_LOCAL);

	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:b, s:b}", "password",
			     is_local || settings_use_directory(admin->settings), "single_sign_on",
			     auth_offers_code_flow(admin->auth)));
}

/* Checks what both steps of the code flow need, and calls `next` once the provider is known. */
static void await_provider(struct exchange *exchange,
			   void (*next)(struct login *, const struct status *))
{
	const struct input *fields = &exchange->fields;
	struct url page = url_split(input_string(fields, "redirect_uri"));
	struct slice names = slice_of(exchange->route->required);

	if (!authentication_admits_page(exchange))
		return;
	if (!admin_is_serving(exchange->op.admin)) {
		reply_as_stopping(exchange);
		return;
	}
	if (!auth_offers_code_flow(exchange->op.admin->auth))
		input_fail(fields, "Single sign-on is not set up; put oidc in auth.source, and set "
				   "oidc.client_id.");
	for (struct slice name; slice_next_part(&names, ' ', &name);)
		if (!json_string_length(json_object_getn(fields->object, name.data, name.length)))
			input_fail(fields, "%.*s is missing; add it.", SLICE_ARGS(name));
	if (!slice_is(page.scheme, "http") && !slice_is(page.scheme, "https"))
		input_fail(fields, "redirect_uri is no web address; give that of the console.");
	exchange->caller.login.done = next;
	if (exchange_input_is_valid(exchange))
		auth_await_provider(exchange->op.admin->auth, &exchange->caller.login);
}

static void reply_authorization(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, caller.login);
	bool asks_again = input_bool(&exchange->fields, "ask_again", false);
	struct buffer secret = {0};
	struct buffer url = {0};

	if (refusal)
		exchange->fault = *refusal;
	if (!exchange_input_is_valid(exchange))
		return;
	client_begin_login(auth_provider(exchange->op.admin->auth),
			   input_string(&exchange->fields, "redirect_uri"), asks_again, &secret,
			   &url);
	reply_json(exchange, MHD_HTTP_OK,
		   json_pack("{s:o, s:o}", "url", output_text(buffer_slice(&url)), "secret",
			     output_text(buffer_slice(&secret))));
	buffer_free(&secret);
	buffer_free(&url);
}

static void begin_single_sign_on(struct exchange *exchange)
{
	await_provider(exchange, reply_authorization);
}

static void on_signed_on(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, caller.login);

	if (refusal) {
		authentication_refuse_login(exchange, refusal);
	} else if (!admin_is_serving(exchange->op.admin)) {
		reply_as_stopping(exchange);
	} else {
		exchange->op.principal = principal_retain(login->principal);
		reply_opened(exchange);
	}
}

static void redeem_code(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, caller.login);
	const struct input *fields = &exchange->fields;
	struct code_response response = {.secret = input_string(fields, "secret"),
					 .redirect_uri = input_string(fields, "redirect_uri"),
					 .code = input_string(fields, "code"),
					 .state = input_string(fields, "authorization_state"),
					 .issuer = input_string(fields, "issuer")};

	if (refusal)
		exchange->fault = *refusal;
	login->done = on_signed_on;
	if (exchange_input_is_valid(exchange))
		auth_login_by_code(exchange->op.admin->auth, &response, login);
}

static void finish_single_sign_on(struct exchange *exchange)
{
	await_provider(exchange, redeem_code);
}

static void reply_closed(struct exchange *exchange)
{
	reply_no_content(exchange);
	authentication_set_cookie(exchange, "", 0);
}

static void close_session(struct exchange *exchange)
{
	admin_close_login_session(exchange_admin_op(exchange, reply_closed),
				  authentication_bearer(exchange));
}

static const struct shape shapes[] = {
	{"Session", .fields = "user:string role:Role grants:[]Grant? rights:[]string "
			      "rights_on_all:[]string stored:boolean token~string"},
	{"LoginMethods", .fields = "password:boolean single_sign_on:boolean"},
	{"Authorization", .fields = "url:string secret:string"},
};

static const struct http_route routes[] = {
	{"POST", "session", open_session, LOGIN,
	 .summary = "Open a login session with a password, and get its token, which lasts 12 "
		    "hours.",
	 .response = "Session", .statuses = "201", .key_use = KEY_UNUSED},
	{"GET", "session/methods", show_methods, OPEN,
	 .summary = "Show the ways in which a person can log in.", .response = "LoginMethods"},
	{"POST", "session/authorization", begin_single_sign_on, OPEN,
	 .summary = "Begin a single sign-on. Keep its `secret`, and send the browser to its `url`.",
	 .fields = "redirect_uri ask_again", .required = "redirect_uri",
	 .response = "Authorization", .body_bytes = LIMIT_LOGIN_FRAME_BYTES, .key_use = KEY_UNUSED},
	/* Its path has one part, since it sets the cookie; see public_path.h. */
	{"POST", "session-by-code", finish_single_sign_on, OPEN,
	 .summary = "Finish a single sign-on, and open a login session that ends when the identity "
		    "provider's token does.",
	 .fields = "redirect_uri secret code authorization_state issuer",
	 .required = "redirect_uri secret code authorization_state", .response = "Session",
	 .statuses = "201", .body_bytes = LIMIT_LOGIN_FRAME_BYTES, .key_use = KEY_UNUSED},
	{"GET", "session", show_session, LOGIN, .summary = "Show who is logged in.",
	 .response = "Session"},
	{"DELETE", "session", close_session, LOGIN,
	 .summary = "End the login session that the request uses.", .key_use = KEY_UNUSED},
};

const struct http_resource login_sessions_resource = {
	.routes = routes,
	.route_count = COUNT_OF(routes),
	.shapes = shapes,
	.shape_count = COUNT_OF(shapes),
};
