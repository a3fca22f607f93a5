/*
 * Loads the slots that this node is given, and transfers those that another node should own. Loop
 * thread.
 *
 * Each slot ranks the nodes by rendezvous hashing, so all nodes compute the same owner, and a node
 * that joins or leaves moves only its own share. A slot is transferred only when it is not busy,
 * that is, when no client would notice. A drain does not wait for that: it ends the sessions that
 * keep slots busy. Slots that are busy even then all go to one new owner, as they would after a
 * failure, because a transaction may span several of them.
 */
#pragma once

#include "cluster/link/routing.h"
#include "cluster/membership/lease_keeper.h"
#include "cluster/sync/barrier.h"

struct rebalance;

struct rebalance_handlers {
	/* This node has changed its own entries in the routing table. */
	void (*routes_changed)(struct rebalance *rebalance);

	/* Gets the slots that this node serves and is not about to give up. */
	void (*slots_changed)(struct rebalance *rebalance, slot_set slots);
};

/* A transfer passes through these stages in order. */
enum transfer_stage {
	TRANSFER_NONE,
	TRANSFER_QUIESCING, /* delivery is suspended, so that clients can settle what they hold */
	TRANSFER_UNROUTING, /* routes are withdrawn; calls in flight and votes in doubt finish */
	TRANSFER_STORING,   /* the broker has released the slots, and stores what is left of them */
	TRANSFER_REASSIGNING, /* lease polls assign the slots to their new owners */
};

struct rebalance {
	const struct local_node *local;
	const struct membership *membership;
	struct lease_keeper *keeper;
	struct routing *routing;
	struct barriers *barriers;
	const struct rebalance_handlers *handlers;
	struct task task;

	enum transfer_stage stage;
	slot_set plan[MAX_NODES]; /* the slots to transfer, by the index of their new owner */
	slot_set moving;          /* the union of the plan */
	int64_t quiesce_until_ms;
	struct request stage_wait; /* listed while a stage waits for a barrier or for the journal */
	int64_t next_plan_ms;
	int64_t backoff_ms; /* between plans, while slots stay busy */

	slot_set loading; /* the slots that the broker is reading from the store */
	struct request load_request;

	struct list drain_requests;
};

void rebalance_start(struct rebalance *rebalance);
void rebalance_stop(struct rebalance *rebalance);

/* Call after each lease poll, which may have changed the slots that this node owns. */
void rebalance_wake(struct rebalance *rebalance);

/* Plans again without delay. Call when a node joins, leaves, drains or resumes. */
void rebalance_replan(struct rebalance *rebalance);

/* Brings delivery and this node's routes into line with its lease, its drain and its transfer. */
void rebalance_announce(struct rebalance *rebalance);

/* Fills in a LEASE_TRANSFER_SLOTS action, or returns false if no transfer is due. */
bool rebalance_next_transfer(const struct rebalance *rebalance, struct lease_poll *poll);

/* Whether another node could take this node's slots. */
bool rebalance_has_new_owner(const struct rebalance *rebalance);
