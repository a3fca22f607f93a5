/*
 * A bridge's AMQP 1.0 client. Loop thread. It has one session with one link, and every delivery is
 * sent unsettled.
 */
#include <proton/event.h>
#include <proton/sasl.h>

#include "base/quick_hash.h"
#include "bridge/client.h"
#include "proto/amqp/engine/engine.h"

struct amqp_bridge_client {
	struct bridge_client client;
	struct engine engine;
	pn_link_t *link;
	struct buffer bytes; /* the message being received or sent */
	int unaccepted;
};

static struct amqp_bridge_client *amqp_of(struct bridge_client *client)
{
	return CONTAINER_OF(client, struct amqp_bridge_client, client);
}

static void put_selector(pn_data_t *filters, const char *selector)
{
	pn_data_put_map(filters);
	pn_data_enter(filters);
	pn_data_put_symbol(filters, bytes_of_slice(SLICE("jms-selector")));
	pn_data_put_described(filters);
	pn_data_enter(filters);
	pn_data_put_ulong(filters, AMQP_SELECTOR_CODE);
	pn_data_put_string(filters, bytes_of_slice(slice_of(selector)));
}

static void open_link(struct amqp_bridge_client *self, pn_session_t *session)
{
	const struct bridge_client *client = &self->client;
	const struct bridge_attributes *attributes = &client->attributes;
	bool pulls = bridge_client_pulls(client);
	pn_link_t *link = memory_require(pulls ? pn_receiver(session, REMOTE_SUBSCRIPTION_NAME)
					       : pn_sender(session, REMOTE_SUBSCRIPTION_NAME));
	pn_terminus_t *node = pulls ? pn_link_source(link) : pn_link_target(link);

	pn_terminus_set_address(node, attributes->remote);
	pn_terminus_set_address(pulls ? pn_link_target(link) : pn_link_source(link),
				attributes->local);
	amqp_put_symbols(pn_terminus_capabilities(node),
			 destination_type_names[attributes->remote_type]);
	if (pulls && attributes->remote_type == DESTINATION_TOPIC && !client->spec.is_test) {
		pn_terminus_set_durability(node, PN_DELIVERIES);
		pn_terminus_set_expiry_policy(node, PN_EXPIRE_NEVER);
	}
	if (pulls && *attributes->selector)
		put_selector(pn_terminus_filter(node), attributes->selector);
	pn_link_set_snd_settle_mode(link, PN_SND_UNSETTLED);
	pn_link_open(link);
	self->link = link;
}

static void start(struct bridge_client *client)
{
	const struct bridge_attributes *attributes = &client->attributes;
	struct amqp_bridge_client *self = amqp_of(client);
	struct engine *engine = &self->engine;

	engine_init(engine, client->transport, true, 3 * attributes->heart_beat_ms);

	pn_connection_t *connection = engine->driver.connection;
	pn_session_t *session = memory_require(pn_session(connection));
	pn_sasl_t *sasl = pn_sasl(engine->driver.transport);

	/* Proton advertises half of this timeout, which is the heart-beat interval. */
	pn_transport_set_idle_timeout(engine->driver.transport,
				      (pn_millis_t)(2 * attributes->heart_beat_ms));
	pn_sasl_set_allow_insecure_mechs(sasl, true);
	pn_sasl_allowed_mechs(sasl, *attributes->user ? "PLAIN" : "ANONYMOUS");
	if (*attributes->user) {
		pn_connection_set_user(connection, attributes->user);
		pn_connection_set_password(connection, attributes->password);
	}
	pn_connection_set_container(connection, client->client_id);
	if (bridge_client_pulls(client))
		amqp_put_symbols(pn_connection_desired_capabilities(connection), SOLE_CONNECTION);
	pn_connection_set_hostname(connection, *attributes->virtual_host
						       ? attributes->virtual_host
						       : client->connect_request.endpoint.host);
	pn_connection_open(connection);
	pn_session_open(session);
	open_link(self, session);
	/* The first event binds the connection to its transport. */
	while (pn_connection_driver_next_event(&engine->driver))
		continue;
	engine_flush(engine);
}

