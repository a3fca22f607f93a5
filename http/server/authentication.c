/* Who may come in: logins, the console's session, and the guard against other sites' pages. */

#include <inttypes.h>

#include "admin/accounts/accounts.h"
#include "admin/accounts/logins.h"
#include "admin/audit/audit_logins.h"
#include "base/text.h"
#include "format/base64.h"
#include "format/keywords.h"
#include "http/api/handlers.h"
#include "http/cluster/forwarder.h"
#include "http/json/output.h"
#include "http/server/route.h"

struct cookie_name {
	char text[48];
};

/*
 * A browser sends a cookie to every port of a host, so the name depends on the port that the
 * browser used, and on the store and the node, which a proxy may put behind one port. A plain page
 * could not replace a secure cookie of the same name.
 */
static struct cookie_name cookie_name(const struct exchange *exchange)
{
	const struct admin *admin = exchange->call.admin;
	struct buffer site = {0};
	struct cookie_name name;

	buffer_add(&site, slice_of(exchange_header(exchange, "Host")));
	buffer_add(&site, slice_of(broker_identity(admin->broker)));
	buffer_add(&site, slice_of(admin->cluster ? admin->node_name : NULL));
	snprintf(name.text, sizeof(name.text), "%spenstock_session_%08" PRIx32,
		 exchange->visitor->secure ? "__Secure-" : "",
		 (uint32_t)slice_hash(buffer_slice(&site)));
	buffer_free(&site);
	return name;
}

static void set_cookie(struct exchange *exchange, const char *value, int seconds)
{
	struct buffer cookie = {0};

	buffer_printf(&cookie, "%s=%s; Max-Age=%d; Path=/api; HttpOnly; SameSite=Strict%s",
		      cookie_name(exchange).text, value, seconds,
		      exchange->visitor->secure ? "; Secure" : "");
	reply_header(exchange, "Set-Cookie", buffer_string(&cookie));
	buffer_free(&cookie);
}

/* A browser sends our cookie, or a remembered login, with a request that any page makes. */
static bool is_from_another_site(const struct exchange *exchange)
{
	struct slice site = slice_of(exchange_header(exchange, "Sec-Fetch-Site"));
	struct slice origin = slice_of(exchange_header(exchange, "Origin"));
	const char *host = exchange_header(exchange, "Host");

	if (site.data)
		return !slice_is(site, "same-origin") && !slice_is(site, "none");
	if (!origin.data)
		return false;
	if (!slice_take_prefix(&origin, "http://"))
		slice_take_prefix(&origin, "https://");
	return !host || !slice_is_any_case(origin, host);
}

static struct slice host_of(const struct exchange *exchange)
{
	struct slice header = slice_of(exchange_header(exchange, "Host"));
	struct slice host;
	struct slice port;
	char end = slice_take_prefix(&header, "[") ? ']' : ':';

	slice_cut(header, end, &host, &port);
	return host;
}

/* Another site can point a name of its own at us, and its pages then pass for ours. */
static bool is_own_host(const struct exchange *exchange)
{
	const struct admin *admin = exchange->call.admin;
	struct slice names = slice_of(admin->settings->node_aliases);
	struct slice host = host_of(exchange);

	for (struct slice name; keywords_next(&names, &name);) {
		struct slice rest = host;
		struct slice label;

		if (slice_take_prefix(&name, "*."))
			slice_cut(host, '.', &label, &rest);
		if (slice_equal_any_case(rest, name))
			return true;
	}
	return host_is_address(host) || slice_is_any_case(host, "localhost") ||
	       slice_is_any_case(host, admin->host_name) ||
	       slice_is_any_case(host, admin->node_name);
}

static bool is_from_browser(const struct exchange *exchange)
{
	return exchange_is_from_console(exchange) || exchange_header(exchange, "Origin") ||
	       exchange_header(exchange, "Sec-Fetch-Site") || exchange_header(exchange, "Cookie");
}

/* What follows the scheme in the Authorization header, or NULL data. */
static struct slice credentials(const struct exchange *exchange, const char *scheme)
{
	struct slice word;
	struct slice rest;

	slice_cut(slice_of(exchange_header(exchange, "Authorization")), ' ', &word, &rest);
	return slice_is_any_case(word, scheme) ? slice_trim(rest) : (struct slice){0};
}

static struct slice ticket_of(const struct exchange *exchange)
{
	struct slice bearer = credentials(exchange, "Bearer");

	if (bearer.data)
		return bearer;
	return slice_of(MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND,
						    cookie_name(exchange).text));
}

static void refuse(struct exchange *exchange, enum status_code code, const char *sentence)
{
	struct status refusal;

	status_set(&refusal, code, "%s", sentence);
	reply_refusal(exchange, &refusal);
}

bool gate_saw_password(const struct exchange *exchange)
{
	return exchange->incoming ? exchange->incoming->saw_password
				  : !exchange->local && credentials(exchange, "Basic").data;
}

bool exchange_authorize(const struct exchange *exchange, struct status *status)
{
	const struct principal *principal = exchange->call.principal;
	struct access_rule rule = exchange->route->rule;

	if (principal_is_revoked(principal) ||
	    (exchange->has_bearer &&
	     !admin_authenticate_bearer(exchange->call.admin, ticket_of(exchange))))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The login has ended; log in again.");
	if (rule.scope == SCOPE_NO_RULE)
		return status_fail(status, STATUS_FORBIDDEN,
				   "The route has no rule, so nobody may use it.");
	if (rule.scope == SCOPE_LOGIN ||
	    (rule.scope == SCOPE_SOMEWHERE && principal_has(principal, rule.right)))
		return true;
	return admin_op_require(
		&exchange->call, rule.right,
		rule.scope == SCOPE_DESTINATION ? exchange->place : (struct queue_ref){0}, status);
}

