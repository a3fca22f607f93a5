/*
 * Handles what the broker sends: the handshake, responses, messages and errors. Reader thread, with
 * the connection's lock held. The input is untrusted: a bad frame closes the socket, and never
 * crashes the program.
 */
#include <inttypes.h>

#include "base/limits.h"
#include "base/version.h"
#include "client/client.h"

enum {
	/* ActiveMQ 5.9's version of OpenWire. Older ones lack fields that the library needs. */
	OLDEST_VERSION = 10
};

void incoming_start_handshake(penstock_connection *connection)
{
	const int64_t *options = connection->factory->options;
	const struct property offer[] = {
		{SLICE("TightEncodingEnabled"), value_boolean(false)},
		{SLICE("CacheEnabled"), value_boolean(false)},
		{SLICE("StackTraceEnabled"), value_boolean(false)},
		{SLICE("SizePrefixDisabled"), value_boolean(false)},
		{SLICE("TcpNoDelayEnabled"), value_boolean(true)},
		{SLICE("MaxInactivityDuration"), value_long(options[PENSTOCK_HEART_BEAT_MS])},
		{SLICE("MaxInactivityDurationInitalDelay"),
		 value_long(options[PENSTOCK_HEART_BEAT_MS] / 3)},
		{SLICE("ProviderName"), value_string(SLICE("libpenstock"))},
		{SLICE("ProviderVersion"), value_string(SLICE(PENSTOCK_VERSION))},
	};
	struct buffer encoded = {0};

	buffer_add_big_endian(&encoded, COUNT_OF(offer), 4);
	for (size_t i = 0; i < COUNT_OF(offer); i++)
		java_value_add_named(&encoded, offer[i], STRING_ENCODING_JAVA);
	connection->state = STATE_HANDSHAKING;
	connection->heart_beat_ms = 0;
	connection->encoder.format = (struct ow_format){0};
	client_send(connection, &(struct ow_wire_format_info){.base.type = OW_WIRE_FORMAT_INFO,
							      .magic = SLICE("ActiveMQ"),
							      .version = OW_VERSION,
							      .options = buffer_slice(&encoded)}
					 .base);
	buffer_free(&encoded);
}

static void read_offer(penstock_connection *connection, struct slice options)
{
	struct reader reader = reader_of(options);
	struct buffer name = {0};
	struct buffer text = {0};

	connection->is_penstock = false;
	for (uint32_t left = java_value_read_count(&reader); left && !reader.failed; left--) {
		struct slice option = java_value_read_name(&reader, &name);
		struct value value = java_value_read(&reader, &text);

		if (slice_is(option, "ProviderName") && value.type == VALUE_STRING)
			connection->is_penstock = slice_is(value.text, "Penstock");
		if (slice_is(option, "MaxInactivityDuration") && value_is_integer(value))
			connection->heart_beat_ms =
				MIN(MAX(value.integer, 0),
				    connection->factory->options[PENSTOCK_HEART_BEAT_MS]);
	}
	buffer_free(&name);
	buffer_free(&text);
}

static void log_in(penstock_connection *connection, const struct ow_wire_format_info *offer)
{
	const penstock_factory *factory = connection->factory;
	struct ow_connection_id id = connection_id_of(connection);
	struct ow_connection_info login = {
		.base = {OW_CONNECTION_INFO, .response_required = true},
		.id = &id,
		.client_id = slice_of(factory->client_id ? factory->client_id : connection->id),
		.password = slice_of(factory->password),
		.user = slice_of(factory->user),
		.fault_tolerant = factory->options[PENSTOCK_RECONNECT_MS] != 0,
		.reconnects = connection->was_connected,
	};

	read_offer(connection, offer->options);
	connection->encoder.format.version = MIN(offer->version, OW_VERSION);
	connection->state = STATE_LOGGING_IN;
	client_send(connection, &login.base);
	connection->login_id = login.base.command_id;
}

