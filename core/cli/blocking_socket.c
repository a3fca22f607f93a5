#include "cli/blocking_socket.h"

#include <errno.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/tls_client.h"

enum {
	CONNECT_SECONDS = 10
};

int line_connect(const struct endpoint *endpoint, struct status *status)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
	struct addrinfo *found = NULL;
	int error = getaddrinfo(endpoint->host, endpoint->port, &hints, &found);
	const char *fault = error ? gai_strerror(error) : "no address";
	int fd = -1;

	for (const struct addrinfo *address = found; address && fd < 0;
	     address = address->ai_next) {
		fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (fd >= 0 &&
		    !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) &&
		    !connect(fd, address->ai_addr, address->ai_addrlen))
			break;
		fault = strerror(errno == EINPROGRESS ? ETIMEDOUT : errno);
		if (fd >= 0)
			close(fd);
		fd = -1;
	}
	if (found)
		freeaddrinfo(found);
	if (fd < 0)
		status_set(
			status, STATUS_UNAVAILABLE,
			"Cannot reach the broker at %s:%s: %s; check that it is running, and the "
			"address.",
			endpoint->host, endpoint->port, fault);
	return fd;
}

bool line_secure(struct line *line, const char *host, struct status *status)
{
	/* OpenSSL writes without MSG_NOSIGNAL. */
	signal(SIGPIPE, SIG_IGN);
	line->tls = tls_client_create(host, getenv("PENSTOCK_CA"));
	if (!line->tls)
		return status_fail(
			status, STATUS_INVALID,
			"PENSTOCK_CA does not name a PEM file of certificates; check the path.");
	if (SSL_set_fd(line->tls, line->fd) && SSL_connect(line->tls) == 1)
		return true;
	tls_client_explain(line->tls, host, "PENSTOCK_CA", status);
	return false;
}

bool line_send(const struct line *line, struct slice bytes)
{
	for (size_t sent;
	     line->tls && bytes.length && SSL_write_ex(line->tls, bytes.data, bytes.length, &sent);)
		bytes = slice_skip(bytes, sent);
	for (ssize_t sent; !line->tls && bytes.length &&
			   (sent = send(line->fd, bytes.data, bytes.length, MSG_NOSIGNAL)) > 0;)
		bytes = slice_skip(bytes, (size_t)sent);
	return !bytes.length;
}

static ssize_t read_line(void *context, char *room, size_t bytes)
{
	const struct line *line = context;
	size_t got;

	if (!line->tls)
		return read(line->fd, room, bytes);
	return SSL_read_ex(line->tls, room, bytes, &got) ? (ssize_t)got : 0;
}

static int close_line(void *context)
{
	struct line *line = context;

	SSL_free(line->tls);
	return close(line->fd);
}

FILE *line_open_input(struct line *line)
{
	return memory_require(fopencookie(
		line, "r", (cookie_io_functions_t){.read = read_line, .close = close_line}));
}
