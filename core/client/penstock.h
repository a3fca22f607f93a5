/*
 * libpenstock: a C client for Penstock, modelled on JMS. It speaks OpenWire, so it works with
 * ActiveMQ too. Build with `pkg-config --cflags --libs penstock`.
 *
 * Errors. A function that can fail returns a penstock_status, and penstock_error() then gives a
 * sentence with the cause. Nothing that a broker sends can crash the program. The library ends the
 * program only if memory runs out.
 *
 * Memory. The caller owns what a function creates or receives, and closes or frees it. Closing a
 * connection closes its sessions, and closing a session closes its producers, consumers and
 * browsers. Messages outlive both. Arguments are copied. Strings are UTF-8, and a string from a
 * getter is valid until the object that holds it is changed or freed.
 *
 * Threads. Any thread may use a connection. A session, with its producers, consumers and browsers,
 * is for one thread at a time, and so is a message or a factory. A session that has a listener
 * belongs to the listener's thread while the connection is started; other threads may only close it
 * or its consumers. Nothing may be closed while another of the program's threads is using it: end
 * their calls with penstock_connection_interrupt() first. The library's threads block all signals,
 * and it raises no SIGPIPE. A connection does not survive fork().
 *
 * Reconnecting. The library reopens a lost connection, to any address or cluster node that it
 * knows, and restores its sessions, producers, consumers and temporary destinations. Calls wait
 * meanwhile. An interrupted persistent send is repeated, and the broker drops it if it is a
 * duplicate. Unacknowledged messages are redelivered. An open transaction is rolled back.
 */
#ifndef PENSTOCK_H
#define PENSTOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct penstock_factory penstock_factory;
typedef struct penstock_connection penstock_connection;
typedef struct penstock_session penstock_session;
typedef struct penstock_producer penstock_producer;
typedef struct penstock_consumer penstock_consumer;
typedef struct penstock_browser penstock_browser;
typedef struct penstock_message penstock_message;
typedef struct penstock_fields penstock_fields;

typedef enum penstock_status {
	PENSTOCK_OK,
	PENSTOCK_NO_MESSAGE,    /* no message came in time, or a browser is at its end */
	PENSTOCK_INVALID,       /* a bad argument, name, selector or client id */
	PENSTOCK_ILLEGAL_STATE, /* the call is not allowed now, or in this mode */
	PENSTOCK_NOT_FOUND,     /* no such field, destination or subscription */
	PENSTOCK_WRONG_TYPE,    /* JMS does not convert the value to that type */
	PENSTOCK_DENIED,        /* the login is wrong, or lacks the right */
	PENSTOCK_REFUSED,       /* the broker refused, as when a queue is full */
	PENSTOCK_ROLLED_BACK,   /* the work was undone; received messages are redelivered */
	PENSTOCK_IN_DOUBT,      /* the connection was lost, and the outcome is unknown */
	PENSTOCK_TIMED_OUT,     /* no answer came; the operation may still take effect */
	PENSTOCK_DISCONNECTED,  /* the connection has ended permanently: close it */
	PENSTOCK_BAD_BROKER     /* the broker violated the protocol */
} penstock_status;

/* Why this thread's last failed call failed. Never NULL. */
const char *penstock_error(void);

/* The version of the library that is loaded, such as "1.0.0". */
const char *penstock_version(void);

/* Destinations. */

typedef enum penstock_destination_type {
	PENSTOCK_QUEUE,
	PENSTOCK_TOPIC,
	PENSTOCK_TEMPORARY_QUEUE,
	PENSTOCK_TEMPORARY_TOPIC
} penstock_destination_type;

/* A destination is passed by value, and borrows its name. A NULL name means no destination. */
typedef struct penstock_destination {
	penstock_destination_type type;
	const char *name;
} penstock_destination;

penstock_destination penstock_queue(const char *name);
penstock_destination penstock_topic(const char *name);

/* Factories hold the settings that a connection is opened with. */

/* The default of each option is in brackets. */
typedef enum penstock_option {
	PENSTOCK_PREFETCH,        /* messages sent ahead to a consumer; 0 pulls each [1000] */
	PENSTOCK_RECONNECT_MS,    /* how long to reconnect; 0 not at all, -1 for ever [-1] */
	PENSTOCK_HEART_BEAT_MS,   /* twice this much silence loses the connection [30000] */
	PENSTOCK_TIMEOUT_MS,      /* for connecting, and every answer but a send's [30000] */
	PENSTOCK_SEND_TIMEOUT_MS, /* for a send, as to a full queue; -1 for ever [-1] */
	PENSTOCK_MESSAGE_BYTES    /* the largest message to accept [128 MiB] */
} penstock_option;

