/*
 * The management service: REST and the console's files, on libmicrohttpd. Loop thread.
 * The library has no thread and no listening socket of its own; the loop hands it both work and
 * connections.
 */
#pragma once

#include <event2/event.h>
#include <sys/socket.h>

#include "admin/admin.h"

struct http_server *http_server_create(struct event_base *events, struct admin *admin,
				       struct status *status);

/* Requests that still wait are told that the broker is stopping. */
void http_server_free(struct http_server *server);

/* Takes a new socket. A Unix socket's peer gets an administrator's rights without a login. */
void http_server_accept(struct http_server *server, int fd, const struct sockaddr *peer,
			socklen_t peer_length);

/* Reads, answers and writes, if there is anything to do. */
void http_server_run(struct http_server *server);

/* Whether the loop must turn again without waiting. */
bool http_server_has_work(const struct http_server *server);
