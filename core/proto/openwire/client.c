/*
 * The life cycle of an OpenWire connection: framing, login, command dispatch and shutdown. Loop
 * thread. The session is ended only from receive() or closed(), never from one of its own events.
 */
#include "proto/openwire/client.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/reader.h"
#include "format/endpoint.h"
#include "proto/openwire/openwire.h"

static void set_backed_up(struct ow_client *client, bool backed_up)
{
	client->backed_up = backed_up;
	if (client->phase == OW_OPEN)
		client->ops->set_writable(client->session, !backed_up);
}

size_t ow_send(struct ow_client *client, const struct ow_object *command,
	       struct message *bulk_owner)
{
	struct transport *transport = client->transport;

	if (client->phase == OW_CLOSED)
		return 0;
	struct ow_encoded encoded = ow_encode(&client->encoder, command);

	transport->write(transport, encoded.head);
	if (encoded.before_bulk.length)
		transport->write(transport, encoded.before_bulk);
	if (encoded.bulk.length && bulk_owner)
		transport->write_part(transport, bulk_owner, encoded.bulk);
	else if (encoded.bulk.length)
		transport->write(transport, encoded.bulk);
	if (!transport->write(transport, encoded.after_bulk))
		set_backed_up(client, true);
	return encoded.head.length + encoded.before_bulk.length + encoded.bulk.length +
	       encoded.after_bulk.length;
}

/* May run inside a session event, so ending the session is left to receive(). */
static void start_closing(struct ow_client *client)
{
	client->phase = OW_CLOSING;
	if (client->session)
		client->ops->set_writable(client->session, false);
	client->transport->wake(client->transport);
}

void ow_fail(struct ow_client *client, const struct status *reason)
{
	if (client->phase >= OW_CLOSING)
		return;
	protocol_log_closing(client->options, client->transport, "OpenWire", reason);
	/* A failover client must reconnect without raising an exception in the application. */
	if (client->phase != OW_NEGOTIATING &&
	    !(client->fault_tolerant && reason->code == STATUS_UNAVAILABLE))
		ow_send_connection_error(client, OW_OP_OTHER, reason);
	start_closing(client);
}

static void on_terminated(void *context, const struct status *reason)
{
	ow_fail(context, reason);
}

static void on_refused(void *context, const struct status *reason)
{
	ow_respond(context, &(struct ow_object){0}, OW_OP_OTHER, reason);
}

static void on_resumed(void *context)
{
	struct ow_client *client = context;

	client->transport->wake(client->transport);
}

/* Sends the cluster's addresses, which a `failover:` client uses instead of its configured ones. */
static void on_nodes(void *context, const char *plain, const char *secure)
{
	struct ow_client *client = context;
	struct slice rest = slice_of(client->transport->secure ? secure : plain);
	struct buffer urls = {0};

	for (struct slice address; endpoint_next(&rest, &address);)
		buffer_printf(&urls, "%s%s://%.*s", urls.length ? "," : "",
			      client->transport->secure ? "ssl" : "tcp", SLICE_ARGS(address));
	if (client->fault_tolerant && urls.length)
		ow_send(client,
			&(struct ow_connection_control){
				.base.type = OW_CONNECTION_CONTROL,
				.fault_tolerant = true,
				.brokers = buffer_slice(&urls),
			}
				 .base,
			NULL);
	buffer_free(&urls);
}

static const struct session_events events = {
	.deliver = ow_deliver,
	.exhausted = ow_exhausted,
	.temporary = ow_send_advisories,
	.cancelled = ow_cancelled,
	.nodes = on_nodes,
	.refused = on_refused,
	.resumed = on_resumed,
	.terminated = on_terminated,
};

static bool start_login(struct ow_client *client, const struct ow_connection_info *info,
			struct status *status)
{
	if (!name_check(info->id->value, "The connection's id", status))
		return false;
	if (slice_has(info->client_id, '\0')) {
		name_check(info->client_id, "The client id", status);
		return ow_respond(client, &info->base, OW_OP_LOGIN, status);
	}
	free(client->connection_id);
	free(client->client_id);
	client->connection_id = slice_to_string(info->id->value);
	client->client_id = slice_to_string(info->client_id);
	client->fault_tolerant = info->fault_tolerant;
	client->resumed = client->may_be_replaying = info->reconnects;
	client->pending_command = info->base;
	client->phase = OW_LOGGING_IN;
	client->transport->log_in(client->transport, info->user, info->password);
	return true;
}

