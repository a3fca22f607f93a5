/*
 * The state of one OpenWire connection, private to this folder. Loop thread.
 *
 * A command handler returns false, with a status, only for a protocol violation, which closes the
 * connection. Every other refusal is sent as an exception, and the connection stays open.
 */
#pragma once

#include "base/name_map.h"
#include "broker/api/xa.h"
#include "message/java_values.h"
#include "proto/openwire/codec/codec.h"
#include "proto/protocol.h"

enum ow_phase {
	OW_NEGOTIATING,
	/* Entered again after a connection's RemoveInfo, since the socket may be reused. */
	OW_AWAITING_LOGIN,
	OW_LOGGING_IN,
	OW_OPEN,
	OW_DRAINING, /* until the session has drained */
	OW_DRAINED,
	OW_CLOSING, /* until the pending responses have been sent */
	OW_CLOSED,
};

/* The common first member of a JMS session, producer or consumer. */
struct ow_resource {
	struct named named;
	struct ow_key {
		int64_t type;
		int64_t session;
		int64_t value;
	} key;
	struct link link; /* in its JMS session's list, or for a session in the client's */
};

struct ow_producer {
	struct ow_resource resource;
	bool has_window;
	uint64_t number; /* under which the session knows it, or 0 */
};

struct ow_consumer {
	struct ow_resource resource;
	struct ow_client *client;

	/* At most one of `consumer` and `browser` is set. An advisory consumer has neither. */
	struct consumer *consumer;
	struct ow_browser *browser;
	struct link in_advisory_consumers;
};

struct ow_client {
	struct transport *transport;
	const struct protocol_options *options;
	const struct session_ops *ops;
	enum ow_phase phase;
	struct ow_decoder decoder;
	struct ow_encoder encoder;
	bool jakarta; /* the client's exception classes are in jakarta.jms, not javax.jms */
	/* The client builds JMSMessageID from the id's numbers, and reports dropped duplicates. */
	bool keeps_id_numbers;
	enum string_encoding string_encoding;
	size_t partial_bytes; /* received so far of an incomplete command */
	bool backed_up;

	/* From ConnectionInfo. */
	char *connection_id;
	char *client_id;
	bool fault_tolerant;
	bool resumed;
	bool was_open;

	/* The ConnectionInfo, RemoveInfo or ShutdownInfo whose response is pending. */
	struct ow_object pending_command;
	struct request drain;
	struct session *session;
	char *user;
	enum ending ending;
	struct list replies;

	struct name_map resources;
	struct list jms_sessions;
	int64_t highest_session;
	uint64_t last_producer_number;
	size_t consumer_count; /* without browsers and advisory consumers */
	struct list browsers;
	struct list advisory_consumers; /* of the advisory topics for temporary destinations */
	size_t unread_advisory_bytes;

	/* See ow_accept_producer_for_temporaries(). */
	struct list deferred_advisory_consumers;
	size_t replies_awaiting_advisories;
	bool defers_advisories;

	bool may_be_replaying;
	struct list transactions;
	int64_t highest_transaction;

	/*
	 * The producer id for messages that are dispatched under an id that the broker generates.
	 */
	char own_producer[64];
	int64_t own_sequence;

	/* The ids of messages that the client dropped as duplicates. */
	struct name_map suppressed_ids;
	struct list suppressed; /* the entries of `suppressed_ids`, oldest first */

	struct buffer properties;
};

/* client.c */

/*
 * Encodes and writes a command, and returns its size. `bulk_owner` is the message that the
 * command's body points into, or NULL.
 */
size_t ow_send(struct ow_client *client, const struct ow_object *command,
	       struct message *bulk_owner);

/* Ends the connection, once the pending responses have been sent. */
void ow_fail(struct ow_client *client, const struct status *reason);

/* handshake.c */

/* Replies to the client's WireFormatInfo, and switches to the negotiated format. */
bool ow_negotiate(struct ow_client *client, const struct ow_wire_format_info *offered,
		  struct status *status);
