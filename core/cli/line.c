#include "cli/line.h"

#include <errno.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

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

static bool refuse(const struct line *line, const char *host, struct status *status)
{
	long verdict = SSL_get_verify_result(line->tls);
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	if (verdict != X509_V_OK)
		return status_fail(
			status, STATUS_UNAVAILABLE,
			"The certificate of %s is not trusted: %s; set PENSTOCK_CA to a copy of "
			"the broker's ca.pem, and use a name that the certificate has.",
			host, X509_verify_cert_error_string(verdict));
	return status_fail(status, STATUS_UNAVAILABLE,
			   "TLS with %s failed: %s; check that the port is one for TLS, such as "
			   "that of listen.https.",
			   host, reason ? reason : "it closed the connection");
}

bool line_secure(struct line *line, const char *host, struct status *status)
{
	SSL_CTX *context = memory_require(SSL_CTX_new(TLS_client_method()));
	const char *authorities = getenv("PENSTOCK_CA");
	bool trusts = authorities && *authorities ? SSL_CTX_load_verify_file(context, authorities)
						  : SSL_CTX_set_default_verify_paths(context);

	/* OpenSSL writes without MSG_NOSIGNAL. */
	signal(SIGPIPE, SIG_IGN);
	line->tls = memory_require(SSL_new(context));
	SSL_CTX_free(context);
	if (!trusts)
		return status_fail(
			status, STATUS_INVALID,
			"PENSTOCK_CA does not name a PEM file of certificates; check the path.");
	SSL_set_min_proto_version(line->tls, TLS1_2_VERSION);
	SSL_set_verify(line->tls, SSL_VERIFY_PEER, NULL);
	if (!host_is_address(slice_of(host)))
		SSL_set_tlsext_host_name(line->tls, host);
	return (SSL_set1_host(line->tls, host) && SSL_set_fd(line->tls, line->fd) &&
		SSL_connect(line->tls) == 1) ||
	       refuse(line, host, status);
}

bool line_send(const struct line *line, struct slice bytes)
{
	if (line->tls)
		return SSL_write_ex(line->tls, bytes.data, bytes.length, &(size_t){0});
	for (ssize_t sent;
	     bytes.length && (sent = send(line->fd, bytes.data, bytes.length, MSG_NOSIGNAL)) > 0;)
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
