/*
 * The life cycle of an MQTT connection, and the dispatch of its packets. Loop thread. The session
 * is ended only from receive() or closed(), never from one of its own events.
 */
#include "proto/mqtt/client.h"

#include "base/text.h"
#include "proto/mqtt/mqtt.h"

enum {
	/* The broker delivers no more while this much waits for the client's quota. */
	HELD_BYTES = 256 * KIB,
};

void mqtt_update_writable(struct mqtt_client *client)
{
	if (client->session)
		client->ops->set_writable(client->session,
					  client->phase < MQTT_CLOSING && !client->backed_up &&
						  client->deliveries.held_bytes < HELD_BYTES);
}

void mqtt_write(struct mqtt_client *client, struct slice bytes)
{
	if (client->transport->write(client->transport, bytes))
		return;
	client->backed_up = true;
	mqtt_update_writable(client);
}

void mqtt_write_packet(struct mqtt_client *client, enum mqtt_type type, struct slice body)
{
	struct buffer packet = {0};
	struct status status;

	if (mqtt_packet_bytes(body.length) > client->max_packet_bytes) {
		status_set(&status, STATUS_TOO_LARGE,
			   "A %s needs %zu bytes; raise the client's maximum packet size.",
			   mqtt_type_names[type], mqtt_packet_bytes(body.length));
		mqtt_fail(client, REASON_PACKET_TOO_LARGE, &status);
		return;
	}
	mqtt_add_header(&packet, type, mqtt_fixed_flags(type), body.length);
	buffer_add(&packet, body);
	mqtt_write(client, buffer_slice(&packet));
	buffer_free(&packet);
}

static void start_closing(struct mqtt_client *client)
{
	client->phase = MQTT_CLOSING;
	mqtt_update_writable(client);
	client->transport->wake(client->transport);
}

void mqtt_warn(const struct mqtt_client *client, const char *action, const char *cause)
{
	struct slice id = text_excerpt(client->client_id ? slice_of(client->client_id)
							 : mqtt_asked_id(client));
	struct buffer line = {0};

	buffer_printf(&line, "%s the MQTT connection from %s", action, client->transport->peer);
	if (id.length)
		buffer_printf(&line, ", client id \"%.*s\"", SLICE_ARGS(id));
	buffer_printf(&line, ": %s", cause);
	/* The end of a cause is its remedy, which stays the same when names and numbers change. */
	client->ops->warn_of_client(client->options->broker,
				    slice_hash(id) ^ slice_hash(slice_of(strrchr(cause, ';'))),
				    buffer_string(&line));
	buffer_free(&line);
}

void mqtt_fail(struct mqtt_client *client, enum mqtt_reason reason, const struct status *status)
{
	if (client->phase >= MQTT_CLOSING)
		return;
	if (status->code == STATUS_UNAVAILABLE)
		protocol_log_closing(client->options, client->transport, "MQTT", status);
	else
		mqtt_warn(client, "Closing", status->detail);
	client->last_packet = mqtt_failure_packet(client, reason, status);
	start_closing(client);
}

void mqtt_fail_refused(struct mqtt_client *client, const struct status *status)
{
	mqtt_fail(
		client,
		mqtt_reason_for(client->phase < MQTT_OPEN ? MQTT_CONNACK : MQTT_DISCONNECT, status),
		status);
}

static void on_cancelled(void *context, const struct status *reason)
{
	struct mqtt_source *source = context;
	const struct mqtt_share *share = mqtt_share_of(source);

	source->consumer = NULL;
	if (!share || !share->is_closing)
		mqtt_fail_refused(source->client, reason);
}

static void on_terminated(void *context, const struct status *reason)
{
	mqtt_fail_refused(context, reason);
}

/* MQTT cannot refuse a message with QoS 0 other than by closing the connection. */
static void on_refused(void *context, const struct status *reason)
{
	struct mqtt_client *client = context;

	/* A reply to a deleted temporary destination must not disconnect the responder. */
	if (reason->code == STATUS_GONE)
		mqtt_warn(client, "Dropped a message from", reason->detail);
	else if (reason->code == STATUS_UNAVAILABLE)
		mqtt_fail_refused(client, reason);
	else
		mqtt_fail(client, mqtt_reason_for(MQTT_PUBACK, reason), reason);
}

static void on_resumed(void *context)
{
	struct mqtt_client *client = context;

	client->transport->wake(client->transport);
}