/* `url` is tcp://HOST:PORT or ssl://HOST:PORT, or a comma-separated list to try in turn. */
penstock_status penstock_factory_create(const char *url, penstock_factory **factory);
void penstock_factory_free(penstock_factory *factory);

void penstock_factory_set_login(penstock_factory *factory, const char *user, const char *password);

/* A durable subscription needs a client id. */
void penstock_factory_set_client_id(penstock_factory *factory, const char *client_id);

/*
 * Both are PEM files, and either may be NULL. `ca_file` has the authorities to trust in place of
 * the system's. `certificate_file` has the client's own certificate and its key.
 */
void penstock_factory_set_tls(penstock_factory *factory, const char *ca_file,
			      const char *certificate_file);

penstock_status penstock_factory_set(penstock_factory *factory, penstock_option option,
				     int64_t value);

/* Connections. */

/* Tries each address once. No message is delivered until the connection is started. */
penstock_status penstock_connect(const penstock_factory *factory, penstock_connection **connection);
void penstock_connection_start(penstock_connection *connection);

/* Stops delivery, and returns once no listener is running. A listener may not call this. */
penstock_status penstock_connection_stop(penstock_connection *connection);

/* Ends the connection, so that every waiting or later call on it gives PENSTOCK_DISCONNECTED. */
void penstock_connection_interrupt(penstock_connection *connection);

/*
 * Closes and frees the connection, which may be NULL, whatever the result. If one of its listeners
 * calls this, it fails and frees nothing.
 */
penstock_status penstock_connection_close(penstock_connection *connection);

/*
 * An error listener gets the errors that no call can report: a refused non-persistent send, a
 * consumer that the broker closed, and the end of the connection. It runs on one of the library's
 * threads, and may not call the library on that connection.
 */
typedef void penstock_error_listener(penstock_status status, const char *sentence, void *context);
void penstock_connection_on_error(penstock_connection *connection,
				  penstock_error_listener *listener, void *context);

/*
 * `type` is PENSTOCK_TEMPORARY_QUEUE or PENSTOCK_TEMPORARY_TOPIC. The destination's name is valid
 * until the destination is deleted or the connection closed.
 */
penstock_status penstock_temporary_create(penstock_connection *connection,
					  penstock_destination_type type,
					  penstock_destination *destination);
penstock_status penstock_temporary_delete(penstock_connection *connection,
					  penstock_destination destination);

/* Sessions. */

/* When a session acknowledges the messages that it receives. */
typedef enum penstock_mode {
	PENSTOCK_AUTO_ACKNOWLEDGE,       /* when a receive call or a listener returns */
	PENSTOCK_CLIENT_ACKNOWLEDGE,     /* by penstock_acknowledge(), for all so far */
	PENSTOCK_INDIVIDUAL_ACKNOWLEDGE, /* by penstock_acknowledge(), one by one */
	PENSTOCK_DUPS_OK_ACKNOWLEDGE,    /* in tens, or when no more are prefetched */
	PENSTOCK_NO_ACKNOWLEDGE,         /* before delivery, so never redelivered */
	PENSTOCK_TRANSACTED              /* by penstock_commit(), together with the sends */
} penstock_mode;

penstock_status penstock_session_create(penstock_connection *connection, penstock_mode mode,
					penstock_session **session);

/*
 * Rolls back any transaction, and frees the session, which may be NULL. If the session's own
 * listener calls this, it fails and frees nothing.
 */
penstock_status penstock_session_close(penstock_session *session);

/*
 * Returns once the broker has stored the acknowledgement. `message` is needed only with
 * PENSTOCK_INDIVIDUAL_ACKNOWLEDGE, and may otherwise be NULL.
 */
penstock_status penstock_acknowledge(penstock_session *session, const penstock_message *message);

/* Has every unacknowledged message redelivered, under its destination's redelivery policy. */
penstock_status penstock_recover(penstock_session *session);

penstock_status penstock_commit(penstock_session *session);
penstock_status penstock_rollback(penstock_session *session);

/* Deletes a durable subscription, which must have no consumer. */
penstock_status penstock_unsubscribe(penstock_session *session, const char *subscription);

/* Producers. */

/* A producer whose destination has a NULL name can only use penstock_send_to(). */
penstock_status penstock_producer_create(penstock_session *session,
					 penstock_destination destination,
					 penstock_producer **producer);
void penstock_producer_close(penstock_producer *producer);

/* By default, messages are persistent, have priority 4, never expire, and have no delay. */
void penstock_producer_set_persistent(penstock_producer *producer, bool persistent);
penstock_status penstock_producer_set_priority(penstock_producer *producer, int priority);
penstock_status penstock_producer_set_time_to_live(penstock_producer *producer, int64_t ms);
penstock_status penstock_producer_set_delay(penstock_producer *producer, int64_t ms);