static struct session *open_session(struct ow_client *client, struct principal *principal,
				    struct status *status)
{
	struct session_spec spec = {
		.protocol = "openwire",
		.peer = slice_of(client->transport->peer),
		.principal = principal,
		.client_id = slice_of(client->client_id),
		.events = &events,
		.context = client,
		.identity = slice_of(client->connection_id),
		.resends = client->fault_tolerant,
		.resumes = client->resumed,
		.declares_producers = true,
	};

	free(client->user);
	client->user = slice_to_string(slice_of(principal->name));
	return client->ops->open(client->options->broker, &spec, status);
}

static void accept_login(struct ow_client *client)
{
	snprintf(client->own_producer, sizeof(client->own_producer),
		 "ID:penstock-%" PRIx64 "-%" PRIu64, (uint64_t)client->ops->now_ms(client->session),
		 client->ops->id(client->session));
	client->phase = OW_OPEN;
	client->was_open = true;
	set_backed_up(client, client->backed_up);
	ow_respond(client, &client->pending_command, OW_OP_LOGIN, NULL);
}

static void refuse_login(struct ow_client *client, const struct status *refusal)
{
	bool is_transient =
		refusal->code == STATUS_UNAVAILABLE || refusal->code == STATUS_TOO_MANY_REQUESTS;
	bool may_choose_again = !client->resumed && (refusal->code == STATUS_CLIENT_ID_IN_USE ||
						     refusal->code == STATUS_INVALID);

	client->phase = OW_AWAITING_LOGIN;
	if (!is_transient || !client->fault_tolerant)
		ow_respond(client, &client->pending_command, OW_OP_LOGIN, refusal);
	if (may_choose_again)
		return;
	protocol_log_closing(client->options, client->transport, "OpenWire", refusal);
	start_closing(client);
}

static void logged_in(void *state, struct principal *principal, const struct status *refusal)
{
	struct ow_client *client = state;
	struct status status;

	if (client->phase != OW_LOGGING_IN)
		return;
	if (!refusal)
		client->session = open_session(client, principal, &status);
	if (client->session)
		accept_login(client);
	else
		refuse_login(client, refusal ? refusal : &status);
	client->transport->wake(client->transport);
}

static void on_drain(struct request *request, const struct status *refusal)
{
	struct ow_client *client = CONTAINER_OF(request, struct ow_client, drain);

	if (refusal || client->phase != OW_DRAINING)
		return;
	client->phase = OW_DRAINED;
	client->transport->wake(client->transport);
}

/* Parked sends stay parked, even if the client disconnects before they are stored. */
static bool start_draining(struct ow_client *client, const struct ow_object *command,
			   int64_t last_seen)
{
	client->pending_command = *command;
	client->phase = OW_DRAINING;
	ow_end_transactions(client);
	ow_close_resources(client, last_seen);
	client->drain.done = on_drain;
	client->ops->drain(client->session, &client->drain);
	return true;
}

static void end_session(struct ow_client *client)
{
	struct session *session = client->session;

	if (!session)
		return;
	client->ops->end(session, client->ending);
	client->session = NULL;
	ow_end_transactions(client);
	ow_close_resources(client, OW_SAW_UNKNOWN);
	client->ops->free(session);
}

static void finish_disconnect(struct ow_client *client)
{
	client->phase =
		client->pending_command.type == OW_SHUTDOWN_INFO ? OW_CLOSING : OW_AWAITING_LOGIN;
	end_session(client);
	ow_respond(client, &client->pending_command, OW_OP_OTHER, NULL);
}

static bool handle_remove_info(struct ow_client *client, const struct ow_object *command,
			       struct status *status)
{
	const struct ow_remove_info *info = (const void *)command;

	return info->id->type == OW_CONNECTION_ID ? start_draining(client, command, info->last_seen)
						  : ow_remove(client, info, status);
}

static bool handle_repeated_connection_info(struct ow_client *client,
					    const struct ow_object *command, struct status *status)
{
	const struct ow_connection_info *info = (const void *)command;

	(void)status;
	if (slice_is(info->id->value, client->connection_id))
		return ow_respond(client, command, OW_OP_LOGIN, NULL);
	return ow_respond_unsupported(client, command, "two JMS connections on one socket",
				      "open another socket");
}

