/*
 * The session interface: all that a protocol asks of the broker for one client. Loop thread.
 *
 * A call that takes a request answers it once the result is durable. The request may be NULL if the
 * client wants no confirm; a refusal then goes to the `refused` event. Confirms keep the order of
 * their calls, except that later calls can overtake a send that flow control has parked.
 */
#pragma once

#include "base/request.h"
#include "message/envelope.h"
#include "message/rights.h"
#include "message/send_id.h"

struct broker;
struct browse;
struct consumer;
struct session;
struct session_recall;
struct transaction;

/* What the broker says about one delivery, besides its message. */
struct delivery_info {
	uint64_t tag; /* identifies the delivery in settlements */
	bool settled; /* no acknowledgement is needed: the message has left its queue */
	bool first_of_group;
};

/* Calls from the broker to the protocol. They may call only session_set_writable() back. */
struct session_events {
	void (*deliver)(void *consumer_context, const struct envelope *envelope,
			struct delivery_info info);

	/* A pull found no message, or a drain ended. Only needed by a protocol that uses those. */
	void (*exhausted)(void *consumer_context);

	/* A temporary destination was created or deleted; see session_watch_temporaries(). */
	void (*temporary)(void *context, struct address address, bool exists);

	/* The broker is freeing the consumer: its destination was deleted, or it was too slow. */
	void (*cancelled)(void *consumer_context, const struct status *reason);

	/* A call without a request was refused. */
	void (*refused)(void *context, const struct status *reason);

	/* Neither the consumer nor a transaction holds the delivery any more. May be NULL. */
	void (*released)(void *consumer_context, uint64_t tag);
	/* The client addresses of a cluster's nodes, as comma-separated lists. May be NULL. */
	void (*nodes)(void *context, const char *plain, const char *secure);
	/*
	 * Takes a reply to the service request that is still open; see services/service.h. If this
	 * is NULL, the broker sends the reply itself.
	 */
	void (*service_reply)(void *context, struct request *request, struct address to,
			      const struct message *message);
	/* Flow control has eased, so session_may_send() may return true again. */
	void (*resumed)(void *context);

	/* Comes before the answer to the call that finds the fact; see mqtt.h. Only for MQTT. */
	void (*recalled)(void *context, const struct session_recall *recall);

	/* The broker has ended the session, and freed its consumers and transactions. */
	void (*terminated)(void *context, const struct status *reason);
};

struct session_spec {
	const char *protocol;
	struct slice peer;
	struct principal *principal; /* the session takes its own reference */
	struct slice client_id;      /* may be empty */
	const struct session_events *events;
	void *context;

	/* The client's id for the connection. An older session of this user and id is ended. */
	struct slice identity;
	bool resends;                 /* the client resends unconfirmed work after it reconnects */
	bool resumes;                 /* this session is such a reconnection */
	bool allows_shared_client_id; /* with other connections that allow it too */
	bool own_temporary_names;     /* the protocol, not the client, names temporaries */
	bool declares_producers;      /* so a send alone does not count as a producer */
	bool is_mqtt;         /* see mqtt.h; the broker assigns a client id if there is none */
	bool is_node_session; /* it serves a cluster's proxy on this node */
	bool orphaned;        /* it has no client; see session/orphaned_sends.h */
	uint64_t remote_id;   /* the proxy's id, if the client is on another node */
};

/* How a session ends, which decides what happens to its unacknowledged messages. */
enum ending {
	ENDING_CLEAN, /* they return as redelivered, with no failure counted */
	ENDING_LOST,  /* those that the application saw fail; if unknown, the oldest */
};

/* An id that is unique to this broker's store, and survives restarts. */
const char *broker_identity(const struct broker *broker);

/* NULL if the session is refused. */
struct session *session_open(struct broker *broker, const struct session_spec *spec,
			     struct status *status);

/*
 * Rolls back the session's transactions, frees its consumers, and refuses its parked sends. Sends
 * that want no confirm stay parked. A second call does nothing.
 */
void session_end(struct session *session, enum ending ending);

/* The session must have ended, or be NULL. Requests that still wait for the store stay valid. */
void session_free(struct session *session);

uint64_t session_id(const struct session *session);
int64_t session_now_ms(const struct session *session);

/* Back-pressure from the socket: nothing is delivered to a session that is not writable. */
void session_set_writable(struct session *session, bool writable);

/*
 * Call last before session_end(). Rolls back the session's unprepared XA branches, and answers once
 * none of its sends is parked and all of its changes are durable.
 */
