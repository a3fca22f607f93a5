/* Who may come in: logins, the console's session, and the guard against other sites' pages. */

#include "base/base64.h"
#include "handlers.h"
#include "output.h"

#define COOKIE "penstock_session"
#define COOKIE_ATTRIBUTES "; Path=/api; HttpOnly; SameSite=Strict"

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
	return slice_of(MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND, COOKIE));
}

static void refuse(struct exchange *exchange, enum status_code code, const char *sentence)
{
	struct status refusal;

	status_set(&refusal, code, "%s", sentence);
	reply_refusal(exchange, &refusal);
}

static void on_login(struct login *login, const struct status *refusal)
{
	struct exchange *exchange = CONTAINER_OF(login, struct exchange, login);

	if (refusal) {
		log_event(exchange->call.admin->log, LOG_WARNING, "A login from %s was refused: %s",
			  exchange->peer.text, refusal->detail);
		reply_refusal(exchange, refusal);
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
		exchange->call.user = slice_to_string(user);
		exchange->login.done = on_login;
		admin_log_in(exchange->call.admin, user, password, &exchange->login);
	} else {
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "The Basic login is malformed; send USER:PASSWORD in base64.");
	}
	buffer_free(&pair);
}

static void show_ticket(struct exchange *exchange, struct slice ticket)
{
	const char *user = admin_ticket_user(exchange->call.admin, ticket);

	if (user)
		exchange->call.user = slice_to_string(slice_of(user));
	else
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "The session is unknown or has expired; log in again.");
}

void gate_admit(struct exchange *exchange)
{
	struct slice basic = credentials(exchange, "Basic");
	struct slice ticket = ticket_of(exchange);

	if (is_from_another_site(exchange))
		refuse(exchange, STATUS_FORBIDDEN,
		       "The request comes from another site's page; use the console, or a client "
		       "that is not a browser.");
	else if (exchange->local)
		exchange->call.user = slice_to_string(SLICE("local"));
	else if (basic.data)
		log_in(exchange, basic);
	else if (ticket.data)
		show_ticket(exchange, ticket);
	else
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "This needs a login; send a user and password by Basic, or a token by "
		       "Bearer.");
}

bool gate_still_admits(const struct exchange *exchange)
{
	return exchange->local || credentials(exchange, "Basic").data ||
	       admin_ticket_user(exchange->call.admin, ticket_of(exchange));
}

static json_t *session_json(const struct exchange *exchange)
{
	return json_pack("{s:o}", "user", output_text(slice_of(exchange->call.user)));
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
	struct buffer cookie = {0};

	if (!exchange->local && !credentials(exchange, "Basic").data) {
		json_decref(session);
		refuse(exchange, STATUS_UNAUTHORIZED,
		       "A token cannot renew itself; log in with the password.");
		return;
	}
	admin_issue_ticket(&exchange->call, &ticket);
	if (exchange_is_from_console(exchange))
		buffer_printf(&cookie, COOKIE "=%s; Max-Age=%d" COOKIE_ATTRIBUTES,
			      buffer_string(&ticket), TICKET_LIFE_SECONDS);
	else
		output_set(session, "token", output_text(buffer_slice(&ticket)));
	reply_json(exchange, MHD_HTTP_CREATED, session);
	if (cookie.length)
		reply_header(exchange, "Set-Cookie", buffer_string(&cookie));
	buffer_free(&ticket);
	buffer_free(&cookie);
}

void close_session(struct exchange *exchange)
{
	admin_revoke_ticket(&exchange->call, ticket_of(exchange));
	reply_no_content(exchange);
	reply_header(exchange, "Set-Cookie", COOKIE "=; Max-Age=0" COOKIE_ATTRIBUTES);
}
