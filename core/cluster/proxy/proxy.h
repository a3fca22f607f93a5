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
struct limb {
	bool open;
	bool dirty;           /* it has been sent changes that no answer will cover */
	bool has_blind_sends; /* among those */
	uint32_t untaken_bytes;
	uint32_t received_bytes; /* that the leg has not been told of */
};

struct proxy {
	struct link link;
	struct link woken;
	struct link blocked;
	struct cluster *cluster;
	uint64_t id;
	const struct session_events *events;
	void *context;
	struct principal *principal;
	struct blob *opening; /* its FRAME_OPEN */
	bool is_named;        /* so every node has to know of it */
	struct limb limbs[MAX_NODES];
	bool writable;
	bool held_back;
	bool owes_nodes;
	bool ended;     /* the protocol gets no more events */
	bool departed;  /* its legs have been ended */
	bool abandoned; /* by the protocol */

	/* See pipeline.c. */
	struct list backlog;
	size_t backlog_bytes;
	int64_t unrouted_since_ms; /* 0 unless the first of those finds no server */
	struct list calls;         /* in order */
	struct list calls_aside;   /* that later ones may pass */
	struct id_map calls_by_number;
	uint64_t last_number; /* of calls, consumers, taps and transactions */
	unsigned fences;      /* calls that no later send may overtake */

	/* See proxy_consumer.c. */
	struct list consumers;
	struct id_map consumers_by_number;
	struct id_map taps_by_number;
	struct list loose_taps; /* that have yet to find a server */
	struct id_map handouts; /* by tag */
	size_t consumer_count;
	uint64_t tags_from;
	uint64_t highest_delivered_id;

	/* See proxy_tx.c. */
	struct list ventures;
	struct name_map ventures_by_key;
	size_t venture_count;
	struct buffer surveyed; /* keys, each with its size */
};

/* The handles of session.h are these. */
static inline struct proxy *proxy_of(const struct session *session)
{
	return (struct proxy *)session;
}

/* Its own node's leg, unless that has ended. */
struct session *proxy_home(const struct proxy *proxy);
struct session *proxy_require_home(const struct proxy *proxy, struct status *status);

void proxy_wake(struct proxy *proxy);
void proxy_terminate(struct proxy *proxy, const struct status *reason);

/* Opens the leg in that seat, unless it is open. */
void proxy_reach(struct proxy *proxy, unsigned node_index, bool supersedes);

/* pipeline.c */

struct call {
	struct link link;
	uint64_t number;
	struct list asker; /* its request, until that is abandoned */
	bool reports;      /* it has no request, so a refusal goes to `refused` */
	bool aside;
	bool fences;
	size_t awaited; /* answers, and one more until its step has been taken */
	node_set seats; /* that it has asked */
	struct status *refusal;

	/* Gets each answer as it comes. May be NULL. */
	void (*hear)(struct proxy *proxy, struct call *call, const struct frame *answer);
	/* Is called after the asker has been answered. May be NULL. */
	void (*then)(struct proxy *proxy, struct call *call);
	void *subject;
	uint64_t subject_number;
};

/* The first gives NULL without a request. The third is for the proxy's own ends. */
struct call *call_for(struct proxy *proxy, struct request *request);
struct call *call_always(struct proxy *proxy, struct request *request);
struct call *call_aside(struct proxy *proxy);

/* The first refusal counts. Without a call, it goes to `refused`. */
void call_refuse(struct proxy *proxy, struct call *call, const struct status *refusal);
void call_fence(struct proxy *proxy, struct call *call);

/* All of it has been sent. The step of a call does this by itself. */
void call_launch(struct proxy *proxy, struct call *call);

struct step {
	/* False if it cannot be taken yet. It is then called again, after any answer. */
	bool (*take)(struct proxy *proxy, struct step *step);
	struct call *call;
	struct frame frame;
	struct venture *venture;
	uint64_t consumer_number;

	struct link link;
	struct blob *kept; /* what the frame borrows from, while it waits */
};

/* Takes it at once if it can. */
void proxy_step(struct proxy *proxy, struct step *step);

/* A step that sends nothing of its own. */
bool step_pass(struct proxy *proxy, struct step *step);

/* The seat, or -1 while there is no server. */
int proxy_route(struct proxy *proxy, struct address address);
int proxy_route_slot(struct proxy *proxy, unsigned slot);

/* Fills in the session and the call, which may be NULL. */
void proxy_send(struct proxy *proxy, unsigned node_index, struct frame *frame, struct call *call);

void steps_run(struct proxy *proxy);
void steps_take_answer(struct proxy *proxy, unsigned node_index, const struct frame *frame);
bool steps_await_seat(const struct proxy *proxy, unsigned node_index);

/* Drops the steps that wait, and refuses every call. */
void steps_give_up(struct proxy *proxy, const struct status *reason);

/* proxy_send.c */
__typeof__(session_may_send) proxy_may_send;
__typeof__(session_send) proxy_send_message;
__typeof__(session_declare) proxy_declare;
__typeof__(session_create_temporary) proxy_create_temporary;
__typeof__(session_delete_temporary) proxy_delete_temporary;
__typeof__(session_watch_temporaries) proxy_watch_temporaries;
void proxy_tell_temporaries(struct proxy *proxy, unsigned node_index);

/* proxy_browse.c */
__typeof__(session_browse) proxy_browse;
void proxy_cancel_browse(struct browse *browse);
void proxy_take_item(struct proxy *proxy, const struct frame *frame);

