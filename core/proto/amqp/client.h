/*
 * The state of one AMQP client's connection, private to this folder. Loop thread. All AMQP sessions
 * of the connection share one broker session.
 */
#pragma once

#include "base/id_set.h"
#include "proto/amqp/engine/engine.h"

enum amqp_phase {
	AMQP_AWAITING_LOGIN,
	AMQP_LOGGING_IN, /* after an open without SASL */
	AMQP_SERVING,
	AMQP_DRAINING,  /* after the peer's close, until the session has drained */
	AMQP_CLOSING,   /* until the pending replies have been sent */
	AMQP_LINGERING, /* after a failed SASL outcome, until the peer closes */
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
	bool sasl_failed;
	struct buffer sasl_reply;
	struct principal *principal;

	struct session *session;
	struct request drain;
	struct list links;
	struct list replies;
	struct list flow_pending; /* sending links whose handler's `flow` is due */
	bool stalled; /* Proton is buffering too much for sessions whose window is closed */
	/* At most this much of what waits for a session window belongs to large messages. */
	size_t large_backlog_bytes;
	struct buffer out;     /* the outgoing message, up to its body */
	size_t incoming_bytes; /* the total of all partly received messages */
	uint64_t last_temporary;
	uint64_t last_producer_number;
	bool is_qpid_jms;
	struct slice flow; /* the fields of the frame being handled, if it is a link's `flow` */

	struct id_map transactions; /* of struct amqp_transaction */
	uint64_t last_transaction_id;
};

struct amqp_link;

/*
 * The behaviour of one kind of link: producer, consumer, browser or coordinator. An operation that
 * does not apply is NULL.
 */
struct amqp_link_handler {
	/* Must lead to amqp_complete_attach(), unless it returns false. */
	bool (*attach)(struct amqp_link *link, struct status *status);
	void (*message)(struct amqp_link *link, pn_delivery_t *delivery, struct slice encoded);
	void (*update)(struct amqp_link *link, pn_delivery_t *delivery);
	void (*flow)(struct amqp_link *link);

	/* Releases the link's broker resources. `closes` is the detach frame's `closed` flag. */
	void (*stop)(struct amqp_link *link, bool closes, struct request *request);
};

struct amqp_size_limit {
	uint64_t max_bytes;                      /* 0 if the receiver states no max-message-size */
	struct status *excess;                   /* set once a message has been too large */
	ARRAY_OF(struct settlement) settlements; /* not yet passed to the broker */
};

struct amqp_link {
	struct link link;
	struct link in_flow_pending;
	struct amqp_client *client;
	const struct amqp_link_handler *handler;
	pn_link_t *proton; /* NULL once both ends have detached */
	bool attached;     /* our attach has been sent, and neither end has detached */
	bool stopped;
	size_t pending_replies; /* the link is not freed until this is 0 */

	struct address address; /* the name is empty for the anonymous relay */
	struct buffer name;
	struct buffer options; /* what follows the `?` of the address */
	bool dynamic;

	/* For a link on which the broker receives. */
	struct buffer incoming;
	uint32_t unconfirmed;
	uint64_t producer_number; /* 0 unless the broker counts the link as a producer */

	/* For a link on which the broker sends. */
	struct link_handle handle;
	struct list acceptances;
	struct consumer *consumer;
	struct buffer durable_name;
	bool durable_is_global;
	bool durable_expires; /* the subscription is deleted when the link detaches */
	struct amqp_size_limit size_limit;
	struct browse_cursor *browser; /* NULL unless the link is a queue browser */

	/* The open transactions that this coordinator link declared. */
	id_set transaction_ids;
};

/* A request to the broker whose result is sent to the peer as a frame. */
struct amqp_reply {
	struct request request;
	struct link in_replies;
	struct amqp_link *link;
	pn_delivery_t *delivery; /* valid while the link's `proton` is set */
	uint64_t transaction_id;
	bool closes;
	struct amqp_transaction *committing; /* freed with the reply */
	void (*send)(const struct amqp_reply *reply, const struct status *refusal);
};

/*
 * A delivery that its receiver has accepted in a transaction, but not settled. If the transaction
 * rolls back, it stays with that receiver (AMQP 1.0, section 4.4.4.2).
 */
struct amqp_acceptance {
	struct link in_link;
	struct link in_transaction;
	struct amqp_link *link;
	pn_delivery_t *delivery;
};

struct amqp_transaction {
	struct transaction *transaction;
	struct list acceptances;
};

/* client.c */

/* Ends the connection, once the pending replies have been sent. `condition` may be NULL. */
void amqp_fail(struct amqp_client *client, const char *condition, const struct status *reason);

/* Schedules receive(), which flushes Proton's output and makes deferred calls to the broker. */
void amqp_wake(struct amqp_client *client);

/* sasl.c */

void amqp_sasl_start(struct amqp_client *client);

/* Sends the sasl-outcome. `refusal` is NULL if the client is authenticated. */
void amqp_sasl_finish(struct amqp_client *client, const struct status *refusal);

/* links.c */

void amqp_on_attach(struct amqp_client *client, pn_link_t *proton);
void amqp_on_detach(struct amqp_link *link, bool closes);
void amqp_on_end(struct amqp_client *client, pn_session_t *session);

/* Call when the broker session ends, which frees the consumers of all links. */
void amqp_forget_links(struct amqp_client *client);
void amqp_free_links(struct amqp_client *client);

