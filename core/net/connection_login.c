/*
 * Logs a messaging client in: by password, SCRAM or certificate, or anonymously. Loop thread. Every
 * outcome is reported to `note_login` before the protocol gets it.
 */
#include "auth/tls/certificates.h"
#include "net/connection.h"

static void note(struct connection *connection, const struct status *refusal)
{
	const struct messaging_options *options = &connection->messaging->options;
	struct slice name = !refusal            ? slice_of(connection->login.principal->name)
			    : connection->scram ? scram_name(connection->scram)
						: slice_of(connection->login_name);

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
