/*
 * A bridge's STOMP 1.2 client. Loop thread. It asks for a receipt for each SEND, and acknowledges
 * each MESSAGE individually.
 */
#include <inttypes.h>

#include "base/quick_hash.h"
#include "base/text.h"
#include "bridge/client.h"
#include "format/timestamp.h"
#include "proto/stomp/codec/frame.h"

/* The producer's message id in RabbitMQ, whose own `message-id` changes with each delivery. */
#define RABBIT_ID "amqp-message-id"

struct stomp_bridge_client {
	struct bridge_client client;
	struct stomp_parser parser;
	struct buffer out;
	bool connected;
};

static struct stomp_bridge_client *stomp_of(struct bridge_client *client)
{
	return CONTAINER_OF(client, struct stomp_bridge_client, client);
}

static bool is_rabbit(const struct stomp_bridge_client *self)
{
	return bridge_client_product_is(&self->client, "RabbitMQ");
}

static void add_header(struct stomp_bridge_client *self, const char *name, struct slice value)
{
	if (value.length)
		stomp_add_header(&self->out, STOMP_1_2, slice_of(name), value);
}

static void finish_frame(struct stomp_bridge_client *self, struct message *message,
			 struct slice body)
{
	struct transport *transport = self->client.transport;

	buffer_add_byte(&self->out, '\n');
	transport->write(transport, buffer_slice(&self->out));
	if (message)
		transport->write_part(transport, message, body);
	else
		transport->write(transport, body);
	self->client.backed_up |= !transport->write(transport, SLICE("\0"));
	self->out.length = 0;
}

static void start(struct bridge_client *client)
{
	const struct bridge_attributes *attributes = &client->attributes;
	struct stomp_bridge_client *self = stomp_of(client);

	self->parser = (struct stomp_parser){
		.version = STOMP_1_2,
		.max_head_bytes = 2 * LIMIT_HEAD_BYTES,
		.max_body_bytes = client->message_bytes,
		.from_server = true,
	};
	buffer_printf(&self->out,
		      "CONNECT\naccept-version:1.2\nhost:%s\nheart-beat:%" PRId64 ",%" PRId64 "\n",
		      *attributes->virtual_host ? attributes->virtual_host : "/",
		      attributes->heart_beat_ms, attributes->heart_beat_ms);
	if (*attributes->user)
		buffer_printf(&self->out, "login:%s\npasscode:%s\n", attributes->user,
			      attributes->password);
	if (bridge_client_pulls(client))
		buffer_printf(&self->out, "client-id:%s\n", client->client_id);
	finish_frame(self, NULL, SLICE(""));
}

static void negotiate_heart_beats(struct bridge_client *client, struct slice header)
{
	int64_t own_ms = client->attributes.heart_beat_ms;
	struct slice sends;
	struct slice wants;
	uint64_t sends_ms = 0;
	uint64_t wants_ms = 0;

	slice_cut(header, ',', &sends, &wants);
	slice_to_u64(slice_trim(sends), &sends_ms);
	slice_to_u64(slice_trim(wants), &wants_ms);
	client->transport->keep_alive(
		client->transport, wants_ms ? MAX((int64_t)MIN(wants_ms, DAY_MS), own_ms) : 0,
		sends_ms ? 3 * MAX((int64_t)MIN(sends_ms, DAY_MS), own_ms) : 0);
}

static void subscribe(struct stomp_bridge_client *self)
{
	const struct bridge_attributes *attributes = &self->client.attributes;

	buffer_printf(&self->out,
		      "SUBSCRIBE\nid:%s\nack:client-individual\nreceipt:0\nprefetch-count:%" PRId64
		      "\nactivemq.prefetchSize:%" PRId64 "\n",
		      self->client.client_id, attributes->window, attributes->window);
	add_header(self, "destination", slice_of(attributes->remote));
	add_header(self, "selector", slice_of(attributes->selector));
	if (attributes->remote_type == DESTINATION_TOPIC)
		buffer_add_string(&self->out,
				  is_rabbit(self)
					  ? "durable:true\nauto-delete:false\n"
					  : "activemq.subscriptionName:" REMOTE_SUBSCRIPTION_NAME
					    "\n");
	finish_frame(self, NULL, SLICE(""));
}

static void become_ready(struct bridge_client *client)
{
	struct slice name = slice_of(client->attributes.remote);

	/* In RabbitMQ, /queue/NAME and /amq/queue/NAME are one queue, and need one fingerprint. */
	slice_take_prefix(&name, "/amq");
	if (!client->ready)
		bridge_client_set_ready(client, SLICE(""), name);
}