size_t ow_max_frame_bytes(const struct ow_client *client);

/* reply.c */

/* The kind of operation that a command asked for, which selects the class of its exception. */
enum ow_operation {
	OW_OP_OTHER,
	OW_OP_LOGIN,
	OW_OP_DESTINATION,
	OW_OP_MESSAGE,
	OW_OP_COMMIT,
	OW_OP_XA,
	OW_OP_XA_PREPARE,
	OW_OP_XA_RECOVER,
};

struct ow_reply {
	struct request request;
	struct link link;
	struct ow_client *client;
	struct ow_object command;
	enum ow_operation operation;
	bool read_only; /* the result of an XA prepare */
	bool awaits_advisories;
	/* The producer that gets a ProducerAck for `window_bytes`. */
	struct ow_key producer;
	int32_t window_bytes;
	struct status *refusal;
};

/*
 * Creates a pending reply. Its request sends the response or, if the command wants none, reports a
 * refusal as a ConnectionError.
 */
struct ow_reply *ow_reply(struct ow_client *client, const struct ow_object *command,
			  enum ow_operation operation);

/* Returns the request of a new ow_reply(), or NULL if the command wants no response. */
struct request *ow_request(struct ow_client *client, const struct ow_object *command,
			   enum ow_operation operation);

/* Responds at once. `refusal` is NULL for success. Always returns true, for a handler to return. */
bool ow_respond(struct ow_client *client, const struct ow_object *command,
		enum ow_operation operation, const struct status *refusal);

/* As ow_respond(), with a refusal that names an unsupported feature and its remedy. */
bool ow_respond_unsupported(struct ow_client *client, const struct ow_object *command,
			    const char *feature, const char *remedy);

/* The client passes a ConnectionError to the connection's ExceptionListener. */
void ow_send_connection_error(struct ow_client *client, enum ow_operation operation,
			      const struct status *reason);

void ow_abandon_replies(struct ow_client *client);

/* resources.c */

/*
 * Sets `*resource` to NULL if it has been closed, which is legal because a client's threads race.
 * False if the resource was never opened.
 */
bool ow_find_resource(const struct ow_client *client, const struct ow_object *id,
		      struct ow_resource **resource, struct status *status);

/*
 * Registers a producer or consumer, as a zeroed struct of `bytes`. Sets `*resource` to NULL, and
 * responds to the command, if it exists already or the connection is at its limit.
 */
bool ow_add_resource(struct ow_client *client, const struct ow_object *command,
		     const struct ow_object *id, size_t bytes, struct ow_resource **resource,
		     struct status *status);
void ow_free_resource(struct ow_client *client, struct ow_resource *resource);

bool ow_open_session(struct ow_client *client, const struct ow_object *command,
		     struct status *status);
bool ow_remove(struct ow_client *client, const struct ow_remove_info *info, struct status *status);

/* Closes every JMS session, with its producers and consumers. */
void ow_close_resources(struct ow_client *client, int64_t last_seen);

/* producers.c */

bool ow_open_producer(struct ow_client *client, const struct ow_object *command,
		      struct status *status);
void ow_close_producer(struct ow_client *client, struct ow_producer *producer);
bool ow_handle_message(struct ow_client *client, const struct ow_object *command,
		       struct status *status);

/* consumers.c */

bool ow_open_consumer(struct ow_client *client, const struct ow_object *command,
		      struct status *status);
bool ow_handle_ack(struct ow_client *client, const struct ow_object *command,
		   struct status *status);
bool ow_handle_pull(struct ow_client *client, const struct ow_object *command,
		    struct status *status);
bool ow_handle_consumer_control(struct ow_client *client, const struct ow_object *command,
				struct status *status);
bool ow_unsubscribe(struct ow_client *client, const struct ow_object *command,
		    struct status *status);

