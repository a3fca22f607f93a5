/*
 * TLS handshakes, bounded in number, size and time. Loop thread.
 * Whoever takes the channel afterwards finds it open, and its client's certificate verified.
 */
#pragma once

#include <event2/event.h>

#include "base/log.h"
#include "net/socket_stream.h"

struct handshakes *handshakes_create(struct event_base *events, struct log *log,
				     int64_t timeout_ms);
void handshakes_set_timeout(struct handshakes *handshakes, int64_t timeout_ms);

/* Drops those that are under way. */
void handshakes_free(struct handshakes *handshakes);

/* Takes the socket. */
void handshake_begin(struct handshakes *handshakes, SSL_CTX *context, int fd,
		     const struct peer_address *peer, struct acceptor acceptor);

/* Drops those that are overdue. */
void handshakes_run(struct handshakes *handshakes);
