#include "net/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/buffer.h"
#include "format/endpoint.h"
#include "os/clock.h"
#include "os/socket.h"

enum {
	/* Clients leave this many descriptors free, or a quarter of all if that is less. */
	RESERVED_DESCRIPTORS = 128,
	WARN_EVERY_MS = 60000,
	/*
	 * The rest of a burst waits in the kernel's backlog. Accepted at once, it would pass
	 * LIMIT_UNAUTHENTICATED_PEERS, and displace peers whose first bytes have not been read yet.
	 */
	ACCEPTS_PER_TURN = 64,
	BACKLOG = INT_MAX, /* the kernel lowers it to net.core.somaxconn */
};

struct listeners {
	struct listeners_spec spec;
	ARRAY_OF(struct evconnlistener *) sockets;
	struct event *retry;
	struct buffer addresses;
	unsigned accepted_count; /* since the last pause */
	int64_t quiet_until_ms;  /* refusals are not logged before this */
};

void listeners_start(struct listeners *listeners)
{
	array_each(socket, &listeners->sockets)
		evconnlistener_enable(*socket);
}

static void on_retry(evutil_socket_t fd, short what, void *context)
{
	(void)fd;
	(void)what;
	listeners_start(context);
}

static void pause_accepting(struct listeners *listeners, struct evconnlistener *socket,
			    time_t seconds)
{
	listeners->accepted_count = 0;
	evconnlistener_disable(socket);
	evtimer_add(listeners->retry, &(struct timeval){.tv_sec = seconds});
}

static void tune(int fd)
{
	static const int options[][3] = {
		{IPPROTO_TCP, TCP_NODELAY, 1}, /* output is already batched in each turn */
		/* Detects within two minutes a dead peer that uses no heart-beats. */
		{SOL_SOCKET, SO_KEEPALIVE, 1},
		{IPPROTO_TCP, TCP_KEEPIDLE, 60},
		{IPPROTO_TCP, TCP_KEEPINTVL, 10},
		{IPPROTO_TCP, TCP_KEEPCNT, 6},
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		setsockopt(fd, options[i][0], options[i][1], &options[i][2], sizeof(int));
}

/* A new descriptor is always the lowest that is free, so the reserve is the highest numbers. */
static bool is_reserved(int fd, enum peer_kind peer)
{
	struct rlimit files;

	if (peer == PEER_TRUSTED || getrlimit(RLIMIT_NOFILE, &files))
		return false;

	rlim_t reserved = MIN(RESERVED_DESCRIPTORS, files.rlim_cur / 4);

	return (rlim_t)fd >= files.rlim_cur - (peer == PEER_CLIENT ? reserved : reserved / 2);
}

static void refuse(struct listeners *listeners, int fd)
{
	int64_t now_ms = clock_steady_ms();

	close(fd);
	if (now_ms < listeners->quiet_until_ms)
		return;
	listeners->quiet_until_ms = now_ms + WARN_EVERY_MS;
	log_event(listeners->spec.log, LOG_ERROR,
		  "Refusing connections to %s: the remaining file descriptors are reserved; close "
		  "some connections, or raise the limit on open files.",
		  listeners_addresses(listeners));
}

static void on_accept(struct evconnlistener *socket, evutil_socket_t fd, struct sockaddr *peer,
		      int length, void *context)
{
	struct listeners *listeners = context;
	struct acceptor acceptor = listeners->spec.acceptor;
	struct peer_address address = {.length = (socklen_t)length};

	if (++listeners->accepted_count >= ACCEPTS_PER_TURN)
		pause_accepting(listeners, socket, 0);
	if (is_reserved(fd, peer->sa_family == AF_UNIX ? PEER_TRUSTED : listeners->spec.peers)) {
		refuse(listeners, fd);
		return;
	}
	if (peer->sa_family != AF_UNIX)
		tune(fd);
	memcpy(&address.socket, peer, address.length);
	acceptor.accept(acceptor.context, (struct socket_stream){.fd = fd}, &address);
}

/* Without a free descriptor the socket stays readable, so an immediate retry would spin. */
static void on_error(struct evconnlistener *socket, void *context)
{
	struct listeners *listeners = context;

	log_event(listeners->spec.log, LOG_ERROR,
		  "Cannot accept a connection: %s; close some, or raise the limit on open files.",
		  strerror(errno));
	pause_accepting(listeners, socket, 1);
}

struct listeners *listeners_create(const struct listeners_spec *spec)
{
	struct listeners *listeners = NEW(struct listeners);

	listeners->spec = *spec;
	listeners->retry = memory_require(evtimer_new(spec->events, on_retry, listeners));
	return listeners;
}

void listeners_free(struct listeners *listeners)
{
	if (!listeners)
		return;
	array_each(socket, &listeners->sockets)
		evconnlistener_free(*socket);
	array_free(&listeners->sockets);
	event_free(listeners->retry);
	buffer_free(&listeners->addresses);
	free(listeners);
}

void listeners_adopt(struct listeners *listeners, int fd)
{
	struct evconnlistener *socket = memory_require(evconnlistener_new(
		listeners->spec.events, on_accept, listeners,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_DISABLED, 0, fd));

	evconnlistener_set_error_cb(socket, on_error);
	array_push(&listeners->sockets, socket);
}

/* Returns the listening socket, or a negated errno. */
static int listen_at(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const int on = 1;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (address->ai_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on));
	if (!bind(fd, address->ai_addr, address->ai_addrlen) && !listen(fd, BACKLOG))
		return fd;
	int error = errno;

	close(fd);
	return -error;
}

