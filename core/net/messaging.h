/*
 * Messaging connections: their sockets, buffers, timers and back-pressure. Loop thread.
 *
 * libevent's callbacks only mark a connection as ready. The work is done in messaging_receive() and
 * messaging_flush(), so all that a turn of the loop produces for one peer leaves in one write, and
 * no connection is freed while a caller is using it.
 */
#pragma once

#include <event2/event.h>

#include "auth/auth.h"
#include "net/socket_stream.h"
#include "proto/connector.h"

struct messaging_options {
	struct event_base *events;
	struct auth *auth;
	bool anonymous;
	int64_t login_ms;
	int64_t stall_ms;
	struct protocol_options protocol;
	void (*note_login)(void *context, const struct login_outcome *outcome);
	void *context;
};

struct messaging *messaging_create(const struct messaging_options *options);

/*
 * Replaces the options. Those that come from settings that are not live may change only before the
 * first client connects.
 */
void messaging_configure(struct messaging *messaging, const struct messaging_options *options);

/* Closes the remaining connections. `messaging` may be NULL. */
void messaging_free(struct messaging *messaging);

/* Takes ownership of a client's stream. The protocol is detected from its first bytes. */
void messaging_accept(struct messaging *messaging, struct socket_stream stream,
		      const struct sockaddr *peer);

/* Takes ownership of a stream that speaks the request's protocol, and calls its `connected`. */
void messaging_adopt(struct messaging *messaging, struct socket_stream stream,
		     const struct sockaddr *peer, struct connect_request *connect_request);

/* Call before the broker runs in each turn: reads input, and passes it to the protocols. */
void messaging_receive(struct messaging *messaging);

/* Call after the broker has run in each turn: writes the output. */
void messaging_flush(struct messaging *messaging);

/* Writes the output of the cluster's links. It calls no protocol, so it is safe at any time. */
void messaging_write_links(struct messaging *messaging);

/* Whether the loop must turn again without waiting. */
bool messaging_has_work(const struct messaging *messaging);
