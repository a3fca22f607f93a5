#include "bridge/client.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

enum {
	MIN_CONNECT_TIMEOUT_MS = 2000 /* for connecting and logging in */
};

void bridge_client_close(struct bridge_client *client)
{
	if (bridge_client_is_closed(client))
		return;
	client->spec.events = NULL;
	if (!client->transport) {
		client->spec.connector->cancel(&client->connect_request);
		free(client);
		return;
	}
	client->ops->disconnect(client);
	client->transport->close(client->transport);
}

void bridge_client_fail(struct bridge_client *client, bool is_remote_error, const char *format, ...)
{
	struct bridge_client_spec spec = client->spec;
	struct status reason = {.code = STATUS_UNAVAILABLE};
	va_list arguments;

	if (bridge_client_is_closed(client))
		return;
	va_start(arguments, format);
	vsnprintf(reason.detail, sizeof(reason.detail), format, arguments);
	va_end(arguments);
	bridge_client_close(client);
	spec.events->lost(spec.owner, &reason, is_remote_error);
}

void bridge_client_wake(struct bridge_client *client)
{
	client->transport->wake(client->transport);
}

void bridge_client_set_product(struct bridge_client *client, struct slice product)
{
	struct buffer text = {0};

	text_add_printable(&text, product);
	*slice_copy(client->product,
		    text_prefix(buffer_slice(&text), sizeof(client->product) - 1)) = '\0';
	buffer_free(&text);
}

bool bridge_client_product_is(const struct bridge_client *client, const char *part)
{
	return slice_contains_any_case(slice_of(client->product), slice_of(part));
}

void bridge_client_set_ready(struct bridge_client *client, struct slice identity, struct slice name)
{
	const struct endpoint *endpoint = &client->connect_request.endpoint;
	struct buffer address = {0};

	buffer_printf(&address, "%s:%s", endpoint->host, endpoint->port);
	client->fingerprint = destination_fingerprint_of(
		identity.length ? identity : buffer_slice(&address),
		client->attributes.remote_type == DESTINATION_TOPIC, name);
	buffer_free(&address);
	client->ready = true;
	client->spec.events->ready(client->spec.owner);
}

void bridge_client_deliver(struct bridge_client *client, struct incoming_message *incoming,
			   struct slice raw, const struct status *fault)
{
	static const struct headers plain = {
		.priority = PRIORITY_DEFAULT, .persistent = true, .body_type = BODY_BYTES};
	struct status unused;

	if (!incoming->message) {
		incoming->message = message_create(
			&plain, raw, local_broker_now_ms(client->spec.broker), &unused);
		incoming->fault = fault->detail;
	}
	client->spec.events->on_message(client->spec.owner, incoming);
	message_release(incoming->message);
}

static struct receive_result receive(void *state, struct slice input)
{
	struct bridge_client *client = state;
	struct receive_result received = client->ops->receive(client, input);

	if (!bridge_client_is_closed(client) && client->ready)
		client->spec.events->progress(client->spec.owner);
	return received;
}

static void drained(void *state)
{
	struct bridge_client *client = state;

	client->backed_up = false;
	bridge_client_wake(client);
}

static void send_heart_beat(void *state)
{
	struct bridge_client *client = state;

	client->ops->send_heart_beat(client);
}

static void timed_out(void *state, const struct status *reason)
{
	struct bridge_client *client = state;

	(void)reason;
	bridge_client_fail(
		client, false, "%s",
		client->ready ? "The other broker has stopped giving signs of life; check it, and "
				"the network."
			      : "The other broker did not answer; check that url has the port "
				"of that protocol, and whether it needs TLS.");
}

static void closed(void *state)
{
	struct bridge_client *client = state;

	bridge_client_fail(client, false, "The other broker closed the connection%s",
			   client->ready
				   ? "."
				   : "; check that url has the port of that protocol, and whether "
				     "it needs TLS.");
	client->ops->free(client);
	free(client);
}

static void *on_connected(struct connect_request *connect_request, struct transport *transport)
{
	struct bridge_client *client =
		CONTAINER_OF(connect_request, struct bridge_client, connect_request);

	client->transport = transport;
	transport->keep_alive(transport, 0, connect_request->timeout_ms);
	client->ops->start(client);
	return client;
}

static void on_failed(struct connect_request *connect_request, const struct status *reason)
{
	struct bridge_client *client =
		CONTAINER_OF(connect_request, struct bridge_client, connect_request);

	client->spec.events->lost(client->spec.owner, reason, false);
	free(client);
}

struct client_id bridge_client_id(const struct broker *broker, uint64_t bridge_id)
{
	struct client_id id;

	snprintf(id.text, sizeof(id.text), "penstock-%s-%" PRIu64,
		 local_session_ops.identity(broker), bridge_id);
	return id;
}

struct bridge_client *bridge_client_open(const struct bridge_client_spec *spec,
					 const struct bridge_attributes *attributes)
{
	static const struct protocol protocol = {
		.receive = receive,
		.drained = drained,
		.send_heart_beat = send_heart_beat,
		.timed_out = timed_out,
		.closed = closed,
	};
	struct bridge_url url = {0};
	struct status unused;

	bridge_url_parse(attributes->url, &url, &unused);

	const struct bridge_client_ops *ops =
		url.is_amqp ? &amqp_bridge_client_ops : &stomp_bridge_client_ops;
	struct bridge_client *client = memory_zeroed(1, ops->bytes);

	client->spec = *spec;
	client->attributes = *attributes;
	client->ops = ops;
	client->message_bytes = local_broker_max_message_bytes(spec->broker);
	client->connect_request = (struct connect_request){
		.endpoint = url.endpoint,
		.tls = url.tls,
		.ca_file = client->attributes.ca_file,
		.timeout_ms = MAX(3 * attributes->heart_beat_ms, MIN_CONNECT_TIMEOUT_MS),
		.protocol = &protocol,
		.connected = on_connected,
		.failed = on_failed,
	};
	snprintf(client->client_id, sizeof(client->client_id), "%s%s",
		 bridge_client_id(spec->broker, spec->bridge_id).text,
		 spec->is_test ? "-test" : "");
	spec->connector->start(spec->connector, &client->connect_request);
	return client;
}
