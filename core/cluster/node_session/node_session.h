/*
 * A leg: one node's share of a client's session. It makes the calls that its proxy sends, on an
 * ordinary session, and sends back the answers and events. Private to core/cluster.
 */
#pragma once

#include "broker/session/consumer.h"
#include "cluster/link/tx_key.h"
#include "cluster/state.h"

enum {
	/* In either direction, how much of one session's messages may be on their way. */
	WINDOW_BYTES = 512 * KIB,
	WINDOW_STEP_BYTES = WINDOW_BYTES / 4,
};

struct leg {
	struct link link; /* in its peer, or among the ended */
	struct cluster *cluster;
	struct peer *peer; /* NULL once it has ended */
	struct session *session;
	size_t taken_bytes; /* of sends, that the proxy has not been told of */
	size_t unreceived_bytes;
	bool draining;

	struct id_map outlets_by_tap;
	struct list outlets;
	struct list closed_outlets; /* that events may still name */
	struct name_map stakes_by_key;
	struct list stakes;
	struct list pages;
};

/* Opens the session. The proxy's own leg is given the principal itself. */
struct leg *leg_open(struct peer *peer, const struct frame *frame, struct principal *principal,
		     struct status *status);

/* Fills in the session. */
void leg_send(const struct leg *leg, struct frame *frame);

/* The answer to one call. It outlives its leg, as a request outlives its session. */
struct reply {
	struct request request;
	struct link link; /* in its peer */
	struct peer *peer;
	struct frame answer;
	bool read_only;
	unsigned waits; /* what it has still to wait for once the broker has answered */
	struct status *refusal;
};

/* NULL if the frame wants no answer. */
struct reply *reply_to(struct leg *leg, const struct frame *frame);

static inline struct request *reply_request(struct reply *reply)
{
	return reply ? &reply->request : NULL;
}

/* Answers a call that has nothing to wait for but the earlier ones. `refusal` may be NULL. */
void leg_answer(struct leg *leg, const struct frame *frame, const struct status *refusal);

/* node_consumer.c */
typedef void leg_handler(struct leg *leg, const struct frame *frame);
leg_handler leg_subscribe, leg_want, leg_last_seen, leg_retract, leg_unsubscribe, leg_settle;
leg_handler leg_settle_range, leg_received, leg_browse;
void leg_deliver(void *context, const struct envelope *envelope, struct delivery_info handover);
void leg_exhausted(void *context);
void leg_cancelled(void *context, const struct status *reason);
void leg_released(void *context, uint64_t tag);
void leg_stop_pages(struct leg *leg);
void leg_close_outlets(struct leg *leg);
void leg_free_outlets(struct leg *leg);

/* node_tx.c */

/* A transaction of the leg. It is the whole of a client's, or a part. */
struct stake {
	struct named named; /* its key */
	struct link link;
	struct transaction *transaction;
	char key[];
};

struct stake *stake_find(const struct leg *leg, struct slice key);
void stake_free(struct leg *leg, struct stake *stake);
void stake_roll_back(struct leg *leg, struct stake *stake, const char *cause,
		     enum return_to return_to);
const struct status *stake_missing(struct status *status);

/* The transaction that a frame names, if any. False, once it has refused, if that is not there. */
bool leg_find_transaction(struct leg *leg, const struct frame *frame,
			  struct transaction **transaction);

leg_handler leg_begin, leg_commit, leg_rollback, leg_xa_enlist, leg_xa_step, leg_xa_collect;

/* Bits of a reply's `waits`. */
enum {
	WAIT_IF_REFUSED = 1 << 0, /* for the next two */
	WAIT_FOR_STORE = 1 << 1,
	WAIT_FOR_NODES =
		1 << 2, /* so that each part is rolled back before its client hears of it */
};
