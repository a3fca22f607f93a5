/*
 * The internals of libpenstock. Private to it.
 *
 * Each connection has one lock, which also guards its sessions, producers and consumers, and one
 * reader thread, which opens and reads its socket. The functions here need that lock held, unless
 * they take none of those objects or say otherwise. A function that waits releases the lock while
 * it does.
 */
#pragma once

#include <openssl/types.h>
#include <pthread.h>

#include "base/list.h"
#include "client/penstock.h"
#include "format/endpoint.h"
#include "message/java_values.h"
#include "proto/openwire/codec/codec.h"

#define NO_DEADLINE INT64_MAX

struct broker_address {
	struct endpoint endpoint;
	bool tls;
};

struct penstock_factory {
	ARRAY_OF(struct broker_address) addresses;
	char *user;
	char *password;
	char *client_id;
	char *ca_file;
	char *certificate_file;
	int64_t options[PENSTOCK_MESSAGE_BYTES + 1];
};

/* Adds the cluster's addresses that the factory lacks, from the broker's comma-separated `urls`. */
void factory_add_cluster_nodes(penstock_factory *factory, struct slice urls, bool tls);

/* A status with its sentence, for an error that has to be kept or passed to another thread. */
struct client_error {
	penstock_status status;
	int xa_code; /* the XA error code from the broker, or 0 */
	char sentence[STATUS_DETAIL_BYTES];
};

struct client_socket {
	int fd; /* -1 while disconnected */
	SSL *tls;
};

enum connection_state {
	STATE_DIALING,
	STATE_HANDSHAKING,
	STATE_LOGGING_IN,
	STATE_CONNECTED,
	STATE_ENDED,
};

struct xids {
	ARRAY_OF(XID) list;
};

/* A request that is waiting for its response. It lives on the caller's stack. */
struct client_call {
	struct link link;
	int32_t command_id;
	bool recovers;
	bool answered;
	struct client_error outcome;
	int32_t result;
	struct xids xids; /* the response to an XA recover; the caller frees it */
};

struct penstock_connection {
	pthread_mutex_t lock;
	pthread_cond_t changed; /* broadcast on every change that a thread may be waiting for */
	pthread_t reader;
	int wake_fd;
	penstock_factory *factory; /* the connection's own copy */
	char id[64];

	enum connection_state state;
	/* Counts lost sockets; deliveries and transactions of an earlier generation are void. */
	uint64_t generation;
	bool was_connected;
	bool is_penstock;
	bool started;
	struct client_error end_reason;
	penstock_error_listener *on_error;
	void *error_context;

	struct client_socket sock;
	struct ow_encoder encoder;
	struct buffer output;
	size_t written_bytes; /* how much of `output` has been sent */
	int32_t last_command_id;
	int32_t login_id;
	int64_t heart_beat_ms; /* the negotiated interval, or 0 for none */
	struct list calls;

	/*
	 * One counter numbers sessions, producers, consumers, dispatches, temporary destinations
	 * and transactions.
	 */
	int64_t last_number;
	struct list sessions;
	struct list temporaries;
};

struct temporary {
	struct link link;
	penstock_destination_type type;
	char name[96];
};

/* A received MessageDispatch, kept encoded so that it can be redelivered. */
struct dispatch {
	struct link link;
	penstock_consumer *consumer;
	int64_t number; /* matches `dispatch_number` in the application's message */
	int64_t broker_sequence;
	int64_t expires_ms;
	/* Redeliveries that the library has made by itself. */
	int replays;
	struct client_tx *tx; /* the transaction that received the message, or NULL */
	size_t bytes;
	char frame[];
};

/* A local transaction, or a session's part in an XA branch. */
struct client_tx {
	struct link link;
	int64_t number; /* of a local transaction; 0 for XA */
	XID xid;
	uint64_t generation;
	bool rollback_only;
};

struct penstock_session {
	struct link link;
	penstock_connection *connection;
	int64_t number;
	penstock_mode mode;
	bool is_xa;
	struct list producers;
	struct list consumers;

