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

static void reply(struct amqp_client *client, enum pnx_sasl_state state)
{
	pn_transport_t *wire = client->engine.driver.transport;
	struct slice bytes = buffer_slice(&client->sasl_reply);

	pnx_sasl_set_bytes_out(wire, bytes.length || state == SASL_POSTED_CHALLENGE
					     ? bytes_of_slice(bytes)
					     : pn_bytes_null);
	pnx_sasl_set_desired_state(wire, state);
}

void amqp_sasl_conclude(struct amqp_client *client, const struct status *refusal)
{
	pn_transport_t *wire = client->engine.driver.transport;

	if (!refusal) {
		pnx_sasl_set_succeeded(wire, client->principal->name, NULL);
		client->engine.gate.stage = GATE_PLAIN_HEADER;
	} else if (refusal->code == STATUS_UNAUTHORIZED || refusal->code == STATUS_FORBIDDEN) {
		pnx_sasl_set_failed(wire);
	} else {
		pn_sasl_done(pn_sasl(wire), PN_SASL_TEMP);
	}
	reply(client, SASL_POSTED_OUTCOME);
}

static void refuse(struct amqp_client *client, const struct status *reason)
{
	amqp_sasl_conclude(client, reason);
	amqp_fail(client, NULL, reason);
}

static void challenge(struct amqp_client *client)
{
	client->engine.gate.stage = GATE_SASL_FRAME;
	reply(client, SASL_POSTED_CHALLENGE);
}

/* A PLAIN message is the authorization identity, user name and password, separated by NULs. */
static void take_plain(struct amqp_client *client, struct slice message)
{
	static const struct status malformed = {
		STATUS_UNAUTHORIZED, .detail =
					     "The login for PLAIN is malformed, or names a second "
					     "user; send a name and a password."};
	struct transport *transport = client->engine.transport;
	struct slice acting_as;
	struct slice name;
	struct slice password;

	if (slice_cut(message, '\0', &acting_as, &message) &&
	    slice_cut(message, '\0', &name, &password) &&
	    (!acting_as.length || slice_equal(acting_as, name)))
		transport->log_in(transport, name, password);
	else
		refuse(client, &malformed);
}

static void take_response(pn_transport_t *wire, const pn_bytes_t *response)
{
	struct amqp_client *client = pnx_sasl_get_context(wire);
	struct transport *transport = client->engine.transport;

	if (!client->uses_scram) {
		take_plain(client, slice_of_bytes(*response));
		return;
	}
	client->sasl_reply.length = 0;
	transport->continue_scram(transport, slice_of_bytes(*response), &client->sasl_reply);
	if (client->phase == AMQP_GREETING && !client->principal)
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

static void take_choice(pn_transport_t *wire, const char *mechanism, const pn_bytes_t *response)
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
		take_response(wire, response);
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

void amqp_sasl_offer(struct amqp_client *client)
{
	static const pnx_sasl_implementation ours = {
		.free = do_nothing,
		.list_mechanisms = list_mechanisms,
		.init_server = start,
		.prepare_write = do_nothing,
		.process_init = take_choice,
		.process_response = take_response,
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