/*
 * A persistent send outside a transaction returns once the message is on the broker's disk. Other
 * sends do not wait for the broker. Sending sets the message's id, timestamp and destination. The
 * caller keeps the message, and may send it again.
 */
penstock_status penstock_send(penstock_producer *producer, penstock_message *message);
penstock_status penstock_send_to(penstock_producer *producer, penstock_destination destination,
				 penstock_message *message);

/* Consumers and browsers. A `selector` may be NULL. */

penstock_status penstock_consumer_create(penstock_session *session,
					 penstock_destination destination, const char *selector,
					 penstock_consumer **consumer);

/*
 * Creates a consumer of a topic, which is durable unless `subscription` is NULL. `no_local` leaves
 * out the messages that this connection sends.
 */
penstock_status penstock_subscriber_create(penstock_session *session, penstock_destination topic,
					   const char *subscription, const char *selector,
					   bool no_local, penstock_consumer **consumer);

/*
 * Closes and frees the consumer, which may be NULL. Its unacknowledged messages return to the
 * broker, except those in an open transaction. If the consumer's own listener calls this, it fails
 * and frees nothing.
 */
penstock_status penstock_consumer_close(penstock_consumer *consumer);

/* Waits up to `timeout_ms`, or for ever if that is -1. The caller frees the message. */
penstock_status penstock_receive(penstock_consumer *consumer, int64_t timeout_ms,
				 penstock_message **message);

/*
 * A listener gets each message on the session's own thread, and must not free it. With
 * PENSTOCK_AUTO_ACKNOWLEDGE or PENSTOCK_DUPS_OK_ACKNOWLEDGE, returning false fails the delivery.
 */
typedef bool penstock_listener(penstock_message *message, void *context);

/* Sets the consumer's listener, or with NULL removes it. */
penstock_status penstock_consumer_listen(penstock_consumer *consumer, penstock_listener *listener,
					 void *context);

penstock_status penstock_browser_create(penstock_session *session, penstock_destination queue,
					const char *selector, penstock_browser **browser);

/*
 * Gives PENSTOCK_NO_MESSAGE after the last message, and PENSTOCK_ROLLED_BACK if the connection was
 * lost while browsing.
 */
penstock_status penstock_browser_next(penstock_browser *browser, penstock_message **message);
void penstock_browser_close(penstock_browser *browser);

/* Messages. */

typedef enum penstock_body {
	PENSTOCK_EMPTY,
	PENSTOCK_TEXT,
	PENSTOCK_BYTES,
	PENSTOCK_MAP,
	PENSTOCK_OTHER /* a Java stream or object message; it can be read as bytes, and resent */
} penstock_body;

/* The constructors never return NULL. */
penstock_message *penstock_empty_message(void);
penstock_message *penstock_text_message(const char *text);
penstock_message *penstock_bytes_message(const void *bytes, size_t size);
penstock_message *penstock_map_message(void);
void penstock_message_free(penstock_message *message);

penstock_body penstock_message_body(const penstock_message *message);

/* The body of a text message. NULL for another type of message, or a null text. */
const char *penstock_message_text(const penstock_message *message);

/* The bytes of any body except a map. */
const void *penstock_message_bytes(const penstock_message *message, size_t *size);

/* The message owns its map and its properties. The map is NULL unless it is a map message. */
penstock_fields *penstock_message_map(penstock_message *message);
penstock_fields *penstock_message_properties(penstock_message *message);

/* A string is NULL if it is not set. Times are in milliseconds since 1970. */
const char *penstock_message_id(const penstock_message *message);
const char *penstock_message_correlation_id(const penstock_message *message);
const char *penstock_message_type(const penstock_message *message);
penstock_destination penstock_message_destination(const penstock_message *message);
penstock_destination penstock_message_reply_to(const penstock_message *message);
int64_t penstock_message_timestamp(const penstock_message *message);
int64_t penstock_message_expiration(const penstock_message *message); /* 0: never */
int penstock_message_priority(const penstock_message *message);
bool penstock_message_persistent(const penstock_message *message);

/* 1 for the first delivery, and higher for a redelivery. */
int penstock_message_delivery_count(const penstock_message *message);

void penstock_message_set_correlation_id(penstock_message *message, const char *id);
void penstock_message_set_type(penstock_message *message, const char *type);
void penstock_message_set_reply_to(penstock_message *message, penstock_destination destination);

/* Fields: a message's properties, or the entries of its map. */

typedef enum penstock_type {
	PENSTOCK_NULL,
	PENSTOCK_BOOLEAN,
	PENSTOCK_BYTE,
	PENSTOCK_SHORT,
	PENSTOCK_INT,
	PENSTOCK_LONG,
	PENSTOCK_FLOAT,
	PENSTOCK_DOUBLE,
	PENSTOCK_STRING, /* also a character, map or list from Java, as JSON */
	PENSTOCK_BINARY
} penstock_type;

