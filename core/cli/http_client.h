/*
 * One blocking HTTP request to the broker, by its URL or its Unix socket.
 *
 * libevent 2.1's client cannot use a Unix socket, and linking libcurl would load some thirty more
 * libraries into every broker. HTTP/1.0 to our own server needs neither.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct http_request {
	const char *url;       /* NULL for a broker on this machine */
	const char *directory; /* its data directory, or NULL to look for one */
	const char *method;
	const char *path; /* under the API's prefix, with its query */
	struct slice body;
};

struct http_response {
	unsigned status;
	struct slice body;
	struct buffer raw; /* for the caller to free, whatever the result */
};

/* STATUS_INVALID for a bad URL, and STATUS_UNAVAILABLE if no answer came. */
bool http_client_request(const struct http_request *request, struct http_response *response,
			 struct status *status);
