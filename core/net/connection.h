/*
 * The inside of a messaging connection. Private to core/net. Loop thread.
 */
#pragma once

#include "base/timeout_list.h"
#include "net/messaging.h"
#include "os/socket.h"

enum {
	READ_BYTES = 128 * KIB /* from one peer in one turn */
};

struct messaging {
	struct messaging_options options;
	struct principal *anonymous;
	int64_t now_ms; /* steady */
	struct list connections;
	struct list to_receive;
	struct list to_flush;
	struct timeout_list unfinished; /* those with part of a frame to send, or output to take */
	struct timeout_list
		unread;           /* those that are not being read, by when they were last probed */
	char scratch[READ_BYTES]; /* so an idle connection holds no input buffer */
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
	char *login_name;    /* until its login is answered */
	struct scram *scram; /* between its two steps */

	struct buffer input; /* what the protocol has not used yet */
	bool is_link;        /* if both its ends stopped reading, neither would start again */
	bool accepted;       /* from a client, and not dialled by us */
	bool readable;
	bool held;
	bool owes_answers;
	bool unfinished;
	bool reading;

	struct evbuffer *output;
	bool backed_up;
	size_t answer_bytes; /* written while it was backed up */
	bool write_failed;
	bool closing;

	bool timer_due;
	int64_t log_in_by_ms; /* 0 once it has */
	int64_t read_ms;
	int64_t wrote_ms;
	int64_t send_every_ms;
	int64_t give_up_after_ms;
};

static inline struct connection *connection_of(struct transport *transport)
{
	return CONTAINER_OF(transport, struct connection, transport);
}

/* connection_login.c: the transport's operations of the same names. */
void connection_log_in(struct transport *transport, struct slice name, struct slice password);
void connection_prove(struct transport *transport, struct slice message, struct buffer *reply);
struct login_ways connection_login_ways(struct transport *transport);
