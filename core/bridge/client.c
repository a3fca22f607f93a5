#include "bridge/client.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "broker/broker.h"

enum {
	MIN_CONNECT_TIMEOUT_MS = 2000 /* for connecting and logging in */
};

void bridge_client_close(struct bridge_client *remote)
{
	if (bridge_client_is_closed(remote))
		return;
	remote->spec.events = NULL;
	if (!remote->transport) {
		remote->spec.connector->cancel(&remote->connect_request);
		free(remote);
		return;
	}
	remote->ops->disconnect(remote);
	remote->transport->close(remote->transport);
}

void bridge_client_fail(struct bridge_client *remote, bool is_remote_error, const char *format, ...)
{
	struct bridge_client_spec spec = remote->spec;
	struct status reason = {.code = STATUS_UNAVAILABLE};
	va_list arguments;

	if (bridge_client_is_closed(remote))
		return;
	va_start(arguments, format);
	vsnprintf(reason.detail, sizeof(reason.detail), format, arguments);
	va_end(arguments);
	bridge_client_close(remote);
	spec.events->lost(spec.owner, &reason, is_remote_error);
}

void bridge_client_wake(struct bridge_client *remote)
{
	remote->transport->wake(remote->transport);
}

void bridge_client_set_product(struct bridge_client *remote, struct slice product)
{
	struct buffer text = {0};

	text_add_printable(&text, product);
	*slice_copy(remote->product,
		    text_prefix(buffer_slice(&text), sizeof(remote->product) - 1)) = '\0';
	buffer_free(&text);
}

bool bridge_client_product_is(const struct bridge_client *remote, const char *part)
{
	return slice_contains_any_case(slice_of(remote->product), slice_of(part));
}

void bridge_client_set_ready(struct bridge_client *remote, struct slice identity, struct slice name)
{
	const struct endpoint *endpoint = &remote->connect_request.endpoint;
	struct buffer address = {0};

	buffer_printf(&address, "%s:%s", endpoint->host, endpoint->port);
	remote->fingerprint = destination_fingerprint_of(
		identity.length ? identity : buffer_slice(&address),
		remote->attributes.remote_type == DESTINATION_TOPIC, name);
	buffer_free(&address);
	remote->ready = true;
	remote->spec.events->ready(remote->spec.owner);
}

void bridge_client_deliver(struct bridge_client *remote, struct incoming_message *incoming,
			   struct slice raw, const struct status *fault)
{
	static const struct headers plain = {PRIORITY_DEFAULT, true, .body_type = BODY_BYTES};
	struct status unused;

	if (!incoming->message) {
		incoming->message =
			message_create(&plain, raw, broker_now_ms(remote->spec.broker), &unused);
		incoming->fault = fault->detail;
	}
	remote->spec.events->on_message(remote->spec.owner, incoming);
	message_release(incoming->message);
}

static struct receive_result receive(void *state, struct slice input)
{
	struct bridge_client *remote = state;
	struct receive_result received = remote->ops->receive(remote, input);

	if (!bridge_client_is_closed(remote) && remote->ready)
		remote->spec.events->progress(remote->spec.owner);
	return received;
}

static void drained(void *state)
{
	struct bridge_client *remote = state;

	remote->backed_up = false;
	bridge_client_wake(remote);
}

static void send_heart_beat(void *state)
{
	struct bridge_client *remote = state;

	remote->ops->send_heart_beat(remote);
}

static void timed_out(void *state, const struct status *reason)
{
	struct bridge_client *remote = state;

	(void)reason;
	bridge_client_fail(
		remote, false, "%s",
		remote->ready ? "The other broker has stopped giving signs of life; check it, and "
				"the network."
			      : "The other broker did not answer; check that url has the port "
				"of that protocol, and whether it needs TLS.");
}

static void closed(void *state)
{
	struct bridge_client *remote = state;

	bridge_client_fail(remote, false, "The other broker closed the connection%s",
			   remote->ready
				   ? "."
				   : "; check that url has the port of that protocol, and whether "
				     "it needs TLS.");
	remote->ops->free(remote);
	free(remote);
}

static void *on_connected(struct connect_request *connect_request, struct transport *transport)
{
	struct bridge_client *remote =
		CONTAINER_OF(connect_request, struct bridge_client, connect_request);

	remote->transport = transport;
	transport->keep_alive(transport, 0, connect_request->timeout_ms);
	remote->ops->start(remote);
	return remote;
}

static void on_failed(struct connect_request *connect_request, const struct status *reason)
{
	struct bridge_client *remote =
		CONTAINER_OF(connect_request, struct bridge_client, connect_request);

	remote->spec.events->lost(remote->spec.owner, reason, false);
	free(remote);
}

struct client_id bridge_client_id(const struct broker *broker, uint64_t bridge_id)
{
	struct client_id id;

	snprintf(id.text, sizeof(id.text), "penstock-%s-%" PRIu64, broker_identity(broker),
		 bridge_id);
	return id;
}

struct bridge_client *bridge_client_open(const struct bridge_client_spec *spec,
					 const struct bridge_attributes *attributes)
{
	static const struct protocol protocol = {.receive = receive,
						 .drained = drained,
						 .send_heart_beat = send_heart_beat,
						 .timed_out = timed_out,
						 .closed = closed};
	struct bridge_url url = {0};
	struct status unused;

	bridge_url_parse(attributes->url, &url, &unused);

	const struct bridge_client_ops *ops =
		url.is_amqp ? &amqp_bridge_client_ops : &stomp_bridge_client_ops;
	struct bridge_client *remote = memory_zeroed(1, ops->bytes);

	remote->spec = *spec;
	remote->attributes = *attributes;
	remote->ops = ops;
	remote->message_bytes = spec->broker->options.message_bytes;
	remote->connect_request =
		(struct connect_request){url.endpoint,
					 url.tls,
					 remote->attributes.ca_file,
					 MAX(3 * attributes->heart_beat_ms, MIN_CONNECT_TIMEOUT_MS),
					 &protocol,
					 on_connected,
					 .failed = on_failed};
	snprintf(remote->client_id, sizeof(remote->client_id), "%s%s",
		 bridge_client_id(spec->broker, spec->bridge_id).text,
		 spec->is_test ? "-test" : "");
	spec->connector->start(spec->connector, &remote->connect_request);
	return remote;
}
