/*
 * Messaging connections: their sockets, buffers, timers and back-pressure. Loop thread.
 *
 * libevent's callbacks only take note. The work is done in two steps of the loop's turn, so all
 * that a turn produces for one peer leaves in one write, and nothing is freed under a caller.
 */
#pragma once

#include <event2/event.h>

#include "auth/auth.h"
#include "net/socket_stream.h"
#include "proto/dial.h"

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

/* What is not live among them may change only before it has a client. */
void messaging_configure(struct messaging *messaging, const struct messaging_options *options);

/* Drops the connections that are left. */
void messaging_free(struct messaging *messaging);

/* Takes the channel. */
void messaging_accept(struct messaging *messaging, struct socket_stream stream,
		      const struct sockaddr *peer);

/* Takes a channel that we opened, and answers its dial. */
void messaging_adopt(struct messaging *messaging, struct socket_stream stream,
		     const struct sockaddr *peer, struct dial *dial);

/* Before the broker runs: reads, and lets the protocols act. */
void messaging_receive(struct messaging *messaging);

/* After it has run: writes. */
void messaging_flush(struct messaging *messaging);

/* Whether the loop must turn again without waiting. */
bool messaging_has_work(const struct messaging *messaging);
