/*
 * The management service: REST and the console's files, on libmicrohttpd. Loop thread.
 * The library has no thread and no listening socket of its own; the loop hands it both work and
 * connections.
 */
#pragma once

#include <event2/event.h>
#include <sys/socket.h>

#include "admin/operation/admin_op.h"

struct http_service *http_service_create(struct event_base *events, struct admin *admin,
					 struct status *status);

/* Requests that still wait are told that the broker is stopping. */
void http_service_free(struct http_service *server);

/* Once the broker has a cluster. */
void http_service_join(struct http_service *server);

/* In a cluster: makes a POST to a route without variables, in the caller's name. */
void http_service_post(struct http_service *server, const struct admin_op *call, const char *route,
		       struct slice body, struct request *request);

struct http_arrival {
	int fd;
	const struct sockaddr
		*peer; /* that of a Unix socket gets an administrator's rights without a login */
	socklen_t peer_length;
	bool secure;                            /* someone has ended TLS for it */
	struct client_certificate *certificate; /* or NULL */
};

/* Takes the socket and the certificate. */
void http_service_accept(struct http_service *server, struct http_arrival arrival);

/* Reads, answers and writes, if there is anything to do. */
void http_service_run(struct http_service *server);

/* Whether the loop must turn again without waiting. */
bool http_service_has_work(const struct http_service *server);
