/*
 * The life cycle of an AMQP connection: open, Proton's events, errors and close. Loop thread. The
 * session is ended only from receive() or closed(), never from one of its own events.
 */
#include "proto/amqp/client.h"

#include <proton/event.h>

#include "base/version.h"
#include "proto/amqp/amqp.h"

enum {
	SASL_LINGER_MS = 2000
};

void amqp_wake(struct amqp_client *client)
{
	client->engine.transport->wake(client->engine.transport);
}

static void put_property(pn_data_t *map, const char *key, const char *text)
{
	pn_data_put_symbol(map, bytes_of_slice(slice_of(key)));
	if (text)
		pn_data_put_string(map, bytes_of_slice(slice_of(text)));
	else
		pn_data_put_bool(map, true);
}

static void open_our_end(struct amqp_client *client, bool fails)
{
	pn_connection_t *connection = client->engine.driver.connection;
	pn_data_t *properties = pn_connection_properties(connection);

	pn_connection_set_container(connection, client->ops->identity(client->options->broker));
	amqp_put_symbols(pn_connection_offered_capabilities(connection),
			 "ANONYMOUS-RELAY DELAYED_DELIVERY SHARED-SUBS " SOLE_CONNECTION);
	pn_data_put_map(properties);
	pn_data_enter(properties);
	put_property(properties, "product", "Penstock");
	put_property(properties, "version", PENSTOCK_VERSION);
	put_property(properties, "topic-prefix", AMQP_TOPIC_PREFIX);
	if (fails)
		put_property(properties, "amqp:connection-establishment-failed", NULL);
	pn_data_exit(properties);
	pn_connection_open(connection);
}

/* May run inside a session event, so ending the session is left to receive(). */
static void start_closing(struct amqp_client *client)
{
	client->phase = AMQP_CLOSING;
	if (client->session)
		client->ops->set_writable(client->session, false);
	amqp_wake(client);
}

void amqp_fail(struct amqp_client *client, const char *condition, const struct status *reason)
{
	if (client->phase >= AMQP_CLOSING)
		return;
	protocol_log_closing(client->options, client->engine.transport, "AMQP", reason);
	if (client->phase < AMQP_SERVING)
		open_our_end(client, true);
	amqp_set_condition(pn_connection_condition(client->engine.driver.connection), condition,
			   reason);
	start_closing(client);
}

static void on_refused(void *context, const struct status *reason)
{
	amqp_fail(context, NULL, reason);
}

static void on_terminated(void *context, const struct status *reason)
{
	amqp_fail(context,
		  reason->code == STATUS_FORBIDDEN || reason->code == STATUS_UNAUTHORIZED
			  ? NULL
			  : "amqp:connection:forced",
		  reason);
	amqp_forget_links(context);
}

static void on_resumed(void *context)
{
	amqp_wake(context);
}

static const struct session_events events = {
	.deliver = amqp_deliver,
	.exhausted = amqp_exhausted,
	.cancelled = amqp_cancelled,
	.refused = on_refused,
	.resumed = on_resumed,
	.terminated = on_terminated,
};

static bool is_qpid_jms(pn_connection_t *connection)
{
	struct buffer encoded = {0};

	amqp_add_data(&encoded, pn_connection_remote_properties(connection));

	bool matches = slice_is(encoding_payload(encoding_find(buffer_slice(&encoded), "product")),
				"QpidJMS");

	buffer_free(&encoded);
	return matches;
}

static void open_session(struct amqp_client *client)
{
	pn_connection_t *connection = client->engine.driver.connection;
	struct session_spec spec = {
		.protocol = "amqp",
		.peer = slice_of(client->engine.transport->peer),
		.principal = client->principal,
		.client_id = slice_of(pn_connection_remote_container(connection)),
		.events = &events,
		.context = client,
		.allows_shared_client_id = !amqp_has_symbol(
			pn_connection_remote_desired_capabilities(connection), SOLE_CONNECTION),
		.own_temporary_names = true,
		.declares_producers = true,
	};
	struct status refusal;

	client->is_qpid_jms = is_qpid_jms(connection);
	if (idiom_check(&amqp_idioms, "Host name",
			slice_of(pn_connection_remote_hostname(connection)), &refusal))
		client->session = client->ops->open(client->options->broker, &spec, &refusal);
	if (!client->session) {
		amqp_fail(client, NULL, &refusal);
		return;
	}
	client->phase = AMQP_SERVING;
	open_our_end(client, false);
	engine_start_heart_beats(&client->engine);
}

