/*
 * A TLS relay terminates TLS for libmicrohttpd, which needs a plain socket: it copies bytes between
 * the client's stream and one end of a socket pair. HTTPS thereby shares the certificates, limits
 * and reload of messaging. Loop thread. A relay frees itself when its connection ends.
 */
#pragma once

#include <event2/event.h>

#include "net/socket_stream.h"

struct tls_relays *tls_relays_create(struct event_base *events);

/* Sends the output that can go without blocking, and closes every relay. `relays` may be NULL. */
void tls_relays_free(struct tls_relays *relays);

/*
 * Takes ownership of the client's stream, and returns the plain end of the pair for the caller to
 * close. -1, with the stream closed, if descriptors have run out.
 */
int tls_relay_open(struct tls_relays *relays, struct socket_stream outer);
