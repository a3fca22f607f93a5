/*
 * A socket's address as text, and whether its peer is still there. Any thread. Nothing blocks.
 */
#pragma once

#include "base/slice.h"

struct sockaddr;

/* Such as "127.0.0.1:9700", "[::1]:9700" or "the local socket". */
struct socket_name {
	char text[64];
};

struct socket_name socket_name_of(const struct sockaddr *address);

/* The text of a socket_name without its port, if it has one. */
struct slice socket_name_host(const char *name);

/* Whether the peer has closed or reset the connection, even if input is still unread. */
bool socket_peer_has_closed(int fd);
