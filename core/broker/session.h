/*
 * What a protocol calls: one client's dealings with the broker. Loop thread.
 *
 * A call that takes a request answers it once the outcome is durable. The request may be NULL if
 * the client wants no confirm; a refusal then goes to `refused`. Confirms keep the order of their
 * calls, except that a send which waits lets later calls go by.
 */
#pragma once

#include "broker/envelope.h"
#include "broker/request.h"

struct broker;
struct consumer;
struct session;
struct transaction;

/* None of these may call the broker, except session_set_writable(). */
struct session_events {
	/* `settled` says that the broker wants no acknowledgement. */
	void (*deliver)(void *consumer_context, const struct envelope *envelope, bool settled);

	/* The broker has freed the consumer, because its destination went. */
	void (*cancelled)(void *consumer_context, const struct status *reason);

	void (*refused)(void *context, const struct status *reason);

	/* session_may_send() is worth asking again. */
	void (*resumed)(void *context);

	/* The broker has ended the session, and freed its consumers and transactions. */
	void (*expelled)(void *context, const struct status *reason);
};

struct session_spec {
	const char *protocol;
	struct slice peer;
	struct slice user;
	struct slice client_id; /* may be empty */
	const struct session_events *events;
	void *context;
};

enum ending {
	ENDING_CLEAN, /* what it held returns flagged, with no failure counted */
	ENDING_LOST,  /* the application may have died of a message: the oldest one is blamed */
};

struct session *session_open(struct broker *broker, const struct session_spec *spec,
			     struct status *status);

/* Refuses its waiting sends, rolls back, and frees its consumers. A second call does nothing. */
void session_end(struct session *session, enum ending ending);

/* It must have ended, or be NULL. Requests that still wait for the store stay valid. */
void session_free(struct session *session);

uint64_t session_id(const struct session *session);
int64_t session_now_ms(const struct session *session);

/* While it is not, nothing is delivered to it. */
void session_set_writable(struct session *session, bool writable);

/* The last call before the end: answers once no send is waiting and all it did is durable. */
void session_drain(struct session *session, struct request *request);

/* If false, the protocol must hold back its next send, and stop reading, until `resumed`. */
bool session_may_send(struct session *session);

/* `transaction` may be NULL. Takes its own reference to the message. */
void session_send(struct session *session, struct address address, struct message *message,
		  struct transaction *transaction, struct request *request);

/* Creates it unless this session already has. It goes when the session ends. */
bool session_create_temporary(struct session *session, struct address address,
			      struct status *status);

enum ack_mode {
	ACK_NONE,       /* settled when sent */
	ACK_CUMULATIVE, /* settling one settles the consumer's earlier ones too */
	ACK_INDIVIDUAL,
};

struct consumer_spec {
	struct address address; /* its name may have wildcards */
	struct slice selector;
	struct slice durable_name; /* of a durable subscription to a topic; else empty */
	enum ack_mode ack_mode;
	uint32_t prefetch;
	int64_t redelivery_delay_ms; /* or -1 for the destination's */
	void *context;
};

/* NULL if it is refused. */
struct consumer *session_subscribe(struct session *session, const struct consumer_spec *spec,
				   struct request *request);

/* Frees the consumer. What it held returns flagged. A durable subscription stays. */
void session_unsubscribe(struct session *session, struct consumer *consumer,
			 struct request *request);

/* Deletes one of this client's durable subscriptions, with its messages. */
void session_delete_subscription(struct session *session, struct slice durable_name,
				 struct request *request);

struct settlement {
	uint64_t entry_id;
	const char *failure; /* NULL to acknowledge; else the cause of a failed delivery */
	struct transaction *transaction;
};

/* An entry that the session no longer holds is passed over; one that it never held is refused. */
void session_settle(struct session *session, struct settlement settlement, struct request *request);

/* NULL if it is refused. */
struct transaction *session_begin(struct session *session, struct request *request);

/* After either, the transaction must not be used again. */
void session_commit(struct session *session, struct transaction *transaction,
		    struct request *request);
void session_rollback(struct session *session, struct transaction *transaction,
		      struct request *request);
