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

struct node_session {
	struct link link; /* in its peer, or among the ended */
	struct cluster *cluster;
	struct peer *peer; /* NULL once it has ended */
	struct session *session;
	size_t accepted_send_bytes; /* of sends, that the proxy has not been told of */
	size_t in_flight_delivery_bytes;
	bool draining;

	struct id_map consumers_by_attachment;
	struct list consumers;
	struct list closed_consumers; /* that events may still name */
	struct name_map txs_by_key;
	struct list txs;
	struct list browses;
};

/* Opens the session. The proxy's own leg is given the principal itself. */
struct node_session *node_session_open(struct peer *peer, const struct frame *frame,
				       struct principal *principal, struct status *status);

/* Fills in the session. */
void node_session_send_frame(const struct node_session *node_session, struct frame *frame);

/* The answer to one call. It outlives its leg, as a request outlives its session. */
struct node_reply {
	struct request request;
	struct link link; /* in its peer */
	struct peer *peer;
	struct frame answer;
	bool read_only;
	unsigned waits; /* what it has still to wait for once the broker has answered */
	struct status *refusal;
};

/* NULL if the frame wants no answer. */
struct node_reply *node_reply_create(struct node_session *node_session, const struct frame *frame);

static inline struct request *node_reply_request(struct node_reply *reply)
{
	return reply ? &reply->request : NULL;
}

/* Answers a call that has nothing to wait for but the earlier ones. `refusal` may be NULL. */
void node_session_reply(struct node_session *node_session, const struct frame *frame,
			const struct status *refusal);

/* node_consumer.c */
typedef void node_frame_handler(struct node_session *node_session, const struct frame *frame);
node_frame_handler node_consumer_subscribe, node_consumer_set_demand, node_consumer_note_last_seen,
	node_consumer_retract, node_consumer_unsubscribe, node_consumer_settle;
node_frame_handler node_consumer_settle_range, node_consumers_reopen_window, node_browse_start;
void node_consumer_on_deliver(void *context, const struct envelope *envelope,
			      struct delivery_info info);
void node_consumer_on_exhausted(void *context);
void node_consumer_on_cancelled(void *context, const struct status *reason);
void node_consumer_on_released(void *context, uint64_t tag);
void node_browses_cancel(struct node_session *node_session);
void node_consumers_close(struct node_session *node_session);
void node_consumers_free(struct node_session *node_session);

/* node_tx.c */

/* A transaction of the leg. It is the whole of a client's, or a part. */
struct node_tx {
	struct named named; /* its key */
	struct link link;
	struct transaction *transaction;
	char key[];
};

struct node_tx *node_tx_find(const struct node_session *node_session, struct slice key);
void node_tx_free(struct node_session *node_session, struct node_tx *node_tx);
void node_tx_abort(struct node_session *node_session, struct node_tx *node_tx, const char *cause,
		   enum return_to return_to);
const struct status *node_tx_missing_status(struct status *status);

/* The transaction that a frame names, if any. False, once it has refused, if that is not there. */
bool node_tx_resolve(struct node_session *node_session, const struct frame *frame,
		     struct transaction **transaction);

node_frame_handler node_tx_begin, node_tx_commit, node_tx_rollback, node_xa_enlist, node_xa_command,
	node_xa_collect;

/* Bits of a reply's `waits`. */
enum {
	WAIT_IF_REFUSED = 1 << 0, /* for the next two */
	WAIT_FOR_STORE = 1 << 1,
	WAIT_FOR_NODES =
		1 << 2, /* so that each part is rolled back before its client hears of it */
};
