/*
 * One blocking HTTP request to the broker, by its URL or its Unix socket.
 *
 * libevent 2.1's client cannot use a Unix socket, and linking libcurl would load some thirty more
 * libraries into every broker. One request to our own server needs neither.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"
#include "format/endpoint.h"
#include <stdio.h>

struct http_request {
	const char *url;       /* NULL for a broker on this machine */
	const char *directory; /* its data directory, or NULL to look for one */
	const char *method;
	const char *path; /* under the API's prefix, with its query */
	struct slice body;
	const char *idempotency_key; /* or NULL */

	/* For what is too large to hold. Each may be NULL. */
	FILE *upload;                                       /* in place of `body` */
	FILE *download;                                     /* gets the body of a success */
	void (*progress)(void *context, struct slice part); /* of either */
	void *context;
};

struct http_response {
	unsigned status;
	struct buffer body;
	struct buffer next_cursor; /* of a page of CSV */
};

/* Whatever the result of the request. */
void http_response_free(struct http_response *response);

/* STATUS_INVALID for a bad URL, STATUS_SYSTEM for a file, STATUS_UNAVAILABLE for no whole answer.
 */
bool http_client_request(const struct http_request *request, struct http_response *response,
			 struct status *status);

bool http_client_host(const char *url, struct endpoint *endpoint, struct status *status);
