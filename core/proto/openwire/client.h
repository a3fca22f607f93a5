/*
 * The state of one OpenWire connection. Private to OpenWire.
 *
 * A handler returns false, with a status, only for a command that no sound client would send; that
 * closes the connection. Every other refusal is an exception, and the connection goes on.
 */
#pragma once

#include "base/name_map.h"
#include "broker/api/xa.h"
#include "message/java_values.h"
#include "proto/openwire/codec.h"
#include "proto/protocol.h"

enum ow_phase {
	OW_NEGOTIATING,
	OW_GREETING, /* also after it has left: a container reuses the socket */
	OW_LOGGING_IN,
	OW_OPEN,
	OW_LEAVING, /* until its sends are through */
	OW_LEFT,
	OW_CLOSING, /* until the responses that it is owed have gone out */
	OW_CLOSED,
};

/* A JMS session, producer or consumer. */
struct ow_member {
	struct named named;
	struct ow_key {
		int64_t type;
		int64_t session;
		int64_t value;
	} key;
	struct link link; /* in its JMS session; a session, in the client */
};

struct ow_producer {
	struct ow_member member;
	bool has_window;
};

struct ow_consumer {
	struct ow_member member;
	struct ow_client *client;

	/* One of these is what it is. */
	struct consumer *consumer;
	struct ow_browser *browser;
	struct link among_watchers;
};

struct ow_client {
	struct transport *transport;
	const struct protocol_options *options;
	const struct session_ops *ops;
	enum ow_phase phase;
	struct ow_decoder decoder;
	struct ow_encoder encoder;
	bool jakarta; /* its exceptions are in jakarta.jms, and not javax.jms */
	/* It spells a message's id from the numbers, and can say that it drops a duplicate. */
	bool keeps_id_numbers;
	enum string_encoding spelling;
	size_t partial_bytes; /* of a command that has not all come */
	bool backed_up;

	/* From ConnectionInfo. */
	char *connection_id;
	char *client_id;
	bool fault_tolerant;
	bool resumed;
	bool was_open;

	struct ow_object waiting; /* the ConnectionInfo or RemoveInfo whose answer it waits for */
	struct request farewell;
	struct session *session;
	char *user;
	enum ending ending;
	struct list replies;

	struct name_map members;
	struct list jms_sessions;
	int64_t highest_session;
	size_t consumer_count; /* that take messages */
	struct list browsers;
	struct list watchers; /* of temporary destinations */
	size_t unread_advice_bytes;

	struct list transactions;
	int64_t highest_transaction;
	bool may_be_replaying;

	/* The producer of the messages that go out under an id of ours. */
	char own_producer[64];
	int64_t own_sequence;

	struct name_map suppressed_ids; /* of messages that it has dropped as duplicates */
	struct list suppressed;         /* the same, oldest first */

	struct buffer properties;
};

/* client.c */

/* `bulk_owner` is the message that the command's body points into, or NULL. Gives the size. */
size_t ow_send(struct ow_client *client, const struct ow_object *command,
	       struct message *bulk_owner);

/* Ends the connection, after the responses to all that was accepted. */
void ow_fail(struct ow_client *client, const struct status *reason);

/* handshake.c */

/* Answers WireFormatInfo, and goes over to the format that both sides can use. */
bool ow_negotiate(struct ow_client *client, const struct ow_wire_format_info *offered,
		  struct status *status);
size_t ow_max_frame_bytes(const struct ow_client *client);

/* reply.c */

/* What a command was about, which decides the class of its exception. */
enum ow_matter {
	OW_ABOUT_ANYTHING,
	OW_ABOUT_LOGIN,
	OW_ABOUT_DESTINATION,
	OW_ABOUT_MESSAGE,
	OW_ABOUT_COMMIT,
	OW_ABOUT_XA,
	OW_ABOUT_XA_PREPARE,
	OW_ABOUT_XA_RECOVER,
};

struct ow_reply {
	struct request request;
	struct link link;
	struct ow_client *client;
	struct ow_object command;
	enum ow_matter matter;
	bool read_only;         /* of a prepare */
	struct ow_key producer; /* whose window gets `window_bytes` back */
	int32_t window_bytes;
	struct status *refusal;
};

/* A request that answers the command, or else reports its refusal as a ConnectionError. */
struct ow_reply *ow_reply(struct ow_client *client, const struct ow_object *command,
			  enum ow_matter matter);

/* The same, but NULL if the command wants no response. */
struct request *ow_request(struct ow_client *client, const struct ow_object *command,
			   enum ow_matter matter);

/* Answers at once. `refusal` is NULL for success. It returns true, for a handler to return. */
bool ow_answer(struct ow_client *client, const struct ow_object *command, enum ow_matter matter,
	       const struct status *refusal);

/* The same for a feature that we do not have. */
bool ow_answer_unsupported(struct ow_client *client, const struct ow_object *command,
			   const char *feature, const char *remedy);

/* Tells the connection's ExceptionListener. */
void ow_report(struct ow_client *client, enum ow_matter matter, const struct status *reason);

