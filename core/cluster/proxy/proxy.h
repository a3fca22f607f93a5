/*
 * A proxy: a client's session, on the node that it is connected to. It is what
 * broker/api/session_ops.h hands to a protocol in a cluster. Private to core/cluster.
 *
 * Each call of the protocol becomes a step, which sends frames to legs. Steps are taken in order,
 * and one that cannot be taken yet, as while its destination changes owner, holds up the rest.
 * Answers reach the protocol in the order of the calls, whichever node is quicker.
 */
#pragma once

#include "cluster/node_session/node_session.h"

/* What a proxy knows of its leg on one node. */
struct proxy_node {
	bool open;
	bool needs_sync;            /* it has been sent changes that no answer will cover */
	bool has_unconfirmed_sends; /* among those */
	uint32_t in_flight_send_bytes;
	uint32_t accepted_delivery_bytes; /* that the leg has not been told of */
};

struct proxy {
	struct link link;
	struct link ready_link;
	struct link unrouted_link;
	struct cluster *cluster;
	uint64_t id;
	const struct session_events *events;
	void *context;
	struct principal *principal;
	struct blob *open_frame; /* its FRAME_OPEN */
	bool is_named;           /* so every node has to know of it */
	struct proxy_node nodes[MAX_NODES];
	bool writable;
	bool sends_paused;
	bool must_send_addresses;
	bool ended;               /* the protocol gets no more events */
	bool node_sessions_ended; /* its legs have been ended */
	bool released;            /* by the protocol */

	/* See pipeline.c. */
	struct list backlog;
	size_t backlog_bytes;
	int64_t unrouted_since_ms;   /* 0 unless the first of those finds no server */
	struct list calls;           /* in order */
	struct list unordered_calls; /* that later ones may pass */
	struct id_map calls_by_number;
	uint64_t last_number;    /* of calls, consumers, taps and transactions */
	unsigned blocking_calls; /* calls that no later send may overtake */

	/* See proxy_consumer.c. */
	struct list consumers;
	struct id_map consumers_by_number;
	struct id_map attachments_by_number;
	struct list detached;     /* that have yet to find a server */
	struct id_map deliveries; /* by tag */
	size_t consumer_count;
	uint64_t first_tag;
	uint64_t highest_delivered_id;

	/* See proxy_tx.c. */
	struct list txs;
	struct name_map txs_by_key;
	size_t tx_count;
	struct buffer recovered_xids; /* keys, each with its size */
};

/* The handles of session.h are these. */
static inline struct proxy *proxy_of(const struct session *session)
{
	return (struct proxy *)session;
}

/* Its own node's leg, unless that has ended. */
struct session *proxy_local_session(const struct proxy *proxy);
struct session *proxy_require_local_session(const struct proxy *proxy, struct status *status);

void proxy_wake(struct proxy *proxy);
void proxy_terminate(struct proxy *proxy, const struct status *reason);

/* Opens the leg in that seat, unless it is open. */
void proxy_open_node_session(struct proxy *proxy, unsigned node_index, bool supersedes);

/* pipeline.c */

struct proxy_call {
	struct link link;
	uint64_t number;
	struct list requester; /* its request, until that is abandoned */
	bool reports_refusal;  /* it has no request, so a refusal goes to `refused` */
	bool unordered;
	bool blocking;
	size_t pending_replies; /* answers, and one more until its step has been taken */
	node_set seats;         /* that it has asked */
	struct status *refusal;

	/* Gets each answer as it comes. May be NULL. */
	void (*on_reply)(struct proxy *proxy, struct proxy_call *call, const struct frame *answer);
	/* Is called after the asker has been answered. May be NULL. */
	void (*on_finish)(struct proxy *proxy, struct proxy_call *call);
	void *context;
	uint64_t context_number;
};

/* The first gives NULL without a request. The third is for the proxy's own ends. */
struct proxy_call *proxy_call_if_requested(struct proxy *proxy, struct request *request);
struct proxy_call *proxy_call_create(struct proxy *proxy, struct request *request);
struct proxy_call *proxy_call_create_unordered(struct proxy *proxy);

/* The first refusal counts. Without a call, it goes to `refused`. */
void proxy_call_refuse(struct proxy *proxy, struct proxy_call *call, const struct status *refusal);
void proxy_call_set_blocking(struct proxy *proxy, struct proxy_call *call);