/*
 * `last_seen` is a delivery tag, OW_SAW_NOTHING or OW_SAW_UNKNOWN. `exact` says that it refers to
 * this consumer alone.
 */
void ow_close_consumer(struct ow_consumer *consumer, int64_t last_seen, bool exact);

struct ow_consumer_id ow_id_of_consumer(const struct ow_consumer *consumer);

/* Session events. ow_exhausted() sends an empty MessageDispatch, which also ends a browse. */
void ow_exhausted(void *context);
void ow_cancelled(void *context, const struct status *reason);

/* browser.c */

bool ow_open_browser(struct ow_consumer *consumer, const struct ow_consumer_info *info,
		     struct status *status);
void ow_browser_seen(struct ow_browser *browser, int64_t tag);
void ow_browser_set_prefetch(struct ow_browser *browser, int32_t prefetch);
void ow_browser_free(struct ow_browser *browser);

/* Starts the next page of each browser that has room in its prefetch. */
void ow_continue_browsers(struct ow_client *client);

/* destinations.c */

/* These conversions may build the name in `name`, which must outlive the result. */
struct address ow_read_address(const struct ow_destination *destination, struct buffer *name);
struct ow_destination ow_write_address(struct address address, struct buffer *name);

/* Refuses an invalid name. */
bool ow_check_address(struct address address, struct status *status);

bool ow_change_destination(struct ow_client *client, const struct ow_object *command,
			   struct status *status);

/* Whether the address names only the advisory topics for temporary destinations. */
bool ow_is_temporary_advisory(struct address address);
void ow_watch_temporaries(struct ow_consumer *consumer, bool watch);

/*
 * Responds to the ProducerInfo of a producer that is anonymous or has a temporary destination.
 *
 * The Java client reads its advisories only to check a send to a temporary destination, and waits
 * for this response before it can make one. Its advisories are therefore deferred until its first
 * such producer, whose response follows one advisory for each temporary destination that exists.
 */
void ow_accept_producer_for_temporaries(struct ow_client *client, const struct ow_object *command);

/* The session's `temporary` event. */
void ow_send_advisories(void *context, struct address address, bool exists);

/* transactions.c */

bool ow_handle_transaction_info(struct ow_client *client, const struct ow_object *command,
				struct status *status);

/*
 * Finds the transaction of a send or acknowledgement. After NULL, STATUS_OK means a replayed step
 * that must be skipped, and STATUS_INVALID that the client never began the transaction.
 */
struct transaction *ow_transaction(struct ow_client *client, const struct ow_object *id,
				   struct status *status);

/*
 * Call for every command, to detect what a reconnecting client omits from a replayed transaction.
 */
void ow_watch_for_gaps(struct ow_client *client, const struct ow_object *command);

/* Forgets all open transactions, and rolls back the local ones unless the session has ended. */
void ow_end_transactions(struct ow_client *client);

/* inbound.c */

/* Converts a message to the broker's form. NULL if it is refused. */
struct message *ow_read_message(struct ow_client *client, const struct ow_message *sent,
				struct status *status);

/* outbound.c */

/* The session's `deliver` event, which browsers use too: sends a MessageDispatch. */
void ow_deliver(void *context, const struct envelope *envelope, struct delivery_info info);

/* message_ids.c */

/* Generates an id that the client has never seen. It points to `producer`. */
struct ow_message_id ow_fresh_id(struct ow_client *client, struct ow_producer_id *producer);

/*
 * Chooses the id to dispatch a message under. It points to `producer`, and may point into `text`.
 */
struct ow_message_id ow_id_for(struct ow_client *client, const struct envelope *envelope,
			       struct ow_producer_id *producer, struct buffer *text);

/* Records that the client dropped a message as a duplicate, so its redelivery needs a fresh id. */
void ow_note_suppressed(struct ow_client *client, const struct ow_message_id *id);
void ow_forget_suppressed(struct ow_client *client);