static void logged_in(void *state, struct principal *principal, const struct status *refusal)
{
	struct amqp_client *client = state;

	if (client->phase > AMQP_LOGGING_IN)
		return;
	if (!refusal)
		client->principal = principal_retain(principal);
	if (client->phase == AMQP_AWAITING_LOGIN)
		amqp_sasl_finish(client, refusal);
	if (refusal)
		amqp_fail(client, NULL, refusal);
	else if (client->phase == AMQP_LOGGING_IN)
		open_session(client);
	amqp_wake(client);
}

static void on_open(struct amqp_client *client)
{
	if (client->principal) {
		open_session(client);
		return;
	}
	client->phase = AMQP_LOGGING_IN;
	client->engine.transport->log_in(client->engine.transport, SLICE(""), SLICE(""));
}

static void on_drain(struct request *request, const struct status *refusal)
{
	struct amqp_client *client = CONTAINER_OF(request, struct amqp_client, drain);

	if (!refusal && client->phase == AMQP_DRAINING)
		start_closing(client);
}

/* Parked sends stay parked, even if the client disconnects before they are stored. */
static void on_close(struct amqp_client *client)
{
	client->phase = AMQP_DRAINING;
	amqp_on_end(client, NULL);
	client->drain.done = on_drain;
	client->ops->drain(client->session, &client->drain);
}

/* Proton raises the event for a peer's `flow` first, and later ones for its own transfers. */
static void on_flow(struct amqp_link *link)
{
	struct amqp_client *client = link->client;

	if (link->attached && pn_link_is_receiver(link->proton)) {
		amqp_grant_credit(link);
	} else if (link->attached) {
		if (client->flow.length)
			engine_answer_empty_drain(&client->engine, link->proton, link->handle,
						  client->flow);
		amqp_schedule_flow(link);
	}
	client->flow = (struct slice){0};
}

static void on_link_event(pn_event_t *event, struct amqp_link *link)
{
	pn_event_type_t type = pn_event_type(event);

	if (type == PN_LINK_REMOTE_CLOSE || type == PN_LINK_REMOTE_DETACH)
		amqp_on_detach(link, type == PN_LINK_REMOTE_CLOSE);
	else if (type == PN_DELIVERY && pn_delivery_readable(pn_event_delivery(event)))
		amqp_on_transfer(link, pn_event_delivery(event));
	else if (type == PN_DELIVERY && link->attached && link->handler->update)
		link->handler->update(link, pn_event_delivery(event));
	else if (type == PN_LINK_FLOW)
		on_flow(link);
}

static void on_event(struct amqp_client *client, pn_event_t *event)
{
	pn_event_type_t type = pn_event_type(event);
	pn_link_t *proton = pn_event_link(event);

	if (type == PN_CONNECTION_REMOTE_OPEN && client->phase == AMQP_AWAITING_LOGIN)
		on_open(client);
	if (client->phase != AMQP_SERVING)
		return;
	if (type == PN_CONNECTION_REMOTE_CLOSE)
		on_close(client);
	else if (type == PN_SESSION_REMOTE_OPEN)
		pn_session_open(pn_event_session(event));
	else if (type == PN_SESSION_REMOTE_CLOSE)
		amqp_on_end(client, pn_event_session(event));
	else if (type == PN_LINK_REMOTE_OPEN)
		amqp_on_attach(client, proton);
	else if (proton && pn_link_get_context(proton))
		on_link_event(event, pn_link_get_context(proton));
}

static void handle_events(struct amqp_client *client)
{
	for (pn_event_t *event; (event = pn_connection_driver_next_event(&client->engine.driver));)
		on_event(client, event);
}

static void process_and_flush(struct amqp_client *client)
{
	do {
		handle_events(client);
		engine_flush(&client->engine);
		if (client->phase == AMQP_SERVING)
			amqp_resume_deliveries(client);
	} while (pn_connection_driver_has_event(&client->engine.driver));
}

static void end_session(struct amqp_client *client)
{
	list_each(link, &client->links, struct amqp_link, link)
		if (link->consumer && link->durable_expires)
			link->handler->stop(link, false, NULL);
	amqp_forget_links(client);
	if (client->session)
		client->ops->end(client->session, client->ending);
}

static void close_transport(struct amqp_client *client)
{
	client->phase = AMQP_CLOSED;
	client->engine.transport->close(client->engine.transport);
}

/*
 * A client that handles frames and the end of the stream on different threads can see the end
 * first, and report a lost connection instead of a wrong login. So the client gets time to close
 * first. Its input is discarded, and the deadline for a login still applies.
 */
static void linger(struct amqp_client *client)
{
	client->phase = AMQP_LINGERING;
	client->engine.transport->keep_alive(client->engine.transport, 0, SASL_LINGER_MS);
}

