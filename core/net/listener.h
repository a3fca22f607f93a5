/*
 * A group of listening sockets that pass their connections to one acceptor, for messaging and HTTP
 * alike. Loop thread.
 */
#pragma once

#include <event2/event.h>

#include "base/log.h"
#include "base/status.h"
#include "net/socket_stream.h"

/* Each kind of peer leaves file descriptors for the kinds that follow it. */
enum peer_kind {
	PEER_CLIENT,
	PEER_OPERATOR,
	PEER_TRUSTED, /* another node, or a peer on a Unix socket; it shares the store's reserve */
};

struct listeners_spec {
	struct event_base *events;
	struct log *log;
	enum peer_kind peers;
	struct acceptor acceptor;      /* gets non-blocking sockets */
	struct slice optional_address; /* a failure to bind this one is only logged; may be empty */
};

struct listeners *listeners_create(const struct listeners_spec *spec);

/* Closes the listening sockets. `listeners` may be NULL. */
void listeners_free(struct listeners *listeners);

/* Binds each address of a comma-separated list. A failure tells the user to change `setting`. */
bool listeners_bind(struct listeners *listeners, const char *addresses, const char *setting,
		    struct status *status);

/* Takes ownership of a socket that is already listening. */
void listeners_adopt(struct listeners *listeners, int fd);

/* Starts accepting. Until this call, connections wait in the kernel's backlog. */
void listeners_start(struct listeners *listeners);

/* The bound addresses, comma-separated, with the real port in place of port 0. */
const char *listeners_addresses(struct listeners *listeners);