/* Returns a request that calls `reply.send`. Set `link`, `send`, and the members that it reads. */
struct request *amqp_defer_reply(struct amqp_reply reply);
void amqp_complete_attach(const struct amqp_reply *reply, const struct status *refusal);

/* Closes our end of the link with an error. Safe in a session event. `condition` may be NULL. */
void amqp_refuse_link(struct amqp_link *link, const char *condition, const struct status *reason);

/* Sets the link's address from the peer's terminus, and creates the node if it is dynamic. */
bool amqp_resolve_terminus(struct amqp_link *link, pn_terminus_t *theirs, pn_terminus_t *ours,
			   struct status *status);

/* incoming.c */

/* Reassembles a message from its transfer frames, and passes it to the link's handler. */
void amqp_on_transfer(struct amqp_link *link, pn_delivery_t *delivery);
void amqp_grant_credit(struct amqp_link *link);
size_t amqp_max_message_bytes(const struct amqp_client *client);
void amqp_drop_incoming(struct amqp_link *link);

/* Settles an incoming delivery with `state`, and tops up the link's credit. */
void amqp_confirm(struct amqp_link *link, pn_delivery_t *delivery, uint64_t state);
void amqp_reject(struct amqp_link *link, pn_delivery_t *delivery, const char *condition,
		 const struct status *reason);

/* outgoing.c */

/* Session events. The context is the link. */
void amqp_deliver(void *context, const struct envelope *envelope, struct delivery_info info);
void amqp_exhausted(void *context);

/* Has the link's `flow` operation called after the next flush. */
void amqp_schedule_flow(struct amqp_link *link);

/* Call after a flush. Updates the session's back-pressure, and runs each pending `flow`. */
void amqp_resume_deliveries(struct amqp_client *client);

/* Returns how many more messages may be sent on the link now. */
uint32_t amqp_credit(const struct amqp_link *link);

/* filters.c */

/*
 * Reads the source's filters, and keeps only the applied ones for our attach. The selector in
 * `spec` points into `text`.
 */
bool amqp_read_filters(struct amqp_link *link, struct buffer *text, struct consumer_spec *spec,
		       struct status *status);

/* States the filters of an existing subscription in our attach. */
void amqp_state_filters(struct amqp_link *link, const struct consumer_spec *spec);

/* options.c */

/* Reads an address, unless its form or an option is refused. See amqp_read_client_address(). */
bool amqp_check_address(struct address *address, struct buffer *name, struct slice *options,
			struct status *status);

/* Refuses a message annotation that the table of idioms says to. */
bool amqp_check_annotations(const struct amqp_sections *sections, struct status *status);

/* Reads the link's properties and the options of its address. A selector is built in `text`. */
bool amqp_read_consumer_options(const struct amqp_link *link, struct buffer *text,
				struct consumer_spec *spec, struct status *status);

/* size_limit.c */

/* Whether the message may be sent. Sets `info->settled` if it must be sent pre-settled. */
bool amqp_admit_delivery(struct amqp_link *link, const struct amqp_encoded *message,
			 struct delivery_info *info);

/* Settles the deliveries that the receiver never will: the withheld and the pre-settled ones. */
void amqp_settle_for_receiver(struct amqp_link *link);

/* Closes the link, and returns true, once the messages before an oversized one are settled. */
bool amqp_close_if_exceeded(struct amqp_link *link);
void amqp_size_limit_free(struct amqp_size_limit *limit);

/* producers.c, consumers.c and browser.c */

extern const struct amqp_link_handler amqp_producer, amqp_consumer;

void amqp_cancelled(void *context, const struct status *reason);

/* Makes the link a queue browser, and completes its attach. */
bool amqp_open_browser(struct amqp_link *link, struct slice selector, struct status *status);
void amqp_close_browser(struct amqp_link *link);

/* outcomes.c */

void amqp_on_disposition(struct amqp_link *link, pn_delivery_t *delivery);

/* Call when the outcome of a commit is known. Settles the deliveries in the list. */
void amqp_settle_acceptances(struct list *acceptances, bool committed);

/* Call after a rollback. The receivers may give the deliveries in the list another outcome. */
void amqp_revert_acceptances(struct list *acceptances);

void amqp_acceptance_free(struct amqp_acceptance *acceptance);

/* transactions.c */

extern const struct amqp_link_handler amqp_coordinator;

/* Frees our record of a transaction, which may be NULL. The broker's transaction is untouched. */
void amqp_transaction_free(struct amqp_transaction *record);

/* Frees the records of the open transactions that the link declared. */
void amqp_forget_transactions(struct amqp_link *link);

/* The remote state of a delivery, with a transactional-state unwrapped. */
struct amqp_delivery_state {
	uint64_t transaction_id; /* 0 outside a transaction */
	struct transaction *transaction;
	struct list *acceptances; /* of that transaction */
	uint64_t outcome;
};

#define AMQP_UNKNOWN_TRANSACTION "amqp:transaction:unknown-id"

bool amqp_read_delivery_state(struct amqp_client *client, pn_delivery_t *delivery,
			      struct amqp_delivery_state *delivery_state, struct status *status);

/*
 * Prepares the accepted outcome, within the transaction if there is one. Returns the state's code.
 */
uint64_t amqp_accept_in(pn_delivery_t *delivery, uint64_t transaction_id);
