/*
 * The state of the messaging connections. Private to core/net. Loop thread. A connection is freed
 * only by messaging_receive(), messaging_flush() or messaging_free(), never inside a protocol's
 * callback.
 */
#pragma once

#include "base/heap.h"
#include "base/timeout_list.h"
#include "broker/runtime/log_throttle.h"
#include "net/messaging.h"
#include "os/socket.h"

enum {
	READ_BYTES = 128 * KIB /* the most to read from one peer in one turn of the loop */
};

struct messaging {
	struct messaging_options options;
	struct principal *anonymous;
	int64_t now_ms;     /* on the steady clock */
	struct list links;  /* to the other nodes of the cluster */
	struct list others; /* every other connection */
	size_t connection_count;
	/* See connection_timer.c. */
	struct heap timers;
	struct event *on_timer;
	int64_t on_timer_ms; /* when that event fires, or INT64_MAX */
	/* Connections that may still log in after `login_ms`, oldest first. */
	struct list late_logins;
	size_t late_login_count;
	struct list to_receive;
	struct list to_flush;
	/* Connections with a partial frame received, or with unsent output. */
	struct timeout_list unfinished;
	/* Connections that are not being read, in order of their last probe. */
	struct timeout_list unread;
	/* See connection_memory.c. */
	struct timeout_list large_output; /* the clients whose output counts in MEMORY_OUTPUT */
	struct list awaiting_turn;
	struct connection *has_turn; /* may be NULL */
	int64_t turn_expires_ms;     /* applies only while flow control holds that connection */
	struct log_throttle turn_log;
	int64_t reviewed_ms;      /* when no stalled peer was found to keep others waiting */
	char scratch[READ_BYTES]; /* shared, so that an idle connection holds no input buffer */
};

struct connection_memory {
	/* What the protocol buffers itself, from its last receive_result. */
	size_t protocol_input_bytes;
	size_t protocol_output_bytes;
	size_t protocol_large_bytes;
	size_t copied_bytes; /* at most this much of the output is not a reference to a message */

	/* The amounts that are counted in the budget. */
	size_t input_bytes;
	size_t large_output_bytes;
	size_t own_bytes;

	struct link awaiting_turn;
	struct timeout_entry large_output_timeout;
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
	struct event *on_writable; /* NULL unless the socket has left some of the output */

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
	/* `held` and `confirms_pending` are from the protocol's last receive_result. */
	bool held;
	bool confirms_pending;
	bool reading;

	struct evbuffer *output; /* NULL while there is none, to keep an idle connection small */
	/* Set when the output passes its high-water mark, and cleared below half of that. */
	bool backed_up;
	size_t answer_bytes; /* bytes added to the output while it was backed up */
	bool write_failed;
	bool closing;
	struct connection_memory memory;

	bool timer_due;
	uint32_t timer;       /* a handle in `messaging->timers` */
	int64_t log_in_by_ms; /* the deadline for a login; 0 if none is awaited */
	struct link in_late_logins;
	int64_t read_ms;
	int64_t wrote_ms;
	int64_t send_every_ms;
	int64_t idle_timeout_ms;
};

static inline struct connection *connection_of(struct transport *transport)
{
	return CONTAINER_OF(transport, struct connection, transport);
}

static inline size_t connection_unsent_bytes(const struct connection *connection)
{
	return connection->output ? evbuffer_get_length(connection->output) : 0;
}

/* connection_timer.c: each connection's one timer, which sets `timer_due` and wakes it. */
void messaging_init_timers(struct messaging *messaging);
void messaging_free_timers(struct messaging *messaging);

/* Replaces the timer. `at_ms` is on the steady clock, and INT64_MAX means never. */
void connection_set_timer(struct connection *connection, int64_t at_ms);
void connection_cancel_timer(struct connection *connection);

/* Sets the timer to the first of the deadlines for a login, a heart-beat and the idle timeout. */
void connection_set_beat_timer(struct connection *connection);

/* connection_output.c: the write operations of `struct transport`, and the output's way out. */
bool connection_write(struct transport *transport, struct slice bytes);
bool connection_write_part(struct transport *transport, struct message *message, struct slice part);

/* Has the next messaging_flush() visit the connection. */
void connection_want_flush(struct connection *connection);

/* Writes what the socket takes, and asks for a flush once it takes more. Calls no protocol. */
void connection_send_output(struct connection *connection);
void connection_free_output(struct connection *connection);

/*
 * connection_detect.c: sets `protocol` and `state`. False if more bytes are needed, or if it has
 * refused the connection.
 */
bool connection_detect_protocol(struct connection *connection, struct slice first_bytes);

/* connection_login.c: the login operations of `struct transport`. */
void connection_log_in(struct transport *transport, struct slice name, struct slice password);
void connection_continue_scram(struct transport *transport, struct slice message,
			       struct buffer *reply);
struct auth_methods connection_auth_methods(struct transport *transport);

/* Call when the deadline for a login has passed. Sets a new one, if the peer may log in late. */
bool connection_extend_login(struct connection *connection);

/* Ends the connection's right to log in late. */
void connection_end_late_login(struct connection *connection);

/* connection_memory.c: the buffers' part in the memory budget. */

/* The most to read in one turn of the loop, and the output above which deliveries pause. */
size_t connection_read_bytes(const struct connection *connection);
size_t connection_output_high_bytes(const struct connection *connection);

/* Call after the input has changed. The connection may join or leave the line for the turn. */
void connection_count_input(struct connection *connection);
void connection_count_output(struct connection *connection);
void connection_release_memory(struct connection *connection);

/*
 * Whether to take in the remaining sends of a peer that has closed. If they would only be parked,
 * and there is no memory for that, they stay in the socket.
 */
bool connection_may_read_to_end(const struct connection *connection);

/* Wakes the connections in line that may go on reading, in order. */
void messaging_admit_frames(struct messaging *messaging);

/* A connection that has stalled while others wait for the memory that it holds, or NULL. */
struct connection *messaging_find_obstruction(struct messaging *messaging);
