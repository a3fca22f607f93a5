/*
 * The interface between a connection and its wire protocol. Loop thread. A protocol turns bytes
 * into session calls, and session events into bytes. It does no I/O.
 */
#pragma once

#include "base/log.h"
#include "broker/api/session_ops.h"

/* Settings and services that all connections share. */
struct protocol_options {
	struct broker *broker;
	const struct session_ops *session_ops;
	struct log *log;
	size_t message_bytes;
	int64_t stomp_heart_beat_ms;
	int64_t amqp_idle_ms;
	int64_t mqtt_max_keep_alive_ms;     /* or 0 */
	int64_t mqtt_max_session_expiry_ms; /* or 0 */
	uint32_t mqtt_max_in_flight;
	const char *websocket_origins;
};

/* The authentication methods that a connection offers besides a password. */
struct auth_methods {
	bool anonymously;
	bool by_certificate;
	bool by_scram;
};

/*
 * What a connection does for its protocol. Only `log_in` and `continue_scram` may call the protocol
 * back before they return.
 */
struct transport {
	const char *peer;
	size_t large_message_bytes; /* a message with a longer body counts as large */
	struct shared_input
		*input; /* during `receive`, for the headers of a new message; or NULL */

	/* Queues the bytes. False means that deliveries should stop until `drained` is called. */
	bool (*write)(struct transport *transport, struct slice bytes);

	/* As `write`, for bytes inside `message`, which may be retained instead of copied. */
	bool (*write_part)(struct transport *transport, struct message *message, struct slice part);

	/* Schedules another call of `receive`, with the input that is still unused. */
	void (*wake)(struct transport *transport);

	/*
	 * Authenticates, and reports to `logged_in`. An empty name and password ask for a login by
	 * certificate or an anonymous one.
	 */
	void (*log_in)(struct transport *transport, struct slice name, struct slice password);

	/*
	 * Processes a SCRAM-SHA-256 client message, and appends the server's message to `reply`.
	 * The final client message, or an invalid one, also leads to `logged_in`.
	 */
	void (*continue_scram)(struct transport *transport, struct slice message,
			       struct buffer *reply);

	struct auth_methods (*auth_methods)(struct transport *transport);

	/* Sets the heart-beat interval and the idle timeout. 0 turns either off. */
	void (*keep_alive)(struct transport *transport, int64_t send_every_ms,
			   int64_t idle_timeout_ms);

	/* Flushes what has been written, and then closes the connection. */
	void (*close)(struct transport *transport);
	bool secure; /* uses TLS */

	/*
	 * Set by a protocol whose clients connect long before they log in. The wait for the first
	 * attempt then lasts as long as heart-beats come, unless too many connections wait so.
	 */
	bool may_log_in_late;

	/* The peer has closed, so the rest of its input must not wait for a consumer. */
	bool peer_closed;

	/*
	 * Flow control has held back a send in this call of `receive`; see protocol_holds_send().
	 */
	bool send_is_held;

	/*
	 * Memory is short, and it is this connection's turn to finish a large frame. Flow control
	 * must then hold back a frame before it is complete, so that the turn passes to another.
	 */
	bool has_turn;
};

struct receive_result {
	size_t used_bytes;
	size_t partial_bytes;  /* of input that the protocol has buffered */
	size_t unsent_bytes;   /* of output that it holds back until the peer allows more */
	size_t large_bytes;    /* at most this much of that output belongs to large messages */
	bool pause_reading;    /* until the protocol calls `wake` */
	bool confirms_pending; /* the peer is waiting for confirms */
};

struct protocol {
	void *(*open)(struct transport *transport, const struct protocol_options *options);
	struct receive_result (*receive)(void *state, struct slice input);

	/* Reports the result of a login. Exactly one of `principal` and `refusal` is set. */
	void (*logged_in)(void *state, struct principal *principal, const struct status *refusal);

	/*
	 * Optional. The connection is about to write to its socket, so the protocol must now
	 * `write` what it has gathered. Any `write`, even an empty one, leads to this call in the
	 * same turn.
	 */
	void (*flush)(void *state);

	void (*drained)(void *state);
	void (*send_heart_beat)(void *state);

	/* The idle timeout has passed. The protocol reports that to the peer, and closes. */
	void (*timed_out)(void *state, const struct status *reason);

	/* The connection is gone. Frees the state. */
	void (*closed)(void *state);
};

/* Call before handling a send. If true, the protocol must leave it unused, and pause reading. */
static inline bool protocol_holds_send(struct transport *transport, const struct session_ops *ops,
				       struct session *session)
{
	if (transport->peer_closed)
		ops->note_peer_closed(session);
	transport->send_is_held = !ops->may_send(session);
	return transport->send_is_held;
}

/* Logs why a connection is being closed. STATUS_UNAVAILABLE is routine, so it is a debug line. */
void protocol_log_closing(const struct protocol_options *options, const struct transport *transport,
			  const char *protocol_name, const struct status *reason);
