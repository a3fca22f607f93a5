#include "cli/http_client.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/blocking_socket.h"
#include "format/base64.h"
#include "format/endpoint.h"
#include "os/local_socket.h"

enum {
	READ_BYTES = 64 * 1024,
};

struct origin {
	struct slice authority;
	struct slice base_path; /* for a broker behind a proxy */
	struct endpoint endpoint;
	bool secure;
};

static bool read_url(const char *url, struct origin *origin, struct status *status)
{
	struct slice rest = slice_trim(slice_of(url));
	struct buffer address = {0};

	origin->secure = slice_take_prefix(&rest, "https://");
	if (!origin->secure)
		slice_take_prefix(&rest, "http://");
	if (slice_contains(rest, SLICE("://")) || slice_has(rest, '@'))
		return status_fail(status, STATUS_INVALID,
				   "The URL must be like http://HOST:PORT or https://HOST:PORT, "
				   "with the login in "
				   "PENSTOCK_USER and PENSTOCK_PASSWORD.");
	while (rest.length && rest.data[rest.length - 1] == '/')
		rest.length--;
	slice_cut(rest, '/', &origin->authority, &origin->base_path);
	if (slice_is(origin->base_path, "api/v1"))
		origin->base_path.length = 0;

	bool has_port = slice_has(origin->authority, ':') &&
			origin->authority.data[origin->authority.length - 1] != ']';

	buffer_printf(&address, "%.*s%s", SLICE_ARGS(origin->authority),
		      has_port         ? ""
		      : origin->secure ? ":443"
				       : ":80");

	bool valid = endpoint_parse(buffer_slice(&address), &origin->endpoint, status);

	buffer_free(&address);
	return valid;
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

/* If the file cannot be read, the last chunk is never sent, so the broker drops what it has. */
static bool upload(const struct line *line, const struct http_request *request,
		   struct status *status)
{
	struct buffer chunk = {0};
	char part[READ_BYTES];
	size_t length;

	do {
		length = fread(part, 1, sizeof(part), request->upload);
		chunk.length = 0;
		buffer_printf(&chunk, "%zx\r\n", length);
		buffer_add(&chunk, (struct slice){part, length});
		buffer_add_string(&chunk, "\r\n");
		if (request->progress)
			request->progress(request->context, (struct slice){part, length});
	} while (!ferror(request->upload) && line_send(line, buffer_slice(&chunk)) && length);
	buffer_free(&chunk);
	return !ferror(request->upload) ||
	       status_fail(status, STATUS_SYSTEM, "Cannot read the file: %s; check its path.",
			   strerror(errno));
}

struct answer {
	const struct http_request *request;
	struct http_response *response;
	FILE *in;
	char line[KIB];
};

/* NULL data at the end of the input. */
static struct slice read_line(struct answer *answer)
{
	return fgets(answer->line, sizeof(answer->line), answer->in)
		       ? slice_trim(slice_of(answer->line))
		       : (struct slice){0};
}

static bool read_bytes(struct answer *answer, uint64_t bytes)
{
	const struct http_request *request = answer->request;
	bool downloads = request->download && answer->response->status < 300;
	char part[READ_BYTES];

	for (size_t length;
	     bytes && (length = fread(part, 1, MIN(bytes, sizeof(part)), answer->in));
	     bytes -= length) {
		if (!downloads)
			buffer_add(&answer->response->body, (struct slice){part, length});
		else if (fwrite(part, 1, length, request->download) < length)
			return false;
		else if (request->progress)
			request->progress(request->context, (struct slice){part, length});
	}
	return !bytes;
}

static bool read_chunks(struct answer *answer)
{
	while (read_line(answer).length) {
		uint64_t bytes = strtoull(answer->line, NULL, 16);

		if (!bytes)
			return true;
		if (!read_bytes(answer, bytes) || read_line(answer).length)
			break;
	}
	return false;
}

/* False unless it is a whole answer. */
static bool read_answer(struct answer *answer)
{
	struct slice line = read_line(answer);
	uint64_t declared_bytes = 0;
	bool chunked = false;
	uint64_t code;

	if (!slice_take_prefix(&line, "HTTP/1.") ||
	    !slice_to_u64(slice_prefix(slice_skip(line, 2), 3), &code))
		return false;
	answer->response->status = (unsigned)code;
	for (struct slice value; (line = read_line(answer)).length;) {
		slice_cut(line, ':', &line, &value);
		chunked |= slice_is_any_case(line, "Transfer-Encoding");
		if (slice_is_any_case(line, "Content-Length"))
			slice_to_u64(slice_trim(value), &declared_bytes);
		if (slice_is_any_case(line, "Next-Cursor"))
			buffer_add(&answer->response->next_cursor, slice_trim(value));
	}
	return !feof(answer->in) &&
	       (chunked ? read_chunks(answer) : read_bytes(answer, declared_bytes));
}

static bool receive(FILE *in, const struct http_request *request, struct http_response *response,
		    struct status *status)
{
	if (read_answer(&(struct answer){request, response, .in = in}))
		return true;
	if (request->download && ferror(request->download))
		return status_fail(status, STATUS_SYSTEM,
				   "Cannot write the output: %s; check the disk's free space.",
				   strerror(errno));
	return status_fail(status, STATUS_UNAVAILABLE,
			   "The connection ended before a whole answer came; check that the broker "
			   "is running at that address, and look before repeating a change.");
}

static int open_connection(const struct http_request *request, struct origin *origin,
			   struct status *status)
{
	if (request->url)
		return read_url(request->url, origin, status)
			       ? line_connect(&origin->endpoint, status)
			       : -1;
	return request->directory ? local_socket_connect(request->directory, status)
				  : local_socket_find(status);
}

bool http_client_request(const struct http_request *request, struct http_response *response,
			 struct status *status)
{
	struct origin origin = {.authority = SLICE("localhost")};
	struct line line = {.fd = open_connection(request, &origin, status)};
	struct buffer out = {0};

	*response = (struct http_response){0};
	if (line.fd < 0)
		return false;

	FILE *in = line_open_input(&line);

	if (origin.secure && !line_secure(&line, origin.endpoint.host, status)) {
		fclose(in);
		return false;
	}
	buffer_printf(&out, "%s %s%.*s/api/v1/%s HTTP/1.1\r\nHost: %.*s\r\nConnection: close\r\n",
		      request->method, origin.base_path.length ? "/" : "",
		      SLICE_ARGS(origin.base_path), request->path, SLICE_ARGS(origin.authority));
	if (request->upload)
		buffer_add_string(&out, "Transfer-Encoding: chunked\r\n");
	else
		buffer_printf(&out, "Content-Type: application/json\r\nContent-Length: %zu\r\n",
			      request->body.length);
	if (request->idempotency_key)
		buffer_printf(&out, "Idempotency-Key: %s\r\n", request->idempotency_key);
	if (request->url)
		add_login(&out);
	buffer_add_string(&out, "\r\n");
	buffer_add(&out, request->body);
	/* A failed send is not yet a fault: the broker may have refused the request before its end.
	 */
	line_send(&line, buffer_slice(&out));
	buffer_free(&out);

	bool answered = (!request->upload || upload(&line, request, status)) &&
			receive(in, request, response, status);

	fclose(in);
	return answered;
}

bool http_client_host(const char *url, struct endpoint *endpoint, struct status *status)
{
	struct origin origin = {0};
	bool valid = read_url(url, &origin, status);

	*endpoint = origin.endpoint;
	return valid;
}

void http_response_free(struct http_response *response)
{
	buffer_free(&response->body);
	buffer_free(&response->next_cursor);
}
