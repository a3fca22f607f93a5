/*
 * The inside of libpenstock. Private to it.
 *
 * Each connection has one lock, for itself and all that is made from it, and one thread that reads
 * its socket. Functions here need the lock held, unless they take no connection or say otherwise.
 */
#pragma once

#include <openssl/types.h>
#include <pthread.h>

#include "base/list.h"
#include "client/penstock.h"
#include "format/endpoint.h"
#include "message/java_values.h"
#include "proto/openwire/codec.h"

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

/* Adds the nodes of a cluster that it lacks. */
void factory_add_cluster_nodes(penstock_factory *factory, struct slice urls, bool tls);

/* A status with its sentence, for one that has to be kept or to cross threads. */
struct client_error {
	penstock_status status;
	int xa_code; /* that the broker gave, or 0 */
	char sentence[STATUS_DETAIL_BYTES];
};

struct client_socket {
	int fd; /* -1 if there is none */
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

/* A command that waits for its response. */
struct client_call {
	struct link link;
	int32_t command_id;
	bool recovers;
	bool answered;
	struct client_error outcome;
	int32_t result;
	struct xids xids; /* only if it recovers, and then the caller's to free */
};

struct penstock_connection {
	pthread_mutex_t lock;
	pthread_cond_t changed; /* broadcast for whatever anyone may wait for */
	pthread_t reader;
	int wake_fd;
	penstock_factory *factory; /* its own copy */
	char id[64];

	enum connection_state state;
	uint64_t generation; /* of the wire; what an earlier one brought is void */
	bool was_connected;
	bool is_penstock;
	bool started;
	struct client_error end_reason;
	penstock_error_listener *on_error;
	void *error_context;

	struct client_socket sock;
	struct ow_encoder encoder;
	struct buffer output;
	size_t written_bytes; /* of those */
	int32_t last_command_id;
	int32_t login_id;
	int64_t heart_beat_ms; /* as agreed, or 0 */
	struct list calls;

	int64_t last_number; /* of anything that needs one */
	struct list sessions;
	struct list temporaries;
};

struct temporary {
	struct link link;
	penstock_destination_type type;
	char name[96];
};

/* A MessageDispatch, kept encoded so that it can be delivered again. */
struct dispatch {
	struct link link;
	penstock_consumer *consumer;
	int64_t number; /* by which a message names it */
	int64_t broker_sequence;
	int64_t expires_ms;
	int replays;
	struct client_tx *tx; /* that holds it, or NULL */
	size_t bytes;
	char frame[];
};

/* A local transaction, or a session's part in an XA branch. */
struct client_tx {
	struct link link;
	int64_t number; /* 0 for XA */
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

	struct list unacknowledged; /* by the application, and not acknowledged */
	bool lost_unacknowledged;   /* with the wire, since it last acknowledged */
	struct list transactions;   /* that have not ended */
	struct client_tx *tx;       /* that is current */

	bool has_thread;
	bool closing;
	int pause_count; /* by other threads, which are closing consumers */
	pthread_t thread;
	penstock_consumer *listening; /* whose listener is running */
};

struct owned_destination {
	penstock_destination_type type;
	char *name; /* or NULL */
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

	struct list prefetched;
	size_t prefetched_count;
	size_t replayed_count; /* the most that have waited after a replay */
	bool pulling;
	bool exhausted; /* a browser is at its end */
	int64_t last_seen;
	int32_t reopen_id; /* of the command that opened it after a reconnect */
	struct client_error end_reason;
	bool closed; /* by the application, and kept until its transaction ends */

