/*
 * A network address as people write it: `host:port`, `[::1]:port`, or a port alone for loopback.
 * Any thread. It resolves nothing.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct endpoint {
	char host[256];
	char port[sizeof("65535")];
};

bool endpoint_parse(struct slice text, struct endpoint *endpoint, struct status *status);

/* Takes the next address off a list with commas. Blank parts and "none" are passed over. */
bool endpoint_next(struct slice *list, struct slice *text);

/* Whether it is an IP address, and not a name. */
bool host_is_address(struct slice host);

/* By its scheme, in any letter case. */
bool url_is_postgres(struct slice url);

struct sockaddr;

/* A socket's address as text, such as 127.0.0.1:9700. */
struct socket_name {
	char text[64];
};

struct socket_name socket_name_of(const struct sockaddr *address);

/* Such a name without its port. */
struct slice socket_name_host(const char *name);

/* Whether its peer has closed or reset it, even behind input that is still unread. */
bool socket_peer_has_closed(int fd);
