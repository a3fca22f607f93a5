#include "http/server/authentication.h"

#include <inttypes.h>

#include "admin/accounts/accounts.h"
#include "admin/accounts/logins.h"
#include "admin/audit/audit_logins.h"
#include "auth/single_sign_on.h"
#include "base/text.h"
#include "format/base64.h"
#include "format/keywords.h"
#include "format/url.h"
#include "http/server/forwarding.h"
#include "http/server/public_path.h"

struct cookie_name {
	char text[48];
};

/*
 * A browser sends a cookie to every port of a host, so the name depends on the port that the
 * browser used. It also depends on the store and the node, since a proxy may put several behind one
 * port. The __Secure- prefix keeps a cookie set over TLS apart from one set without, which a plain
 * page could not replace.
 */
static struct cookie_name cookie_name(const struct exchange *exchange)
{
	const struct admin *admin = exchange->op.admin;
	struct buffer site = {0};
	struct cookie_name name;

	buffer_add(&site, slice_of(exchange_header(exchange, "Host")));
	buffer_add(&site, slice_of(broker_identity(admin->broker)));
	buffer_add(&site, slice_of(admin->cluster ? admin->node_name : NULL));
	snprintf(name.text, sizeof(name.text), "%spenstock_session_%08" PRIx32,
		 exchange->caller.is_secure ? "__Secure-" : "",
		 (uint32_t)slice_hash(buffer_slice(&site)));
	buffer_free(&site);
	return name;
}

void authentication_set_cookie(struct exchange *exchange, const char *value, int seconds)
{
	struct buffer cookie = {0};

	buffer_printf(&cookie, "%s=%s; Max-Age=%d", cookie_name(exchange).text, value, seconds);
	public_path_add_cookie_scope(&cookie, exchange);
	buffer_printf(&cookie, "; HttpOnly; SameSite=Strict%s",
		      exchange->caller.is_secure ? "; Secure" : "");
	reply_header(exchange, "Set-Cookie", buffer_string(&cookie));
	buffer_free(&cookie);
}

/* A browser adds our cookie, or a cached Basic login, to a request that any site's page makes. */
static bool is_from_another_site(const struct exchange *exchange)
{
	struct slice site = slice_of(exchange_header(exchange, "Sec-Fetch-Site"));
	struct slice origin = slice_of(exchange_header(exchange, "Origin"));
	const char *host = exchange_header(exchange, "Host");

	if (site.data)
		return !slice_is(site, "same-origin") && !slice_is(site, "none");
	if (!origin.data)
		return false;
	struct url page = url_split(origin);
	bool is_web_page = slice_is(page.scheme, "http") || slice_is(page.scheme, "https");

	return !host || !is_web_page || page.login.data || page.path.data ||
	       !slice_is_any_case(page.address, host);
}

static struct slice without_port(struct slice address)
{
	struct slice host;
	struct slice port;
	char end = slice_take_prefix(&address, "[") ? ']' : ':';

	slice_cut(address, end, &host, &port);
	return host;
}

static struct slice host_of(const struct exchange *exchange)
{
	return without_port(slice_of(exchange_header(exchange, "Host")));
}

