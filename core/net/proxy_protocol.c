#include "net/proxy_protocol.h"

#include <errno.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/timeout_list.h"
#include "os/clock.h"
#include "os/proxy_header.h"

struct proxy_protocol {
	struct event_base *events;
	struct log *log;
	const struct settings *settings;
	struct timeout_list timeouts;
};

/* A trusted proxy's connection, until it is known whether and with which header it starts. */
struct header_wait {
	struct timeout_entry timeout;
	struct proxy_protocol *protocol;
	int fd;
	struct peer_address peer;
	struct acceptor acceptor;
	struct event *on_readable;
	size_t seen_bytes;
	bool has_signature;
};

static void wait_free(struct header_wait *wait)
{
	timeout_cancel(&wait->timeout);
	event_free(wait->on_readable);
	free(wait);
}

/* Closes the connection. A peer that began no header, such as a port monitor, is not logged. */
static void drop(struct header_wait *wait, const char *why)
{
	int fd = wait->fd;

	if (why && wait->has_signature)
		log_event(wait->protocol->log, LOG_WARNING,
			  "The PROXY protocol header from %s was refused: %s.",
			  socket_name_of((struct sockaddr *)&wait->peer.socket).text, why);
	wait_free(wait);
	close(fd);
}

/* Bytes that were only peeked at would otherwise keep the socket readable, and the loop busy. */
static void wake_at_bytes(int fd, size_t bytes)
{
	setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &(int){(int)bytes}, sizeof(int));
}

static void pass_on(struct header_wait *wait)
{
	struct header_wait done = *wait;

	wait_free(wait);
	if (done.seen_bytes)
		wake_at_bytes(done.fd, 1);
	done.acceptor.accept(done.acceptor.context, (struct socket_stream){.fd = done.fd},
			     &done.peer);
}

static void take_header(struct header_wait *wait, const struct proxy_header *header)
{
	char discarded[MAX_PROXY_HEADER_BYTES];

	if (read(wait->fd, discarded, header->length) != (ssize_t)header->length) {
		drop(wait, NULL);
		return;
	}
	if (header->client.length)
		wait->peer.length = ip_address_to_socket(&header->client, &wait->peer.socket);
	pass_on(wait);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct header_wait *wait = context;
	char bytes[MAX_PROXY_HEADER_BYTES];
	ssize_t got = recv(fd, bytes, sizeof(bytes), MSG_PEEK);

	(void)what;
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (got <= (ssize_t)wait->seen_bytes) {
		drop(wait, "the connection ended in the middle of it");
		return;
	}

	struct proxy_header header = proxy_header_parse((struct slice){bytes, (size_t)got});

	wait->has_signature = proxy_header_is_present(header.state);
	switch (header.state) {
	case PROXY_HEADER_ABSENT:
		pass_on(wait);
		break;
	case PROXY_HEADER_UNDECIDED:
	case PROXY_HEADER_PARTIAL:
		wait->seen_bytes = (size_t)got;
		wake_at_bytes(fd, wait->seen_bytes + 1);
		break;
	case PROXY_HEADER_INVALID:
		drop(wait, header.fault);
		break;
	case PROXY_HEADER_COMPLETE:
		take_header(wait, &header);
		break;
	}
}

/* Drops the waits that began before `before_ms`, and the oldest of any beyond the limit. */
static void evict(struct proxy_protocol *protocol, int64_t before_ms, const char *why)
{
	for (struct timeout_entry *timeout;
	     (timeout = timeout_list_take_overdue(&protocol->timeouts, before_ms,
						  LIMIT_UNAUTHENTICATED_PEERS));)
		drop(CONTAINER_OF(timeout, struct header_wait, timeout), why);
}

void proxy_protocol_accept(struct proxy_protocol *protocol, int fd, const struct peer_address *peer,
			   struct acceptor acceptor)
{
	struct ip_address address = ip_address_from_socket((const struct sockaddr *)&peer->socket);

	if (!ip_ranges_contain(slice_of(protocol->settings->http_trusted_proxies), &address)) {
		acceptor.accept(acceptor.context, (struct socket_stream){.fd = fd}, peer);
		return;
	}

	struct header_wait *wait = NEW(struct header_wait);

	*wait = (struct header_wait){
		.protocol = protocol,
		.fd = fd,
		.peer = *peer,
		.acceptor = acceptor,
		.on_readable = memory_require(
			event_new(protocol->events, fd, EV_READ | EV_PERSIST, on_readable, wait)),
	};
	event_add(wait->on_readable, NULL);
	timeout_start(&wait->timeout, &protocol->timeouts, clock_steady_ms());
	evict(protocol, INT64_MIN, "too many others have begun since");
}

void proxy_protocol_run(struct proxy_protocol *protocol)
{
	if (protocol->timeouts.count)
		evict(protocol, clock_steady_ms() - protocol->settings->limits_login_ms,
		      "it took longer than limits.login_ms");
}

bool proxy_protocol_is_spoken(int fd)
{
	char bytes[MAX_PROXY_HEADER_BYTES];
	ssize_t got = recv(fd, bytes, sizeof(bytes), MSG_PEEK);

	return got > 0 && proxy_header_is_present(
				  proxy_header_parse((struct slice){bytes, (size_t)got}).state);
}

struct proxy_protocol *proxy_protocol_create(struct event_base *events, struct log *log,
					     const struct settings *settings)
{
	struct proxy_protocol *protocol = NEW(struct proxy_protocol);

	*protocol = (struct proxy_protocol){.events = events, .log = log, .settings = settings};
	list_init(&protocol->timeouts.entries);
	return protocol;
}

void proxy_protocol_free(struct proxy_protocol *protocol)
{
	if (protocol)
		evict(protocol, INT64_MAX, NULL);
	free(protocol);
}
