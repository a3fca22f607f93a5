/*
 * The state of one AMQP client's connection. Private to AMQP.
 * All of its AMQP sessions share one session of the broker.
 */
#pragma once

#include "base/id_set.h"
#include "proto/amqp/engine.h"

enum amqp_phase {
	AMQP_GREETING,
	AMQP_LOGGING_IN, /* it has opened without SASL */
	AMQP_SERVING,
	AMQP_LEAVING, /* it has closed, and its sends are not through yet */
	AMQP_CLOSING, /* until the answers that it is owed have gone out */
	AMQP_CLOSED,
};

struct amqp_client {
	struct engine engine;
	const struct protocol_options *options;
	const struct session_ops *ops;
	enum amqp_phase phase;
	enum ending ending;

	char mechanisms[64];
	bool uses_scram;
	struct buffer sasl_reply;
	struct principal *principal;

	struct session *session;
	struct request farewell;
	struct list links;
	struct list answers;
	struct list delivering; /* links whose credit needs a fresh look */
	bool stalled;           /* Proton holds too much that the peer has no window for */
	struct buffer out;      /* the start of the message being sent */
	size_t arriving_bytes;  /* of all messages that have come in part */
	uint64_t last_temporary;

	struct id_map transactions;
	uint64_t last_transaction_id;
};

/* What a kind of link does. Any may be NULL. */
struct amqp_link;
struct amqp_role {
	/* It ends with amqp_answer_attach(), unless it fails at once. */
	bool (*attach)(struct amqp_link *link, struct status *status);
	void (*message)(struct amqp_link *link, pn_delivery_t *delivery, struct slice encoded);
	void (*update)(struct amqp_link *link, pn_delivery_t *delivery);
	void (*flow)(struct amqp_link *link);

	/* Gives up what it has in the broker. With `closes`, the peer wants it gone for good. */
	void (*stop)(struct amqp_link *link, bool closes, struct request *request);
};

struct amqp_size_limit {
	uint64_t max_bytes;                      /* 0: the receiver states none */
	struct status *excess;                   /* once a message has been too large */
	ARRAY_OF(struct settlement) settlements; /* that the broker has yet to be told */
};

struct amqp_link {
	struct link link;
	struct link among_delivering;
	struct amqp_client *client;
	const struct amqp_role *role;
	pn_link_t *proton; /* NULL once both ends have detached */
	bool attached;     /* we have said so, and neither end has detached */
	bool stopped;
	size_t answers_due; /* it is not freed before they have come */

	struct address address; /* no name for the anonymous relay */
	struct buffer name;
	bool dynamic;

	/* Of one that brings messages. */
	struct buffer arriving;
	uint32_t unconfirmed;

	/* Of one that takes them. */
	struct consumer *consumer;
	struct buffer durable_name;
	bool durable_is_global;
	bool durable_expires; /* when the link detaches */
	struct amqp_size_limit size_limit;
	struct amqp_browser *browser;

	id_set transaction_ids; /* that a coordinator has declared */
};

/* A request whose answer becomes a frame. */
struct amqp_answer {
	struct request request;
	struct link among_answers;
	struct amqp_link *link;
	pn_delivery_t *delivery; /* valid for as long as the link has `proton` */
	uint64_t transaction_id;
	bool closes;
	void (*then)(const struct amqp_answer *answer, const struct status *refusal);
};

/* client.c */

/* Ends the connection, after the answers to all that was accepted. `condition` may be NULL. */
void amqp_fail(struct amqp_client *client, const char *condition, const struct status *reason);

/* Proton has something to say, or the broker has to be told something. */
void amqp_wake(struct amqp_client *client);

/* sasl.c */

void amqp_sasl_offer(struct amqp_client *client);

/* `refusal` is NULL if the client is let in. */
void amqp_sasl_conclude(struct amqp_client *client, const struct status *refusal);

/* links.c */

