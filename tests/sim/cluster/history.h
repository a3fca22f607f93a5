/*
 * Checks the cluster's promises against what clients are told and what the store commits.
 *
 * The model of one broker needs to know all that the broker holds after each step, and that each
 * call has arrived. A cluster has no such instant, so only the model's routing is used here.
 * Events are ordered by the number of the node's turn in which they happened: a delivery counts
 * from when its queue's owner sent it, however late it reaches the client.
 */
#pragma once

#include "base/id_map.h"
#include "broker/broker.h"
#include "broker/ports/lease_port.h"
#include "message/envelope.h"
#include "sim/stored/store_model.h"

/* One of the copies that a send must make. */
struct copy_history {
	unsigned number;       /* of its message */
	enum sim_place origin; /* where the send puts it */
	uint64_t entry_id;     /* 0 until the store or a client has seen it */

	bool is_replayed; /* a replay made it, and no send */

	bool was_stored;
	enum sim_place stored_in; /* the queue of its row, or NOWHERE */
	uint64_t outbox_id;       /* of the outbox record that holds it, or 0 */
	bool is_removed;
	enum sim_place delivered_from; /* at its last delivery */
	uint64_t first_position;       /* of its first row in `origin`, or 0 */

	/* Turns, which are 0 until there is such a delivery. */
	uint64_t first_delivery;
	uint64_t last_delivery;
	uint64_t last_unflagged_delivery;
	uint64_t acknowledged_delivery; /* the latest for which a client sent an acknowledgement */
	int acknowledger;               /* the client that sent it */
	int acknowledged_in;            /* the transaction of that acknowledgement, or 0 */
	bool is_consumed;               /* that acknowledgement was confirmed */
};

struct message_history {
	ARRAY_OF(struct copy_history *) copies;
	unsigned attempts; /* the send and its resends */
	bool is_confirmed;
	bool is_refused;     /* at least one attempt was */
	unsigned nodes_lost; /* both as of its first attempt */
	unsigned links_lost;
};

struct tx_history {
	bool may_commit; /* a client has asked for that */
	bool is_committed;
	bool is_confirmed;
	bool is_rolled_back;
	bool must_survive; /* it is known to be prepared, and no rollback has been asked for */
};

struct history {
	struct model model; /* only its sends and its destinations' attributes */
	struct message_history messages[MAX_MESSAGES + 1];
	struct tx_history transactions[MAX_TRANSACTIONS + 1];
	struct id_map copies_by_entry_id;
	struct store_model store;
	ARRAY_OF(uint64_t) job_epochs; /* of the lease that last stored each of the store's jobs */
	uint64_t paused_since[QUEUE_COUNT]; /* the turn of a confirmed pause of consumers, or 0 */
	bool has_limits;                    /* destinations may have `max_messages` */
	uint64_t turn;
	unsigned nodes_lost; /* kills and revocations, which lose non-persistent messages */
	unsigned links_lost;
};

void history_release(struct history *history);

/* What clients do and are told: history.c */

/* The message must be in the model. Call it again for each resend. */
void history_send(struct history *history, unsigned number);
void history_send_confirmed(struct history *history, unsigned number);
void history_send_refused(struct history *history, unsigned number);

/* `place` is the queue or the subscription that the message comes from. */
struct copy_history *history_deliver(struct history *history, const struct envelope *envelope,
				     enum sim_place place, uint64_t delivery_turn);

/* `tx` is 0 outside a transaction, and only then is the confirm reported. */
void history_acknowledge(struct history *history, struct copy_history *copy, uint64_t delivery_turn,
			 int client, int tx);
void history_acknowledgement_confirmed(struct copy_history *copy, uint64_t delivery_turn);

/* Both take evidence of an outcome, and fail the run if other evidence contradicts it. */
void history_tx_committed(struct history *history, int tx);
void history_tx_rolled_back(struct history *history, int tx);

/* Finds the copy that an entry in that place is, or fails the run if no send accounts for it. */
struct copy_history *history_identify(struct history *history, const struct entry *entry,
				      const struct provenance *provenance, enum sim_place place);

/* Call once all work has drained: nothing that was promised may be missing. */
void history_check_complete(const struct history *history);

/* What the store commits: store_history.c */

/* Call when a broker submits a batch, to learn which places its queue ids stand for. */
void history_learn_queues(struct history *history, const struct broker *broker,
			  const struct batch *batch);

/* Call for each batch that is stored, at a time that no node's wall clock has passed. */
void history_commit(struct history *history, const struct batch *batch,
		    const struct lease_row *author, int64_t now_ms);
