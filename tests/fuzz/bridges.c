/* Fuzzes what a remote broker sends to a bridge. The first byte picks protocol and direction. */
#include "bridge/bridge.h"
#include "broker/ingress/send_batch.h"
#include "fuzz/fixture.h"
#include "fuzz/null_transport.h"

enum {
	PIECE_BYTES = 48
};

struct fake_remote {
	struct connector connector;
	struct transport transport;
	struct connect_request *connect_request;
	bool closed;
};

static void start(struct connector *connector, struct connect_request *connect_request)
{
	CONTAINER_OF(connector, struct fake_remote, connector)->connect_request = connect_request;
}

static void cancel(struct connect_request *connect_request)
{
	(void)connect_request;
}

static void note_close(struct transport *transport)
{
	CONTAINER_OF(transport, struct fake_remote, transport)->closed = true;
}

static void fill(struct fixture *fixture)
{
	struct status status;
	struct message *message =
		message_create(&(struct headers){.persistent = true}, SLICE("a"), 1, &status);
	struct message *messages[] = {message, message, message};
	uint64_t ids[COUNT_OF(messages)];

	send_batch_apply(fixture->broker,
			 &(struct send_batch){.address = {.name = SLICE("q")},
					      .messages = messages,
					      .count = COUNT_OF(messages),
					      .ids = ids},
			 &status);
	message_release(message);
}

void fuzz_bridge(struct slice input)
{
	struct fake_remote remote = {.connector = {start, cancel},
				     .transport = null_transport_create()};
	uint8_t choice = input.length ? (uint8_t)input.data[0] : 0;
	struct fixture fixture;

	remote.transport.close = note_close;
	fixture_open(&fixture);
	fill(&fixture);

	struct bridge *bridge = bridge_create(fixture.broker, &remote.connector, 1, SLICE("b"));

	slice_copy(bridge->attributes.url,
		   choice & 1 ? SLICE("stomp://fuzz") : SLICE("amqp://fuzz"));
	slice_copy(bridge->attributes.remote, SLICE("r"));
	slice_copy(bridge->attributes.local, SLICE("q"));
	bridge->attributes.direction = choice & 2 ? DIRECTION_PUSH : DIRECTION_PULL;
	bridge->attributes.remembered_ids = 0;
	bridge_restart(bridge);
	fixture_run(&fixture, 1);

	const struct protocol *protocol = remote.connect_request->protocol;
	void *state = remote.connect_request->connected(remote.connect_request, &remote.transport);

	for (size_t from = 1, to = 1; to < input.length + 2 * PIECE_BYTES && !remote.closed;
	     to += PIECE_BYTES) {
		from += null_transport_feed(
			protocol, state, slice_skip(slice_prefix(input, to + PIECE_BYTES), from));
		fixture_run(&fixture, 1);
	}
	protocol->closed(state);
	bridge_free(bridge);
	fixture_close(&fixture);
}
