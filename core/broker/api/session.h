/*
 * What a protocol calls: one client's dealings with the broker. Loop thread.
 *
 * A call that takes a request answers it once the outcome is durable. The request may be NULL if
 * the client wants no confirm; a refusal then goes to `refused`. Confirms keep the order of their
 * calls, except that a send which waits lets later calls go by.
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
struct transaction;

/* What the broker says about one delivery, besides its message. */
struct delivery_info {
	uint64_t tag; /* names it in settlements */
	bool settled; /* the message has left its queue already */
	bool first_of_group;
};

/* None of these may call the broker, except session_set_writable(). */
struct session_events {
	void (*deliver)(void *consumer_context, const struct envelope *envelope,
			struct delivery_info info);

	/* A pull has ended without a message, or a drain has ended. Needed only for those. */
	void (*exhausted)(void *consumer_context);

	/* A temporary destination has come or gone. Needed only by one that watches them. */
	void (*temporary)(void *context, struct address address, bool exists);

	/* The broker frees the consumer, because its destination went or it was too slow. */
	void (*cancelled)(void *consumer_context, const struct status *reason);

	void (*refused)(void *context, const struct status *reason);

	/* The consumer holds that delivery no longer, nor does a transaction. May be NULL. */
	void (*released)(void *consumer_context, uint64_t tag);
	/* Where a cluster's nodes take clients, as lists with commas. May be NULL. */
	void (*nodes)(void *context, const char *plain, const char *secure);
	/* session_may_send() is worth asking again. */
	void (*resumed)(void *context);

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

	/* The client's own name for the connection. It ends the same user's session of that name.
	 */
	struct slice identity;
	bool resends; /* after a lost connection it would repeat what it had begun */
	bool resumes; /* and this is such a return */
	bool allows_shared_client_id; /* other connections that lend it too may have the same */
	bool own_temporary_names; /* the protocol makes them up, so the client cannot choose one */
	bool is_node_session;     /* it is one node's share of a session of the cluster */
	bool orphaned;            /* it has no client; see orphaned_sends.h */
	uint64_t remote_id;       /* of that session, if its client is on another node */
};

enum ending {
	ENDING_CLEAN, /* what it held returns flagged, with no failure counted */
	ENDING_LOST,  /* what the application saw has failed; if that is unknown, the oldest one */
};

/* Tells this broker from any other, and stays the same across restarts. */
const char *broker_identity(const struct broker *broker);

struct session *session_open(struct broker *broker, const struct session_spec *spec,
			     struct status *status);

/*
 * Rolls back, frees its consumers, and refuses its waiting sends, except that those which want no
 * confirm stay in line. A second call does nothing.
 */
void session_end(struct session *session, enum ending ending);

/* It must have ended, or be NULL. Requests that still wait for the store stay valid. */
void session_free(struct session *session);

uint64_t session_id(const struct session *session);
int64_t session_now_ms(const struct session *session);

/* While it is not, nothing is delivered to it. */
void session_set_writable(struct session *session, bool writable);

/*
 * The last call before the end. Rolls back its XA branches that are not prepared, and answers once
 * no send is waiting and all it did is durable.
 */
void session_drain(struct session *session, struct request *request);

/* Answers once all that anyone has changed so far is durable. A request's `done` may call it. */
void broker_sync(struct broker *broker, struct request *request);

/* If false, the protocol must hold back its next send, and stop reading, until `resumed`. */
bool session_may_send(struct session *session);

struct send_spec {
	struct address address;
	struct message *message;         /* the broker takes its own reference */
	struct transaction *transaction; /* or NULL */
	bool refuse_at_commit;     /* a refusal is told only by failing the transaction's commit */
	bool refusal_fails_commit; /* it is told at once, and fails the commit as well */
	bool unconfirmed;          /* its request only paces the client, or tells it of a refusal */

	/* A send that repeats an accepted one is confirmed and dropped. No producer: never. */
	struct send_id send_id;
};

void session_send(struct session *session, const struct send_spec *spec, struct request *request);

/* Finds or creates the destinations of an address, as a send to it would. */
void session_declare(struct session *session, struct address address, struct request *request);

/* Creates it unless this session already has. It goes when the session ends. */
bool session_create_temporary(struct session *session, struct address address,
			      struct status *status);
bool session_delete_temporary(struct session *session, struct address address,
			      struct status *status);

/* Starts or stops the `temporary` events. Starting gives one for each that exists. */
void session_watch_temporaries(struct session *session, bool watch);

/* Refuses as session_browse() would, and changes nothing. */
bool session_may_browse(const struct session *session, struct address address,
			struct slice selector, struct status *status);

/* Starts on a page of a queue's messages. The asker cancels it before the session ends. */
bool session_browse(struct session *session, struct address address, struct slice selector,
		    struct browse *browse, struct status *status);

