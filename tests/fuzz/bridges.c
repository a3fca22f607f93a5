/* Fuzzes what a remote broker sends to a bridge. The first byte picks protocol and direction. */
#include "bridge/bridge.h"
#include "broker/ingress/send_batch.h"
#include "fuzz/line.h"
#include "fuzz/stage.h"

enum {
	PIECE_BYTES = 48
};

struct line {
	struct connector connector;
	struct transport transport;
	struct connect_request *connect_request;
	bool closed;
};

static void start(struct connector *connector, struct connect_request *connect_request)
{
	CONTAINER_OF(connector, struct line, connector)->connect_request = connect_request;
}

static void cancel(struct connect_request *connect_request)
{
	(void)connect_request;
}

static void note_close(struct transport *transport)
{
	CONTAINER_OF(transport, struct line, transport)->closed = true;
}

static void fill(struct stage *stage)
{
	struct status status;
	struct message *message =
		message_create(&(struct headers){.persistent = true}, SLICE("a"), 1, &status);
	struct message *messages[] = {message, message, message};
	uint64_t ids[COUNT_OF(messages)];

	send_batch_apply(stage->broker,
			 &(struct send_batch){
				 {.name = SLICE("q")}, messages, COUNT_OF(messages), .ids = ids},
			 &status);
	message_release(message);
}

void fuzz_bridge(struct slice input)
{
	struct line line = {{start, cancel}, .transport = line_create()};
	uint8_t choice = input.length ? (uint8_t)input.data[0] : 0;
	struct stage stage;

	line.transport.close = note_close;
	stage_open(&stage);
	fill(&stage);

	struct bridge *bridge = bridge_create(stage.broker, &line.connector, 1, SLICE("b"));

	slice_copy(bridge->attributes.url,
		   choice & 1 ? SLICE("stomp://fuzz") : SLICE("amqp://fuzz"));
	slice_copy(bridge->attributes.remote, SLICE("r"));
	slice_copy(bridge->attributes.local, SLICE("q"));
	bridge->attributes.direction = choice & 2 ? DIRECTION_PUSH : DIRECTION_PULL;
	bridge->attributes.remembered_ids = 0;
	bridge_restart(bridge);
	stage_run(&stage, 1);

	const struct protocol *protocol = line.connect_request->protocol;
	void *state = line.connect_request->connected(line.connect_request, &line.transport);

	for (size_t from = 1, to = 1; to < input.length + 2 * PIECE_BYTES && !line.closed;
	     to += PIECE_BYTES) {
		from += line_offer(protocol, state,
				   slice_skip(slice_prefix(input, to + PIECE_BYTES), from));
		stage_run(&stage, 1);
	}
	protocol->closed(state);
	bridge_free(bridge);
	stage_close(&stage);
}
