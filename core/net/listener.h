/*
 * Listening sockets, for messaging and for HTTP alike. Loop thread.
 */
#pragma once

#include <event2/event.h>

#include "base/log.h"
#include "base/status.h"
#include "net/socket_stream.h"

struct listeners_spec {
	struct event_base *events;
	struct log *log;
	struct acceptor acceptor; /* its sockets do not block */
};

struct listeners *listeners_create(const struct listeners_spec *spec);

/* Closes the sockets. */
void listeners_free(struct listeners *listeners);

/* Binds each of a list of addresses. `setting` is where the user can change them. */
bool listeners_bind(struct listeners *listeners, const char *addresses, const char *setting,
		    struct status *status);

/* Takes a socket that is listening already. */
void listeners_adopt(struct listeners *listeners, int fd);

/* Until then, connections wait in the kernel. */
void listeners_start(struct listeners *listeners);

/* The bound addresses, with commas between them, and the real port in place of port 0. */
const char *listeners_addresses(struct listeners *listeners);