void incoming_report_error(penstock_connection *connection, const struct client_error *outcome)
{
	penstock_error_listener *listener = connection->on_error;
	void *context = connection->error_context;

	if (!listener)
		return;
	pthread_mutex_unlock(&connection->lock);
	listener(outcome->status, outcome->sentence, context);
	connection_lock(connection);
}

/* Finds a consumer by `id`, or if that is NULL by the command that reopened it. */
static penstock_consumer *find_consumer(const penstock_connection *connection,
					const struct ow_consumer_id *id, int32_t reopen_id)
{
	list_each(session, &connection->sessions, penstock_session, link) {
		if (id && id->session != session->number)
			continue;
		list_each(consumer, &session->consumers, penstock_consumer, link)
			if (id ? id->value == consumer->number
			       : reopen_id && reopen_id == consumer->reopen_id)
				return consumer;
	}
	return NULL;
}

static struct client_call *find_call(const penstock_connection *connection, int32_t command_id)
{
	list_each(call, &connection->calls, struct client_call, link)
		if (call->command_id == command_id && !call->answered)
			return call;
	return NULL;
}

static bool take_response(penstock_connection *connection, const struct ow_object *command,
			  struct xids *xids, struct client_error *failure)
{
	int32_t correlation_id =
		((const struct ow_response *)(const void *)command)->correlation_id;
	struct client_error outcome = {.status = PENSTOCK_OK};
	struct client_call *call = find_call(connection, correlation_id);

	if (command->type == OW_EXCEPTION_RESPONSE)
		client_error_of_exception(
			&outcome,
			&((const struct ow_exception_response *)(const void *)command)->exception);
	if (connection->state == STATE_LOGGING_IN && correlation_id == connection->login_id) {
		if (outcome.status) {
			*failure = outcome;
			return false;
		}
		connection->state = STATE_CONNECTED;
		connection->was_connected = true;
		connection_restore(connection);
	} else if (call) {
		call->answered = true;
		call->outcome = outcome;
		if (call->recovers) {
			call->xids = *xids;
			*xids = (struct xids){0};
		}
		if (command->type == OW_INTEGER_RESPONSE)
			call->result =
				((const struct ow_integer_response *)(const void *)command)->result;
	} else if (outcome.status) {
		penstock_consumer *consumer = find_consumer(connection, NULL, correlation_id);

		if (consumer)
			consumer->end_reason = outcome;
		incoming_report_error(connection, &outcome);
	}
	return true;
}

static bool take_dispatch(const penstock_connection *connection,
			  const struct ow_message_dispatch *dispatch, struct slice frame,
			  struct client_error *failure)
{
	penstock_consumer *consumer =
		dispatch->consumer ? find_consumer(connection, dispatch->consumer, 0) : NULL;

	if (!consumer)
		return true;
	consumer->pulling = false;
	consumer->exhausted |= !dispatch->message && consumer->browses;
	if (!dispatch->message || dispatch_arrive(consumer, dispatch->message, frame))
		return true;
	client_error_set(failure, PENSTOCK_BAD_BROKER,
			 "The broker sends far more messages than the prefetch allows.");
	return false;
}

static void take_control(const penstock_connection *connection,
			 const struct ow_consumer_control *control)
{
	penstock_consumer *consumer = find_consumer(connection, control->consumer, 0);

	if (!consumer || !control->close)
		return;
	client_error_set(
		&consumer->end_reason, PENSTOCK_ILLEGAL_STATE,
		"The broker has closed the consumer; its log, and the error listener, have the "
		"reason.");
	consumer_drop_prefetched(consumer);
}

static bool handle_command(penstock_connection *connection, const struct ow_object *command,
			   struct slice frame, struct xids *xids, struct client_error *failure)
{
	const void *fields = command;
	struct client_error error;

