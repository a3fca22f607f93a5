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

/* The variable that sets `silence_seconds` for the requests that have that limit. */
#define TIMEOUT_VARIABLE "PENSTOCK_TIMEOUT"

#define JSON_MEDIA_TYPE "application/json"

struct http_request {
	const char *url;       /* NULL for a broker on this machine */
	const char *directory; /* that broker's data directory, or NULL to look for one */
	const char *method;
	const char *path; /* under /api/v1/, percent-encoded, with its query */
	struct slice body;
	const char *idempotency_key; /* or NULL */
	const char *if_match;        /* or NULL */
	bool must_be_new;            /* sends If-None-Match: * */
	const char *media_type;      /* that the body of a successful response must have */
	long silence_seconds;        /* how long the broker may send nothing; 0 for no limit */

	/* Streaming, for bodies too large to hold in memory. Each member may be NULL. */
	FILE *upload;   /* is sent in place of `body` */
	FILE *download; /* receives the body of a response that is a success */
	void (*progress)(void *context, struct slice part); /* sees each part that is streamed */
	void *context;
};

struct http_response {
	unsigned status;
	bool is_success; /* the status is 2xx, and the body has the request's media type */
	struct buffer body;
	struct buffer next_cursor; /* the Next-Cursor header of a page of CSV */
	struct buffer etag;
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