	struct list unacknowledged; /* dispatches that the application has received */
	/* A disconnect has discarded unacknowledged dispatches since the last acknowledgement. */
	bool lost_unacknowledged;
	struct list transactions; /* all that are open; only XA has several */
	struct client_tx *tx;     /* the current transaction, or NULL */

	bool has_thread;
	bool closing;
	int pause_count; /* threads that are closing a consumer; listeners wait for them */
	pthread_t thread;
	penstock_consumer *listening; /* the consumer whose listener is running, or NULL */
};

struct owned_destination {
	penstock_destination_type type;
	char *name; /* NULL for no destination */
};

struct penstock_producer {
	struct link link;
	penstock_session *session;
	int64_t number;
	int64_t sequence;
	struct owned_destination destination;
	bool persistent;
	int priority;
	int64_t time_to_live_ms;
	int64_t delay_ms;
};

struct penstock_consumer {
	struct link link;
	penstock_session *session;
	int64_t number;
	struct owned_destination destination;
	char *selector;
	char *subscription;
	bool no_local;
	bool browses;
	int32_t prefetch;

	/* Dispatches that the application has not received yet. */
	struct list prefetched;
	size_t prefetched_count;
	size_t replayed_count; /* the peak of `prefetched_count` after a replay */
	/* A MessagePull is outstanding. Only a consumer without a prefetch pulls. */
	bool pulling;
	bool exhausted; /* a browser has reached the end of the queue */
	/* The highest broker sequence that the application has received. */
	int64_t last_seen;
	int32_t reopen_id; /* the command that reopened the consumer after a reconnect */
	struct client_error end_reason;
	bool closed; /* closed by the application, but kept until its transaction ends */

	penstock_listener *listener;
	void *context;
};

struct field_entry {
	char *name;
	struct value value; /* a string or binary value points into `text` */
	struct buffer text;
};

struct penstock_fields {
	ARRAY_OF(struct field_entry) entries;
};

struct penstock_message {
	uint8_t wire_type;
	bool has_text;
	struct buffer body;
	penstock_fields map;
	penstock_fields properties;

	char *id;
	char *correlation_id;
	char *type;
	struct owned_destination destination;
	struct owned_destination reply_to;
	int64_t timestamp_ms;
	int64_t expires_ms;
	int priority;
	bool persistent;
	int delivery_count;
	int64_t dispatch_number; /* 0 unless the message was received */
	uint64_t generation;
};

/* error.c */

/* Both functions set the sentence of penstock_error() on this thread, and return the status. */
PRINTF_LIKE(2) penstock_status client_fail(penstock_status status, const char *format, ...);
penstock_status client_report(const struct client_error *outcome);

PRINTF_LIKE(3)
void client_error_set(struct client_error *outcome, penstock_status status, const char *format,
		      ...);
void client_error_of_exception(struct client_error *outcome, const struct ow_throwable *exception);

/* factory.c */

penstock_factory *factory_copy(const penstock_factory *factory);

/* Replaces an owned string with a copy of `value`. Either may be NULL. */
void string_set(char **string, const char *value);

/* The steady time `ms` from now, or NO_DEADLINE if `ms` is negative. */
int64_t deadline_after(int64_t ms);

/* socket.c: these functions do not need the lock. */

/*
 * Connects, with TLS if the address has it. Gives up after PENSTOCK_TIMEOUT_MS, or once `wake_fd`
 * is readable.
 */
bool client_socket_open(struct client_socket *sock, const struct broker_address *address,
			const penstock_factory *factory, int wake_fd, struct client_error *failure);
void client_socket_close(struct client_socket *sock);

/*
 * Reading and writing return the number of bytes, which may be 0, or -1 once the socket has closed.
 */
ssize_t client_socket_read(const struct client_socket *sock, char *room, size_t room_bytes);
ssize_t client_socket_write(const struct client_socket *sock, struct slice bytes);

/* Returns the socket's poll events, or 0 at the deadline or when `wake_fd` is readable. */
int client_socket_wait(int fd, short events, int wake_fd, int64_t deadline_ms);