enum ack_mode {
	ACK_NONE,       /* settled when sent */
	ACK_CUMULATIVE, /* settling one settles the consumer's earlier ones too */
	ACK_INDIVIDUAL,
	/*
	 * Tags rise with each delivery, and are settled in ranges. After a rollback the client
	 * delivers again from its own memory, so what it held stays with it.
	 */
	ACK_RANGES,
	ACK_REQUIRED, /* as ACK_INDIVIDUAL, even where the destination has `no_acknowledge` */
};

struct consumer_spec {
	struct address address; /* its name may have wildcards, or be a list */
	struct slice selector;
	struct slice durable_name;    /* of a durable subscription to a topic; else empty */
	bool durable_is_shared;       /* others may consume from it at the same time */
	bool durable_is_global;       /* it belongs to no client id */
	struct slice shared_name;     /* of one that lasts as long as any of its consumers */
	struct slice subscription_id; /* of one that exists, as operators name it */
	enum ack_mode ack_mode;
	uint32_t prefetch; /* 0: it pulls, or gives credit */
	bool batches_acks; /* it may hold back an acknowledgement until more messages come */
	bool no_local;     /* of a topic: leave out what this client sends */
	bool exclusive;    /* while it is active, the queue's other consumers stand by */
	int8_t priority;   /* among those with room, the highest is served first */
	int64_t redelivery_delay_ms; /* or -1 for the destination's */
	void *context;
};

/* NULL if it is refused. */
struct consumer *session_subscribe(struct session *session, const struct consumer_spec *spec,
				   struct request *request);

void consumer_set_prefetch(struct consumer *consumer, uint32_t prefetch);

/*
 * Asks for one message, for a consumer without prefetch. If none is there after that long, which
 * may be 0 or NEVER_MS, it gets `exhausted`.
 */
void consumer_pull(struct consumer *consumer, int64_t wait_ms);

/*
 * Asks for that many more messages, for a consumer without prefetch. With `drain`, the credit
 * lapses as soon as no message is there, and it gets `exhausted`.
 */
void consumer_set_credit(struct consumer *consumer, uint32_t credit, bool drain);

/*
 * Before it closes: the application saw nothing after that tag. If `exact`, or if the tag is one
 * of its own, it saw everything up to there.
 */
void consumer_note_last_seen(struct consumer *consumer, uint64_t tag, bool exact);

/*
 * Frees the consumer. What the application is known to have seen has failed, what it is known not
 * to have seen returns as it was, and the rest returns flagged. A durable subscription stays.
 */
void session_unsubscribe(struct session *session, struct consumer *consumer,
			 struct request *request);

/*
 * Fills in the address, selector and `no_local` of the durable subscription that the spec names.
 * They last until the broker next changes.
 */
bool session_recall_subscription(const struct session *session, struct consumer_spec *spec,
				 struct status *status);

/* Deletes a durable subscription of this client, or a global one, with its messages. */
void session_delete_subscription(struct session *session, struct slice durable_name, bool global,
				 struct request *request);

enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_FAILED,
	OUTCOME_REJECTED, /* it failed, and is not worth another try */
	OUTCOME_UNWANTED, /* it returns flagged, with no failure counted */
	OUTCOME_UNSEEN,   /* it never reached the application, and returns as it was */
	OUTCOME_EXPIRED,

	/* Only for ranges. */
	OUTCOME_SEEN,     /* settles nothing, but makes room in the prefetch */
	OUTCOME_REPLAYED, /* it failed, and the client is delivering it again by itself */

	/* As OUTCOME_UNSEEN, as long as that is credible; see release_loop.h. */
	OUTCOME_RELEASED,
};

struct settlement {
	uint64_t entry_id; /* which is the tag, in every mode but ACK_RANGES */
	enum outcome outcome;
	const char *cause;               /* of a failure */
	struct transaction *transaction; /* only for OUTCOME_ACCEPTED and OUTCOME_FAILED */
	const int64_t *delay_ms;         /* of this failure alone, or NULL */
};

/* An entry that the session no longer holds is passed over; one that it never held is refused. */
void session_settle(struct session *session, struct settlement settlement, struct request *request);

struct range_settlement {
	uint64_t first_tag; /* 0: from the oldest */
	uint64_t last_tag;
	uint64_t count; /* that the client believes the range to hold */
	enum outcome outcome;
	const char *cause;        /* of OUTCOME_FAILED */
	uint32_t delivery_number; /* of the attempt that failed, by the client's count; or 0 */
	struct transaction *transaction; /* only for OUTCOME_ACCEPTED */
};

/* What the consumer no longer holds is passed over, but a transaction that counted on it fails. */
void consumer_settle(struct consumer *consumer, const struct range_settlement *settlement,
		     struct request *request);

/* NULL if it is refused. */
struct transaction *session_begin(struct session *session, struct request *request);

/* After either, the transaction must not be used again. */
void session_commit(struct session *session, struct transaction *transaction,
		    struct request *request);
void session_rollback(struct session *session, struct transaction *transaction,
		      struct request *request);

/* Makes its commit fail, because a step of it was lost or refused. */
void transaction_set_rollback_only(struct transaction *transaction, const struct status *reason);