static bool handle_shutdown_info(struct ow_client *client, const struct ow_object *command,
				 struct status *status)
{
	(void)status;
	return start_draining(client, command, OW_SAW_UNKNOWN);
}

static bool respond_ok(struct ow_client *client, const struct ow_object *command,
		       struct status *status)
{
	(void)status;
	return ow_respond(client, command, OW_OP_OTHER, NULL);
}

static bool dispatch_command(struct ow_client *client, const struct ow_object *command,
			     struct status *status)
{
	static bool (*const handlers[OW_TYPE_LIMIT])(struct ow_client *, const struct ow_object *,
						     struct status *) = {
		[OW_CONNECTION_INFO] = handle_repeated_connection_info,
		[OW_SESSION_INFO] = ow_open_session,
		[OW_CONSUMER_INFO] = ow_open_consumer,
		[OW_PRODUCER_INFO] = ow_open_producer,
		[OW_TRANSACTION_INFO] = ow_handle_transaction_info,
		[OW_DESTINATION_INFO] = ow_change_destination,
		[OW_REMOVE_SUBSCRIPTION_INFO] = ow_unsubscribe,
		[OW_SHUTDOWN_INFO] = handle_shutdown_info,
		[OW_REMOVE_INFO] = handle_remove_info,
		[OW_FLUSH_COMMAND] = respond_ok,
		[OW_CONSUMER_CONTROL] = ow_handle_consumer_control,
		[OW_CONNECTION_CONTROL] = respond_ok,
		[OW_MESSAGE_PULL] = ow_handle_pull,
		[OW_MESSAGE_ACK] = ow_handle_ack,
		[OW_MESSAGE] = ow_handle_message,
		/* A failover client replays the placeholders that it keeps for unanswered steps. */
		[OW_RESPONSE] = respond_ok,
	};
	uint8_t type = ow_is_message(command->type) ? OW_MESSAGE : command->type;

	if (handlers[type])
		return handlers[type](client, command, status);
	return status_fail(
		status, STATUS_UNSUPPORTED,
		"Penstock does not support %s from a client; use a stock ActiveMQ client.",
		ow_type_name(type));
}

static bool handle_while_awaiting_login(struct ow_client *client, const struct ow_object *command,
					struct status *status)
{
	if (command->type == OW_CONNECTION_INFO)
		return start_login(client, (const void *)command, status);
	/* A failover client sends ConnectionControl before ConnectionInfo. */
	if (command->type == OW_CONNECTION_CONTROL)
		return respond_ok(client, command, status);
	if (command->type == OW_SHUTDOWN_INFO) {
		start_closing(client);
		return true;
	}
	status_set(status, STATUS_WRONG_STATE,
		   "%s came without a connection; send ConnectionInfo first.",
		   ow_type_name(command->type));
	/* A command from another client thread may race with the close of the connection. */
	return client->was_open &&
	       (!command->response_required || ow_respond(client, command, OW_OP_OTHER, status));
}

static void send_heart_beat(void *state)
{
	ow_send(state, &(struct ow_object){.type = OW_KEEP_ALIVE_INFO}, NULL);
}

static bool handle(struct ow_client *client, const struct ow_object *command, struct status *status)
{
	/* Protocol detection has made sure that the first command is a WireFormatInfo. */
	if (client->phase == OW_NEGOTIATING)
		return ow_negotiate(client, (const void *)command, status);
	if (command->type == OW_BROKER_INFO)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support ActiveMQ's networks of brokers; "
				   "remove the network connector.");
	ow_watch_for_gaps(client, command);
	if (command->type != OW_KEEP_ALIVE_INFO)
		return client->phase == OW_OPEN
			       ? dispatch_command(client, command, status)
			       : handle_while_awaiting_login(client, command, status);
	if (command->response_required)
		send_heart_beat(client);
	return true;
}

/*
 * False until a whole frame has arrived. An oversized frame fails on its size prefix, unbuffered.
 */
