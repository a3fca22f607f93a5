/*
 * A socket to the broker, with or without TLS. Reader thread, except that any thread may write to a
 * plain socket under the connection's lock. Only client_socket_open() and client_socket_wait()
 * block.
 */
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

int client_socket_wait(int fd, short events, int wake_fd, int64_t deadline_ms)
{
	struct pollfd watched[] = {{fd, .events = events}, {wake_fd, .events = POLLIN}};
	int64_t left_ms = deadline_ms - clock_steady_ms();

	poll(watched, COUNT_OF(watched), (int)MIN(MAX(left_ms, 0), INT32_MAX));
	return watched[0].revents;
}

/* Returns 0, or an errno. */
static int connect_to(struct client_socket *sock, const struct addrinfo *address, int wake_fd,
		      int64_t deadline_ms)
{
	int error = ETIMEDOUT;

	sock->fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (sock->fd < 0 ||
	    (connect(sock->fd, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS))
		error = errno;
	else if (client_socket_wait(sock->fd, POLLOUT, wake_fd, deadline_ms))
		getsockopt(sock->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)});
	if (error)
		client_socket_close(sock);
	else
		setsockopt(sock->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	return error;
}

static bool prepare_tls(struct client_socket *sock, const char *host,
			const penstock_factory *factory, struct client_error *failure)
{
	const char *own = factory->certificate_file;

	sock->tls = tls_client_create(host, factory->ca_file);
	if (sock->tls && (!own || (SSL_use_certificate_chain_file(sock->tls, own) == 1 &&
				   SSL_use_PrivateKey_file(sock->tls, own, SSL_FILETYPE_PEM) == 1)))
		return true;
	ERR_clear_error();
	client_error_set(failure, PENSTOCK_INVALID, "%s cannot be read as %s; check the path.",
			 sock->tls ? own : factory->ca_file,
			 sock->tls ? "a certificate and its key in PEM" : "certificates in PEM");
	return false;
}

static bool shake_hands(const struct client_socket *sock, const char *host, int wake_fd,
			int64_t deadline_ms, struct client_error *failure)
{
	struct status fault;
	int error;

	if (!SSL_set_fd(sock->tls, sock->fd))
		memory_exhausted();
	do
		error = SSL_get_error(sock->tls, SSL_connect(sock->tls));
	while ((error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) &&
	       client_socket_wait(sock->fd, error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT,
				  wake_fd, deadline_ms));
	if (error == SSL_ERROR_NONE)
		return true;
	tls_client_explain(sock->tls, host, "the factory's ca_file", &fault);
	client_error_set(failure, PENSTOCK_DISCONNECTED, "%s", fault.detail);
	return false;
}

bool client_socket_open(struct client_socket *sock, const struct broker_address *address,
			const penstock_factory *factory, int wake_fd, struct client_error *failure)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const struct endpoint *endpoint = &address->endpoint;
	int64_t deadline_ms = deadline_after(factory->options[PENSTOCK_TIMEOUT_MS]);
	struct addrinfo *found = NULL;
	int unknown = getaddrinfo(endpoint->host, endpoint->port, &hints, &found);
	int error = EHOSTUNREACH;

	*sock = (struct client_socket){.fd = -1};
	for (const struct addrinfo *each = found; each && error; each = each->ai_next)
		error = connect_to(sock, each, wake_fd, deadline_ms);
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
	if (!address->tls || (prepare_tls(sock, endpoint->host, factory, failure) &&
			      shake_hands(sock, endpoint->host, wake_fd, deadline_ms, failure)))
		return true;
	client_socket_close(sock);
	return false;
}

void client_socket_close(struct client_socket *sock)
{
	SSL_free(sock->tls);
	if (sock->fd >= 0)
		close(sock->fd);
	*sock = (struct client_socket){.fd = -1};
}

static ssize_t after_tls(const struct client_socket *sock, int succeeded, size_t bytes)
{
	int error = SSL_get_error(sock->tls, succeeded);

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

ssize_t client_socket_read(const struct client_socket *sock, char *room, size_t room_bytes)
{
	size_t got = 0;

	if (!sock->tls)
		return after_socket(read(sock->fd, room, room_bytes));

	int succeeded = SSL_read_ex(sock->tls, room, room_bytes, &got);

	return after_tls(sock, succeeded, got);
}

ssize_t client_socket_write(const struct client_socket *sock, struct slice bytes)
{
	size_t sent = 0;

	if (!sock->tls)
		return after_socket(send(sock->fd, bytes.data, bytes.length, MSG_NOSIGNAL));

	int succeeded = SSL_write_ex(sock->tls, bytes.data, bytes.length, &sent);

	return after_tls(sock, succeeded, sent);
}
