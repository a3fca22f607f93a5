#include "cli/connect.h"

#include <errno.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "os/tls_client.h"

void connect_explain_unreachable(const struct endpoint *endpoint, const char *cause,
				 struct status *status)
{
	status_set(
		status, STATUS_UNAVAILABLE,
		"Cannot reach the broker at %s:%s: %s; check that it is running, and the address.",
		endpoint->host, endpoint->port, cause);
}

void connect_explain_bad_ca(struct status *status)
{
	status_set(status, STATUS_INVALID,
		   CA_VARIABLE " does not name a PEM file of certificates; check the path.");
}

int connect_blocking_socket(const struct endpoint *endpoint, struct status *status)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const struct timeval timeout = {.tv_sec = CONNECT_TIMEOUT_SECONDS};
	struct addrinfo *found = NULL;
	int error = getaddrinfo(endpoint->host, endpoint->port, &hints, &found);
	const char *fault = error ? gai_strerror(error) : "no address";
	int fd = -1;

	for (const struct addrinfo *address = found; address && fd < 0;
	     address = address->ai_next) {
		fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (fd >= 0 &&
		    !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) &&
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
		connect_explain_unreachable(endpoint, fault, status);
	return fd;
}

bool connect_start_tls(struct socket_stream *stream, const char *host, struct status *status)
{
	stream->tls = tls_client_create(host, getenv(CA_VARIABLE));
	if (!stream->tls) {
		connect_explain_bad_ca(status);
		return false;
	}
	if (SSL_set_fd(stream->tls, stream->fd) && SSL_connect(stream->tls) == 1)
		return true;
	tls_client_explain(stream->tls, host, CA_VARIABLE, status);
	return false;
}