const struct session_events mqtt_events = {
	.deliver = mqtt_deliver,
	.cancelled = on_cancelled,
	.refused = on_refused,
	.resumed = on_resumed,
	.recalled = mqtt_on_recalled,
	.terminated = on_terminated,
};

static bool handle_disconnect(struct mqtt_client *client, const struct mqtt_answer *answer,
			      struct mqtt_fault *fault)
{
	if (mqtt_has(&answer->properties, PROPERTY_SESSION_EXPIRY)) {
		uint32_t seconds = mqtt_number(&answer->properties, PROPERTY_SESSION_EXPIRY, 0);

		if (seconds && !client->expiry_ms)
			return mqtt_fault(
				fault, REASON_PROTOCOL_ERROR,
				"The session was to end with its connection, so DISCONNECT "
				"cannot make it last; give the interval in CONNECT.");
		client->expiry_ms = mqtt_expiry_ms(client, seconds);
		if (client->lasts)
			client->ops->mqtt_set_expiry(client->session, client->expiry_ms);
	}
	client->ops->mqtt_delay_will(client->session,
				     answer->reason == REASON_SUCCESS
					     ? NEVER_MS
					     : MIN(client->will_delay_ms, client->expiry_ms));
	start_closing(client);
	return true;
}

static bool handle_answer(struct mqtt_client *client, const struct mqtt_packet *packet,
			  struct mqtt_fault *fault)
{
	struct mqtt_answer answer;

	if (!mqtt_decode_answer(packet, client->version, &answer, fault))
		return false;
	if (packet->type == MQTT_DISCONNECT)
		return handle_disconnect(client, &answer, fault);
	if (packet->type != MQTT_PUBREL)
		return mqtt_handle_acknowledgement(client, packet->type, &answer, fault);
	mqtt_handle_pubrel(client, answer.packet_id);
	return true;
}

static bool handle_ping(struct mqtt_client *client, const struct mqtt_packet *packet,
			struct mqtt_fault *fault)
{
	if (packet->body.length)
		return mqtt_fault(fault, REASON_MALFORMED, "A PINGREQ has a body; send it empty.");
	mqtt_write_packet(client, MQTT_PINGRESP, (struct slice){0});
	return true;
}

static bool handle(struct mqtt_client *client, const struct mqtt_packet *packet,
		   struct mqtt_fault *fault)
{
	if (!mqtt_check_flags(packet, client->version, fault))
		return false;
	if (client->phase == MQTT_AWAITING_CONNECT)
		return mqtt_handle_connect(client, packet, fault);
	if (client->phase == MQTT_AWAITING_AUTH)
		return mqtt_handle_auth(client, packet, fault);
	switch (packet->type) {
	case MQTT_PUBLISH:
		return mqtt_handle_publish(client, packet, fault);
	case MQTT_PUBACK:
	case MQTT_PUBREC:
	case MQTT_PUBREL:
	case MQTT_PUBCOMP:
	case MQTT_DISCONNECT:
		return handle_answer(client, packet, fault);
	case MQTT_SUBSCRIBE:
	case MQTT_UNSUBSCRIBE:
		return mqtt_handle_filters(client, packet, fault);
	case MQTT_PINGREQ:
		return handle_ping(client, packet, fault);
	case MQTT_AUTH:
		return mqtt_fault(fault,
				  client->has_authentication_method ? REASON_IMPLEMENTATION_SPECIFIC
								    : REASON_PROTOCOL_ERROR,
				  "Penstock does not support authenticating again; connect again.");
	default:
		return mqtt_fault(
			fault, packet->type ? REASON_PROTOCOL_ERROR : REASON_MALFORMED,
			"A client cannot send a %s on an open connection; check the client.",
			mqtt_type_names[packet->type]);
	}
}

static bool takes_packets(const struct mqtt_client *client)
{
	return (client->phase <= MQTT_AWAITING_AUTH || client->phase == MQTT_OPEN) &&
	       client->answer_count < MQTT_MAX_ANSWERS;
}

static bool holds_send(struct mqtt_client *client)
{
	return client->phase == MQTT_OPEN &&
	       protocol_holds_send(client->transport, client->ops, client->session);
}