void session_drain(struct session *session, struct request *request);

/* Answers once every change so far, by any session, is durable. A request's `done` may call it. */
void broker_sync(struct broker *broker, struct request *request);

/* Logs a warning that clients can cause at will. It is rate-limited by `subject`, which is a hash.
 */
void broker_warn_of_client(struct broker *broker, uint64_t subject, const char *line);

/* If false, the protocol must hold back its next send, and stop reading, until `resumed`. */
bool session_may_send(struct session *session);

/*
 * Says that the client has closed, and only the rest of its input is to come. From then on,
 * session_may_send() still paces its sends, but waits for no consumer and no outage of the store.
 */
void session_note_peer_closed(struct session *session);

struct send_spec {
	struct address address;
	struct message *message;         /* the broker takes its own reference */
	struct transaction *transaction; /* or NULL */
	bool refuse_at_commit;           /* report a refusal only by failing the commit */
	bool refusal_fails_commit;       /* report a refusal at once, and fail the commit too */
	bool unconfirmed; /* the request only paces the client, or reports a refusal */

	/* A duplicate is confirmed and dropped. An empty `producer` turns detection off. */
	struct send_id send_id;

	/* If not 0, a send with the same id is a duplicate too, until mqtt_release(). */
	uint16_t packet_id;
};

void session_send(struct session *session, const struct send_spec *spec, struct request *request);

/*
 * Finds or creates the destinations of an address, as a send to it would. A `producer_number` other
 * than 0 also counts a producer of them, until it is closed or the session ends.
 */
void session_declare(struct session *session, struct address address, uint64_t producer_number,
		     struct request *request);
void session_close_producer(struct session *session, uint64_t number);

/* Deletes a permanent destination with its messages, unless it has a consumer. It need not exist.
 */
void session_destroy(struct session *session, struct address address, struct request *request);

/* Creates a temporary destination, unless this session has already. It ends with the session. */
bool session_create_temporary(struct session *session, struct address address,
			      struct status *status);
bool session_delete_temporary(struct session *session, struct address address,
			      struct status *status);

/*
 * Starts or stops `temporary` events. Starting raises one for each existing temporary. `request`,
 * which may be NULL, is answered after those, and waits for no earlier call.
 */
void session_watch_temporaries(struct session *session, bool watch, struct request *request);

/* Refuses as session_browse() would, and changes nothing. */
bool session_may_browse(const struct session *session, struct address address,
			struct slice selector, struct status *status);

/* Starts reading a page of a queue's messages. Cancel it before the session ends. */
bool session_browse(struct session *session, struct address address, struct slice selector,
		    struct browse *browse, struct status *status);

enum ack_mode {
	ACK_NONE,       /* settled when sent */
	ACK_CUMULATIVE, /* settling one settles the consumer's earlier ones too */
	ACK_INDIVIDUAL,
	/*
	 * Tags rise with each delivery, and are settled in ranges. After a rollback the client
	 * redelivers from its own memory, so the deliveries stay with the consumer.
	 */
	ACK_RANGES,
	ACK_REQUIRED, /* as ACK_INDIVIDUAL, even where the destination has `no_acknowledge` */
	ACK_BY_QOS,   /* as ACK_NONE for a delivery with QoS 0, and else as ACK_REQUIRED */
};

struct consumer_spec {
	struct address address; /* its name may have wildcards, or be a list */
	struct slice selector;
	struct slice durable_name;    /* of a durable subscription to a topic; else empty */
	bool durable_is_shared;       /* several consumers may use it at once */
	bool durable_is_global;       /* it belongs to no client id */
	struct slice shared_name;     /* of a shared non-durable subscription */
	struct slice subscription_id; /* of an existing subscription, as operators see it */
	enum ack_mode ack_mode;
	uint32_t prefetch; /* 0 if the consumer pulls or gives credit */
	bool batches_acks; /* the client may delay an acknowledgement until more messages come */
	bool no_local;     /* of a topic: leave out what this client sends */
	bool retroactive;  /* of a topic: a new subscription starts with the topic's history */
	bool exclusive;    /* while it is active, the queue's other consumers stand by */
	int8_t priority;   /* among those with room, the highest is served first */
	int64_t redelivery_delay_ms; /* or -1 for the destination's */

	/* For the backlog of a lasting MQTT session. */
	bool clean_start;
	bool reattaches;   /* the same connection, after the backlog has changed owner */
	int64_t expiry_ms; /* or NEVER_MS */

	void *context;
};

