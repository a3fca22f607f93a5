/*
 * The state of one STOMP connection, private to this folder. Loop thread. An ERROR frame follows
 * the receipts of all frames accepted before it.
 */
#pragma once

#include "proto/protocol.h"
#include "proto/stomp/codec/frame.h"
#include "proto/stomp/unsettled.h"
#include "proto/stomp/xstream.h"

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
	char *transformation; /* as the client wrote it, or empty */
	enum xstream_form map_form;
	struct unsettled_list unsettled;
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
	char *request_id;
	int64_t client_heart_beat_ms;
	int64_t server_heart_beat_ms;

	struct session *session;
	char *user;
	char temporary_prefix[64];
	struct list subscriptions;
	size_t browser_count;             /* how many of the subscriptions are browsers */
	size_t unconfirmed_subscriptions; /* whose RECEIPT is pending */
	struct unsettled_index unsettled;
	bool backed_up;
	struct list transactions;
	struct list receipts;
	struct request drain;
	char *disconnect_receipt;

	enum ending ending;
	struct buffer last_frame; /* an ERROR, or the receipt for DISCONNECT */
};

/* client.c */

/* Ends the frame in `client->out`, sends it, and empties the buffer. */
void stomp_flush(struct stomp_client *client);

/* Ends the connection with an ERROR frame, which follows all pending receipts. */
void stomp_fail(struct stomp_client *client, const struct status *reason, struct slice receipt);

/* Starts or stops deliveries, after a change to `backed_up` or `unconfirmed_subscriptions`. */
void stomp_update_writable(struct stomp_client *client);

/* receipts.c */

/* These two add a frame without its end. */
void stomp_add_receipt(struct buffer *out, enum stomp_version version, struct slice id);
void stomp_add_error(struct buffer *frame, const struct stomp_client *client,
		     const struct status *reason, struct slice receipt);

/* Returns a request that sends the frame's RECEIPT, or NULL if the frame asks for none. */
struct request *stomp_receipt(struct stomp_client *client, const struct stomp_frame *frame);

/* Confirms a frame that changes nothing, after the earlier receipts. `request` may be NULL. */
void stomp_confirm(struct stomp_client *client, struct request *request);

/* Answers the frame with an ERROR, after the earlier receipts. The connection stays open. */
void stomp_refuse(struct stomp_client *client, const struct stomp_frame *frame,
		  const struct status *reason);
void stomp_abandon_receipts(struct stomp_client *client);

/* commands.c */

/*
 * Handles a frame of an open connection. False, with a status, if the frame is invalid. A refusal
 * by the broker arrives later, through the receipt's request or the `refused` event.
 */
bool stomp_handle_frame(struct stomp_client *client, const struct stomp_frame *frame,
			struct status *status);
void stomp_forget_transaction(struct stomp_transaction *transaction);

/* subscriptions.c */

/* These handle their frames as stomp_handle_frame() does. */
bool stomp_subscribe(struct stomp_client *client, const struct stomp_frame *frame,
		     struct status *status);
bool stomp_unsubscribe(struct stomp_client *client, const struct stomp_frame *frame,
		       struct status *status);

struct stomp_subscription *stomp_find_subscription(const struct stomp_client *client,
						   struct slice id);
void stomp_forget_subscription(struct stomp_subscription *subscription);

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

/* address.c */

/* Start from the zero value, and free `storage` afterwards. */
struct stomp_destination {
	struct address address;
	bool has_prefix;
	struct slice options;  /* `key=value&...`, still percent-encoded */
	struct buffer storage; /* the full name of a temporary */
};

/* Parses a destination header, and creates the destination if it is this client's temporary. */
bool stomp_read_destination(struct stomp_client *client, struct slice text,
			    struct stomp_destination *destination, struct status *status);

/* Applies the header `name`, if present, in which Artemis's clients say ANYCAST or MULTICAST. */
bool stomp_apply_routing_type(const struct stomp_frame *frame, const char *name,
			      struct stomp_destination *destination, struct status *status);

/* Adds a header to the frame in `client->out`. */
void stomp_add_address(struct stomp_client *client, struct slice header, struct address address);

/* headers.c */

/* Returns the header `name`, or `other` if that is absent. */
ALWAYS_INLINE struct slice stomp_either_header(const struct stomp_frame *frame, const char *name,
					       const char *other)
{
	struct slice value = stomp_header(frame, name);

	return value.data ? value : stomp_header(frame, other);
}

bool stomp_require_header(const struct stomp_frame *frame, const char *name, struct slice *value,
			  struct status *status);

/* These two readers leave the result unchanged if the header is absent. */
bool stomp_read_bool(const struct stomp_frame *frame, const char *name, bool *value,
		     struct status *status);
bool stomp_read_number(const struct stomp_frame *frame, const char *name, int64_t lowest,
		       int64_t highest, int64_t *number, struct status *status);

/* Refuses the header if `stomp_idioms` does, by its name or by its name and value. */
bool stomp_check_idiom(const char *place, struct stomp_header header, struct status *status);

/* incoming.c */

/* The message of a SEND frame, for the caller to release. NULL if it is refused. */
struct message *stomp_read_message(struct stomp_client *client, const struct stomp_frame *frame,
				   struct status *status);

/* outgoing.c */

/* The session's `deliver` event: sends a MESSAGE frame. */
void stomp_deliver(void *context, const struct envelope *envelope, struct delivery_info info);
