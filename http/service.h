/*
 * The management service, as the daemon sees it: the REST API and the console's files. Loop thread.
 *
 * It joins the server (server/), the forwarding of requests between nodes (cluster/) and the
 * resources (api/). It has no thread and no listening socket of its own.
 */
#pragma once

#include <event2/event.h>

#include "admin/operation/admin_op.h"
#include "admin/state/admin.h"
#include "http/server/connection.h"

/* NULL, with `status` set, if it cannot start. */
struct http_service *http_service_create(struct event_base *events, struct admin *admin,
					 struct status *status);

/* Requests that still wait are refused, because the broker is stopping. Accepts NULL. */
void http_service_free(struct http_service *service);

/* Starts forwarding requests between nodes. Call it once `admin->cluster` is set. */
void http_service_join(struct http_service *service);

/*
 * Only in a cluster: makes a POST as `op`'s principal, on the node that owns it, and completes
 * `request` with the outcome. `route` is a path without variables, as its route declares it.
 */
void http_service_post(struct http_service *service, const struct admin_op *op, const char *route,
		       struct slice body, struct request *request);

/* Takes the socket and the certificate. */
void http_service_accept(struct http_service *service, struct http_arrival arrival);

/* Does whatever reading, handling and writing is due. Call it in each turn of the loop. */
void http_service_run(struct http_service *service);

/* Whether the loop must turn again without waiting. */
bool http_service_has_work(const struct http_service *service);
