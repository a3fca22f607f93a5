/*
 * libpenstock: a C client for Penstock, in the manner of JMS. It speaks OpenWire, so it works with
 * ActiveMQ too. Build with `pkg-config --cflags --libs penstock`.
 *
 * Errors. A function that can fail returns a penstock_status, and penstock_error() then has a
 * sentence with the cause. No broker can crash the program. Only running out of memory ends it.
 *
 * Memory. What a function creates or receives is the caller's, to close or free. Closing a
 * connection closes its sessions, and closing a session all that was made from it. Messages outlive
 * both. Arguments are copied. Strings are UTF-8, and one that a getter returns lasts until its
 * owner changes.
 *
 * Threads. Any thread may use a connection. A session, with all that was made from it, is for one
 * thread at a time, and so is a message or a factory. A session that has a listener belongs to the
 * listener's thread while the connection is started; others may only close it or its consumers.
 * Nothing may be closed while another of the program's threads is using it: end their calls with
 * penstock_connection_interrupt() first. The library's threads block all signals, and it raises no
 * SIGPIPE. A connection does not survive fork().
 *
 * Reconnecting. A lost connection is opened again, to any address or node that it knows, with its
 * sessions, producers, consumers and temporary destinations, while calls wait. A persistent send
 * that was cut off is repeated, and the broker drops it if it had arrived. What was received and
 * not acknowledged comes again. An open transaction is rolled back.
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
	PENSTOCK_NO_MESSAGE,    /* none came in time, or a browser is at its end */
	PENSTOCK_INVALID,       /* an argument, a name, a selector or a client id */
	PENSTOCK_ILLEGAL_STATE, /* not now, or not in this mode */
	PENSTOCK_NOT_FOUND,     /* no such field, destination or subscription */
	PENSTOCK_WRONG_TYPE,    /* JMS does not convert the value to that type */
	PENSTOCK_DENIED,        /* the login is wrong, or lacks the right */
	PENSTOCK_REFUSED,       /* by the broker, as when a queue is full */
	PENSTOCK_ROLLED_BACK,   /* the work is undone, and what was received comes again */
	PENSTOCK_IN_DOUBT,      /* the connection was lost, and it may or may not have been done */
	PENSTOCK_TIMED_OUT,     /* no answer came; it may yet be done */
	PENSTOCK_DISCONNECTED,  /* for good: close the connection */
	PENSTOCK_BAD_BROKER     /* it broke the protocol */
} penstock_status;

/* Why this thread's last failed call failed. Never NULL. */
const char *penstock_error(void);

/* Of the library that is loaded, such as "1.0.0". */
const char *penstock_version(void);

/* Destinations. */

typedef enum penstock_destination_type {
	PENSTOCK_QUEUE,
	PENSTOCK_TOPIC,
	PENSTOCK_TEMPORARY_QUEUE,
	PENSTOCK_TEMPORARY_TOPIC
} penstock_destination_type;

/* A plain value that borrows its name. A NULL name stands for none. */
typedef struct penstock_destination {
	penstock_destination_type type;
	const char *name;
} penstock_destination;

penstock_destination penstock_queue(const char *name);
penstock_destination penstock_topic(const char *name);

/* Factories hold what a connection is opened with. */

typedef enum penstock_option {
	PENSTOCK_PREFETCH,        /* messages sent ahead to each consumer; 0 asks for each; 1000 */
	PENSTOCK_RECONNECT_MS,    /* how long to try; 0 not at all, -1 for ever; -1 */
	PENSTOCK_HEART_BEAT_MS,   /* a broker that is silent for twice as long is lost; 30000 */
	PENSTOCK_TIMEOUT_MS,      /* for connecting, and for every answer but a send's; 30000 */
	PENSTOCK_SEND_TIMEOUT_MS, /* a send waits at a full or paused queue; -1 for ever; -1 */
	PENSTOCK_MESSAGE_BYTES    /* the largest message that is taken from the broker; 128 MiB */
} penstock_option;

