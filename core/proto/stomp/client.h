/*
 * The state of one STOMP connection, private to this folder. Loop thread. An ERROR frame ends the
 * connection, and follows the receipts of all frames accepted before it.
 */
#pragma once

#include "proto/protocol.h"
#include "proto/stomp/codec/frame.h"

enum stomp_phase {
	STOMP_AWAITING_CONNECT,
	STOMP_LOGGING_IN,
	STOMP_OPEN,
	STOMP_DRAINING, /* after DISCONNECT, until the session has drained */
	STOMP_CLOSING,  /* until the pending receipts have been sent */
	STOMP_CLOSED,
};

struct stomp_subscription {
	struct link link;
	struct stomp_client *client;

	/* Exactly one of `consumer` and `browser` is set. */
	struct consumer *consumer;
	struct browse_cursor *browser;

	enum ack_mode ack_mode;
	char *id;
	char *destination;
};

struct stomp_transaction {
	struct link link;
	struct transaction *transaction;
	char *name;
};

struct stomp_client {
	struct transport *transport;
	const struct protocol_options *options;
	const struct session_ops *ops;
	enum stomp_phase phase;
	struct stomp_parser parser;
	struct buffer out;          /* the frame being written */
	struct buffer value_buffer; /* the header value or properties being built */

	/* Values from CONNECT, kept until the login completes. */
	char *client_id;
	int64_t client_heart_beat_ms;
	int64_t server_heart_beat_ms;

	struct session *session;
	char *user;
	char temporary_prefix[64];
	struct list subscriptions;
	size_t browser_count; /* how many of the subscriptions are browsers */
	bool backed_up;
	struct list transactions;
	struct list receipts;
	struct request drain;
	char *disconnect_receipt;

	enum ending ending;
	struct buffer last_frame; /* an ERROR, or the receipt for DISCONNECT */
};

/* client.c */

/* Appends the final NUL to the frame in `client->out`, sends it, and empties the buffer. */
void stomp_flush(struct stomp_client *client);

/* Ends the connection with an ERROR frame, which follows all pending receipts. */
void stomp_fail(struct stomp_client *client, const struct status *reason, struct slice receipt);

/* Returns a request that sends the frame's RECEIPT, or NULL if the frame asks for none. */
struct request *stomp_receipt(struct stomp_client *client, const struct stomp_frame *frame);

/* commands.c */

/*
 * Handles a frame of an open connection. False, with a status, if the frame is invalid. A refusal
 * by the broker arrives later, through the receipt's request or the `refused` event.
 */
bool stomp_handle_frame(struct stomp_client *client, const struct stomp_frame *frame,
			struct status *status);
void stomp_forget_subscription(struct stomp_subscription *subscription);
void stomp_forget_transaction(struct stomp_transaction *transaction);

/* Unsubscribes in the broker, and frees the subscription. `request` may be NULL. */
void stomp_close_subscription(struct stomp_subscription *subscription, struct request *request);

/* browser.c */

/* The `ack` header of a browsed message. An ACK with this id settles nothing. */
#define STOMP_BROWSED_ACK "browsed"

/* Makes the subscription a queue browser. After false, the caller must forget the subscription. */
bool stomp_open_browser(struct stomp_subscription *subscription, const struct consumer_spec *spec,
			struct status *status);

/* Starts the next page of one browser, unless a page is being read or the socket is backed up. */
void stomp_continue_browsers(struct stomp_client *client);
void stomp_close_browser(struct stomp_subscription *subscription);

/* mapping.c */

/*
 * Parses a destination header, and creates the destination if it is this client's temporary. The
 * full name of a temporary is built in `name`, which must outlive the address.
 */
bool stomp_read_address(struct stomp_client *client, struct slice text, struct buffer *name,
			struct address *address, struct status *status);
struct message *stomp_read_message(struct stomp_client *client, const struct stomp_frame *frame,
				   struct status *status);

/* These readers leave the result unchanged if the header is absent. */
bool stomp_read_bool(const struct stomp_frame *frame, const char *name, bool *value,
		     struct status *status);
bool stomp_read_number(const struct stomp_frame *frame, const char *name, int64_t lowest,
		       int64_t highest, int64_t *number, struct status *status);

/* The session's `deliver` event: sends a MESSAGE frame. */
void stomp_deliver(void *subscription, const struct envelope *envelope, struct delivery_info info);
