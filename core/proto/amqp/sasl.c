/*
 * Server-side SASL against the broker's own users. Loop thread. Only this file uses Proton's SASL
 * plugin interface, which Proton documents as internal.
 */
#include <proton/sasl.h>
#include <proton/sasl_plugin.h>
#include <stdio.h>

#include "base/text.h"
#include "proto/amqp/client.h"

#define SCRAM "SCRAM-SHA-256"

static const char *list_mechanisms(pn_transport_t *wire)
{
	struct amqp_client *client = pnx_sasl_get_context(wire);

	return client->mechanisms;
}

static bool start(pn_transport_t *wire)
{
	pnx_sasl_set_desired_state(wire, SASL_POSTED_MECHANISMS);
	return true;
}

static void send_sasl_frame(struct amqp_client *client, enum pnx_sasl_state state)
{
	pn_transport_t *wire = client->engine.driver.transport;
	struct slice bytes = buffer_slice(&client->sasl_reply);

	pnx_sasl_set_bytes_out(wire, bytes.length || state == SASL_POSTED_CHALLENGE
					     ? bytes_of_slice(bytes)
					     : pn_bytes_null);
	pnx_sasl_set_desired_state(wire, state);
}

void amqp_sasl_finish(struct amqp_client *client, const struct status *refusal)
{
	pn_transport_t *wire = client->engine.driver.transport;

	client->sasl_failed = refusal;
	if (!refusal) {
		pnx_sasl_set_succeeded(wire, client->principal->name, NULL);
		client->engine.validator.stage = EXPECT_AMQP_HEADER;
	} else if (refusal->code == STATUS_UNAUTHORIZED || refusal->code == STATUS_FORBIDDEN) {
		pnx_sasl_set_failed(wire);
	} else {
		pn_sasl_done(pn_sasl(wire), PN_SASL_TEMP);
	}
	send_sasl_frame(client, SASL_POSTED_OUTCOME);
}

static void refuse(struct amqp_client *client, const struct status *reason)
{
	amqp_sasl_finish(client, reason);
	amqp_fail(client, NULL, reason);
}

static void challenge(struct amqp_client *client)
{
	client->engine.validator.stage = EXPECT_SASL_FRAME;
	send_sasl_frame(client, SASL_POSTED_CHALLENGE);
}

/* A PLAIN message is the authorization identity, user name and password, separated by NULs. */
static void handle_plain(struct amqp_client *client, struct slice message)
{
	static const struct status malformed = {
		.code = STATUS_UNAUTHORIZED,
		.detail = "The login for PLAIN is malformed, or names a second "
			  "user; send a name and a password."};
	struct transport *transport = client->engine.transport;
	struct slice authorization_id;
	struct slice name;
	struct slice password;

	if (slice_cut(message, '\0', &authorization_id, &message) &&
	    slice_cut(message, '\0', &name, &password) &&
	    (!authorization_id.length || slice_equal(authorization_id, name)))
		transport->log_in(transport, name, password);
	else
		refuse(client, &malformed);
}

static void handle_response(pn_transport_t *wire, const pn_bytes_t *response)
{
	struct amqp_client *client = pnx_sasl_get_context(wire);
	struct transport *transport = client->engine.transport;

	if (!client->uses_scram) {
		handle_plain(client, slice_of_bytes(*response));
		return;
	}
	client->sasl_reply.length = 0;
	transport->continue_scram(transport, slice_of_bytes(*response), &client->sasl_reply);
	if (client->phase == AMQP_AWAITING_LOGIN && !client->principal)
		challenge(client);
}

static bool is_offered(const struct amqp_client *client, const char *mechanism)
{
	struct slice rest = slice_of(client->mechanisms);

	for (struct slice name; slice_next_part(&rest, ' ', &name);)
		if (slice_is(name, mechanism))
			return true;
	return false;
}

static void handle_init(pn_transport_t *wire, const char *mechanism, const pn_bytes_t *response)
{
	struct amqp_client *client = pnx_sasl_get_context(wire);
	struct transport *transport = client->engine.transport;
	struct slice chosen = slice_of(mechanism);
	struct status refusal;

	client->uses_scram = slice_is(chosen, SCRAM);
	if (!chosen.length || !is_offered(client, mechanism)) {
		status_set(&refusal, STATUS_UNAUTHORIZED,
			   "It asks for the SASL mechanism \"%.*s\"; choose from %s.",
			   SLICE_ARGS(text_excerpt(chosen)), client->mechanisms);
		refuse(client, &refusal);
	} else if (!client->uses_scram && !slice_is(chosen, "PLAIN")) {
		transport->log_in(transport, SLICE(""), SLICE(""));
	} else if (response->size) {
		handle_response(wire, response);
	} else {
		challenge(client);
	}
}

static void do_nothing(pn_transport_t *wire)
{
	(void)wire;
}

static bool never(pn_transport_t *wire)
{
	(void)wire;
	return false;
}

void amqp_sasl_start(struct amqp_client *client)
{
	static const pnx_sasl_implementation ours = {
		.free = do_nothing,
		.list_mechanisms = list_mechanisms,
		.init_server = start,
		.prepare_write = do_nothing,
		.process_init = handle_init,
		.process_response = handle_response,
		.can_encrypt = never,
	};
	struct auth_methods methods =
		client->engine.transport->auth_methods(client->engine.transport);

	snprintf(client->mechanisms, sizeof(client->mechanisms), "%s%sPLAIN%s",
		 methods.by_certificate ? "EXTERNAL " : "", methods.by_scram ? SCRAM " " : "",
		 methods.anonymously ? " ANONYMOUS" : "");
	pn_sasl(client->engine.driver.transport);
	pnx_sasl_set_implementation(client->engine.driver.transport, &ours, client);
}