void amqp_on_attach(struct amqp_client *client, pn_link_t *proton);
void amqp_on_detach(struct amqp_link *link, bool closes);
void amqp_on_end(struct amqp_client *client, pn_session_t *session);

/* The session has ended, and with it all that the links had in the broker. */
void amqp_forget_links(struct amqp_client *client);
void amqp_free_links(struct amqp_client *client);

/* `answer` needs only its link, its `then`, and what that reads. */
struct request *amqp_expect(struct amqp_answer answer);
void amqp_answer_attach(const struct amqp_answer *answer, const struct status *refusal);

/* Closes our end. It calls nothing of the broker's. `condition` may be NULL. */
void amqp_refuse_link(struct amqp_link *link, const char *condition, const struct status *reason);

/* Sets the link's address from the peer's terminus, making the node if it is dynamic. */
bool amqp_resolve_terminus(struct amqp_link *link, pn_terminus_t *theirs, pn_terminus_t *ours,
			   struct status *status);

/* arrivals.c */

/* Gathers a message from its frames, and gives it to the link's role. */
void amqp_on_transfer(struct amqp_link *link, pn_delivery_t *delivery);
void amqp_grant_credit(struct amqp_link *link);
size_t amqp_max_message_bytes(const struct amqp_client *client);
void amqp_drop_arriving(struct amqp_link *link);

/* Settles a delivery that came to us, whose state has been set, and makes room for another. */
void amqp_confirm(struct amqp_link *link, pn_delivery_t *delivery, uint64_t state);
void amqp_reject(struct amqp_link *link, pn_delivery_t *delivery, const char *condition,
		 const struct status *reason);

/* deliveries.c */

/* The session's events, for a link. */
void amqp_deliver(void *context, const struct envelope *envelope, struct delivery_info info);
void amqp_exhausted(void *context);

/* After a flush: gives credit anew to links that have delivered, and lets deliveries go on. */
void amqp_review_deliveries(struct amqp_client *client);

/* How many more messages it may be given now. */
uint32_t amqp_credit(const struct amqp_link *link);

/* Reads the filters that we know, and tells the peer which those are. `text` holds the selector. */
void amqp_read_filters(struct amqp_link *link, struct buffer *text, struct consumer_spec *spec);

/* size_limit.c */

/* Whether the message may be sent. If it goes settled, the handover says so afterwards. */
bool amqp_admit_delivery(struct amqp_link *link, const struct amqp_encoded *message,
			 struct delivery_info *info);

/* Settles what the receiver never will: deliveries that were withheld, or sent settled. */
void amqp_settle_for_receiver(struct amqp_link *link);

/* Closes our end if a message was too large, and those before it are settled. True if it did. */
bool amqp_close_if_exceeded(struct amqp_link *link);
void amqp_size_limit_free(struct amqp_size_limit *limit);

/* producers.c, consumers.c and browser.c */

extern const struct amqp_role amqp_producer, amqp_consumer;

void amqp_cancelled(void *context, const struct status *reason);

/* Gives the link the role of a browser, and answers its attach. */
bool amqp_open_browser(struct amqp_link *link, struct slice selector, struct status *status);
void amqp_browser_free(struct amqp_browser *browser);

/* transactions.c */

extern const struct amqp_role amqp_coordinator;

/* What a delivery's state says if it is transactional. */
struct amqp_work {
	uint64_t transaction_id; /* 0 if it is not */
	struct transaction *transaction;
	uint64_t outcome;
};

#define AMQP_UNKNOWN_TRANSACTION "amqp:transaction:unknown-id"

bool amqp_read_work(struct amqp_client *client, pn_delivery_t *delivery, struct amqp_work *work,
		    struct status *status);

/* Sets the delivery's state to accepted in that transaction, and gives the state's code. */
uint64_t amqp_accept_in(pn_delivery_t *delivery, uint64_t transaction_id);