/* Handles the whole packets at the start of the input. False if flow control holds one back. */
static bool handle_packets(struct mqtt_client *client, struct slice *input)
{
	struct mqtt_packet packet;
	struct mqtt_fault fault;

	for (mqtt_continue_handshake(client); takes_packets(client);
	     mqtt_continue_handshake(client)) {
		size_t max_bytes = client->phase == MQTT_OPEN ? mqtt_max_packet_bytes(client)
							      : LIMIT_LOGIN_FRAME_BYTES;
		struct slice rest = *input;
		enum mqtt_framing framing = mqtt_take_packet(&rest, max_bytes, &packet, &fault);

		if (framing == MQTT_INCOMPLETE)
			return !(client->transport->has_turn && input->length &&
				 holds_send(client));
		if (framing == MQTT_COMPLETE && packet.type == MQTT_PUBLISH && holds_send(client))
			return false;
		if (framing == MQTT_FAULT && client->phase == MQTT_AWAITING_CONNECT)
			mqtt_note_version(client, *input);
		*input = rest;
		if (framing == MQTT_FAULT || !handle(client, &packet, &fault))
			mqtt_fail(client, fault.reason, &fault.status);
	}
	return true;
}

/*
 * No failure is counted for what the client held: it may lose its link at any time, and must then
 * get the same messages in the same order.
 */
static void end_session(struct mqtt_client *client)
{
	if (!client->session)
		return;
	mqtt_abandon_shared_exchanges(client);
	client->ops->end(client->session, ENDING_CLEAN);
}

static void close_when_answered(struct mqtt_client *client)
{
	end_session(client);
	if (!list_empty(&client->publish_answers))
		return;
	if (client->last_packet &&
	    blob_slice(client->last_packet).length <= client->max_packet_bytes)
		mqtt_write(client, blob_slice(client->last_packet));
	client->phase = MQTT_CLOSED;
	client->transport->close(client->transport);
}

static struct receive_result receive(void *state, struct slice input)
{
	struct mqtt_client *client = state;
	struct slice rest = input;
	bool is_held = !handle_packets(client, &rest);

	if (client->phase == MQTT_OPEN) {
		mqtt_send_held(client);
		mqtt_end_closed_shares(client);
	}
	if (client->phase == MQTT_CLOSING)
		close_when_answered(client);
	return (struct receive_result){
		.used_bytes = input.length - rest.length,
		.unsent_bytes = client->deliveries.held_bytes,
		.pause_reading = is_held || !takes_packets(client),
		.confirms_pending = !list_empty(&client->publish_answers),
	};
}

static void *open_client(struct transport *transport, const struct protocol_options *options)
{
	struct mqtt_client *client = NEW(struct mqtt_client);

	client->transport = transport;
	client->options = options;
	client->ops = options->session_ops;
	client->max_packet_bytes = UINT32_MAX;
	client->backlog.client = client;
	list_init(&client->publish_answers);
	list_init(&client->other_answers);
	list_init(&client->filter_answers);
	list_init(&client->shares);
	list_init(&client->closing_shares);
	list_init(&client->deliveries.waiting);
	list_init(&client->deliveries.ready);
	list_init(&client->deliveries.adopted);
	return client;
}

static void drained(void *state)
{
	struct mqtt_client *client = state;

	client->backed_up = false;
	mqtt_update_writable(client);
}

/* Is called only while flow control stops reading, and so answers a PINGREQ that may be unread. */
static void send_heart_beat(void *state)
{
	struct mqtt_client *client = state;

	if (client->phase == MQTT_OPEN)
		mqtt_write_packet(client, MQTT_PINGRESP, (struct slice){0});
}

static void timed_out(void *state, const struct status *reason)
{
	struct mqtt_client *client = state;
	struct status silence;

	if (client->phase != MQTT_OPEN) {
		mqtt_fail(client, REASON_UNSPECIFIED, reason);
		return;
	}
	status_set(&silence, STATUS_INVALID,
		   "Nothing came for one and a half times the keep-alive interval; send PINGREQ in "
		   "time, or ask for a longer interval.");
	mqtt_fail(client, REASON_KEEP_ALIVE_TIMEOUT, &silence);
}

static void closed(void *state)
{
	struct mqtt_client *client = state;

	client->phase = MQTT_CLOSED;
	end_session(client);
	client->ops->free(client->session);
	mqtt_free_handshake(client);
	mqtt_abandon_answers(client);
	mqtt_abandon_filter_answers(client);
	mqtt_free_deliveries(client);
	mqtt_free_shares(client);
	mqtt_free_aliases(client);
	array_free(&client->unreleased_ids);
	blob_release(client->last_packet);
	principal_release(client->principal);
	free(client->client_id);
	free(client);
}

const struct protocol mqtt_protocol = {
	.open = open_client,
	.receive = receive,
	.logged_in = mqtt_logged_in,
	.drained = drained,
	.send_heart_beat = send_heart_beat,
	.timed_out = timed_out,
	.closed = closed,
};