/* NULL if it is refused. */
struct consumer *session_subscribe(struct session *session, const struct consumer_spec *spec,
				   struct request *request);

void consumer_set_prefetch(struct consumer *consumer, uint32_t prefetch);

/*
 * Asks for one message, for a consumer without prefetch. If none comes within `wait_ms`, which may
 * be 0 or NEVER_MS, the consumer gets the `exhausted` event.
 */
void consumer_pull(struct consumer *consumer, int64_t wait_ms);

/*
 * Sets how many more messages a consumer without prefetch wants. With `drain`, the credit lapses as
 * soon as no message is available, and the consumer gets the `exhausted` event.
 */
void consumer_set_credit(struct consumer *consumer, uint32_t credit, bool drain);

/*
 * Call before closing a consumer, to report that the application saw nothing after `tag`. If
 * `exact` is set, or the tag is one of this consumer's, the application saw everything up to it.
 */
void consumer_note_last_seen(struct consumer *consumer, uint64_t tag, bool exact);

/*
 * Frees the consumer. Deliveries that the application is known to have seen count as failed, those
 * that it is known not to have seen return unchanged, and the rest return as redelivered. A durable
 * subscription stays.
 */
void session_unsubscribe(struct session *session, struct consumer *consumer,
			 struct request *request);

/*
 * Fills in the address, selector and `no_local` of the durable subscription that the spec names.
 * The slices are valid until the broker next changes.
 */
bool session_recall_subscription(const struct session *session, struct consumer_spec *spec,
				 struct status *status);

/* Deletes a durable subscription of this client, or a global one, with its messages. */
void session_delete_subscription(struct session *session, struct slice durable_name, bool global,
				 struct request *request);

/* How a consumer settles a delivery. */
enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_FAILED,
	OUTCOME_REJECTED, /* it failed, and is dead-lettered without another attempt */
	OUTCOME_UNWANTED, /* it returns as redelivered, with no failure counted */
	OUTCOME_UNSEEN,   /* it never reached the application, and returns unchanged */
	OUTCOME_EXPIRED,

	/* The next two are only for consumer_settle(). */
	OUTCOME_SEEN,     /* settles nothing, but makes room in the prefetch */
	OUTCOME_REPLAYED, /* it failed, and the client redelivers it from its own memory */

	/* As OUTCOME_UNSEEN, unless the consumer keeps releasing it; see session/release_loop.h. */
	OUTCOME_RELEASED,

	/*
	 * The client has given up after redelivering it. As OUTCOME_REJECTED, unless the
	 * destination or a policy sets `max_redeliveries`. Only for consumer_settle().
	 */
	OUTCOME_EXHAUSTED,

	/*
	 * As OUTCOME_ACCEPTED in a transaction, but session_rollback() leaves the delivery with the
	 * consumer, which must settle it again. A commit that fails returns it to its queue.
	 */
	OUTCOME_PROVISIONAL,
};

struct settlement {
	uint64_t entry_id; /* equals the delivery's tag, in every mode but ACK_RANGES */
	enum outcome outcome;
	const char *cause;               /* of a failure */
	struct transaction *transaction; /* only if accepted, provisional or failed */
	const int64_t *delay_ms;         /* the redelivery delay for this failure, or NULL */
};

/*
 * Settles one delivery. One that the session no longer holds is ignored; one that it never held is
 * refused.
 */
void session_settle(struct session *session, struct settlement settlement, struct request *request);

struct range_settlement {
	uint64_t first_tag; /* 0: from the oldest */
	uint64_t last_tag;
	uint64_t count; /* how many deliveries the client believes the range to hold */
	enum outcome outcome;
	const char *cause;        /* of a failure */
	uint32_t delivery_number; /* of the attempt that failed, by the client's count; or 0 */
	struct transaction *transaction; /* only for OUTCOME_ACCEPTED */
};

/*
 * Settles a range of deliveries. Those that the consumer no longer holds are ignored, but a
 * transaction that acknowledges one becomes rollback-only.
 */
void consumer_settle(struct consumer *consumer, const struct range_settlement *settlement,
		     struct request *request);

/* NULL if it is refused. */
struct transaction *session_begin(struct session *session, struct request *request);

/* Both end the transaction, which must not be used again. */
void session_commit(struct session *session, struct transaction *transaction,
		    struct request *request);
void session_rollback(struct session *session, struct transaction *transaction,
		      struct request *request);

/*
 * Makes the transaction's commit fail with `reason`, because one of its steps was lost or refused.
 */
void transaction_set_rollback_only(struct transaction *transaction, const struct status *reason);