static void on_connected(struct stomp_bridge_client *self, const struct stomp_frame *frame)
{
	struct bridge_client *client = &self->client;

	self->connected = true;
	bridge_client_set_product(client, stomp_header(frame, "server"));
	negotiate_heart_beats(client, stomp_header(frame, "heart-beat"));
	if (!slice_is(stomp_header(frame, "version"), "1.2"))
		bridge_client_fail(client, false,
				   "The other broker does not speak STOMP 1.2; use AMQP.");
	else if (bridge_client_pulls(client) && *client->attributes.selector && is_rabbit(self))
		bridge_client_fail(client, false, "RabbitMQ has no selectors; remove it.");
	else if (bridge_client_pulls(client) && !client->spec.is_test)
		subscribe(self);
	else
		become_ready(client);
}

static int64_t number_in(const struct stomp_frame *frame, const char *name, int64_t otherwise,
			 int64_t highest)
{
	int64_t number;

	if (!slice_to_i64(stomp_header(frame, name), &number) || number < 0)
		return otherwise;
	return MIN(number, highest);
}

static struct address reply_address_of(struct slice text)
{
	if (slice_take_prefix(&text, "/topic/"))
		return (struct address){.type = DESTINATION_TOPIC, .name = text};
	slice_take_prefix(&text, "/queue/");
	return (struct address){.type = DESTINATION_QUEUE,
				.name = text_prefix(text, LIMIT_NAME_BYTES)};
}

static struct headers headers_of(const struct stomp_bridge_client *self,
				 const struct stomp_frame *frame, int64_t now_ms)
{
	struct slice content_type = stomp_header(frame, "content-type");
	bool is_text = (!stomp_header(frame, "content-length").data ||
			slice_is(stomp_header(frame, "amq-msg-type"), "text") ||
			slice_is(slice_prefix(content_type, 5), "text/")) &&
		       text_is_utf8(frame->body);
	int64_t ttl_ms = is_rabbit(self) ? number_in(frame, "expiration", 0, YEAR_MS) : 0;
	struct headers headers = {
		.priority =
			(uint8_t)number_in(frame, "priority", PRIORITY_DEFAULT, PRIORITY_COUNT - 1),
		.persistent = !slice_is_any_case(stomp_header(frame, "persistent"), "false"),
		.body_type = is_text ? BODY_TEXT : BODY_BYTES,
		.timestamp_ms =
			is_rabbit(self) ? 0 : number_in(frame, "timestamp", 0, TIMESTAMP_MAX_MS),
		.expires_ms =
			ttl_ms ? now_ms + ttl_ms : number_in(frame, "expires", 0, TIMESTAMP_MAX_MS),
		.message_id = is_rabbit(self) ? stomp_header(frame, RABBIT_ID)
					      : stomp_header(frame, "message-id"),
		.correlation_id = stomp_header(frame, "correlation-id"),
		.type = stomp_header(frame, "type"),
		.content_type = content_type,
		.reply_to = reply_address_of(stomp_header(frame, "reply-to")),
	};

	return headers;
}