static void close_when_settled(struct amqp_client *client)
{
	struct engine *engine = &client->engine;

	end_session(client);
	if (!list_empty(&client->replies))
		return;
	/* Version negotiation: answer an unsupported protocol header with a supported one. */
	if (engine->validator.stage == EXPECT_ANY_HEADER)
		engine->transport->write(engine->transport, SLICE(AMQP_SASL_HEADER));
	pn_connection_close(engine->driver.connection);
	engine_flush(engine);
	if (client->sasl_failed)
		linger(client);
	else
		close_transport(client);
}

static bool is_reading(const struct amqp_client *client)
{
	return (client->phase == AMQP_AWAITING_LOGIN &&
		client->engine.validator.stage != EXPECT_LOGIN_RESULT) ||
	       client->phase == AMQP_SERVING;
}

/* False if more input is needed or, with `*pause_reading` set, if flow control holds a transfer. */
static bool take_frame(struct amqp_client *client, struct slice *input, bool *pause_reading)
{
	struct amqp_fault fault;
	struct amqp_frame frame;
	bool valid = validator_peek(&client->engine.validator, *input, &frame, &fault);

	*pause_reading =
		valid && frame.code == AMQP_TRANSFER && client->session &&
		protocol_holds_send(client->engine.transport, client->ops, client->session);
	if (*pause_reading || (valid && !frame.bytes.length))
		return false;
	*input = slice_skip(*input, frame.bytes.length);
	if (!valid || !engine_feed(&client->engine, &frame, &fault))
		amqp_fail(client, fault.condition, &fault.status);
	if (frame.code == AMQP_FLOW)
		client->flow = frame.fields;
	handle_events(client);
	client->flow = (struct slice){0};
	/* Proton moves to its next layer, or opens a session's window, only when it writes. */
	if (client->phase == AMQP_AWAITING_LOGIN || frame.code == AMQP_BEGIN) {
		engine_flush(&client->engine);
		handle_events(client);
	}
	return true;
}

static struct receive_result receive(void *state, struct slice input)
{
	struct amqp_client *client = state;
	struct slice rest = input;
	bool pause_reading = false;

	/* Flush first, since the input may withdraw credit that queued deliveries rely on. */
	process_and_flush(client);
	while (is_reading(client) && take_frame(client, &rest, &pause_reading))
		;
	process_and_flush(client);
	if (client->phase == AMQP_CLOSING)
		close_when_settled(client);
	if (client->phase == AMQP_LINGERING)
		return (struct receive_result){.used_bytes = input.length};

	size_t backlog_bytes = engine_backlog_bytes(&client->engine);

	client->large_backlog_bytes = MIN(client->large_backlog_bytes, backlog_bytes);
	return (struct receive_result){
		.used_bytes = input.length - rest.length,
		.pause_reading = pause_reading || !is_reading(client),
		.partial_bytes = client->incoming_bytes,
		.unsent_bytes = backlog_bytes,
		.large_bytes = client->large_backlog_bytes,
		.confirms_pending = !list_empty(&client->replies),
	};
}

static void *open_client(struct transport *transport, const struct protocol_options *options)
{
	struct amqp_client *client = NEW(struct amqp_client);

	client->options = options;
	client->ops = options->session_ops;
	list_init(&client->links);
	list_init(&client->replies);
	list_init(&client->flow_pending);
	engine_init(&client->engine, transport, false, options->amqp_idle_ms);
	amqp_sasl_start(client);
	transport->keep_alive(transport, 0, options->amqp_idle_ms);
	return client;
}

static void drained(void *state)
{
	struct amqp_client *client = state;

	client->engine.backed_up = false;
	amqp_wake(client);
}

static void send_heart_beat(void *state)
{
	struct amqp_client *client = state;

	engine_send_heart_beat(&client->engine);
}

static void timed_out(void *state, const struct status *reason)
{
	struct amqp_client *client = state;

	client->ending = ENDING_LOST;
	if (client->phase == AMQP_LINGERING)
		close_transport(client);
	else
		amqp_fail(client, "amqp:resource-limit-exceeded", reason);
}

static void closed(void *state)
{
	struct amqp_client *client = state;

	if (client->phase == AMQP_SERVING)
		client->ending = ENDING_LOST;
	client->phase = AMQP_CLOSED;
	end_session(client);
	client->ops->free(client->session);
	request_abandon(&client->drain);
	amqp_free_links(client);
	engine_free(&client->engine);
	principal_release(client->principal);
	id_map_free(&client->transactions);
	buffer_free(&client->sasl_reply);
	buffer_free(&client->out);
	free(client);
}

const struct protocol amqp_protocol = {
	.open = open_client,
	.receive = receive,
	.logged_in = logged_in,
	.drained = drained,
	.send_heart_beat = send_heart_beat,
	.timed_out = timed_out,
	.closed = closed,
};
