#include "bridge/remote.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "broker/broker.h"

enum {
	SHORTEST_PATIENCE_MS = 2000 /* for connecting and logging in */
};

void remote_drop(struct remote *remote)
{
	if (remote_is_dropped(remote))
		return;
	remote->spec.events = NULL;
	if (!remote->transport) {
		remote->spec.connector->cancel(&remote->connect_request);
		free(remote);
		return;
	}
	remote->dialect->take_leave(remote);
	remote->transport->close(remote->transport);
}

void remote_fail(struct remote *remote, bool objected, const char *format, ...)
{
	struct remote_spec spec = remote->spec;
	struct status reason = {.code = STATUS_UNAVAILABLE};
	va_list arguments;

	if (remote_is_dropped(remote))
		return;
	va_start(arguments, format);
	vsnprintf(reason.detail, sizeof(reason.detail), format, arguments);
	va_end(arguments);
	remote_drop(remote);
	spec.events->lost(spec.owner, &reason, objected);
}

void remote_wake(struct remote *remote)
{
	remote->transport->wake(remote->transport);
}

void remote_name_product(struct remote *remote, struct slice product)
{
	struct buffer text = {0};

	text_add_printable(&text, product);
	*slice_copy(remote->product,
		    text_prefix(buffer_slice(&text), sizeof(remote->product) - 1)) = '\0';
	buffer_free(&text);
}

bool remote_product_is(const struct remote *remote, const char *part)
{
	return slice_contains_any_case(slice_of(remote->product), slice_of(part));
}

void remote_become_ready(struct remote *remote, struct slice identity, struct slice name)
{
	const struct endpoint *endpoint = &remote->connect_request.endpoint;
	struct buffer address = {0};

	buffer_printf(&address, "%s:%s", endpoint->host, endpoint->port);
	remote->stamp = stamp_of(identity.length ? identity : buffer_slice(&address),
				 remote->attributes.remote_type == DESTINATION_TOPIC, name);
	buffer_free(&address);
	remote->ready = true;
	remote->spec.events->ready(remote->spec.owner);
}

void remote_hand_over(struct remote *remote, struct parcel *parcel, struct slice raw,
		      const struct status *fault)
{
	static const struct headers plain = {PRIORITY_DEFAULT, true, .body_type = BODY_BYTES};
	struct status unused;

	if (!parcel->message) {
		parcel->message =
			message_create(&plain, raw, broker_now_ms(remote->spec.broker), &unused);
		parcel->fault = fault->detail;
	}
	remote->spec.events->take(remote->spec.owner, parcel);
	message_release(parcel->message);
}

static struct receive_result receive(void *state, struct slice input)
{
	struct remote *remote = state;
	struct receive_result received = remote->dialect->receive(remote, input);

	if (!remote_is_dropped(remote) && remote->ready)
		remote->spec.events->progress(remote->spec.owner);
	return received;
}

static void drained(void *state)
{
	struct remote *remote = state;

	remote->backed_up = false;
	remote_wake(remote);
}

static void send_heart_beat(void *state)
{
	struct remote *remote = state;

	remote->dialect->send_heart_beat(remote);
}

static void timed_out(void *state, const struct status *reason)
{
	struct remote *remote = state;

	(void)reason;
	remote_fail(remote, false, "%s",
		    remote->ready
			    ? "The other broker has stopped giving signs of life; check it, and "
			      "the network."
			    : "The other broker did not answer; check that url has the port "
			      "of that protocol, and whether it needs TLS.");
}

static void closed(void *state)
{
	struct remote *remote = state;

	remote_fail(remote, false, "The other broker closed the connection%s",
		    remote->ready ? "."
				  : "; check that url has the port of that protocol, and whether "
				    "it needs TLS.");
	remote->dialect->free(remote);
	free(remote);
}

static void *on_connected(struct connect_request *connect_request, struct transport *transport)
{
	struct remote *remote = CONTAINER_OF(connect_request, struct remote, connect_request);

	remote->transport = transport;
	transport->keep_alive(transport, 0, connect_request->timeout_ms);
	remote->dialect->greet(remote);
	return remote;
}

static void on_failed(struct connect_request *connect_request, const struct status *reason)
{
	struct remote *remote = CONTAINER_OF(connect_request, struct remote, connect_request);

	remote->spec.events->lost(remote->spec.owner, reason, false);
	free(remote);
}

struct client_id remote_client_id(const struct broker *broker, uint64_t bridge_id)
{
	struct client_id id;

	snprintf(id.text, sizeof(id.text), "penstock-%s-%" PRIu64, broker_identity(broker),
		 bridge_id);
	return id;
}

struct remote *remote_open(const struct remote_spec *spec,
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

	const struct dialect *dialect = url.is_amqp ? &amqp_dialect : &stomp_dialect;
	struct remote *remote = memory_zeroed(1, dialect->bytes);

	remote->spec = *spec;
	remote->attributes = *attributes;
	remote->dialect = dialect;
	remote->message_bytes = spec->broker->options.message_bytes;
	remote->connect_request =
		(struct connect_request){url.endpoint,
					 url.tls,
					 remote->attributes.ca_file,
					 MAX(3 * attributes->heart_beat_ms, SHORTEST_PATIENCE_MS),
					 &protocol,
					 on_connected,
					 .failed = on_failed};
	snprintf(remote->client_id, sizeof(remote->client_id), "%s%s",
		 remote_client_id(spec->broker, spec->bridge_id).text,
		 spec->probing ? "-test" : "");
	spec->connector->start(spec->connector, &remote->connect_request);
	return remote;
}
