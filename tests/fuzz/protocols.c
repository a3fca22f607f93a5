/* A client's bytes, cut into pieces of the size that the first byte gives. */
#include "base/limits.h"
#include "fuzz/stage.h"
#include "proto/openwire/openwire.h"
#include "proto/stomp/stomp.h"
#include "sim/fail.h"

struct peer {
	struct transport transport;
	const struct protocol *protocol;
	void *state;
	bool closed;
};

/* Hashing has the sanitizer look at every byte. */
static bool take_bytes(struct transport *transport, struct slice bytes)
{
	static volatile uint64_t hash;

	(void)transport;
	hash = slice_hash(bytes);
	(void)hash;
	return true;
}

static bool take_part(struct transport *transport, struct message *message, struct slice part)
{
	(void)message;
	return take_bytes(transport, part);
}

static void wake(struct transport *transport)
{
	(void)transport;
}

static void let_in(struct transport *transport, struct slice name, struct slice password)
{
	struct peer *peer = CONTAINER_OF(transport, struct peer, transport);
	struct principal *principal = principal_create(SLICE("fuzz"), ROLE_APP);

	take_bytes(transport, name);
	take_bytes(transport, password);
	peer->protocol->logged_in(peer->state, principal, NULL);
	principal_release(principal);
}

static void keep_alive(struct transport *transport, int64_t send_every_ms, int64_t give_up_after_ms)
{
	(void)transport;
	expect(send_every_ms >= 0 && give_up_after_ms >= 0, "a heart-beat's interval is negative");
}

static void note_close(struct transport *transport)
{
	CONTAINER_OF(transport, struct peer, transport)->closed = true;
}

/* From a copy of exactly that size, so that a read past its end is caught. */
static size_t offer(struct peer *peer, struct slice bytes)
{
	struct blob *exact = blob_create(bytes);
	size_t used = peer->protocol->receive(peer->state, blob_slice(exact)).used_bytes;

	expect(used <= bytes.length, "it used more than it was given");
	blob_release(exact);
	return used;
}

static void speak(const struct protocol *protocol, struct slice input)
{
	struct peer peer = {{"fuzz", take_bytes, take_part, wake, let_in, keep_alive, note_close},
			    .protocol = protocol};
	size_t piece = input.length ? 16 + 2 * (size_t)(uint8_t)input.data[0] : 0;
	struct stage stage;

	if (protocol_detect(slice_skip(input, 1)).protocol != protocol)
		return;
	stage_open(&stage);

	struct protocol_options options = {stage.broker, &stage.log, 64 * KIB, 500};

	peer.state = protocol->open(&peer.transport, &options);
	for (size_t from = 1, to = 1; to < input.length + 2 * piece && !peer.closed; to += piece) {
		from += offer(&peer, slice_skip(slice_prefix(input, to + piece), from));
		stage_run(&stage, 100);
	}
	protocol->closed(peer.state);
	stage_close(&stage);
}

void fuzz_stomp(struct slice input)
{
	speak(&stomp_protocol, input);
}

void fuzz_openwire(struct slice input)
{
	speak(&openwire_protocol, input);
}
