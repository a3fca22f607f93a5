#include "cli/http_client.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/endpoint.h"
#include "base/local_socket.h"

enum {
	CONNECT_SECONDS = 10,
	READ_BYTES = 64 * 1024,
};

struct origin {
	struct slice authority;
	struct slice base_path; /* for a broker behind a proxy */
	struct endpoint endpoint;
};

static bool read_url(const char *url, struct origin *origin, struct status *status)
{
	struct slice rest = slice_trim(slice_of(url));
	struct buffer address = {0};

	slice_take_prefix(&rest, "http://");
	if (slice_contains(rest, SLICE("://")) || slice_has(rest, '@'))
		return status_fail(status, STATUS_INVALID,
				   "The URL must be like http://HOST:PORT, with the login in "
				   "PENSTOCK_USER and PENSTOCK_PASSWORD.");
	while (rest.length && rest.data[rest.length - 1] == '/')
		rest.length--;
	slice_cut(rest, '/', &origin->authority, &origin->base_path);
	if (slice_is(origin->base_path, "api/v1"))
		origin->base_path.length = 0;

	bool has_port = slice_has(origin->authority, ':') &&
			origin->authority.data[origin->authority.length - 1] != ']';

	buffer_printf(&address, "%.*s%s", SLICE_ARGS(origin->authority), has_port ? "" : ":80");

	bool valid = endpoint_parse(buffer_slice(&address), &origin->endpoint, status);

	buffer_free(&address);
	return valid;
}

static int connect_to(const struct origin *origin, struct status *status)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
	struct addrinfo *found = NULL;
	int error = getaddrinfo(origin->endpoint.host, origin->endpoint.port, &hints, &found);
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
		status_set(status, STATUS_UNAVAILABLE,
			   "Cannot reach the broker at %.*s: %s; check that it is running, and the "
			   "URL.",
			   SLICE_ARGS(origin->authority), fault);
	return fd;
}

static void add_login(struct buffer *head)
{
	struct slice token = slice_trim(slice_of(getenv("PENSTOCK_TOKEN")));
	const char *password = getenv("PENSTOCK_PASSWORD");
	const char *user = getenv("PENSTOCK_USER");
	struct buffer pair = {0};

	if (token.length) {
		/* Up to any line break, which would start another header. */
		buffer_printf(head, "Authorization: Bearer %.*s\r\n",
			      (int)MIN(token.length, strcspn(token.data, "\r\n")), token.data);
	} else if (password) {
		buffer_printf(&pair, "%s:%s", user ? user : "admin", password);
		buffer_add_string(head, "Authorization: Basic ");
		base64_encode(head, buffer_slice(&pair));
		buffer_add_string(head, "\r\n");
		buffer_free(&pair);
	}
}

/* A failed send is not yet a fault: the broker may have refused the request before its end. */
static void exchange(int fd, struct slice out, struct buffer *in)
{
	for (ssize_t sent; out.length && (sent = send(fd, out.data, out.length, MSG_NOSIGNAL)) > 0;)
		out = slice_skip(out, (size_t)sent);
	for (ssize_t got; (got = read(fd, buffer_reserve(in, READ_BYTES), READ_BYTES)) > 0;)
		in->length += (size_t)got;
}

/* False unless it is a whole answer. */
static bool parse_response(struct http_response *response)
{
	struct slice rest = buffer_slice(&response->raw);
	uint64_t declared_bytes = 0;
	uint64_t code = 0;
	struct slice line;

	if (!slice_next_part(&rest, '\n', &line) || !slice_take_prefix(&line, "HTTP/1.") ||
	    !slice_to_u64(slice_prefix(slice_skip(line, 2), 3), &code))
		return false;
	while (slice_next_part(&rest, '\n', &line) && slice_trim(line).length) {
		struct slice value;

		if (slice_cut(line, ':', &line, &value) &&
		    slice_is_any_case(line, "Content-Length"))
			slice_to_u64(slice_trim(value), &declared_bytes);
	}
	response->status = (unsigned)code;
	response->body = rest;
	return rest.data && rest.length >= declared_bytes;
}

static int open_connection(const struct http_request *request, struct origin *origin,
			   struct status *status)
{
	if (request->url)
		return read_url(request->url, origin, status) ? connect_to(origin, status) : -1;
	return request->directory ? local_socket_connect(request->directory, status)
				  : local_socket_find(status);
}

bool http_client_request(const struct http_request *request, struct http_response *response,
			 struct status *status)
{
	struct origin origin = {.authority = SLICE("localhost")};
	int fd = open_connection(request, &origin, status);
	struct buffer out = {0};

	*response = (struct http_response){0};
	if (fd < 0)
		return false;
	buffer_printf(
		&out,
		"%s %s%.*s/api/v1/%s HTTP/1.0\r\nHost: %.*s\r\nContent-Type: application/json\r\n"
		"Content-Length: %zu\r\n",
		request->method, origin.base_path.length ? "/" : "", SLICE_ARGS(origin.base_path),
		request->path, SLICE_ARGS(origin.authority), request->body.length);
	if (request->url)
		add_login(&out);
	buffer_add_string(&out, "\r\n");
	buffer_add(&out, request->body);
	exchange(fd, buffer_slice(&out), &response->raw);
	buffer_free(&out);
	close(fd);
	return parse_response(response) ||
	       status_fail(status, STATUS_UNAVAILABLE,
			   "The connection ended before a whole answer came; check that the broker "
			   "is running at that address, and look before repeating a change.");
}