/* All of it has been sent. The step of a call does this by itself. */
void proxy_call_mark_sent(struct proxy *proxy, struct proxy_call *call);

struct proxy_op {
	/* False if it cannot be taken yet. It is then called again, after any answer. */
	bool (*attempt)(struct proxy *proxy, struct proxy_op *op);
	struct proxy_call *call;
	struct frame frame;
	struct proxy_tx *tx;
	uint64_t consumer_number;

	struct link link;
	struct blob *frame_bytes; /* what the frame borrows from, while it waits */
};

/* Takes it at once if it can. */
void pipeline_submit(struct proxy *proxy, struct proxy_op *op);

/* A step that sends nothing of its own. */
bool pipeline_no_op(struct proxy *proxy, struct proxy_op *op);

/* The seat, or -1 while there is no server. */
int proxy_route(struct proxy *proxy, struct address address);
int proxy_route_slot(struct proxy *proxy, unsigned slot);

/* Fills in the session and the call, which may be NULL. */
void proxy_send_frame(struct proxy *proxy, unsigned node_index, struct frame *frame,
		      struct proxy_call *call);

void pipeline_run(struct proxy *proxy);
void pipeline_receive_reply(struct proxy *proxy, unsigned node_index, const struct frame *frame);
bool pipeline_awaits_node(const struct proxy *proxy, unsigned node_index);

/* Drops the steps that wait, and refuses every call. */
void pipeline_fail_all(struct proxy *proxy, const struct status *reason);

/* proxy_send.c */
__typeof__(session_may_send) proxy_may_send;
__typeof__(session_send) proxy_send_message;
__typeof__(session_declare) proxy_declare;
__typeof__(session_create_temporary) proxy_create_temporary;
__typeof__(session_delete_temporary) proxy_delete_temporary;
__typeof__(session_watch_temporaries) proxy_watch_temporaries;
void announce_temporaries(struct proxy *proxy, unsigned node_index);

/* proxy_browse.c */
__typeof__(session_browse) proxy_browse;
void proxy_cancel_browse(struct browse *browse);
void proxy_browse_receive_item(struct proxy *proxy, const struct frame *frame);

/* Shows a frame's message and entry. */
void proxy_visit_envelope(const struct frame *frame,
			  void (*visit)(void *context, const struct envelope *), void *context);

/* proxy_consumer.c */

/* A consumer's attachment to one leg. */
struct proxy_attachment {
	struct link link;
	struct link detached_link;
	struct proxy_consumer *consumer;
	uint64_t number; /* a new one for each attachment */
	int node_index;  /* -1 while it is loose */
	uint64_t received;
	uint64_t received_to_settle; /* of those */
	struct id_map deliveries;    /* by the leg's tag */
	bool exhausted;
	struct address address;

	/* For gathering what a settlement means for it. */
	const struct proxy_delivery *first;
	const struct proxy_delivery *last;
	uint64_t count;
	char name[];
};

struct proxy_consumer {
	struct link link;
	struct proxy *proxy;
	uint64_t number;
	void *context;                /* NULL once the protocol has closed it */
	struct blob *subscribe_frame; /* its FRAME_SUBSCRIBE */
	enum ack_mode ack_mode;
	bool is_queue_wildcard;         /* a wildcard over queues */
	bool is_non_durable_subscriber; /* its messages go with its attachment */
	struct list attachments;
	size_t attachment_count;
	struct list deliveries; /* in the order of delivery */

	uint32_t prefetch;
	uint32_t credit;
	bool draining;
	bool pulling;
	int64_t pull_until_ms;
	uint64_t demand_version; /* counts its wishes */
};

/* A delivery that a leg still waits to have settled. */
struct proxy_delivery {
	struct link link;
	struct proxy_attachment *attachment;
	uint64_t tag;
	uint64_t node_tag;
};

static inline struct proxy_consumer *proxy_consumer_of(struct consumer *consumer)
{
	return (struct proxy_consumer *)consumer;
}

__typeof__(session_subscribe) proxy_subscribe;
__typeof__(session_unsubscribe) proxy_unsubscribe;
__typeof__(session_recall_subscription) proxy_recall_subscription;
__typeof__(session_delete_subscription) proxy_delete_subscription;
__typeof__(consumer_set_prefetch) proxy_set_prefetch;
__typeof__(consumer_pull) proxy_pull;
__typeof__(consumer_set_credit) proxy_set_credit;
void proxy_consumers_reattach(struct proxy *proxy);
void proxy_consumers_on_node_joined(struct proxy *proxy, unsigned node_index);