/* Shows a frame's message and entry. */
void frame_show(const struct frame *frame, void (*show)(void *context, const struct envelope *),
		void *context);

/* proxy_consumer.c */

/* A consumer's attachment to one leg. */
struct proxy_tap {
	struct link link;
	struct link loose;
	struct proxy_consumer *consumer;
	uint64_t number; /* a new one for each attachment */
	int node_index;  /* -1 while it is loose */
	uint64_t received;
	uint64_t received_to_settle; /* of those */
	struct id_map handouts;      /* by the leg's tag */
	bool exhausted;
	struct address address;

	/* For gathering what a settlement means for it. */
	const struct handout *first;
	const struct handout *last;
	uint64_t count;
	char name[];
};

struct proxy_consumer {
	struct link link;
	struct proxy *proxy;
	uint64_t number;
	void *context;     /* NULL once the protocol has closed it */
	struct blob *wish; /* its FRAME_SUBSCRIBE */
	enum ack_mode ack_mode;
	bool is_everywhere; /* a wildcard over queues */
	bool is_fleeting;   /* its messages go with its attachment */
	struct list taps;
	size_t tap_count;
	struct list handouts; /* in the order of delivery */

	uint32_t prefetch;
	uint32_t credit;
	bool draining;
	bool pulling;
	int64_t pull_until_ms;
	uint64_t round; /* counts its wishes */
};

/* A delivery that a leg still waits to have settled. */
struct handout {
	struct link link;
	struct proxy_tap *tap;
	uint64_t tag;
	uint64_t leg_tag;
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
void consumers_attach(struct proxy *proxy);
void consumers_gain_seat(struct proxy *proxy, unsigned node_index);

/* False if the client would miss something. */
bool consumers_lose_seat(struct proxy *proxy, unsigned node_index);
void consumers_free(struct proxy *proxy);

void handout_free(struct proxy *proxy, struct handout *handout);

/* It is to find its destination's new owner. */
void tap_loosen(struct proxy_tap *tap);

/* From now on, a tap's word that it has nothing counts only if it answers the next wish. */
void wish_renew(struct proxy_consumer *consumer);
void wish_tell(struct proxy_consumer *consumer);
void wish_review(struct proxy_consumer *consumer);

bool proxy_consumer_is_open(const struct proxy_consumer *consumer);
void proxy_consumer_cancel(struct proxy_consumer *consumer, const struct status *reason);

/* proxy_delivery.c */
void consumers_take(struct proxy *proxy, unsigned node_index, const struct frame *frame);
void proxy_reopen_window(struct proxy *proxy, unsigned node_index);

/* proxy_settlement.c */
__typeof__(session_settle) proxy_settle;
__typeof__(consumer_settle) proxy_settle_range;
__typeof__(consumer_note_last_seen) proxy_note_last_seen;

/* proxy_tx.c */

/* A client's transaction, or its share of an XA branch. */
struct venture {
	struct named named; /* its key */
	struct link link;
	struct proxy *proxy;
	bool is_xa;
	bool is_listed; /* by its key */
	node_set parts;
	struct status *doom;

	/* Of a branch. */
	node_set enlisted;      /* the parts that its home has been told of */
	size_t awaited;         /* answers, before its next step can be taken */
	bool is_flushed;        /* all that it has sent has arrived */
	bool repeats;           /* its branch is past this, so its work is not done again */
	struct status *refusal; /* by its home */
	char key[];
};

static inline struct venture *venture_of(struct transaction *transaction)
{
	return (struct venture *)transaction;
}

/* Takes the key. */
struct venture *venture_create(struct proxy *proxy, struct buffer *key);
struct venture *venture_create_local(struct proxy *proxy);
void venture_unlist(struct venture *venture);
void venture_free(struct venture *venture);
void venture_send_to_parts(struct venture *venture, struct frame frame, struct call *call);

/* False while it has yet to have a part in that seat. The venture may be NULL. */
bool venture_reach(struct venture *venture, unsigned node_index);

/* Whether the step is not to be sent, because of its branch. It has then been answered. */
bool venture_excuses(struct proxy *proxy, const struct step *step);

static inline struct slice venture_key(const struct venture *venture)
{
	return venture ? venture->named.name : (struct slice){0};
}

/* For steps. The first frees it. */
void venture_commit(struct venture *venture, struct call *call);
void venture_doom(struct venture *venture, const struct status *reason);

__typeof__(session_begin) proxy_begin;
__typeof__(session_commit) proxy_commit;
__typeof__(session_rollback) proxy_rollback;
__typeof__(transaction_set_rollback_only) proxy_doom;
bool ventures_use_seat(const struct proxy *proxy, unsigned node_index);
void ventures_free(struct proxy *proxy);

/* proxy_xa.c */

/* False while the branch's home has yet to hear of the part in that seat. */
bool venture_enlist(struct venture *venture, unsigned node_index);

__typeof__(xa_start) proxy_xa_start, proxy_xa_end, proxy_xa_rollback, proxy_xa_forget;
__typeof__(xa_transaction) proxy_xa_transaction;
__typeof__(xa_prepare) proxy_xa_prepare;
__typeof__(xa_commit) proxy_xa_commit;
void proxy_xa_collect(struct broker *broker, struct session *session, struct request *request);
void proxy_xa_recover(struct broker *broker, struct session *session,
		      void (*visit)(void *context, struct xid xid), void *context);
