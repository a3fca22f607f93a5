/* Fuzzes the server side of each protocol. The first byte sets the size of the reads. */
#include "auth/crypto/scram.h"
#include "base/limits.h"
#include "fuzz/fixture.h"
#include "fuzz/null_transport.h"
#include "proto/amqp/amqp.h"
#include "proto/detect/detect.h"
#include "proto/mqtt/mqtt.h"
#include "proto/openwire/openwire.h"
#include "proto/stomp/stomp.h"
#include "proto/websocket/websocket.h"

struct peer {
	struct transport transport;
	const struct protocol *protocol;
	void *state;
	bool closed;
};

static void accept_login(struct transport *transport, struct slice name, struct slice password)
{
	struct peer *peer = CONTAINER_OF(transport, struct peer, transport);
	struct principal *principal = principal_create(SLICE("fuzz"), ROLE_APP);

	transport->write(transport, name);
	transport->write(transport, password);
	peer->protocol->logged_in(peer->state, principal, NULL);
	principal_release(principal);
}

static void continue_scram(struct transport *transport, struct slice message, struct buffer *reply)
{
	struct status unused;

	scram_free(scram_start(message, &unused));
	buffer_add(reply, message);
	if (slice_has(message, 'p'))
		accept_login(transport, message, message);
}

static struct auth_methods auth_methods(struct transport *transport)
{
	(void)transport;
	return (struct auth_methods){.anonymously = true, .by_certificate = true, .by_scram = true};
}

static void note_close(struct transport *transport)
{
	CONTAINER_OF(transport, struct peer, transport)->closed = true;
}

static void fuzz_protocol(const struct protocol *protocol, struct slice input)
{
	struct peer peer = {.transport = null_transport_create(), .protocol = protocol};
	size_t piece = input.length ? 16 + 2 * (size_t)(uint8_t)input.data[0] : 0;
	struct fixture fixture;

	if (protocol_detect(slice_skip(input, 1)).protocol != protocol)
		return;
	peer.transport.log_in = accept_login;
	peer.transport.continue_scram = continue_scram;
	peer.transport.auth_methods = auth_methods;
	peer.transport.close = note_close;
	fixture_open(&fixture);

	struct protocol_options options = {
		.broker = fixture.broker,
		.session_ops = session_ops_of(fixture.broker),
		.log = &fixture.log,
		.message_bytes = 64 * KIB,
		.stomp_heart_beat_ms = 500,
		.amqp_idle_ms = 60000,
		.mqtt_max_in_flight = 4,
		.mqtt_max_keep_alive_ms = 60000,
		.websocket_origins = "https://*",
	};

	peer.state = protocol->open(&peer.transport, &options);
	for (size_t from = 1, to = 1; to < input.length + 2 * piece && !peer.closed; to += piece) {
		from += null_transport_feed(protocol, peer.state,
					    slice_skip(slice_prefix(input, to + piece), from));
		fixture_run(&fixture, 100);
	}
	protocol->closed(peer.state);
	fixture_close(&fixture);
}

void fuzz_stomp(struct slice input)
{
	fuzz_protocol(&stomp_protocol, input);
}

void fuzz_openwire(struct slice input)
{
	fuzz_protocol(&openwire_protocol, input);
}

void fuzz_amqp(struct slice input)
{
	fuzz_protocol(&amqp_protocol, input);
}

void fuzz_mqtt(struct slice input)
{
	fuzz_protocol(&mqtt_protocol, input);
}

void fuzz_websocket(struct slice input)
{
	fuzz_protocol(&websocket_protocol, input);
}