/* False if the client would miss something. */
bool proxy_consumers_on_node_lost(struct proxy *proxy, unsigned node_index);
void proxy_consumers_free(struct proxy *proxy);

void proxy_delivery_free(struct proxy *proxy, struct proxy_delivery *delivery);

/* It is to find its destination's new owner. */
void proxy_attachment_reroute(struct proxy_attachment *attachment);

/* From now on, a tap's word that it has nothing counts only if it answers the next wish. */
void proxy_demand_invalidate(struct proxy_consumer *consumer);
void proxy_demand_send(struct proxy_consumer *consumer);
void proxy_demand_check_exhausted(struct proxy_consumer *consumer);

bool proxy_consumer_is_open(const struct proxy_consumer *consumer);
void proxy_consumer_cancel(struct proxy_consumer *consumer, const struct status *reason);

/* proxy_delivery.c */
void proxy_consumers_receive(struct proxy *proxy, unsigned node_index, const struct frame *frame);
void proxy_reopen_window(struct proxy *proxy, unsigned node_index);

/* proxy_settlement.c */
__typeof__(session_settle) proxy_settle;
__typeof__(consumer_settle) proxy_settle_range;
__typeof__(consumer_note_last_seen) proxy_note_last_seen;

/* proxy_tx.c */

/* A client's transaction, or its share of an XA branch. */
struct proxy_tx {
	struct named named; /* its key */
	struct link link;
	struct proxy *proxy;
	bool is_xa;
	bool is_indexed; /* by its key */
	node_set participants;
	struct status *rollback_only;

	/* Of a branch. */
	node_set enlisted;      /* the parts that its home has been told of */
	size_t pending_replies; /* answers, before its next step can be taken */
	bool is_flushed;        /* all that it has sent has arrived */
	bool repeats;           /* its branch is past this, so its work is not done again */
	struct status *refusal; /* by its home */
	char key[];
};

static inline struct proxy_tx *proxy_tx_of(struct transaction *transaction)
{
	return (struct proxy_tx *)transaction;
}

/* Takes the key. */
struct proxy_tx *proxy_tx_create(struct proxy *proxy, struct buffer *key);
struct proxy_tx *proxy_tx_create_local(struct proxy *proxy);
void proxy_tx_unindex(struct proxy_tx *tx);
void proxy_tx_free(struct proxy_tx *tx);
void proxy_tx_send_to_participants(struct proxy_tx *tx, struct frame frame,
				   struct proxy_call *call);

/* False while it has yet to have a part in that seat. The venture may be NULL. */
bool proxy_tx_ensure_participant(struct proxy_tx *tx, unsigned node_index);

/* Whether the step is not to be sent, because of its branch. It has then been answered. */
bool proxy_tx_skips_op(struct proxy *proxy, const struct proxy_op *op);

static inline struct slice proxy_tx_key(const struct proxy_tx *tx)
{
	return tx ? tx->named.name : (struct slice){0};
}

/* For steps. The first frees it. */
void proxy_tx_commit(struct proxy_tx *tx, struct proxy_call *call);
void proxy_tx_set_rollback_only(struct proxy_tx *tx, const struct status *reason);

__typeof__(session_begin) proxy_begin;
__typeof__(session_commit) proxy_commit;
__typeof__(session_rollback) proxy_rollback;
__typeof__(transaction_set_rollback_only) proxy_set_rollback_only;
bool proxy_txs_use_node(const struct proxy *proxy, unsigned node_index);
void proxy_txs_free(struct proxy *proxy);

/* proxy_xa.c */

/* False while the branch's home has yet to hear of the part in that seat. */
bool proxy_xa_enlist(struct proxy_tx *tx, unsigned node_index);

__typeof__(xa_start) proxy_xa_start, proxy_xa_end, proxy_xa_rollback, proxy_xa_forget;
__typeof__(xa_transaction) proxy_xa_transaction;
__typeof__(xa_prepare) proxy_xa_prepare;
__typeof__(xa_commit) proxy_xa_commit;
void proxy_xa_collect(struct broker *broker, struct session *session, struct request *request);
void proxy_xa_recover(struct broker *broker, struct session *session,
		      void (*visit)(void *context, struct xid xid), void *context);
