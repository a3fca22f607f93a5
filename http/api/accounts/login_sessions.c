/* Login sessions: /session. Loop thread. */
#include "admin/accounts/accounts.h"
#include "admin/accounts/logins.h"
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
	return json_pack(
		"{s:o, s:s, s:o, s:o, s:o, s:b}", "user", output_text(slice_of(principal->name)),
		"role", role_names[principal->rights.role], "grants",
		grants_json(&principal->rights), "rights", somewhere, "rights_on_all", everywhere,
		"stored", admin_own_user(&exchange->op, &(struct status){0}) != NULL);
}

static void show_session(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, session_json(exchange));
}

/* The console gets the session's token only as a cookie, which its scripts cannot read. */
static void open_session(struct exchange *exchange)
{
	struct buffer token = {0};

	if (exchange->caller.has_bearer)
		status_set(&exchange->fault, STATUS_UNAUTHORIZED,
			   "A token cannot renew itself; log in with the password.");
	if (!exchange_input_is_valid(exchange))
		return;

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
};

static const struct http_route routes[] = {
	{"POST", "session", open_session, LOGIN,
	 .summary = "Open a login session with a password, and get its token, which lasts 12 "
		    "hours.",
	 .response = "Session", .statuses = "201", .key_use = KEY_UNUSED},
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