void ow_abandon_replies(struct ow_client *client);

/* members.c */

struct ow_key ow_key_of(const struct ow_object *id);

/*
 * Leaves NULL for one that has been closed, since a client's threads may race with each other.
 * False for one that was never opened.
 */
bool ow_find_member(const struct ow_client *client, const struct ow_object *id,
		    struct ow_member **member, struct status *status);

/* Leaves a zeroed member of that size, or NULL if it has answered the command instead. */
bool ow_add_member(struct ow_client *client, const struct ow_object *command,
		   const struct ow_object *id, size_t bytes, struct ow_member **member,
		   struct status *status);
void ow_free_member(struct ow_client *client, struct ow_member *member);

bool ow_open_session(struct ow_client *client, const struct ow_object *command,
		     struct status *status);
bool ow_remove(struct ow_client *client, const struct ow_remove_info *info, struct status *status);

/* Closes every member, as RemoveInfo does for a JMS session. */
void ow_close_members(struct ow_client *client, int64_t last_seen);

/* producers.c */

bool ow_open_producer(struct ow_client *client, const struct ow_object *command,
		      struct status *status);
bool ow_take_message(struct ow_client *client, const struct ow_object *command,
		     struct status *status);

/* consumers.c */

bool ow_open_consumer(struct ow_client *client, const struct ow_object *command,
		      struct status *status);
bool ow_take_ack(struct ow_client *client, const struct ow_object *command, struct status *status);
bool ow_take_pull(struct ow_client *client, const struct ow_object *command, struct status *status);
bool ow_take_control(struct ow_client *client, const struct ow_object *command,
		     struct status *status);
bool ow_unsubscribe(struct ow_client *client, const struct ow_object *command,
		    struct status *status);

/* `last_seen` is a tag, or one of the two values above. It is `exact` if it is this one's own. */
void ow_close_consumer(struct ow_consumer *consumer, int64_t last_seen, bool exact);

struct ow_consumer_id ow_id_of_consumer(const struct ow_consumer *consumer);

/* The session's events. The first also ends a browse. */
void ow_exhausted(void *context);
void ow_cancelled(void *context, const struct status *reason);

/* browser.c */

bool ow_open_browser(struct ow_consumer *consumer, const struct ow_consumer_info *info,
		     struct status *status);
void ow_browser_seen(struct ow_browser *browser, int64_t tag);
void ow_browser_set_prefetch(struct ow_browser *browser, int32_t prefetch);
void ow_browser_free(struct ow_browser *browser);

/* Starts the next page of each browser that has room for one. */
void ow_continue_browsers(struct ow_client *client);

/* destinations.c */

/* `name` is where the name may be built, and must outlast the result. */
struct address ow_read_address(const struct ow_destination *destination, struct buffer *name);
struct ow_destination ow_write_address(struct address address, struct buffer *name);

/* Refuses a name that is not valid, or that stands for a service of ActiveMQ's own. */
bool ow_check_address(struct address address, struct status *status);

bool ow_change_destination(struct ow_client *client, const struct ow_object *command,
			   struct status *status);

/* Whether it asks for the advice on temporary destinations, as every connection does. */
bool ow_is_temporary_advice(struct address address);
void ow_watch_temporaries(struct ow_consumer *consumer, bool watch);

/* The session's `temporary` event. */
void ow_advise(void *context, struct address address, bool exists);

/* transactions.c */

bool ow_take_transaction_step(struct ow_client *client, const struct ow_object *command,
			      struct status *status);

/*
 * The transaction of a send or acknowledgement. If it is NULL, the status says why: STATUS_OK that
 * the step is a repeat, and STATUS_INVALID that the client never began it.
 */
struct transaction *ow_transaction(struct ow_client *client, const struct ow_object *id,
				   struct status *status);

/* Sees every command, to find what a reconnecting client has left out of a transaction. */
void ow_watch_for_gaps(struct ow_client *client, const struct ow_object *command);

/* Forgets them all, and rolls back the local ones unless the session has ended. */
void ow_end_transactions(struct ow_client *client);

/* inbound.c */

/* NULL if it is refused. */
struct message *ow_read_message(struct ow_client *client, const struct ow_message *sent,
				struct status *status);

/* outbound.c */

/* The session's `deliver` event, and a browser's way to show a message. */
void ow_deliver(void *context, const struct envelope *envelope, struct delivery_info info);

/* message_ids.c */

/* An id that the client has never seen. */
struct ow_message_id ow_fresh_id(struct ow_client *client, struct ow_producer_id *producer);

/* The id under which a message goes out. It points to `producer`, and may point into `text`. */
struct ow_message_id ow_id_for(struct ow_client *client, const struct envelope *envelope,
			       struct ow_producer_id *producer, struct buffer *text);

/* The client has dropped a message as a duplicate, so it needs a fresh id next time. */
void ow_note_suppressed(struct ow_client *client, const struct ow_message_id *id);
void ow_forget_suppressed(struct ow_client *client);
