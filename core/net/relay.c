#include "net/relay.h"

#include "base/limits.h"
#include "base/list.h"

enum {
	READ_BYTES = 64 * KIB,
	STALL_SECONDS = 60, /* for a peer that does not read */
	/* Closing with unread input resets the connection, and the peer may then miss the answer.
	 */
	LINGER_SECONDS = 2,
};

struct relays {
	struct event_base *events;
	struct list all;
	char scratch[READ_BYTES];
};

struct side {
	struct channel channel;
	struct event *on_readable;
	struct event *on_writable;
	struct evbuffer *output; /* nothing more is read for it until this has gone */
	bool ended;              /* nothing more comes from it */
};

struct relay {
	struct link link;
	struct relays *relays;
	struct side outer;
	struct side inner;
	struct event *on_deadline;
};

static void close_side(struct side *side)
{
	event_free(side->on_readable);
	event_free(side->on_writable);
	evbuffer_free(side->output);
	channel_close(&side->channel);
}

static void relay_free(struct relay *relay)
{
	link_remove(&relay->link);
	close_side(&relay->outer);
	close_side(&relay->inner);
	event_free(relay->on_deadline);
	free(relay);
}

/* Gives how much `to` took. -1 if it has gone; what comes for it is then thrown away. */
static ssize_t pass(struct relay *relay, struct side *from, struct side *to)
{
	char *scratch = relay->relays->scratch;

	if (!from->ended && !evbuffer_get_length(to->output)) {
		ssize_t got = channel_read(&from->channel, scratch, READ_BYTES);

		from->ended = got < 0;
		if (got > 0 && evbuffer_add(to->output, scratch, (size_t)got))
			memory_exhausted();
	}
	ssize_t sent = channel_write(&to->channel, to->output);

	if (sent < 0)
		evbuffer_drain(to->output, evbuffer_get_length(to->output));
	if (evbuffer_get_length(to->output))
		event_add(to->on_writable, NULL);
	else if (from->ended)
		channel_shut(&to->channel);
	else
		event_add(from->on_readable, from->channel.has_input ? &(struct timeval){0} : NULL);
	return sent;
}

static void on_ready(evutil_socket_t fd, short what, void *context)
{
	struct relay *relay = context;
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

static struct side open_side(struct relay *relay, struct channel channel)
{
	struct event_base *events = relay->relays->events;
	struct side side = {
		channel,
		memory_require(event_new(events, channel.fd, EV_READ, on_ready, relay)),
		memory_require(event_new(events, channel.fd, EV_WRITE, on_ready, relay)),
		.output = memory_require(evbuffer_new()),
	};

	event_add(side.on_readable, &(struct timeval){0});
	return side;
}

int relay_open(struct relays *relays, struct channel outer)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair)) {
		channel_close(&outer);
		return -1;
	}
	struct relay *relay = NEW(struct relay);

	relay->relays = relays;
	relay->outer = open_side(relay, outer);
	relay->inner = open_side(relay, (struct channel){.fd = pair[0]});
	relay->on_deadline = memory_require(evtimer_new(relays->events, on_deadline, relay));
	list_append(&relays->all, &relay->link);
	return pair[1];
}

struct relays *relays_create(struct event_base *events)
{
	struct relays *relays = NEW(struct relays);

	relays->events = events;
	list_init(&relays->all);
	return relays;
}

void relays_free(struct relays *relays)
{
	if (!relays)
		return;
	list_each(relay, &relays->all, struct relay, link) {
		while (pass(relay, &relay->inner, &relay->outer) > 0)
			continue;
		relay_free(relay);
	}
	free(relays);
}
