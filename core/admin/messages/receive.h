/*
 * Receiving messages over HTTP, without a connection. Loop thread.
 *
 * A receive lease is a broker session with one pulling consumer. It ends when all of its messages
 * are settled. If it expires first, each unsettled message counts a failure.
 */
#pragma once

#include "admin/operation/admin_op.h"

/*
 * The caller fills in all but the last two members, and keeps the struct alive until `done` or
 * receive_request_abandon().
 */
struct receive_request {
	struct slice selector;
	size_t limit;
	int64_t wait_ms; /* how long to wait for the first message */
	int64_t lease_ms;
	void (*item)(struct receive_request *request, const struct envelope *envelope);
	/* `lease_id` is 0 if there is nothing to settle. On a refusal, discard the items. */
	void (*done)(struct receive_request *request, uint64_t lease_id,
		     const struct status *refusal);

	struct receive_lease *lease;
	uint64_t lease_id; /* set when `done` is called */
};

void admin_receive(const struct admin_op *op, struct queue_ref ref,
		   struct receive_request *request);

/*
 * Returns the messages taken so far to their queue. Harmless if the request never started or is
 * done.
 */
void receive_request_abandon(struct receive_request *request);

/*
 * Ends the lease of a response that did not reach its client. The messages return at once with no
 * failure counted, and are flagged as redelivered only if the response was partly written.
 */
void receive_request_retract(struct admin *admin, const struct receive_request *request,
			     bool partly_written);

/* How many of the lease's messages are unsettled; 0 if it has ended. */
size_t receive_lease_held_count(const struct admin *admin, uint64_t lease_id);

enum receive_outcome {
	RECEIVE_ACK,
	RECEIVE_NACK,
	RECEIVE_RELEASE, /* returns the message without counting a failure */
};

extern const char *const receive_outcome_names[];

struct receive_settlement {
	uint64_t lease_id;
	bool has_ids;     /* otherwise every message that the lease holds is settled */
	struct slice ids; /* varints */
	enum receive_outcome outcome;
	struct slice cause;
	int64_t delay_ms; /* redelivery delay, or -1 for the destination's */
	int64_t lease_ms; /* if not 0, renews the lease for this long */
};

/* Settles all of the named messages, or none if the lease does not hold one of them. */
void admin_settle(struct admin_op *op, struct queue_ref ref,
		  const struct receive_settlement *settlement);
