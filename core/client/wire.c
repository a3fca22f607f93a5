/* A socket to the broker, with or without TLS. Only wire_open() and wire_wait() block. */
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include "client/client.h"
#include "os/clock.h"
#include "os/tls_client.h"

int wire_wait(int fd, short events, int wake_fd, int64_t deadline_ms)
{
	struct pollfd watched[] = {{fd, .events = events}, {wake_fd, .events = POLLIN}};
	int64_t left_ms = deadline_ms - clock_steady_ms();

	poll(watched, COUNT_OF(watched), (int)MIN(MAX(left_ms, 0), INT32_MAX));
	return watched[0].revents;
}

/* 0, or why it failed. */
static int reach(struct wire *wire, const struct addrinfo *address, int wake_fd,
		 int64_t deadline_ms)
{
	int error = ETIMEDOUT;

	wire->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (wire->fd < 0 ||
	    (connect(wire->fd, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS))
		error = errno;
	else if (wire_wait(wire->fd, POLLOUT, wake_fd, deadline_ms))
		getsockopt(wire->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)});
	if (error)
		wire_close(wire);
	else
		setsockopt(wire->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return error;
}

static bool prepare_tls(struct wire *wire, const char *host, const penstock_factory *factory,
			struct client_error *failure)
{
	const char *own = factory->certificate_file;

	wire->tls = tls_client_create(host, factory->ca_file);
	if (wire->tls && (!own || (SSL_use_certificate_chain_file(wire->tls, own) == 1 &&
				   SSL_use_PrivateKey_file(wire->tls, own, SSL_FILETYPE_PEM) == 1)))
		return true;
	ERR_clear_error();
	client_error_set(failure, PENSTOCK_INVALID, "%s cannot be read as %s; check the path.",
			 wire->tls ? own : factory->ca_file,
			 wire->tls ? "a certificate and its key in PEM" : "certificates in PEM");
	return false;
}

static bool shake_hands(const struct wire *wire, const char *host, int wake_fd, int64_t deadline_ms,
			struct client_error *failure)
{
	struct status fault;
	int error;

	if (!SSL_set_fd(wire->tls, wire->fd))
		memory_exhausted();
	do
		error = SSL_get_error(wire->tls, SSL_connect(wire->tls));
	while ((error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) &&
	       wire_wait(wire->fd, error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, wake_fd,
			 deadline_ms));
	if (error == SSL_ERROR_NONE)
		return true;
	tls_client_explain(wire->tls, host, "the factory's ca_file", &fault);
	client_error_set(failure, PENSTOCK_DISCONNECTED, "%s", fault.detail);
	return false;
}

bool wire_open(struct wire *wire, const struct broker_address *address,
	       const penstock_factory *factory, int wake_fd, struct client_error *failure)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const struct endpoint *endpoint = &address->endpoint;
	int64_t deadline_ms = deadline_after(factory->options[PENSTOCK_TIMEOUT_MS]);
	struct addrinfo *found = NULL;
	int unknown = getaddrinfo(endpoint->host, endpoint->port, &hints, &found);
	int error = EHOSTUNREACH;

	*wire = (struct wire){.fd = -1};
	for (const struct addrinfo *each = found; each && error; each = each->ai_next)
		error = reach(wire, each, wake_fd, deadline_ms);
	if (found)
		freeaddrinfo(found);
	if (error) {
		client_error_set(
			failure, PENSTOCK_DISCONNECTED,
			"Cannot reach the broker at %s:%s: %s; check that it is running, and "
			"the URL.",
			endpoint->host, endpoint->port,
			unknown ? gai_strerror(unknown) : strerror(error));
		return false;
	}
	if (!address->tls || (prepare_tls(wire, endpoint->host, factory, failure) &&
			      shake_hands(wire, endpoint->host, wake_fd, deadline_ms, failure)))
		return true;
	wire_close(wire);
	return false;
}

void wire_close(struct wire *wire)
{
	SSL_free(wire->tls);
	if (wire->fd >= 0)
		close(wire->fd);
	*wire = (struct wire){.fd = -1};
}

static ssize_t after_tls(const struct wire *wire, int succeeded, size_t bytes)
{
	int error = SSL_get_error(wire->tls, succeeded);

	ERR_clear_error();
	if (succeeded)
		return (ssize_t)bytes;
	return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? 0 : -1;
}

static ssize_t after_socket(ssize_t bytes)
{
	if (bytes > 0)
		return bytes;
	return bytes < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

ssize_t wire_read(const struct wire *wire, char *room, size_t room_bytes)
{
	size_t got = 0;

	if (!wire->tls)
		return after_socket(read(wire->fd, room, room_bytes));

	int succeeded = SSL_read_ex(wire->tls, room, room_bytes, &got);

	return after_tls(wire, succeeded, got);
}

ssize_t wire_write(const struct wire *wire, struct slice bytes)
{
	size_t sent = 0;

	if (!wire->tls)
		return after_socket(send(wire->fd, bytes.data, bytes.length, MSG_NOSIGNAL));

	int succeeded = SSL_write_ex(wire->tls, bytes.data, bytes.length, &sent);

	return after_tls(wire, succeeded, sent);
}