/* Guards against DNS rebinding: another site can point its own name at this address. */
static bool is_own_host(const struct exchange *exchange)
{
	const struct admin *admin = exchange->op.admin;
	struct slice names = slice_of(admin->settings->node_aliases);
	struct url public_url = url_split(slice_of(admin->settings->http_public_url));
	struct slice host = host_of(exchange);

	/* The browser has checked the proxy's certificate, which no other site's name passes. */
	if (exchange->caller.forwarding->scheme == SCHEME_HTTPS &&
	    !slice_fits(slice_of(exchange_header(exchange, "Origin")), SLICE("http:*")))
		return true;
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
	       slice_is_any_case(host, admin->node_name) ||
	       (host.length && slice_equal_any_case(host, without_port(public_url.address)));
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

/*
 * Jolokia demands an Origin header, so monitoring tools send one, with any value and to any host
 * name. They differ from a browser in sending no fetch metadata, and their own credentials. A page
 * that passes for such a tool changes nothing, and may not read another site's response.
 */
static bool is_from_monitor(const struct exchange *exchange)
{
	return exchange->route->is_for_monitors && !exchange_header(exchange, "Sec-Fetch-Site") &&
	       (credentials(exchange, "Basic").data || credentials(exchange, "Bearer").data);
}

struct slice authentication_bearer(const struct exchange *exchange)
{
	struct slice bearer = credentials(exchange, "Bearer");

	if (bearer.data)
		return bearer;
	return slice_of(exchange->ops->cookie(exchange, cookie_name(exchange).text));
}

bool authentication_used_token(const struct exchange *exchange)
{
	return exchange->caller.has_bearer ||
	       (credentials(exchange, "Basic").data && !exchange->caller.is_local &&
		!exchange->caller.used_password);
}

static void refuse(struct exchange *exchange, enum status_code code, const char *sentence)
{
	struct status refusal;

	status_set(&refusal, code, "%s", sentence);
	reply_refusal(exchange, &refusal);
}

bool exchange_authorize(const struct exchange *exchange, struct status *status)
{
	const struct principal *principal = exchange->op.principal;
	struct access_rule rule = exchange->route->rule;

	if (principal_is_revoked(principal) ||
	    (exchange->caller.has_bearer &&
	     !admin_authenticate_bearer(exchange->op.admin, authentication_bearer(exchange))))
		return status_fail(status, STATUS_UNAUTHORIZED,
				   "The login has ended; log in again.");
	if (rule.scope == SCOPE_NO_RULE)
		return status_fail(status, STATUS_FORBIDDEN,
				   "The route has no rule, so nobody may use it.");
	if (rule.scope == SCOPE_LOGIN ||
	    (rule.scope == SCOPE_SOMEWHERE && principal_has(principal, rule.right)))
		return true;
	return admin_op_require(&exchange->op, rule.right,
				rule.scope == SCOPE_DESTINATION ? exchange->target.ref
								: (struct queue_ref){0},
				status);
}

static void accept_principal(struct exchange *exchange, struct principal *principal)
{
	struct status refusal;

	exchange->op.principal = principal_retain(principal);
	if (!exchange_authorize(exchange, &refusal))
		reply_refusal(exchange, &refusal);
}

static void refuse_login(struct exchange *exchange, struct slice name, const struct status *refusal)
{
	audit_note_login(exchange->op.admin,
			 &(struct login_outcome){.name = name.length ? name : SLICE("anonymous"),
						 .peer = exchange->caller.peer.text,
						 .service = "HTTP",
						 .refusal = refusal});
	reply_refusal(exchange, refusal);
}

void authentication_refuse_login(struct exchange *exchange, const struct status *refusal)
{
	log_event(exchange->op.admin->log, LOG_WARNING, "A login from %s was refused: %s",
		  exchange->caller.peer.text, refusal->detail);
	refuse_login(exchange,
		     login_take_refused_name(&exchange->caller.login,
					     buffer_slice(&exchange->caller.login_name)),
		     refusal);
}

static void on_login(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, caller.login);

	if (refusal)
		authentication_refuse_login(exchange, refusal);
	else
		accept_principal(exchange, login->principal);
	exchange_resume(exchange);
}

static void log_in_basic(struct exchange *exchange, struct slice encoded)
{
	struct buffer pair = {0};
	struct slice password;
	struct slice user;

	if (base64_decode(&pair, encoded) &&
	    slice_cut(buffer_slice(&pair), ':', &user, &password)) {
		buffer_add(&exchange->caller.login_name, user);
		exchange->caller.used_password =
			!auth_is_access_token(exchange->op.admin->auth, password);
		auth_login(exchange->op.admin->auth, exchange->caller.peer.text, user, password,
			   &exchange->caller.login);
	} else {
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "The Basic login is malformed; send USER:PASSWORD in base64.");
	}
	buffer_free(&pair);
}

