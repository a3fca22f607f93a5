/*
 * The server's side of TLS handshakes, bounded in number, size and time. Loop thread. An acceptor
 * gets a stream only after the handshake is complete, and any client certificate verified.
 */
#pragma once

#include <event2/event.h>

#include "base/log.h"
#include "net/socket_stream.h"

struct handshakes *handshakes_create(struct event_base *events, struct log *log,
				     int64_t timeout_ms);
void handshakes_set_timeout(struct handshakes *handshakes, int64_t timeout_ms);

/* Closes the connections whose handshakes are in progress. `handshakes` may be NULL. */
void handshakes_free(struct handshakes *handshakes);

/* Takes ownership of the socket, and passes it to `acceptor` if the handshake succeeds. */
void handshake_begin(struct handshakes *handshakes, SSL_CTX *context, int fd,
		     const struct peer_address *peer, struct acceptor acceptor);

/* Call in each turn of the loop. Closes the connections whose handshakes have timed out. */
void handshakes_run(struct handshakes *handshakes);
