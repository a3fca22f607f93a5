#include "fuzz/null_transport.h"

#include "message/message.h"
#include "sim/fail.h"

/* Hashing makes the sanitizer check every byte that is written. */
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

static void keep_alive(struct transport *transport, int64_t send_every_ms, int64_t idle_timeout_ms)
{
	(void)transport;
	expect(send_every_ms >= 0 && idle_timeout_ms >= 0, "a heart-beat's interval is negative");
}

struct transport null_transport_create(void)
{
	return (struct transport){.peer = "fuzz",
				  .write = take_bytes,
				  .write_part = take_part,
				  .wake = wake,
				  .keep_alive = keep_alive};
}

size_t null_transport_feed(const struct protocol *protocol, void *state, struct slice bytes)
{
	struct blob *exact = blob_create(bytes);
	size_t used = protocol->receive(state, blob_slice(exact)).used_bytes;

	expect(used <= bytes.length, "it used more than it was given");
	blob_release(exact);
	return used;
}
