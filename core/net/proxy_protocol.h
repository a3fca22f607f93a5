/*
 * Takes the PROXY header off the connections of trusted proxies, before TLS or any protocol sees
 * them. Loop thread. The wait for a header is bounded in number and time, as a TLS handshake is.
 *
 * The header is optional, since a proxy's machine often has ordinary clients too. So the socket is
 * only peeked at, and nothing but a whole header is ever taken from it.
 */
#pragma once

#include <event2/event.h>

#include "base/log.h"
#include "config/settings.h"
#include "net/socket_stream.h"

/* Why a header that reaches TLS or a protocol is refused, as a clause. */
#define PROXY_HEADER_REFUSAL                                                                 \
	"it sent a PROXY protocol header, which only a trusted proxy may do; if it is your " \
	"proxy, add its address to http.trusted_proxies"

/* `settings` must outlive the result, which follows their changes. */
struct proxy_protocol *proxy_protocol_create(struct event_base *events, struct log *log,
					     const struct settings *settings);

/* Closes the connections that still wait. `protocol` may be NULL. */
void proxy_protocol_free(struct proxy_protocol *protocol);

/*
 * Takes ownership of the socket, and passes it to `acceptor`: at once unless the peer is a trusted
 * proxy, and otherwise after its first bytes, with the address of the client that they name.
 */
void proxy_protocol_accept(struct proxy_protocol *protocol, int fd, const struct peer_address *peer,
			   struct acceptor acceptor);

/* Call in each turn of the loop. Closes the connections whose first bytes are overdue. */
void proxy_protocol_run(struct proxy_protocol *protocol);

/* Whether the unread input of a socket starts with a PROXY header. */
bool proxy_protocol_is_spoken(int fd);
