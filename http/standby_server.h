/*
 * The HTTP server of a standby, which has no store and so can check no login. Loop thread. It
 * answers /healthz, and refuses every other request with 503. It runs from its own events.
 */
#pragma once

#include <event2/event.h>

#include "base/status.h"
#include "http/server/connection.h"

/* NULL, with `status` set, if it cannot start. `settings` must outlive the server. */
struct standby_server *standby_server_create(struct event_base *events,
					     const struct settings *settings,
					     struct status *status);

/* Closes its connections. Accepts NULL. */
void standby_server_free(struct standby_server *server);

/* Takes the socket and the certificate. */
void standby_server_accept(struct standby_server *server, struct http_arrival arrival);