static bool take_frame(struct ow_client *client, struct slice *input, struct slice *frame)
{
	size_t max_bytes = client->was_open ? ow_max_frame_bytes(client) : LIMIT_LOGIN_FRAME_BYTES;
	struct reader reader = reader_of(*input);
	uint64_t size = reader_big_endian(&reader, OW_SIZE_BYTES);
	struct status fault;

	if (size > max_bytes) {
		status_set(&fault, STATUS_TOO_LARGE,
			   "A command has %" PRIu64 " bytes, and the limit is %zu; %s.", size,
			   max_bytes,
			   client->was_open ? "send less, or raise limits.message_bytes"
					    : "log in first");
		ow_fail(client, &fault);
		return false;
	}
	*frame = reader_bytes(&reader, size);
	client->partial_bytes = reader.failed ? input->length : 0;
	if (!reader.failed)
		*input = reader.rest;
	return !reader.failed;
}

static void handle_frame(struct ow_client *client, struct slice frame)
{
	struct ow_arena arena;
	struct status fault;
	const struct ow_object *command = ow_decode(&client->decoder, frame, &arena, &fault);

	if (!command || !handle(client, command, &fault))
		ow_fail(client, &fault);
	ow_decoder_release(&client->decoder);
}

static bool is_reading(const struct ow_client *client)
{
	return client->phase <= OW_AWAITING_LOGIN || client->phase == OW_OPEN;
}

static struct receive_result receive(void *state, struct slice input)
{
	struct ow_client *client = state;
	struct slice rest = input;
	struct slice frame;
	bool pause_reading = false;

	if (client->phase == OW_DRAINED)
		finish_disconnect(client);
	for (struct slice after = rest; is_reading(client) && take_frame(client, &after, &frame);
	     rest = after) {
		/* Decoding changes the marshal cache, so flow control must act before it. */
		pause_reading =
			frame.length && ow_is_message((uint8_t)frame.data[0]) && client->session &&
			protocol_holds_send(client->transport, client->ops, client->session);
		if (pause_reading)
			break;
		handle_frame(client, frame);
	}
	if (client->transport->has_turn && rest.length && client->phase == OW_OPEN)
		pause_reading |=
			protocol_holds_send(client->transport, client->ops, client->session);
	ow_continue_browsers(client);
	if (client->phase == OW_CLOSING)
		end_session(client);
	if (client->phase == OW_CLOSING && list_empty(&client->replies)) {
		client->phase = OW_CLOSED;
		client->transport->close(client->transport);
	}
	return (struct receive_result){
		.used_bytes = input.length - rest.length,
		.pause_reading = pause_reading || !is_reading(client),
		.confirms_pending = !list_empty(&client->replies),
	};
}

static void *open_client(struct transport *transport, const struct protocol_options *options)
{
	struct ow_client *client = NEW(struct ow_client);

	client->transport = transport;
	client->options = options;
	client->ops = options->session_ops;
	list_init(&client->replies);
	list_init(&client->jms_sessions);
	list_init(&client->browsers);
	list_init(&client->advisory_consumers);
	list_init(&client->deferred_advisory_consumers);
	list_init(&client->transactions);
	list_init(&client->suppressed);
	return client;
}

static void drained(void *state)
{
	struct ow_client *client = state;

	client->unread_advisory_bytes = 0;
	set_backed_up(client, false);
	if (!list_empty(&client->browsers))
		client->transport->wake(client->transport);
}

static void timed_out(void *state, const struct status *reason)
{
	struct ow_client *client = state;

	client->ending = ENDING_LOST;
	ow_fail(client, reason);
}

static void closed(void *state)
{
	struct ow_client *client = state;

	if (client->partial_bytes && client->phase < OW_CLOSING)
		log_event(client->options->log, LOG_WARNING,
			  "The OpenWire connection from %s ended %zu bytes into a command, which "
			  "is cut short and dropped.",
			  client->transport->peer, client->partial_bytes);
	if (client->phase == OW_OPEN)
		client->ending = ENDING_LOST;
	client->phase = OW_CLOSED;
	end_session(client);
	request_abandon(&client->drain);
	ow_abandon_replies(client);
	ow_decoder_free(&client->decoder);
	ow_encoder_free(&client->encoder);
	buffer_free(&client->properties);
	ow_forget_suppressed(client);
	free(client->connection_id);
	free(client->client_id);
	free(client->user);
	free(client);
}

const struct protocol openwire_protocol = {
	.open = open_client,
	.receive = receive,
	.logged_in = logged_in,
	.drained = drained,
	.send_heart_beat = send_heart_beat,
	.timed_out = timed_out,
	.closed = closed,
};
