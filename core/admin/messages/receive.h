/*
 * Consuming without a connection. Loop thread.
 *
 * A lease is a session with one consumer that pulls. It ends when all of its messages are settled;
 * if its time runs out first, each of them has failed.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* The asker fills in all but the last two members, and keeps it until `done` or
 * receive_request_abandon(). */
struct receive_request {
	struct slice selector;
	size_t limit;
	int64_t wait_ms; /* for the first message */
	int64_t lease_ms;
	void (*item)(struct receive_request *request, const struct envelope *envelope);
	/* `lease_id` is 0 if there is nothing to settle. With a refusal, the items are void. */
	void (*done)(struct receive_request *request, uint64_t lease_id,
		     const struct status *refusal);

	struct receive_lease *lease;
	uint64_t lease_id; /* once it has been answered */
};

void admin_receive(const struct admin_op *op, struct queue_ref ref,
		   struct receive_request *request);

/* Harmless if it never started or is done. What it had taken returns. */
void receive_request_abandon(struct receive_request *request);

/*
 * Ends the lease of an answer that has not reached its client. The messages return at once with no
 * failure counted, and are flagged as redelivered only if a part of the answer was written.
 */
void receive_request_retract(struct admin *admin, const struct receive_request *request,
			     bool partly_written);

/* How many messages are still to be settled; 0 for a lease that has ended. */
size_t receive_lease_held_count(const struct admin *admin, uint64_t lease_id);

enum receive_outcome {
	RECEIVE_ACK,
	RECEIVE_NACK,
	RECEIVE_RELEASE, /* no failure is counted */
};

extern const char *const receive_outcome_names[];

struct receive_settlement {
	uint64_t lease_id;
	bool has_ids;     /* without them, it is for all that the lease still holds */
	struct slice ids; /* varints */
	enum receive_outcome outcome;
	struct slice cause;
	int64_t delay_ms; /* or -1 for the destination's */
	int64_t lease_ms; /* if not 0, the lease lasts this long from now */
};

/* All or none. */
void admin_settle(struct admin_op *op, struct queue_ref ref,
		  const struct receive_settlement *settlement);