size_t penstock_fields_count(const penstock_fields *fields);

/* NULL if `index` is past the last field. */
const char *penstock_fields_name(const penstock_fields *fields, size_t index);

/* PENSTOCK_NULL if no field has that name. */
penstock_type penstock_fields_type(const penstock_fields *fields, const char *name);

/* Each setter adds the field, or replaces it. A NULL string sets the null value. */
void penstock_set_boolean(penstock_fields *fields, const char *name, bool value);
void penstock_set_byte(penstock_fields *fields, const char *name, int8_t value);
void penstock_set_short(penstock_fields *fields, const char *name, int16_t value);
void penstock_set_int(penstock_fields *fields, const char *name, int32_t value);
void penstock_set_long(penstock_fields *fields, const char *name, int64_t value);
void penstock_set_float(penstock_fields *fields, const char *name, float value);
void penstock_set_double(penstock_fields *fields, const char *name, double value);
void penstock_set_string(penstock_fields *fields, const char *name, const char *value);
void penstock_set_binary(penstock_fields *fields, const char *name, const void *bytes, size_t size);

/*
 * The getters convert as JMS does: a number to a wider one of its kind, anything but binary to a
 * string, and a string to the type that it spells.
 */
penstock_status penstock_get_boolean(const penstock_fields *fields, const char *name, bool *value);
penstock_status penstock_get_byte(const penstock_fields *fields, const char *name, int8_t *value);
penstock_status penstock_get_short(const penstock_fields *fields, const char *name, int16_t *value);
penstock_status penstock_get_int(const penstock_fields *fields, const char *name, int32_t *value);
penstock_status penstock_get_long(const penstock_fields *fields, const char *name, int64_t *value);
penstock_status penstock_get_float(const penstock_fields *fields, const char *name, float *value);
penstock_status penstock_get_double(const penstock_fields *fields, const char *name, double *value);
penstock_status penstock_get_string(penstock_fields *fields, const char *name, const char **value);
penstock_status penstock_get_binary(const penstock_fields *fields, const char *name,
				    const void **bytes, size_t *size);

/*
 * X/Open XA. A transaction manager's own xa.h, if there is one, has to be included first.
 *
 * The string for xa_open() is such as "url=tcp://host:61616;user=app;password=secret", and may also
 * have client_id, ca_file and certificate_file. Each thread that opens gets a connection of its
 * own.
 */
#ifndef XA_H
#define XA_H

#define XIDDATASIZE 128
#define MAXGTRIDSIZE 64
#define MAXBQUALSIZE 64
#define RMNAMESZ 32

typedef struct xid_t {
	long formatID;
	long gtrid_length;
	long bqual_length;
	char data[XIDDATASIZE];
} XID;

struct xa_switch_t {
	char name[RMNAMESZ];
	long flags;
	long version;
	int (*xa_open_entry)(char *, int, long);
	int (*xa_close_entry)(char *, int, long);
	int (*xa_start_entry)(XID *, int, long);
	int (*xa_end_entry)(XID *, int, long);
	int (*xa_rollback_entry)(XID *, int, long);
	int (*xa_prepare_entry)(XID *, int, long);
	int (*xa_commit_entry)(XID *, int, long);
	int (*xa_recover_entry)(XID *, long, int, long);
	int (*xa_forget_entry)(XID *, int, long);
	int (*xa_complete_entry)(int *, int *, int, long);
};

#define TMNOFLAGS 0x00000000L
#define TMNOMIGRATE 0x00000002L
#define TMJOIN 0x00200000L
#define TMENDRSCAN 0x00800000L
#define TMSTARTRSCAN 0x01000000L
#define TMSUSPEND 0x02000000L
#define TMSUCCESS 0x04000000L
#define TMRESUME 0x08000000L
#define TMFAIL 0x20000000L
#define TMONEPHASE 0x40000000L
#define TMASYNC 0x80000000L

#define XA_RBROLLBACK 100
#define XA_RBCOMMFAIL 101
#define XA_RBEND 107
#define XA_HEURCOM 7
#define XA_HEURRB 6
#define XA_RDONLY 3
#define XA_OK 0
#define XAER_ASYNC (-2)
#define XAER_RMERR (-3)
#define XAER_NOTA (-4)
#define XAER_INVAL (-5)
#define XAER_PROTO (-6)
#define XAER_RMFAIL (-7)
#define XAER_DUPID (-8)

#endif

extern struct xa_switch_t penstock_xa_switch;

/*
 * Gives the session that this thread's xa_open() created. It is already started, and xa_close()
 * closes it. It sends and receives only between xa_start() and xa_end(), and cannot have a
 * listener.
 */
penstock_status penstock_xa_session(int rmid, penstock_session **session);

#ifdef __cplusplus
}
#endif

#endif