static void fail_with(struct amqp_bridge_client *self, bool is_remote_error, const char *what,
		      pn_condition_t *condition)
{
	struct buffer text = {0};

	amqp_add_condition(&text, condition);
	bridge_client_fail(&self->client, is_remote_error && pn_condition_is_set(condition),
			   "The other broker %s: %s", what, buffer_string(&text));
	buffer_free(&text);
}

static void on_open(struct amqp_bridge_client *self)
{
	struct buffer properties = {0};

	amqp_add_data(&properties, pn_connection_remote_properties(self->engine.driver.connection));
	bridge_client_set_product(&self->client, encoding_payload(encoding_find(
							 buffer_slice(&properties), "product")));
	buffer_free(&properties);
	engine_start_heart_beats(&self->engine);
}

static bool is_penstock(const struct amqp_bridge_client *self)
{
	return bridge_client_product_is(&self->client, "Penstock");
}

static void grant_credit(struct amqp_bridge_client *self)
{
	int window = (int)self->client.attributes.window;
	int credit = window - self->unaccepted - pn_link_credit(self->link);

	if (credit > window / 4)
		pn_link_flow(self->link, credit);
}

static void on_attach(struct amqp_bridge_client *self)
{
	struct bridge_client *client = &self->client;
	bool pulls = bridge_client_pulls(client);
	pn_terminus_t *node =
		pulls ? pn_link_remote_source(self->link) : pn_link_remote_target(self->link);
	const char *container = pn_connection_remote_container(self->engine.driver.connection);

	/* An attach with a null terminus is followed by a detach with the error. */
	if (pn_terminus_get_type(node) == PN_UNSPECIFIED || client->ready)
		return;
	if (pulls && *client->attributes.selector && pn_data_size(pn_terminus_filter(node)) <= 1) {
		bridge_client_fail(client, false,
				   "The other broker does not apply the selector; remove it.");
		return;
	}
	if (pulls && !client->spec.is_test)
		grant_credit(self);
	bridge_client_set_ready(
		client, slice_of(is_penstock(self) ? container : ""),
		amqp_read_address(slice_of(client->attributes.remote), (struct address){0}).name);
}

static bool is_redelivered(const struct amqp_sections *sections)
{
	enum {
		HEADER_DELIVERY_COUNT = 4,
		HEADER_FIELDS
	};
	struct slice fields[HEADER_FIELDS];
	uint64_t count;

	encoding_fields(encoding_described(sections->header).value, fields, HEADER_FIELDS);
	return encoding_number(fields[HEADER_DELIVERY_COUNT], &count) && count;
}

static void handle_message(struct amqp_bridge_client *self, pn_delivery_t *delivery)
{
	struct bridge_client *client = &self->client;
	struct incoming_message incoming = {.token = {(const char *)&delivery, sizeof(delivery)}};
	struct slice encoded = buffer_slice(&self->bytes);
	struct amqp_sections sections;
	struct buffer properties = {0};
	struct buffer visited = {0};
	struct status fault;

	if (amqp_read_sections(encoded, &sections, &fault)) {
		/* These two sections include the message-id, and are the same at every delivery. */
		incoming.headers_hash = is_penstock(self)
						? 0
						: quick_hash(sections.application_properties,
							     quick_hash(sections.properties, 0));
		incoming.is_new = is_penstock(self) && !is_redelivered(&sections);
		incoming.visited = encoding_payload(
			encoding_find(encoding_described(sections.application_properties).value,
				      VISITED_PROPERTY));
		visited_append(&visited, incoming.visited, &client->fingerprint);
		amqp_set_property(&properties, &sections, VISITED_PROPERTY, buffer_slice(&visited));
		incoming.message =
			amqp_read_message(self->engine.codec, &sections,
					  local_broker_now_ms(client->spec.broker), &fault);
	}
	/* Penstock's delivery tag is the entry id, which even a message without an id has. */
	if (is_penstock(self))
		incoming.source_id = slice_of_bytes(pn_delivery_tag(delivery));
	else if (incoming.message)
		incoming.source_id = incoming.message->headers.message_id;
	self->unaccepted++;
	bridge_client_deliver(client, &incoming, encoded, &fault);
	buffer_free(&properties);
	buffer_free(&visited);
}

