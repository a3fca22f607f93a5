/*
 * The seam between a connection and the protocol that it speaks. Loop thread.
 * A protocol turns bytes into session calls, and session events into bytes. It does no I/O.
 */
#pragma once

#include "base/log.h"
#include "broker/api/session_ops.h"

/* The same for every connection. */
struct protocol_options {
	struct broker *broker;
	const struct session_ops *session_ops;
	struct log *log;
	size_t message_bytes;
	int64_t stomp_heart_beat_ms;
	int64_t amqp_idle_ms;
	const char *websocket_origins;
};

/* How a peer can log in, besides with a password. */
struct login_ways {
	bool anonymously;
	bool by_certificate;
	bool by_scram;
};

/* What a connection does for its protocol. Only logins can call the protocol back at once. */
struct transport {
	const char *peer;

	/* Returns false once so much is waiting that deliveries should stop until `drained`. */
	bool (*write)(struct transport *transport, struct slice bytes);

	/* The same for bytes inside a message, which it may keep hold of instead of copying. */
	bool (*write_part)(struct transport *transport, struct message *message, struct slice part);

	/* Has `receive` called again soon, with whatever input is left. */
	void (*wake)(struct transport *transport);

	/* An empty name and password ask to come in without a login. Answers by `logged_in`. */
	void (*log_in)(struct transport *transport, struct slice name, struct slice password);

	/*
	 * Takes a client's message of SCRAM-SHA-256, and adds what to reply. The first gets a
	 * challenge. The second, or one that is wrong, is answered by `logged_in` too.
	 */
	void (*prove)(struct transport *transport, struct slice message, struct buffer *reply);

	struct login_ways (*login_ways)(struct transport *transport);

	/* Either interval may be 0 for never. */
	void (*keep_alive)(struct transport *transport, int64_t send_every_ms,
			   int64_t give_up_after_ms);

	/* Sends what has been written, and then closes. */
	void (*close)(struct transport *transport);
	bool secure; /* by TLS */

	/* The rest of the input is all that will come, so no send is to be held back any longer. */
	bool peer_closed;
};

struct receive_result {
	size_t used_bytes;
	bool hold;         /* read no more until the protocol wakes the transport */
	bool unfinished;   /* it keeps part of a message itself, and waits for the rest */
	bool owes_answers; /* the peer has asked for confirms that it has not had yet */
};

struct protocol {
	void *(*open)(struct transport *transport, const struct protocol_options *options);
	struct receive_result (*receive)(void *state, struct slice input);

	/* With who it is, or else a refusal. */
	void (*logged_in)(void *state, struct principal *principal, const struct status *refusal);

	void (*drained)(void *state);
	void (*send_heart_beat)(void *state);

	/* The peer has been silent for too long. The protocol says so, and closes. */
	void (*timed_out)(void *state, const struct status *reason);

	/* The connection is gone. Frees the state. */
	void (*closed)(void *state);
};

/* At most one member is set. Neither means that more bytes are needed. */
struct detection {
	const struct protocol *protocol;
	const char *unsupported; /* what the peer seems to speak instead */
};

struct detection protocol_detect(struct slice first_bytes);

#define HTTP_REFUSAL(status, text) \
	"HTTP/1.1 " status "\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n" text "\n"
#define NOT_THE_CONSOLE                                                                        \
	"This is Penstock's messaging port. The console is at the address in listen.http, on " \
	"port "                                                                                \
	"9700 by default."
