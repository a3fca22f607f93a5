/*
 * The state of the messaging connections. Private to core/net. Loop thread. A connection is freed
 * only by messaging_receive(), messaging_flush() or messaging_free(), never inside a protocol's
 * callback.
 */
#pragma once

#include "base/timeout_list.h"
#include "net/messaging.h"
#include "os/socket.h"

enum {
	READ_BYTES = 128 * KIB /* the most to read from one peer in one turn of the loop */
};

struct messaging {
	struct messaging_options options;
	struct principal *anonymous;
	int64_t now_ms; /* on the steady clock */
	struct list connections;
	struct list to_receive;
	struct list to_flush;
	/* Connections with a partial frame received, or with unsent output. */
	struct timeout_list unfinished;
	/* Connections that are not being read, in order of their last probe. */
	struct timeout_list unread;
	char scratch[READ_BYTES]; /* shared, so that an idle connection holds no input buffer */
};

struct connection {
	struct transport transport;
	struct link link;
	struct link to_receive;
	struct link to_flush;
	struct messaging *messaging;
	struct socket_name peer;
	struct socket_stream stream;
	struct timeout_entry timeout;
	struct timeout_entry probe_timeout;
	struct event *on_readable;
	struct event *on_writable;
	struct event *on_timer;

	const struct protocol *protocol;
	void *state;
	struct login login;
	char *login_name;    /* the name given, until the login is answered */
	struct scram *scram; /* between the two steps of a SCRAM login */

	struct buffer input; /* bytes that the protocol has not consumed yet */
	/* A cluster link is always read: two nodes that both stopped would deadlock. */
	bool is_link;
	bool accepted; /* opened by the peer, and not by this broker */
	bool readable;
	/* `held`, `confirms_pending` and `unfinished` are from the protocol's last receive_result.
	 */
	bool held;
	bool confirms_pending;
	bool unfinished;
	bool reading;

	struct evbuffer *output;
	/* Set when the output passes OUTPUT_HIGH_BYTES, and cleared below half of that. */
	bool backed_up;
	size_t answer_bytes; /* bytes added to the output while it was backed up */
	bool write_failed;
	bool closing;

	bool timer_due;
	int64_t log_in_by_ms; /* the deadline for a login; 0 if none is awaited */
	int64_t read_ms;
	int64_t wrote_ms;
	int64_t send_every_ms;
	int64_t idle_timeout_ms;
};

static inline struct connection *connection_of(struct transport *transport)
{
	return CONTAINER_OF(transport, struct connection, transport);
}

/* connection_login.c: the login operations of `struct transport`. */
void connection_log_in(struct transport *transport, struct slice name, struct slice password);
void connection_continue_scram(struct transport *transport, struct slice message,
			       struct buffer *reply);
struct auth_methods connection_auth_methods(struct transport *transport);
