/*
 * One blocking HTTP request to the broker, by its URL or over its Unix socket. Main thread.
 *
 * libcurl does the work. A request carries a login, so it goes only to the address that the user
 * gave: no proxy is taken from the environment, and no redirect is followed.
 */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/status.h"
#include "format/endpoint.h"

struct http_request {
	const char *url;       /* NULL for a broker on this machine */
	const char *directory; /* that broker's data directory, or NULL to look for one */
	const char *method;
	const char *path; /* under /api/v1/, percent-encoded, with its query */
	struct slice body;
	const char *idempotency_key; /* or NULL */

	/* Streaming, for bodies too large to hold in memory. Each member may be NULL. */
	FILE *upload;   /* is sent in place of `body` */
	FILE *download; /* receives the body of a successful response */
	void (*progress)(void *context, struct slice part); /* sees each part that is streamed */
	void *context;
};

struct http_response {
	unsigned status;
	struct buffer body;
	struct buffer next_cursor; /* the Next-Cursor header of a page of CSV */
};

/*
 * True if a whole response came, whatever its status. Otherwise the code is STATUS_INVALID for a
 * bad URL or CA file, STATUS_SYSTEM for a failed read or write of a stream, or STATUS_UNAVAILABLE.
 * The caller frees the response in either case.
 */
bool http_client_request(const struct http_request *request, struct http_response *response,
			 struct status *status);
void http_response_free(struct http_response *response);

/* Gives the host and port that a request to `url` would go to. */
bool http_client_host(const char *url, struct endpoint *endpoint, struct status *status);