	if ((command->type == OW_WIRE_FORMAT_INFO) != (connection->state == STATE_HANDSHAKING) ||
	    (command->type == OW_WIRE_FORMAT_INFO &&
	     ((const struct ow_wire_format_info *)fields)->version < OLDEST_VERSION)) {
		client_error_set(
			failure, PENSTOCK_BAD_BROKER,
			"The broker sent a %s out of turn, or speaks OpenWire below version %d.",
			ow_type_name(command->type), OLDEST_VERSION);
		return false;
	}
	if (command->type >= OW_RESPONSE && command->type <= OW_INTEGER_RESPONSE)
		return take_response(connection, command, xids, failure);
	if (command->type == OW_MESSAGE_DISPATCH)
		return take_dispatch(connection, fields, frame, failure);
	if (command->type == OW_WIRE_FORMAT_INFO)
		log_in(connection, fields);
	if (command->type == OW_CONSUMER_CONTROL)
		take_control(connection, fields);
	if (command->type == OW_CONNECTION_CONTROL)
		factory_add_cluster_nodes(connection->factory,
					  ((const struct ow_connection_control *)fields)->brokers,
					  connection->sock.tls);
	if (command->type == OW_CONNECTION_ERROR) {
		client_error_of_exception(&error,
					  &((const struct ow_connection_error *)fields)->exception);
		incoming_report_error(connection, &error);
	}
	return command->type != OW_SHUTDOWN_INFO;
}

/*
 * Collects one xid of an XA recover. An xid too long for an XID cannot be a C program's, and is
 * skipped.
 */
static void keep_xid(void *context, const struct ow_object *item)
{
	const struct ow_xa_id *id = (const void *)item;
	struct xids *xids = context;

	if (item->type != OW_XA_TRANSACTION_ID || id->global.length > MAXGTRIDSIZE ||
	    id->branch.length > MAXBQUALSIZE || xids->list.count == LIMIT_BRANCHES)
		return;

	XID xid = {.formatID = id->format,
		   .gtrid_length = (long)id->global.length,
		   .bqual_length = (long)id->branch.length};

	slice_copy(slice_copy(xid.data, id->global), id->branch);
	array_push(&xids->list, xid);
}

static bool take_frame(penstock_connection *connection, struct slice frame,
		       struct client_error *failure)
{
	struct xids xids = {0};
	struct ow_decoder decoder = {
		.format = connection->encoder.format, .visit_item = keep_xid, .context = &xids};
	struct ow_arena arena;
	struct status fault;
	const struct ow_object *command = ow_decode(&decoder, frame, &arena, &fault);
	bool taken = command && handle_command(connection, command, frame, &xids, failure);

	if (!command)
		client_error_set(failure, PENSTOCK_BAD_BROKER, "The broker sent a malformed %s.",
				 ow_type_name(frame.length ? (uint8_t)frame.data[0] : 0));
	ow_decoder_free(&decoder);
	array_free(&xids.list);
	return taken;
}

bool incoming_take(penstock_connection *connection, struct slice *input,
		   struct client_error *failure)
{
	while (connection->state != STATE_ENDED) {
		struct reader reader = reader_of(*input);
		uint64_t bytes = reader_big_endian(&reader, OW_SIZE_BYTES);
		bool handshaking = connection->state == STATE_HANDSHAKING;

		if (bytes >
		    (uint64_t)(handshaking ? 0
					   : connection->factory->options[PENSTOCK_MESSAGE_BYTES]) +
			    4 * LIMIT_HEAD_BYTES) {
			client_error_set(
				failure, PENSTOCK_BAD_BROKER,
				"The broker sent a frame of %" PRIu64 " bytes; %s.", bytes,
				handshaking ? "check that the URL has a port for OpenWire, and "
					      "whether it needs ssl://"
					    : "raise PENSTOCK_MESSAGE_BYTES");
			return false;
		}
		struct slice frame = reader_bytes(&reader, bytes);

		if (reader.failed)
			break;
		*input = reader.rest;
		if (!take_frame(connection, frame, failure))
			return false;
	}
	return true;
}
