/*
 * The state and the timeout of each HTTP connection. Loop thread.
 *
 * libmicrohttpd drops only a peer that is wholly silent, so without these timeouts one byte a
 * minute would hold a connection open for ever.
 */
#pragma once

#include <sys/socket.h>

#include "auth/tls/client_certificate.h"
#include "base/id_map.h"
#include "base/timeout_list.h"
#include "config/settings.h"

/* A connection that a listener has accepted. */
struct http_arrival {
	int fd;
	/* A peer on the Unix socket gets an administrator's rights without a login. */
	const struct sockaddr *peer;
	socklen_t peer_length;
	bool secure;                            /* `fd` is the plain side of a TLS relay */
	struct client_certificate *certificate; /* or NULL */
};

struct http_connections {
	struct id_map by_fd;
	struct timeout_list unauthenticated;
	struct timeout_list authenticated; /* only while a request is awaited or being read */
};

struct http_connection {
	struct timeout_entry timeout;
	struct http_connections *connections;
	int fd;
	bool is_authenticated; /* by any of its requests so far */
	bool secure;
	struct client_certificate *certificate; /* or NULL */
};

void http_connections_init(struct http_connections *connections);
void http_connections_free(struct http_connections *connections);

/* Takes the arrival's certificate. */
void http_connection_add(struct http_connections *connections, const struct http_arrival *arrival);
struct http_connection *http_connection_find(const struct http_connections *connections, int fd);
void http_connection_remove(struct http_connections *connections, int fd);

/* If too many connections are unauthenticated, this also shuts down the oldest of those. */
void http_connection_restart_timeout(struct http_connection *connection);

/* Shuts down the sockets that are overdue. libmicrohttpd then sees them as closed. */
void http_connections_expire(struct http_connections *connections, const struct settings *settings);