static bool changes_with_each_delivery(struct slice name)
{
	static const char *const names[] = {"ack",         "subscription",      "message-id",
					    "redelivered", "JMSXDeliveryCount", "x-delivery-count"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (slice_is(name, names[i]))
			return true;
	return false;
}

/* A redelivery may reorder the headers, so their hashes are summed. */
static uint64_t hash_headers(const struct bridge_client *client, const struct stomp_frame *frame)
{
	uint64_t hash = 0;

	/* Penstock's entry id is unique by itself. */
	if (bridge_client_product_is(client, "Penstock"))
		return hash;
	for (const struct stomp_header *header = frame->headers;
	     header < frame->headers + frame->header_count; header++)
		if (!changes_with_each_delivery(header->name))
			hash += quick_hash(header->value, quick_hash(header->name, 0));
	return hash;
}

/* RabbitMQ and Penstock always flag a redelivery. ActiveMQ and Artemis may not, after a crash. */
static bool is_new(const struct stomp_bridge_client *self, const struct stomp_frame *frame)
{
	return (is_rabbit(self) || bridge_client_product_is(&self->client, "Penstock")) &&
	       !slice_is(stomp_header(frame, "redelivered"), "true");
}

static void on_message(struct stomp_bridge_client *self, const struct stomp_frame *frame)
{
	struct bridge_client *client = &self->client;
	int64_t now_ms = local_broker_now_ms(client->spec.broker);
	struct headers headers = headers_of(self, frame, now_ms);
	struct incoming_message incoming = {
		.source_id = headers.message_id,
		.headers_hash = hash_headers(client, frame),
		.is_new = is_new(self, frame),
		.visited = stomp_header(frame, VISITED_PROPERTY),
		.token = stomp_header(frame, "ack"),
	};
	struct buffer properties = {0};
	struct buffer text = {0};
	struct slice entry_id = stomp_header(frame, "penstock.id");
	struct slice producers_id = stomp_header(frame, "penstock.messageId");
	struct status fault;

	if (entry_id.length && bridge_client_product_is(client, "Penstock"))
		incoming.source_id = entry_id;
	if (producers_id.length && bridge_client_product_is(client, "Penstock"))
		headers.message_id = producers_id;
	visited_append(&text, incoming.visited, &client->fingerprint);
	properties_add(&properties, SLICE(VISITED_PROPERTY), value_string(buffer_slice(&text)));
	for (const struct stomp_header *header = frame->headers;
	     header < frame->headers + frame->header_count; header++) {
		if (header->reserved != STOMP_NOT_RESERVED ||
		    slice_is(header->name, VISITED_PROPERTY) || slice_is(header->name, RABBIT_ID))
			continue;
		text.length = 0;
		text_add_repaired(&text, header->value);
		properties_add(&properties, header->name, value_string(buffer_slice(&text)));
	}
	headers.properties = buffer_slice(&properties);
	incoming.message = message_create(&headers, frame->body, now_ms, &fault);
	bridge_client_deliver(client, &incoming, frame->body, &fault);
	buffer_free(&properties);
	buffer_free(&text);
}

static void on_error(struct bridge_client *client, const struct stomp_frame *frame)
{
	struct slice message = text_prefix(stomp_header(frame, "message"), LIMIT_REASON_BYTES / 4);
	struct slice body = frame->body;
	struct buffer text = {0};
	struct slice detail = {0};

	text_next_line(&body, &detail);
	text_add_printable(&text, message);
	if (detail.length && !slice_contains(detail, message)) {
		buffer_add_string(&text, ": ");
		text_add_printable(&text, text_prefix(detail, LIMIT_REASON_BYTES / 4));
	}
	bridge_client_fail(client, true, "The other broker sent an error: %s",
			   buffer_string(&text));
	buffer_free(&text);
}

static void on_frame(struct stomp_bridge_client *self, const struct stomp_frame *frame)
{
	struct bridge_client *client = &self->client;
	uint64_t tag;

	if (frame->command == STOMP_ERROR)
		on_error(client, frame);
	else if (frame->command == STOMP_CONNECTED && !self->connected)
		on_connected(self, frame);
	else if (frame->command == STOMP_MESSAGE && client->ready && bridge_client_pulls(client))
		on_message(self, frame);
	else if (frame->command != STOMP_RECEIPT || !self->connected ||
		 !slice_to_u64(stomp_header(frame, "receipt-id"), &tag))
		bridge_client_fail(client, false, "The other broker sent %s out of turn.",
				   stomp_command_names[frame->command]);
	else if (bridge_client_pulls(client))
		become_ready(client);
	else
		client->spec.events->on_outcome(client->spec.owner, tag, NULL);
}

static struct receive_result receive(struct bridge_client *client, struct slice input)
{
	struct stomp_bridge_client *self = stomp_of(client);
	struct slice rest = input;
	struct stomp_frame frame;
	struct status fault;
	bool pause_reading = false;

	while (!bridge_client_is_closed(client)) {
		struct slice after = rest;
		enum stomp_parsed parsed = stomp_parse(&self->parser, &after, &frame, &fault);
		bool is_message = parsed == STOMP_PARSED_FRAME && frame.command == STOMP_MESSAGE &&
				  self->connected && bridge_client_pulls(client);

		/* Messages can arrive before the receipt for the SUBSCRIBE. */
		if (is_message)
			become_ready(client);
		pause_reading = is_message && !bridge_client_is_closed(client) &&
				!client->spec.events->may_receive(client->spec.owner);
		if (pause_reading || bridge_client_is_closed(client))
			break;
		rest = after;
		if (parsed == STOMP_PARSED_NEEDS_MORE)
			break;
		if (parsed == STOMP_PARSED_FAULT)
			bridge_client_fail(client, false, "The other broker is at fault. %s",
					   fault.detail);
		else
			on_frame(self, &frame);
	}
	return (struct receive_result){.used_bytes = input.length - rest.length,
				       .pause_reading = pause_reading};
}

static void send_heart_beat(struct bridge_client *client)
{
	client->transport->write(client->transport, SLICE("\n"));
}

static void disconnect(struct bridge_client *client)
{
	if (stomp_of(client)->connected)
		client->transport->write(client->transport, SLICE("DISCONNECT\n\n\0"));
}

static void free_state(struct bridge_client *client)
{
	stomp_parser_free(&stomp_of(client)->parser);
	buffer_free(&stomp_of(client)->out);
}

static uint32_t credit(struct bridge_client *client)
{
	(void)client;
	return UINT32_MAX;
}

/* The first of a repeated header wins, so these must precede the message's own properties. */
static void add_ids(struct stomp_bridge_client *self, const struct outgoing_message *outgoing)
{
	struct slice own = outgoing->envelope->message->headers.message_id;

	add_header(self, VISITED_PROPERTY, outgoing->visited);
	if (is_rabbit(self)) {
		add_header(self, RABBIT_ID, own.length ? own : outgoing->stable_id);
	} else if (bridge_client_product_is(&self->client, "Penstock")) {
		add_header(self, "message-id", own);
		add_header(self, "Idempotency-Key", outgoing->stable_id);
	} else if (bridge_client_product_is(&self->client, "Artemis")) {
		add_header(self, "_AMQ_DUPL_ID", outgoing->stable_id);
	}
}

static void add_message_headers(struct stomp_bridge_client *self, const struct envelope *envelope)
{
	const struct headers *headers = &envelope->message->headers;
	struct envelope_properties properties = envelope_properties(envelope);
	int64_t expires_ms = envelope->entry->expires_ms;
	struct buffer text = {0};

	buffer_add_string(&self->out,
			  headers->persistent ? "persistent:true\n" : "persistent:false\n");
	stomp_add_number(&self->out, SLICE("priority:"), envelope->entry->priority);
	if (expires_ms && is_rabbit(self))
		stomp_add_number(
			&self->out, SLICE("expiration:"),
			(uint64_t)MAX(expires_ms - local_broker_now_ms(self->client.spec.broker),
				      1));
	else if (expires_ms)
		stomp_add_number(&self->out, SLICE("expires:"), (uint64_t)expires_ms);
	add_header(self, "correlation-id", headers->correlation_id);
	add_header(self, "type", headers->type);
	if (headers->reply_to.name.length && !headers->reply_to.temporary)
		buffer_printf(&text, "/%s/%.*s", destination_type_names[headers->reply_to.type],
			      SLICE_ARGS(headers->reply_to.name));
	add_header(self, "reply-to", buffer_slice(&text));
	for (struct property property; envelope_next_property(&properties, &property);) {
		if (property.value.type == VALUE_NULL || slice_is(property.name, VISITED_PROPERTY))
			continue;
		if (stomp_reserved_of(property.name) != STOMP_NOT_RESERVED)
			buffer_add_string(&self->out, STOMP_PROPERTY_PREFIX);
		text.length = 0;
		value_add_text(&text, property.value);
		stomp_add_header(&self->out, STOMP_1_2, property.name, buffer_slice(&text));
	}
	buffer_free(&text);
}

static void send_message(struct bridge_client *client, const struct outgoing_message *outgoing)
{
	struct stomp_bridge_client *self = stomp_of(client);
	struct message *message = outgoing->envelope->message;
	struct buffer json = {0};
	bool converted = message_add_json(&json, message, SIZE_MAX);
	struct slice body = converted ? buffer_slice(&json) : message->body;

	buffer_add_string(&self->out, "SEND\n");
	add_header(self, "destination", slice_of(client->attributes.remote));
	stomp_add_number(&self->out, SLICE("receipt:"), outgoing->tag);
	/* ActiveMQ and Penstock treat a body without content-length as text. */
	if (message->headers.body_type != BODY_TEXT || slice_has(body, '\0'))
		stomp_add_number(&self->out, SLICE("content-length:"), body.length);
	add_header(self, "content-type",
		   converted ? SLICE("application/json") : message->headers.content_type);
	add_ids(self, outgoing);
	add_message_headers(self, outgoing->envelope);
	finish_frame(self, converted ? NULL : message, body);
	buffer_free(&json);
}

static void accept_message(struct bridge_client *client, struct slice token)
{
	struct stomp_bridge_client *self = stomp_of(client);

	buffer_add_string(&self->out, "ACK\n");
	add_header(self, "id", token);
	finish_frame(self, NULL, SLICE(""));
}

const struct bridge_client_ops stomp_bridge_client_ops = {
	.bytes = sizeof(struct stomp_bridge_client),
	.start = start,
	.receive = receive,
	.send_heart_beat = send_heart_beat,
	.disconnect = disconnect,
	.free = free_state,
	.credit = credit,
	.send = send_message,
	.accept = accept_message,
};
