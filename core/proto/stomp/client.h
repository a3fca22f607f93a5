/*
 * The state of one STOMP connection. Private to STOMP.
 */
#pragma once

#include "proto/protocol.h"
#include "proto/stomp/frame.h"

enum stomp_phase {
	STOMP_GREETING,
	STOMP_LOGGING_IN,
	STOMP_OPEN,
	STOMP_LEAVING, /* after DISCONNECT, until its sends are through */
	STOMP_CLOSING, /* until the receipts that it is owed have gone out */
	STOMP_CLOSED,
};

struct stomp_subscription {
	struct link link;
	struct stomp_client *client;

	/* One of these is what it is. */
	struct consumer *consumer;
	struct stomp_browser *browser;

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
	struct buffer out;     /* the frame being written */
	struct buffer scratch; /* a value being built */

	/* From CONNECT, for use once it has logged in. */
	char *client_id;
	int64_t beats_every_ms;
	int64_t wants_beats_every_ms;

	struct session *session;
	char *user;
	char temporary_prefix[64];
	struct list subscriptions;
	size_t browser_count; /* of those */
	bool backed_up;
	struct list transactions;
	struct list receipts;
	struct request farewell;
	char *farewell_receipt;

	enum ending ending;
	struct buffer last_frame; /* an ERROR, or the receipt for DISCONNECT */
};

/* client.c */

/* Sends `out`, which holds a whole frame but for its NUL, and empties it. */
void stomp_flush(struct stomp_client *client);

/* Ends the connection with an ERROR, which comes after the receipts of all that was accepted. */
void stomp_fail(struct stomp_client *client, const struct status *reason, struct slice receipt);

/* A request that sends the frame's receipt, or NULL if it asks for none. */
struct request *stomp_receipt(struct stomp_client *client, const struct stomp_frame *frame);

/* commands.c */

/* False with a status for a frame that is wrong. The broker's refusals come by the receipt. */
bool stomp_obey(struct stomp_client *client, const struct stomp_frame *frame,
		struct status *status);
void stomp_forget_subscription(struct stomp_subscription *subscription);
void stomp_forget_transaction(struct stomp_transaction *transaction);

/* Ends it in the broker too. The request may be NULL. */
void stomp_close_subscription(struct stomp_subscription *subscription, struct request *request);

/* browser.c */

/* The `ack` header of a browsed message. An ACK of it settles nothing. */
#define STOMP_BROWSED_ACK "browsed"

/* If it is refused, the caller forgets the subscription. */
bool stomp_open_browser(struct stomp_subscription *subscription, const struct consumer_spec *spec,
			struct status *status);

/* Starts the next page of one browser, unless the client has yet to read the last page. */
void stomp_continue_browsers(struct stomp_client *client);
void stomp_browser_free(struct stomp_browser *browser);

/* mapping.c */

/* `name` is where a temporary destination's full name is built, and must outlast the address. */
bool stomp_read_address(struct stomp_client *client, struct slice text, struct buffer *name,
			struct address *address, struct status *status);
struct message *stomp_read_message(struct stomp_client *client, const struct stomp_frame *frame,
				   struct status *status);

/* Both leave the value as it is if the header is absent. */
bool stomp_read_bool(const struct stomp_frame *frame, const char *name, bool *truth,
		     struct status *status);
bool stomp_read_number(const struct stomp_frame *frame, const char *name, int64_t lowest,
		       int64_t highest, int64_t *number, struct status *status);

/* The session's `deliver` event. */
void stomp_deliver(void *subscription, const struct envelope *envelope, struct delivery_info info);