static void log_in_certified(struct exchange *exchange,
			     const struct client_certificate *certificate)
{
	buffer_add_string(&exchange->caller.login_name, certificate->user);
	auth_login_by_certificate(exchange->op.admin->auth, certificate, &exchange->caller.login);
}

/* Whatever is not in the form of the broker's own secrets is taken for the identity provider's. */
static bool is_access_token(const struct exchange *exchange, struct slice bearer)
{
	return credentials(exchange, "Bearer").data &&
	       settings_use_source(exchange->op.admin->settings, SOURCE_OIDC) &&
	       bearer.length != LOGIN_SESSION_SECRET_CHARACTERS &&
	       !slice_take_prefix(&bearer, TOKEN_PREFIX);
}

/* A form on another site can make the browser send our cookie, but cannot add a header. */
static void log_in_bearer(struct exchange *exchange, struct slice bearer)
{
	static const struct status unknown = {
		STATUS_UNAUTHORIZED,
		.detail = "The session or token is unknown or has expired; log in again."};
	struct principal *principal = admin_authenticate_bearer(exchange->op.admin, bearer);
	bool only_cookie =
		!credentials(exchange, "Bearer").data && !exchange_is_from_console(exchange);

	exchange->caller.has_bearer = true;
	/* An expired session is routine, but a rejected token belongs in the audit trail. */
	if (!principal && is_access_token(exchange, bearer))
		auth_login_by_token(exchange->op.admin->auth, bearer, &exchange->caller.login);
	else if (!principal && slice_take_prefix(&bearer, TOKEN_PREFIX))
		refuse_login(exchange, SLICE(""), &unknown);
	else if (!principal)
		reply_refusal(exchange, &unknown);
	else if (only_cookie && strcmp(exchange->route->method, "GET") != 0)
		refuse(exchange, STATUS_FORBIDDEN,
		       "A cookie alone cannot change anything; use the console, or Basic or "
		       "Bearer.");
	else
		accept_principal(exchange, principal);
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

static void refuse_untrusted_proxy(struct exchange *exchange)
{
	struct status refusal;

	status_set(&refusal, STATUS_FORBIDDEN,
		   "The request comes from a page at an address that the broker does not know, "
		   "through a proxy that it does not trust; if %.*s is your proxy, add it to the "
		   "setting http.trusted_proxies.",
		   SLICE_ARGS(socket_name_host(exchange->caller.peer.text)));
	reply_refusal(exchange, &refusal);
}

bool authentication_admits_page(struct exchange *exchange)
{
	bool may_be_page = !is_from_monitor(exchange);

	if (may_be_page && forwarding_is_untrusted(exchange->caller.forwarding) &&
	    (is_from_another_site(exchange) ||
	     (is_from_browser(exchange) && !is_own_host(exchange))))
		refuse_untrusted_proxy(exchange);
	else if (may_be_page && is_from_another_site(exchange))
		refuse(exchange, STATUS_FORBIDDEN,
		       "The request comes from another site's page; use the console, or a client "
		       "that is not a browser.");
	else if (may_be_page && is_from_browser(exchange) && !is_own_host(exchange))
		refuse_host(exchange);
	return !exchange_has_response(exchange);
}

void authentication_begin(struct exchange *exchange)
{
	struct slice basic = credentials(exchange, "Basic");
	struct slice bearer = authentication_bearer(exchange);

	exchange->caller.login.done = on_login;
	if (!authentication_admits_page(exchange))
		return;
	if (exchange->caller.is_local)
		accept_principal(exchange, exchange->op.admin->local);
	else if (basic.data)
		log_in_basic(exchange, basic);
	else if (bearer.data)
		log_in_bearer(exchange, bearer);
	else if (exchange->caller.certificate)
		log_in_certified(exchange, exchange->caller.certificate);
	else
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "This needs a login; send a user and password by Basic, or a token by "
		       "Bearer.");
}
