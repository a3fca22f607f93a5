#include "net/tls_relay.h"

#include "base/limits.h"
#include "base/list.h"

enum {
	READ_BYTES = 64 * KIB,
	STALL_SECONDS = 60, /* the timeout for a client that does not read */
	/* Closing with unread input sends a reset, which can cost the client its response. */
	LINGER_SECONDS = 2,
};

struct tls_relays {
	struct event_base *events;
	struct list all;
	char scratch[READ_BYTES];
};

struct side {
	struct socket_stream stream;
	struct event *on_readable;
	struct event *on_writable;
	struct evbuffer *output; /* the other side is not read until this is empty */
	bool ended;              /* this side's input has ended */
};

struct tls_relay {
	struct link link;
	struct tls_relays *relays;
	/* `outer` is the client's TLS stream, and `inner` this end of the socket pair. */
	struct side outer;
	struct side inner;
	struct event *on_deadline;
};

static void close_side(struct side *side)
{
	event_free(side->on_readable);
	event_free(side->on_writable);
	evbuffer_free(side->output);
	socket_stream_close(&side->stream);
}

static void relay_free(struct tls_relay *relay)
{
	link_remove(&relay->link);
	close_side(&relay->outer);
	close_side(&relay->inner);
	event_free(relay->on_deadline);
	free(relay);
}

/*
 * Copies one buffer's worth. Returns the number of bytes written to `to`, or -1 if `to` has closed,
 * in which case its output is discarded.
 */
static ssize_t pass(struct tls_relay *relay, struct side *from, struct side *to)
{
	char *scratch = relay->relays->scratch;

	if (!from->ended && !evbuffer_get_length(to->output)) {
		ssize_t got = socket_stream_read(&from->stream, scratch, READ_BYTES);

		from->ended = got < 0;
		if (got > 0 && evbuffer_add(to->output, scratch, (size_t)got))
			memory_exhausted();
	}
	ssize_t sent = socket_stream_write(&to->stream, to->output);

	if (sent < 0)
		evbuffer_drain(to->output, evbuffer_get_length(to->output));
	if (evbuffer_get_length(to->output))
		event_add(to->on_writable, NULL);
	else if (from->ended)
		socket_stream_shutdown(&to->stream);
	else
		event_add(from->on_readable, from->stream.has_input ? &(struct timeval){0} : NULL);
	return sent;
}

static void on_ready(evutil_socket_t fd, short what, void *context)
{
	struct tls_relay *relay = context;
	bool was_open = !relay->inner.ended;

	(void)fd;
	(void)what;
	pass(relay, &relay->outer, &relay->inner);

	ssize_t sent = pass(relay, &relay->inner, &relay->outer);

	if (sent < 0 || (relay->inner.ended && relay->outer.ended))
		relay_free(relay);
	else if (was_open && relay->inner.ended)
		event_add(relay->on_deadline, &(struct timeval){.tv_sec = LINGER_SECONDS});
	else if (was_open && !evbuffer_get_length(relay->outer.output))
		event_del(relay->on_deadline);
	else if (sent || !evtimer_pending(relay->on_deadline, NULL))
		event_add(relay->on_deadline, &(struct timeval){.tv_sec = STALL_SECONDS});
}

static void on_deadline(evutil_socket_t fd, short what, void *relay)
{
	(void)fd;
	(void)what;
	relay_free(relay);
}

static struct side open_side(struct tls_relay *relay, struct socket_stream stream)
{
	struct event_base *events = relay->relays->events;
	struct side side = {
		.stream = stream,
		.on_readable =
			memory_require(event_new(events, stream.fd, EV_READ, on_ready, relay)),
		.on_writable =
			memory_require(event_new(events, stream.fd, EV_WRITE, on_ready, relay)),
		.output = memory_require(evbuffer_new()),
	};

	event_add(side.on_readable, &(struct timeval){0});
	return side;
}

int tls_relay_open(struct tls_relays *relays, struct socket_stream outer)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair)) {
		socket_stream_close(&outer);
		return -1;
	}
	struct tls_relay *relay = NEW(struct tls_relay);

	relay->relays = relays;
	relay->outer = open_side(relay, outer);
	relay->inner = open_side(relay, (struct socket_stream){.fd = pair[0]});
	relay->on_deadline = memory_require(evtimer_new(relays->events, on_deadline, relay));
	list_append(&relays->all, &relay->link);
	return pair[1];
}

struct tls_relays *tls_relays_create(struct event_base *events)
{
	struct tls_relays *relays = NEW(struct tls_relays);

	relays->events = events;
	list_init(&relays->all);
	return relays;
}

void tls_relays_free(struct tls_relays *relays)
{
	if (!relays)
		return;
	list_each(relay, &relays->all, struct tls_relay, link) {
		while (pass(relay, &relay->inner, &relay->outer) > 0)
			continue;
		relay_free(relay);
	}
	free(relays);
}