/* `url` is tcp://HOST:PORT or ssl://HOST:PORT. Several, with commas between, are tried in turn. */
penstock_status penstock_factory_create(const char *url, penstock_factory **factory);
void penstock_factory_free(penstock_factory *factory);

void penstock_factory_set_login(penstock_factory *factory, const char *user, const char *password);

/* A durable subscription needs one. */
void penstock_factory_set_client_id(penstock_factory *factory, const char *client_id);

/*
 * PEM files, either of which may be NULL: the authorities that vouch for the broker, in place of
 * the system's, and the client's own certificate with its key.
 */
void penstock_factory_set_tls(penstock_factory *factory, const char *ca_file,
			      const char *certificate_file);

penstock_status penstock_factory_set(penstock_factory *factory, penstock_option option,
				     int64_t value);

/* Connections. */

/* Tries each address once. No message is delivered until the connection is started. */
penstock_status penstock_connect(const penstock_factory *factory, penstock_connection **connection);
void penstock_connection_start(penstock_connection *connection);

/* Returns once no listener is running. A listener may not call it. */
penstock_status penstock_connection_stop(penstock_connection *connection);

/* Drops the connection, so that every call on it, waiting or later, gives PENSTOCK_DISCONNECTED. */
void penstock_connection_interrupt(penstock_connection *connection);

/* Unless a listener calls it, it frees the connection, whatever the result. NULL is harmless. */
penstock_status penstock_connection_close(penstock_connection *connection);

/*
 * Hears of what no call can report: a refused send that was not persistent, a consumer that the
 * broker closed, and the end of the connection. It runs on one of the library's threads, and may
 * not call the library on that connection.
 */
typedef void penstock_error_listener(penstock_status status, const char *sentence, void *context);
void penstock_connection_on_error(penstock_connection *connection,
				  penstock_error_listener *listener, void *context);

/* `type` is one of the two temporary ones. The name lasts until it is deleted or the close. */
penstock_status penstock_temporary_create(penstock_connection *connection,
					  penstock_destination_type type,
					  penstock_destination *destination);
penstock_status penstock_temporary_delete(penstock_connection *connection,
					  penstock_destination destination);

/* Sessions. */

typedef enum penstock_mode {
	PENSTOCK_AUTO_ACKNOWLEDGE,       /* as a receive or a listener returns */
	PENSTOCK_CLIENT_ACKNOWLEDGE,     /* by penstock_acknowledge(), for all so far */
	PENSTOCK_INDIVIDUAL_ACKNOWLEDGE, /* by penstock_acknowledge(), one by one */
	PENSTOCK_DUPS_OK_ACKNOWLEDGE,    /* by tens, or when no more are waiting */
	PENSTOCK_NO_ACKNOWLEDGE,         /* before the application has it, so never twice */
	PENSTOCK_TRANSACTED              /* by penstock_commit(), together with the sends */
} penstock_mode;

penstock_status penstock_session_create(penstock_connection *connection, penstock_mode mode,
					penstock_session **session);

/* Rolls back. Unless its own listener calls it, it frees the session. NULL is harmless. */
penstock_status penstock_session_close(penstock_session *session);

/* Returns once the broker has stored it. `message` may be NULL, but in individual mode. */
penstock_status penstock_acknowledge(penstock_session *session, const penstock_message *message);

/* All that is not acknowledged has failed, and comes again by the destination's rules. */
penstock_status penstock_recover(penstock_session *session);

penstock_status penstock_commit(penstock_session *session);
penstock_status penstock_rollback(penstock_session *session);

/* Deletes a durable subscription, which must have no consumer. */
penstock_status penstock_unsubscribe(penstock_session *session, const char *subscription);

/* Producers. */

/* Without a destination, it can only use penstock_send_to(). */
penstock_status penstock_producer_create(penstock_session *session,
					 penstock_destination destination,
					 penstock_producer **producer);
void penstock_producer_close(penstock_producer *producer);