static void on_transfer(struct amqp_bridge_client *self, pn_delivery_t *delivery)
{
	struct bridge_client *client = &self->client;

	engine_receive(delivery, &self->bytes);
	if (self->bytes.length > client->message_bytes + LIMIT_HEAD_BYTES)
		bridge_client_fail(
			client, false,
			"A message there has more than %zu bytes; raise limits.message_bytes, "
			"or remove it.",
			client->message_bytes);
	if (pn_delivery_partial(delivery) || bridge_client_is_closed(client))
		return;
	pn_link_advance(self->link);
	if (pn_delivery_aborted(delivery))
		pn_delivery_settle(delivery);
	else
		handle_message(self, delivery);
	buffer_free(&self->bytes);
}

static void on_outcome(struct amqp_bridge_client *self, pn_delivery_t *delivery)
{
	struct bridge_client *client = &self->client;
	uint64_t state = pn_delivery_remote_state(delivery);
	uint64_t tag = engine_tag(delivery);
	struct buffer refusal = {0};

	if (state != PN_ACCEPTED && state != PN_REJECTED) {
		if (pn_delivery_settled(delivery) || state == PN_RELEASED || state == PN_MODIFIED)
			bridge_client_fail(
				client, false,
				"The other broker gave a message back without a reason.");
		return;
	}
	if (state == PN_REJECTED)
		amqp_add_condition(&refusal,
				   pn_disposition_condition(pn_delivery_remote(delivery)));
	pn_delivery_settle(delivery);
	client->spec.events->on_outcome(client->spec.owner, tag,
					refusal.length ? buffer_string(&refusal) : NULL);
	buffer_free(&refusal);
}

static void on_event(struct amqp_bridge_client *self, pn_event_t *event)
{
	pn_event_type_t type = pn_event_type(event);
	pn_link_t *link = pn_event_link(event);

	if (type == PN_CONNECTION_REMOTE_OPEN)
		on_open(self);
	else if (type == PN_CONNECTION_REMOTE_CLOSE)
		fail_with(self, true, "closed the connection",
			  pn_connection_remote_condition(pn_event_connection(event)));
	else if (type == PN_SESSION_REMOTE_CLOSE)
		fail_with(self, true, "ended the session",
			  pn_session_remote_condition(pn_event_session(event)));
	else if (link && link != self->link)
		bridge_client_fail(&self->client, false,
				   "The other broker attached a link that was not asked for.");
	else if (type == PN_LINK_REMOTE_CLOSE || type == PN_LINK_REMOTE_DETACH)
		fail_with(self, true, "closed the link", pn_link_remote_condition(link));
	else if (type == PN_LINK_REMOTE_OPEN)
		on_attach(self);
	else if (type == PN_DELIVERY && !self->client.ready)
		bridge_client_fail(&self->client, false,
				   "The other broker sent a message without a source.");
	else if (type == PN_DELIVERY && pn_delivery_readable(pn_event_delivery(event)))
		on_transfer(self, pn_event_delivery(event));
	else if (type == PN_DELIVERY && pn_link_is_sender(link))
		on_outcome(self, pn_event_delivery(event));
}

static void handle_events(struct amqp_bridge_client *self)
{
	for (pn_event_t *event; !bridge_client_is_closed(&self->client) &&
				(event = pn_connection_driver_next_event(&self->engine.driver));)
		on_event(self, event);
}

static void check_login(struct amqp_bridge_client *self)
{
	pn_sasl_outcome_t outcome = pn_sasl_outcome(pn_sasl(self->engine.driver.transport));

	if (outcome != PN_SASL_NONE && outcome != PN_SASL_OK)
		bridge_client_fail(&self->client, false,
				   "The other broker refused the login; check user and password.");
	engine_flush(&self->engine);
}

