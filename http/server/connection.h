/*
 * What we know of each HTTP connection, and the timers on it. Private to http. Loop thread.
 * The library drops only a peer that is wholly silent, so one byte a minute would keep a place.
 */
#pragma once

#include "auth/tls/client_certificate.h"
#include "base/id_map.h"
#include "base/timeout_list.h"
#include "config/settings.h"

struct http_connections {
	struct id_map by_fd;
	struct timeout_list unauthenticated; /* that have shown no login */
	struct timeout_list authenticated; /* the others, while a request is to come or is coming */
};

struct http_connection {
	struct timeout_entry timeout;
	struct http_connections *connections;
	int fd;
	bool is_authenticated;
	bool secure;
	struct client_certificate *certificate; /* or NULL */
};

void http_connections_init(struct http_connections *connections);
void http_connections_free(struct http_connections *connections);

/* Takes its `certificate`. */
void http_connection_add(struct http_connections *connections, struct http_connection connection);
struct http_connection *http_connection_find(const struct http_connections *connections, int fd);
void http_connection_remove(struct http_connections *connections, int fd);

/* Starts its time anew. */
void http_connection_restart_timeout(struct http_connection *connection);

/* Cuts off those that are overdue, which the library then takes for closed. */
void http_connections_expire(struct http_connections *connections, const struct settings *settings);