static void let_in(struct exchange *exchange, struct principal *principal)
{
	struct status refusal;

	exchange->call.principal = principal_retain(principal);
	if (!exchange_authorize(exchange, &refusal))
		reply_refusal(exchange, &refusal);
}

static void refuse_login(struct exchange *exchange, struct slice name, const struct status *refusal)
{
	audit_note_login(exchange->call.admin,
			 &(struct login_outcome){name.length ? name : SLICE("anonymous"),
						 exchange->peer.text, "HTTP", refusal});
	reply_refusal(exchange, refusal);
}

static void on_login(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, login);

	if (refusal) {
		log_event(exchange->call.admin->log, LOG_WARNING, "A login from %s was refused: %s",
			  exchange->peer.text, refusal->detail);
		refuse_login(exchange, buffer_slice(&exchange->login_name), refusal);
	} else {
		let_in(exchange, login->principal);
	}
	exchange_resume(exchange);
}

static void log_in(struct exchange *exchange, struct slice encoded)
{
	struct buffer pair = {0};
	struct slice password;
	struct slice user;

	if (base64_decode(&pair, encoded) &&
	    slice_cut(buffer_slice(&pair), ':', &user, &password)) {
		buffer_add(&exchange->login_name, user);
		auth_login(exchange->call.admin->auth, exchange->peer.text, user, password,
			   &exchange->login);
	} else {
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "The Basic login is malformed; send USER:PASSWORD in base64.");
	}
	buffer_free(&pair);
}

static void log_in_certified(struct exchange *exchange,
			     const struct client_certificate *certificate)
{
	buffer_add_string(&exchange->login_name, certificate->user);
	auth_login_certified(exchange->call.admin->auth, certificate, &exchange->login);
}

/* A form on another site can make the browser send our cookie, but cannot add a header. */
static void show_ticket(struct exchange *exchange, struct slice ticket)
{
	static const struct status unknown = {
		STATUS_UNAUTHORIZED,
		.detail = "The session or token is unknown or has expired; log in again."};
	struct principal *principal = admin_authenticate_bearer(exchange->call.admin, ticket);
	bool only_cookie =
		!credentials(exchange, "Bearer").data && !exchange_is_from_console(exchange);

	exchange->has_bearer = true;
	/* A session's end is no news, but a program with a token that does not work is. */
	if (!principal && slice_take_prefix(&ticket, TOKEN_PREFIX))
		refuse_login(exchange, SLICE(""), &unknown);
	else if (!principal)
		reply_refusal(exchange, &unknown);
	else if (only_cookie && strcmp(exchange->route->method, "GET") != 0)
		refuse(exchange, STATUS_FORBIDDEN,
		       "A cookie alone cannot change anything; use the console, or Basic or "
		       "Bearer.");
	else
		let_in(exchange, principal);
}

static void refuse_host(struct exchange *exchange)
{
	struct slice shown = text_excerpt(host_of(exchange));
	struct status refusal;

	status_set(&refusal, STATUS_FORBIDDEN,
		   "The broker does not know itself by the name \"%.*s\"; use its address, or add "
		   "the name to the setting node.aliases.",
		   SLICE_ARGS(shown));
	reply_refusal(exchange, &refusal);
}

void authentication_begin(struct exchange *exchange)
{
	struct slice basic = credentials(exchange, "Basic");
	struct slice ticket = ticket_of(exchange);

	exchange->login.done = on_login;
	if (is_from_another_site(exchange))
		refuse(exchange, STATUS_FORBIDDEN,
		       "The request comes from another site's page; use the console, or a client "
		       "that is not a browser.");
	else if (is_from_browser(exchange) && !is_own_host(exchange))
		refuse_host(exchange);
	else if (exchange->local)
		let_in(exchange, exchange->call.admin->local);
	else if (basic.data)
		log_in(exchange, basic);
	else if (ticket.data)
		show_ticket(exchange, ticket);
	else if (exchange->visitor->certificate)
		log_in_certified(exchange, exchange->visitor->certificate);
	else
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "This needs a login; send a user and password by Basic, or a token by "
		       "Bearer.");
}

static json_t *session_json(const struct exchange *exchange)
{
	const struct principal *principal = exchange->call.principal;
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
		"stored", admin_own_user(&exchange->call, &(struct status){0}) != NULL);
}

void show_session(struct exchange *exchange)
{
	reply_json(exchange, MHD_HTTP_OK, session_json(exchange));
}

/* The console gets the ticket only as a cookie, which its scripts cannot read. */
void open_session(struct exchange *exchange)
{
	json_t *session = session_json(exchange);
	struct buffer ticket = {0};

	if (exchange->has_bearer) {
		json_decref(session);
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "A token cannot renew itself; log in with the password.");
		return;
	}
	admin_open_login_session(&exchange->call, gate_saw_password(exchange), &ticket);
	if (!exchange_is_from_console(exchange))
		output_set(session, "token", output_text(buffer_slice(&ticket)));
	reply_json(exchange, MHD_HTTP_CREATED, session);
	if (exchange_is_from_console(exchange))
		set_cookie(exchange, buffer_string(&ticket), LOGIN_SESSION_LIFE_SECONDS);
	buffer_free(&ticket);
}

static void reply_closed(struct exchange *exchange)
{
	reply_no_content(exchange);
	set_cookie(exchange, "", 0);
}

void close_session(struct exchange *exchange)
{
	admin_close_login_session(exchange_call(exchange, reply_closed), ticket_of(exchange));
}