static struct receive_result receive(struct bridge_client *client, struct slice input)
{
	struct amqp_bridge_client *self = amqp_of(client);
	struct slice rest = input;
	struct amqp_fault fault;
	bool pause_reading = false;

	self->engine.backed_up = client->backed_up;
	engine_flush(&self->engine);
	for (struct amqp_frame frame; !bridge_client_is_closed(client);
	     rest = slice_skip(rest, frame.bytes.length)) {
		bool valid = validator_peek(&self->engine.validator, rest, &frame, &fault);

		pause_reading = valid && frame.code == AMQP_TRANSFER && client->ready &&
				!client->spec.events->may_receive(client->spec.owner);
		if (pause_reading || (valid && !frame.bytes.length))
			break;
		if (!valid || !engine_feed(&self->engine, &frame, &fault))
			bridge_client_fail(client, false, "The other broker is at fault. %s",
					   fault.status.detail);
		handle_events(self);
		if (!client->ready)
			check_login(self);
	}
	engine_flush(&self->engine);
	client->backed_up = self->engine.backed_up;
	return (struct receive_result){.used_bytes = input.length - rest.length,
				       .pause_reading = pause_reading};
}

static void send_heart_beat(struct bridge_client *client)
{
	engine_send_heart_beat(&amqp_of(client)->engine);
}

/* Closes only the connection, because closing the link would delete a durable subscription. */
static void disconnect(struct bridge_client *client)
{
	pn_connection_close(amqp_of(client)->engine.driver.connection);
	engine_flush(&amqp_of(client)->engine);
}

static void free_state(struct bridge_client *client)
{
	engine_free(&amqp_of(client)->engine);
	buffer_free(&amqp_of(client)->bytes);
}

static uint32_t credit(struct bridge_client *client)
{
	pn_link_t *link = amqp_of(client)->link;
	int credit = pn_link_queued(link) ? 0 : pn_link_credit(link);

	return (uint32_t)MAX(credit, 0);
}

static void send_message(struct bridge_client *client, const struct outgoing_message *outgoing)
{
	struct amqp_bridge_client *self = amqp_of(client);
	struct engine *engine = &self->engine;
	struct property added[] = {{SLICE(VISITED_PROPERTY), value_string(outgoing->visited)},
				   {SLICE("_AMQ_DUPL_ID"), value_string(outgoing->stable_id)}};
	struct amqp_forwarding forwarding = {
		.to = slice_of(client->attributes.remote),
		.to_type = (enum destination_type)client->attributes.remote_type,
		.stable_id = outgoing->stable_id,
		.with_key = is_penstock(self),
		.properties = added,
		.property_count = bridge_client_product_is(client, "Artemis") ? 2 : 1,
	};
	struct amqp_encoded message =
		amqp_write_message(&self->bytes, engine->codec, outgoing->envelope,
				   local_broker_now_ms(client->spec.broker), &forwarding);

	if (engine_send(engine, self->link, message, outgoing->tag, false))
		client->backed_up |= engine->backed_up;
	buffer_free(&self->bytes);
	bridge_client_wake(client);
}

static void accept_message(struct bridge_client *client, struct slice token)
{
	struct amqp_bridge_client *self = amqp_of(client);
	pn_delivery_t *delivery;

	slice_copy((char *)&delivery, token);
	pn_delivery_update(delivery, PN_ACCEPTED);
	pn_delivery_settle(delivery);
	self->unaccepted--;
	grant_credit(self);
	bridge_client_wake(client);
}

const struct bridge_client_ops amqp_bridge_client_ops = {
	.bytes = sizeof(struct amqp_bridge_client),
	.start = start,
	.receive = receive,
	.send_heart_beat = send_heart_beat,
	.disconnect = disconnect,
	.free = free_state,
	.credit = credit,
	.send = send_message,
	.accept = accept_message,
};