/* reader.c */

/* The reader thread's function. `context` is the connection, whose lock it takes by itself. */
void *reader_run(void *context);

/* incoming.c */

/* Sends the WireFormatInfo that starts the handshake on a new socket. */
void incoming_start_handshake(penstock_connection *connection);

/*
 * Handles the complete frames at the front of `input`, and removes them. False if the socket must
 * be closed.
 */
bool incoming_take(penstock_connection *connection, struct slice *input,
		   struct client_error *failure);

/* Calls the application's error listener, if there is one, with the lock released. */
void incoming_report_error(penstock_connection *connection, const struct client_error *outcome);

/* connection.c */

/* Creates a connection without starting its reader thread. Neither function needs the lock. */
penstock_connection *connection_create(const penstock_factory *factory);
void connection_free(penstock_connection *connection);

/* Starts a thread that has all signals blocked. */
penstock_status thread_start(pthread_t *thread, void *(*run)(void *), void *context);

void connection_lock(penstock_connection *connection);

/* Returns `status`, so that a function can unlock and return in one statement. */
penstock_status connection_unlock(penstock_connection *connection, penstock_status status);

/* Waits for `changed`. False at the deadline. */
bool connection_wait(penstock_connection *connection, int64_t deadline_ms);

/* Ends the connection permanently, and wakes every waiting thread. The first reason is kept. */
void connection_end(penstock_connection *connection, const struct client_error *reason);
struct ow_connection_id connection_id_of(const penstock_connection *connection);

/* After a login, registers with the broker everything that the application has open. */
void connection_restore(penstock_connection *connection);

/* request.c */

/*
 * Gives the command an id and queues it, without waiting. It is dropped while there is no socket.
 */
void client_send(penstock_connection *connection, struct ow_object *command);

/* Waits until the connection is logged in, and its unsent output is below the limit. */
penstock_status client_await_connected(penstock_connection *connection, int64_t deadline_ms);

/* Call after a write, with the number of bytes of output that are still unsent. */
void client_note_written(penstock_connection *connection, size_t left_bytes);

/*
 * Sends the command and waits for its response. PENSTOCK_IN_DOUBT if the connection is down, or is
 * lost before the response.
 */
penstock_status client_request(penstock_connection *connection, struct ow_object *command,
			       int64_t deadline_ms, struct client_call *call);

/*
 * As client_request(), but resends the command after each reconnect until it is answered. The
 * command must be safe to repeat.
 */
penstock_status client_request_idempotent(penstock_connection *connection,
					  struct ow_object *command, int64_t deadline_ms);

/* Removes a consumer or the connection at the broker, and waits for the response. */
penstock_status client_remove(penstock_connection *connection, const struct ow_object *id,
			      int64_t last_seen);

/* The steady time PENSTOCK_TIMEOUT_MS from now. */
int64_t client_deadline(const penstock_connection *connection);

/* session.c */

penstock_session *session_create(penstock_connection *connection, penstock_mode mode);
void session_handle_disconnect(penstock_session *session);

/* Registers the session, and its producers and consumers, with the broker. Does not wait. */
void session_announce(const penstock_session *session);
bool session_is_own_thread(const penstock_session *session);

/* Rolls back, closes the session's producers and consumers, and frees it, whatever the result. */
penstock_status session_dispose(penstock_session *session);

/* transaction.c */

union transaction_id {
	struct ow_object base;
	struct ow_local_id local;
	struct ow_xa_id xa;
};

/*
 * Builds the transaction's OpenWire id. The result points into `tx` and into `owner`, which this
 * fills in.
 */
union transaction_id client_tx_id(const penstock_connection *connection, const struct client_tx *tx,
				  struct ow_connection_id *owner);

/*
 * In a transacted session, begins a local transaction unless one is current. The connection must be
 * logged in.
 */
penstock_status client_tx_ensure(penstock_session *session);

