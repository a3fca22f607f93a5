/*
 * Ends TLS for a library that wants a socket of its own, by passing bytes to and from one end of a
 * socket pair. Loop thread. So HTTPS shares the certificates, limits and reload of messaging.
 */
#pragma once

#include <event2/event.h>

#include "net/socket_stream.h"

struct tls_relays *tls_relays_create(struct event_base *events);

/* Passes on what can go at once, and drops the rest. */
void tls_relays_free(struct tls_relays *relays);

/* Takes the channel, and gives the other end of the pair. -1 if there is no descriptor to spare. */
int tls_relay_open(struct tls_relays *relays, struct socket_stream outer);