static void note_address(struct listeners *listeners, int fd)
{
	struct sockaddr_storage bound = {0};
	socklen_t length = sizeof(bound);

	getsockname(fd, (struct sockaddr *)&bound, &length);
	buffer_printf(&listeners->addresses, "%s%s", listeners->addresses.length ? ", " : "",
		      socket_name_of((struct sockaddr *)&bound).text);
}

/*
 * Returns NULL, or the cause of the failure. A name can have addresses that this machine lacks,
 * such as ::1, so one bound address is enough.
 */
static const char *bind_endpoint(struct listeners *listeners, const struct endpoint *endpoint)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	size_t before = listeners->sockets.count;
	struct addrinfo *found;
	int error = getaddrinfo(endpoint->host, endpoint->port, &hints, &found);

	if (error)
		return gai_strerror(error);
	for (const struct addrinfo *address = found; address && error != EADDRINUSE;
	     address = address->ai_next) {
		int fd = listen_at(address);

		if (fd < 0) {
			error = -fd;
			continue;
		}
		note_address(listeners, fd);
		listeners_adopt(listeners, fd);
	}
	freeaddrinfo(found);
	return error == EADDRINUSE || listeners->sockets.count == before ? strerror(error) : NULL;
}

bool listeners_bind(struct listeners *listeners, const char *addresses, const char *setting,
		    struct status *status)
{
	struct slice rest = slice_of(addresses);
	struct endpoint endpoint;

	for (struct slice text; endpoint_next(&rest, &text);) {
		if (!endpoint_parse(text, &endpoint, status))
			return false;
		const char *fault = bind_endpoint(listeners, &endpoint);

		if (fault && slice_equal(text, listeners->spec.optional_address))
			log_event(
				listeners->spec.log, LOG_WARNING,
				"Not listening on %.*s: %s; clients can use the other ports of %s, "
				"each of which serves every protocol.",
				SLICE_ARGS(text), fault, setting);
		else if (fault)
			return status_fail(status, STATUS_SYSTEM,
					   "Cannot listen on %.*s: %s; stop the program that has "
					   "the port, or change %s.",
					   SLICE_ARGS(text), fault, setting);
	}
	return true;
}

const char *listeners_addresses(struct listeners *listeners)
{
	return buffer_string(&listeners->addresses);
}
