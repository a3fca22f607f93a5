/*
 * The HTTP server, on libmicrohttpd, and the state that all of its exchanges share. Loop thread.
 *
 * The server knows no resource and no other node: it gets the routes as a struct http_api, and
 * reaches the cluster only through a struct http_cluster_ops. libmicrohttpd has no thread and no
 * listening socket here; the loop runs it and hands it accepted connections.
 */
#pragma once

#include <event2/event.h>

#include "admin/state/admin.h"
#include "http/server/connection.h"
#include "http/server/idempotency.h"
#include "http/server/route.h"

/* How a request reaches other nodes; see cluster/forwarder.h. */
struct http_cluster_ops {
	/*
	 * Calls exchange_handle(), now or later, or sets `exchange->forward` and asks other nodes.
	 */
	void (*dispatch)(struct exchange *exchange);

	/* Whether this node is the owner that the route's `owner` names. */
	bool (*is_owner)(const struct exchange *exchange);

	/* The rest are only for an exchange that has a `forward`. */

	/* Whether the owner node has yet to accept the request. */
	bool (*is_pending)(const struct exchange *exchange);

	/* Forwards a part of an upload, and suspends the exchange until the owner has taken it. */
	void (*upload)(struct exchange *exchange, struct slice part);

	/* Cancels the request on the other nodes, and frees `forward`. */
	void (*end)(struct exchange *exchange);
};

struct http_server {
	struct event_base *events;
	struct admin *admin;
	const struct http_api *api;
	struct http_cluster_ops *cluster; /* NULL outside a cluster */
	struct event_feed *feed;          /* opaque here; see api/events.h */
	struct idempotency_table idempotency;
	size_t unfinished_applies; /* of definitions, that other nodes have yet to carry out */
	char *console_policy;      /* the Content-Security-Policy of the console's files */
	struct http_transport *transport; /* private to this folder */
};

/* NULL, with `status` set, if libmicrohttpd cannot start. */
struct http_server *http_server_create(struct event_base *events, struct admin *admin,
				       const struct http_api *api, struct status *status);

/* Requests that still wait are refused, because the broker is stopping. */
void http_server_free(struct http_server *server);

/* Takes the socket and the certificate. */
void http_server_accept(struct http_server *server, struct http_arrival arrival);

/* Ends the connections and requests that are overdue, and continues those whose wait is over. */
void http_server_run_waiting(struct http_server *server);

/* Reads, handles and writes, if a connection is ready. */
void http_server_run_io(struct http_server *server);

bool http_server_has_work(const struct http_server *server);