/* Whether the transaction is rollback-only, or was begun on a socket that has been lost. */
bool client_tx_must_roll_back(const penstock_connection *connection, const struct client_tx *tx);

struct client_tx *client_tx_create(penstock_session *session);

/*
 * Sends a TransactionInfo. `tx` is NULL for OW_RECOVER. It waits for the response only if `call` is
 * not NULL.
 */
penstock_status client_tx_request(penstock_connection *connection, const struct client_tx *tx,
				  enum ow_step step, struct client_call *call);

/*
 * Frees the transaction. The messages that it received are dropped if it `committed`, and are
 * otherwise redelivered.
 */
void client_tx_end(penstock_session *session, struct client_tx *tx, bool committed);

/* producer.c and consumer.c */

struct client_consumer_spec {
	penstock_destination destination;
	const char *selector;
	const char *subscription;
	bool no_local;
	bool browses;
};

penstock_consumer *client_consumer_create(penstock_session *session,
					  const struct client_consumer_spec *spec);
void producer_announce(const penstock_producer *producer);
void producer_dispose(penstock_producer *producer);
void consumer_announce(penstock_consumer *consumer);
struct ow_consumer_id consumer_id_of(const penstock_consumer *consumer);
penstock_status consumer_dispose(penstock_consumer *consumer);
void consumer_drop_prefetched(penstock_consumer *consumer);

/* Frees the consumers that the application has closed, once no transaction holds their messages. */
void consumers_reap(penstock_session *session);

/* dispatch.c */

/*
 * Adds a copy of the frame to the consumer's prefetched messages. False if the broker has sent far
 * more than the prefetch.
 */
bool dispatch_arrive(penstock_consumer *consumer, const struct ow_message *sent,
		     struct slice frame);

/* Gives the application the consumer's next message. PENSTOCK_NO_MESSAGE if none is prefetched. */
penstock_status dispatch_take(penstock_consumer *consumer, penstock_message **message);

/*
 * Call once the application has finished with a message. In the automatic modes, acknowledges it or
 * reports its failure.
 */
void dispatch_finish(penstock_consumer *consumer, const penstock_message *message, bool succeeded);

/*
 * Acknowledges the dispatch with that `number`, or with 0 all that the application has received.
 * Only for a session without transactions.
 */
penstock_status dispatch_acknowledge(penstock_session *session, int64_t number, bool waits);

/*
 * Has every unacknowledged message of `tx` redelivered. A NULL `tx` means those outside any
 * transaction.
 */
void dispatch_fail_all(penstock_session *session, const struct client_tx *tx);
void dispatch_drop(struct dispatch *dispatch);

/* listener.c */

/*
 * Pauses or resumes the session's listeners; calls nest. Pausing waits for a running listener to
 * return. On the listener thread this does nothing.
 */
void listener_pause(penstock_session *session, bool paused);

/* Ends the session's listener thread, if it has one, and waits for it. */
void listener_stop(penstock_session *session);

/* fields.c, message.c and marshal.c */

/* Appends a copy of the name and the value, without checking for a field of the same name. */
void fields_append(penstock_fields *fields, struct slice name, struct value value);
void fields_free(penstock_fields *fields);

penstock_message *message_of(uint8_t wire_type, struct slice body);
void owned_destination_set(struct owned_destination *owned, penstock_destination destination);
struct ow_destination owned_destination_to_wire(struct owned_destination owned);
penstock_status client_check_destination(penstock_destination destination);

/* An OpenWire message, with the storage that it points into. */
struct marshalled {
	struct ow_message wire;
	struct ow_destination destination;
	struct ow_destination reply_to;
	struct buffer body;
	struct buffer properties;
};

/*
 * Fills in everything but the ids. `out` starts zeroed, and the caller frees it whatever the
 * result.
 */
penstock_status marshal(const penstock_message *message, enum string_encoding spelling,
			int64_t delay_ms, struct marshalled *out);
void marshalled_free(struct marshalled *marshalled);
penstock_status unmarshal(const struct ow_message *sent, size_t max_bytes,
			  penstock_message **message);