	penstock_listener *listener;
	void *context;
};

struct field_entry {
	char *name;
	struct value value; /* its text is in `text` */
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
	int64_t dispatch_number; /* 0 unless it was received */
	uint64_t generation;
};

/* error.c */

/* Both set this thread's sentence, and return the status. */
PRINTF_LIKE(2) penstock_status client_fail(penstock_status status, const char *format, ...);
penstock_status client_report(const struct client_error *outcome);

PRINTF_LIKE(3)
void client_error_set(struct client_error *outcome, penstock_status status, const char *format,
		      ...);
void client_error_of_exception(struct client_error *outcome, const struct ow_throwable *exception);

/* factory.c */

penstock_factory *factory_copy(const penstock_factory *factory);

/* Replaces an owned string with a copy. Either may be NULL. */
void string_set(char **string, const char *value);

/* When a time that an option gives is over, by the steady clock. */
int64_t deadline_after(int64_t ms);

/* socket.c: none of these needs the lock. */

/* It gives up at the deadline, or once `wake_fd` can be read. */
bool client_socket_open(struct client_socket *sock, const struct broker_address *address,
			const penstock_factory *factory, int wake_fd, struct client_error *failure);
void client_socket_close(struct client_socket *sock);

/* Both give the count of bytes, which may be none, or -1 at the end. */
ssize_t client_socket_read(const struct client_socket *sock, char *room, size_t room_bytes);
ssize_t client_socket_write(const struct client_socket *sock, struct slice bytes);

/* Gives the socket's events, or 0 at the deadline or a wake. `fd` may be -1. */
int client_socket_wait(int fd, short events, int wake_fd, int64_t deadline_ms);

/* reader.c */

void *reader_run(void *context);

/* incoming.c */

/* Starts the handshake on a new wire. */
void incoming_start_handshake(penstock_connection *connection);

/* Acts on the whole frames at the front, and takes them off. False if the wire has to go. */
bool incoming_take(penstock_connection *connection, struct slice *input,
		   struct client_error *failure);

/* It lets go of the lock while the listener runs. */
void incoming_report_error(penstock_connection *connection, const struct client_error *outcome);

/* connection.c */

/* It has no thread yet. */
penstock_connection *connection_create(const penstock_factory *factory);
void connection_free(penstock_connection *connection);

/* With all signals blocked. */
penstock_status thread_start(pthread_t *thread, void *(*run)(void *), void *context);

void connection_lock(penstock_connection *connection);

/* Passes the status through. */
penstock_status connection_unlock(penstock_connection *connection, penstock_status status);

/* False at the deadline. */
bool connection_wait(penstock_connection *connection, int64_t deadline_ms);
void connection_end(penstock_connection *connection, const struct client_error *reason);
struct ow_connection_id connection_id_of(const penstock_connection *connection);

/* Announces again, after a login, all that the application has open. */
void connection_restore(penstock_connection *connection);

/* request.c */

/* Gives the command its id and sends it, unless there is no wire. */
void client_send(penstock_connection *connection, struct ow_object *command);

/* Waits until it is connected, and until little is left to write. */
penstock_status client_await_connected(penstock_connection *connection, int64_t deadline_ms);

/* After a write, with how much of the output is left. */
void client_note_written(penstock_connection *connection, size_t left_bytes);

/* PENSTOCK_IN_DOUBT if there is no wire, or it goes first. */
penstock_status client_request(penstock_connection *connection, struct ow_object *command,
			       int64_t deadline_ms, struct client_call *call);

/* For a command that does no harm twice: it is repeated on each new wire until it is answered. */
penstock_status client_request_idempotent(penstock_connection *connection,
					  struct ow_object *command, int64_t deadline_ms);

/* Closes a consumer or the connection at the broker, and waits. */
penstock_status client_remove(penstock_connection *connection, const struct ow_object *id,
			      int64_t last_seen);

int64_t client_deadline(const penstock_connection *connection);

/* session.c */

penstock_session *session_create(penstock_connection *connection, penstock_mode mode);
void session_handle_disconnect(penstock_session *session);
void session_announce(const penstock_session *session);
bool session_is_own_thread(const penstock_session *session);
penstock_status session_dispose(penstock_session *session);

/* transaction.c */

union transaction_id {
	struct ow_object base;
	struct ow_local_id local;
	struct ow_xa_id xa;
};

/* It borrows the work and `owner`, which it fills in. */
union transaction_id client_tx_id(const penstock_connection *connection, const struct client_tx *tx,
				  struct ow_connection_id *owner);

/* In a transacted session, makes sure that `work` is set. There must be a wire. */
penstock_status client_tx_ensure(penstock_session *session);

/* Whether its commit can only fail. */
bool client_tx_must_roll_back(const penstock_connection *connection, const struct client_tx *tx);

struct client_tx *client_tx_create(penstock_session *session);

/* `work` is NULL for OW_RECOVER. Without a `call`, it does not wait. */
penstock_status client_tx_request(penstock_connection *connection, const struct client_tx *tx,
				  enum ow_step step, struct client_call *call);

/* Frees it. What it received is forgotten if it `committed`, and else comes again. */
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

/* Frees those that the application has closed, and that no transaction needs any more. */
void consumers_reap(penstock_session *session);

/* dispatch.c */

/* Takes a copy of the frame. False if the broker sends far more than it was asked for. */
bool dispatch_arrive(penstock_consumer *consumer, const struct ow_message *sent,
		     struct slice frame);

/* Hands the consumer's next message to the application. PENSTOCK_NO_MESSAGE if none is waiting. */
penstock_status dispatch_take(penstock_consumer *consumer, penstock_message **message);

/* The application has finished with the message, in a mode that acknowledges by itself. */
void dispatch_finish(penstock_consumer *consumer, const penstock_message *message, bool succeeded);

/* Acknowledges what the session has taken outside a transaction: that number, or with 0 all. */
penstock_status dispatch_acknowledge(penstock_session *session, int64_t number, bool waits);

/* What the session has taken in that work, or with NULL outside any, has failed. */
void dispatch_fail_all(penstock_session *session, const struct client_tx *tx);
void dispatch_drop(struct dispatch *dispatch);

/* listener.c */

/* While it is held back, no listener runs but the caller's own. */
void listener_pause(penstock_session *session, bool paused);
void listener_stop(penstock_session *session);

/* fields.c, message.c and marshal.c */

/* Copies both. It does not look for another of that name. */
void fields_append(penstock_fields *fields, struct slice name, struct value value);
void fields_free(penstock_fields *fields);

penstock_message *message_of(uint8_t wire_type, struct slice body);
void owned_destination_set(struct owned_destination *owned, penstock_destination destination);
struct ow_destination owned_destination_to_wire(struct owned_destination owned);
penstock_status client_check_destination(penstock_destination destination);

/* What a marshalled message points into. */
struct marshalled {
	struct ow_message wire;
	struct ow_destination destination;
	struct ow_destination reply_to;
	struct buffer body;
	struct buffer properties;
};

/* Fills in all but the ids. */
penstock_status marshal(const penstock_message *message, enum string_encoding spelling,
			int64_t delay_ms, struct marshalled *out);
void marshalled_free(struct marshalled *marshalled);
penstock_status unmarshal(const struct ow_message *sent, size_t max_bytes,
			  penstock_message **message);
