/*
 * Consuming without a connection. Loop thread.
 *
 * A lease is a session with one consumer that pulls. It ends when all of its messages are settled;
 * if its time runs out first, each of them has failed.
 */
#pragma once

#include "admin/admin.h"

/* The asker fills in all but the last two members, and keeps it until `done` or
 * receiving_abandon(). */
struct receiving {
	struct slice selector;
	size_t limit;
	int64_t wait_ms; /* for the first message */
	int64_t lease_ms;
	void (*item)(struct receiving *receiving, const struct envelope *envelope);
	/* `lease_id` is 0 if there is nothing to settle. With a refusal, the items are void. */
	void (*done)(struct receiving *receiving, uint64_t lease_id, const struct status *refusal);

	struct lease *lease;
	uint64_t lease_id; /* once it has been answered */
};

void admin_receive(const struct admin_call *call, struct queue_ref place,
		   struct receiving *receiving);

/* Harmless if it never started or is done. What it had taken returns. */
void receiving_abandon(struct receiving *receiving);

/*
 * Ends the lease of an answer that has not reached its client. The messages return at once with no
 * failure counted, and are flagged as redelivered only if a part of the answer was written.
 */
void receiving_retract(struct admin *admin, const struct receiving *receiving, bool partly_written);

/* How many messages are still to be settled; 0 for a lease that has ended. */
size_t lease_held_count(const struct admin *admin, uint64_t lease_id);

enum lease_outcome {
	LEASE_ACK,
	LEASE_NACK,
	LEASE_RELEASE, /* no failure is counted */
};

extern const char *const lease_outcome_names[];

struct lease_settlement {
	uint64_t lease_id;
	bool has_ids;     /* without them, it is for all that the lease still holds */
	struct slice ids; /* varints */
	enum lease_outcome outcome;
	struct slice cause;
	int64_t delay_ms; /* or -1 for the destination's */
	int64_t lease_ms; /* if not 0, the lease lasts this long from now */
};

/* All or none. */
void admin_settle(struct admin_call *call, struct queue_ref place,
		  const struct lease_settlement *settlement);
