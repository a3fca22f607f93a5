/*
 * The connector opens outgoing connections, for bridges and cluster links, and so implements
 * proto/connector.h. Loop thread. It never blocks: a worker thread resolves the host, and the loop
 * then connects and does the TLS handshake.
 */
#pragma once

#include "net/messaging.h"
#include "proto/connector.h"

/* `link_tls` is NULL outside a cluster. */
struct connector *connector_create(struct event_base *events, struct messaging *messaging,
				   SSL_CTX *link_tls, int wake_fd);

/* Every request must have completed or been cancelled. The connector may be NULL. */
void connector_free(struct connector *connector);

/* Collects the attempts whose host the worker has resolved. Call when `wake_fd` is signalled. */
void connector_poll(struct connector *connector);

/*
 * Call once in each turn of the loop. Advances the attempts that are ready, and calls `connected`
 * or `failed` on the requests that have finished.
 */
void connector_run(struct connector *connector);