/* At first its messages are persistent, have priority 4, never expire, and are due at once. */
void penstock_producer_set_persistent(penstock_producer *producer, bool persistent);
penstock_status penstock_producer_set_priority(penstock_producer *producer, int priority);
penstock_status penstock_producer_set_time_to_live(penstock_producer *producer, int64_t ms);
penstock_status penstock_producer_set_delay(penstock_producer *producer, int64_t ms);

/*
 * A persistent send outside a transaction returns once the message is on the broker's disk. Others
 * do not wait. The message gets its id, time and destination, and can be sent again.
 */
penstock_status penstock_send(penstock_producer *producer, penstock_message *message);
penstock_status penstock_send_to(penstock_producer *producer, penstock_destination destination,
				 penstock_message *message);

/* Consumers and browsers. A `selector` may be NULL. */

penstock_status penstock_consumer_create(penstock_session *session,
					 penstock_destination destination, const char *selector,
					 penstock_consumer **consumer);

/* Of a topic. With a `subscription` it is durable. `no_local` leaves out this connection's sends.
 */
penstock_status penstock_subscriber_create(penstock_session *session, penstock_destination topic,
					   const char *subscription, const char *selector,
					   bool no_local, penstock_consumer **consumer);

/*
 * What it received and has not acknowledged returns to the broker, but for what a transaction
 * holds. Unless its own listener calls it, it frees the consumer. NULL is harmless.
 */
penstock_status penstock_consumer_close(penstock_consumer *consumer);

/* Waits that long, or with -1 for ever. */
penstock_status penstock_receive(penstock_consumer *consumer, int64_t timeout_ms,
				 penstock_message **message);

/*
 * Gets each message on the session's own thread, and must not free it. In the modes that
 * acknowledge by themselves, returning false makes it a failed delivery.
 */
typedef bool penstock_listener(penstock_message *message, void *context);

/* NULL takes it away. */
penstock_status penstock_consumer_listen(penstock_consumer *consumer, penstock_listener *listener,
					 void *context);

penstock_status penstock_browser_create(penstock_session *session, penstock_destination queue,
					const char *selector, penstock_browser **browser);

/* Gives PENSTOCK_NO_MESSAGE after the last. A lost connection ends it with PENSTOCK_ROLLED_BACK. */
penstock_status penstock_browser_next(penstock_browser *browser, penstock_message **message);
void penstock_browser_close(penstock_browser *browser);

/* Messages. */

typedef enum penstock_body {
	PENSTOCK_EMPTY,
	PENSTOCK_TEXT,
	PENSTOCK_BYTES,
	PENSTOCK_MAP,
	PENSTOCK_OTHER /* Java's stream or object, which can be read as bytes, and sent on */
} penstock_body;

/* These never return NULL. */
penstock_message *penstock_empty_message(void);
penstock_message *penstock_text_message(const char *text);
penstock_message *penstock_bytes_message(const void *bytes, size_t size);
penstock_message *penstock_map_message(void);
void penstock_message_free(penstock_message *message);

penstock_body penstock_message_body(const penstock_message *message);

/* NULL unless it is a text message that has a text. */
const char *penstock_message_text(const penstock_message *message);

/* Of any body but a map. */
const void *penstock_message_bytes(const penstock_message *message, size_t *size);

/* NULL unless it is a map message. Both belong to the message. */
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

/* From 1. Above that, it is redelivered. */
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

/* NULL past the last. */
const char *penstock_fields_name(const penstock_fields *fields, size_t index);

/* PENSTOCK_NULL if there is none of that name. */
penstock_type penstock_fields_type(const penstock_fields *fields, const char *name);

/* Each adds the field, or replaces it. A NULL string is the null value. */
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
 * As in JMS, a number can be read as a wider one of its kind, anything but binary as a string, and
 * a string as whatever it spells.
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
 * The session that this thread's xa_open() made, already started, and closed by xa_close(). It
 * sends and receives only between xa_start() and xa_end(), and takes no listener.
 */
penstock_status penstock_xa_session(int rmid, penstock_session **session);

#ifdef __cplusplus
}
#endif

#endif
