/*
 * Logs a messaging client in: by password, access token, SCRAM or certificate, or anonymously. Loop
 * thread. Every outcome is reported to `note_login` before the protocol gets it.
 */
#include <sys/resource.h>

#include "auth/tls/certificates.h"
#include "net/connection.h"

enum {
	MAX_LATE_LOGINS = 1000,
	DESCRIPTORS_PER_LATE_LOGIN = 8, /* so that they leave most descriptors to other clients */
};

static size_t max_late_logins(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		return MAX_LATE_LOGINS;
	return MIN(MAX_LATE_LOGINS, files.rlim_cur / DESCRIPTORS_PER_LATE_LOGIN);
}

void connection_end_late_login(struct connection *connection)
{
	connection->transport.may_log_in_late = false;
	connection->messaging->late_login_count -= link_listed(&connection->in_late_logins);
	link_remove(&connection->in_late_logins);
}

/* The oldest gives way, so that peers which never log in cannot keep the places for themselves. */
static void time_out_oldest(struct messaging *messaging)
{
	struct connection *oldest =
		list_first(&messaging->late_logins, struct connection, in_late_logins);

	connection_end_late_login(oldest);
	oldest->log_in_by_ms = messaging->now_ms;
	oldest->timer_due = true;
	oldest->transport.wake(&oldest->transport);
}

bool connection_extend_login(struct connection *connection)
{
	struct messaging *messaging = connection->messaging;

	if (!connection->transport.may_log_in_late || !connection->idle_timeout_ms ||
	    connection->backed_up)
		return false;
	connection->log_in_by_ms = messaging->now_ms + messaging->options.login_ms;
	if (link_listed(&connection->in_late_logins))
		return true;
	list_append(&messaging->late_logins, &connection->in_late_logins);
	if (++messaging->late_login_count > max_late_logins())
		time_out_oldest(messaging);
	return true;
}

static void note(struct connection *connection, const struct status *refusal)
{
	const struct messaging_options *options = &connection->messaging->options;
	struct slice given = connection->scram ? scram_name(connection->scram)
					       : slice_of(connection->login_name);
	struct slice name = refusal ? login_take_refused_name(&connection->login, given)
				    : slice_of(connection->login.principal->name);

	options->note_login(options->context,
			    &(struct login_outcome){.name = name.length ? name : SLICE("anonymous"),
						    .peer = connection->peer.text,
						    .service = "messaging",
						    .refusal = refusal});
	free(connection->login_name);
	connection->login_name = NULL;
}

static void on_login(struct login *login, const struct status *refusal)
{
	struct connection *connection = CONTAINER_OF(login, struct connection, login);

	refusal = auth_refusal_for_messaging(connection->messaging->options.auth, refusal);
	note(connection, refusal);
	if (!refusal)
		connection->log_in_by_ms = 0;
	connection->protocol->logged_in(connection->state, refusal ? NULL : login->principal,
					refusal);
}

void connection_log_in(struct transport *transport, struct slice name, struct slice password)
{
	struct connection *connection = connection_of(transport);
	const struct messaging_options *options = &connection->messaging->options;
	struct status refusal;

	/* A late attempt has the usual time to succeed, and no more. */
	if (transport->may_log_in_late && connection->log_in_by_ms)
		connection->log_in_by_ms = connection->messaging->now_ms + options->login_ms;
	connection_end_late_login(connection);
	connection->login.done = on_login;
	if (name.length || password.length) {
		connection->login_name = slice_to_string(name);
		auth_login(options->auth, connection->peer.text, name, password,
			   &connection->login);
		return;
	}
	struct client_certificate *certified = client_certificate_of(connection->stream.tls);

	if (certified) {
		connection->login_name = slice_to_string(slice_of(certified->user));
		auth_login_by_certificate(options->auth, certified, &connection->login);
		client_certificate_free(certified);
		return;
	}
	status_set(&refusal, STATUS_UNAUTHORIZED,
		   "This broker needs a login; give a user name and password, or turn on "
		   "auth.anonymous.");
	connection->login.principal = connection->messaging->anonymous;
	on_login(&connection->login, options->anonymous ? NULL : &refusal);
}

void connection_continue_scram(struct transport *transport, struct slice message,
			       struct buffer *reply)
{
	struct connection *connection = connection_of(transport);

	connection->login.done = on_login;
	auth_step_scram(connection->messaging->options.auth, connection->peer.text,
			&connection->scram, message, reply, &connection->login);
}

struct auth_methods connection_auth_methods(struct transport *transport)
{
	struct connection *connection = connection_of(transport);
	const struct messaging_options *options = &connection->messaging->options;
	struct client_certificate *certified = client_certificate_of(connection->stream.tls);
	struct auth_methods methods = {.anonymously = options->anonymous,
				       .by_certificate = certified,
				       .by_scram = auth_offers_scram(options->auth)};

	client_certificate_free(certified);
	return methods;
}
