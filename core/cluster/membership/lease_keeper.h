/*
 * Renews this node's lease, revokes the leases of failed nodes, claims slots that have no owner,
 * and applies the changelog. All of that is done by one lease poll at a time. Loop thread.
 *
 * No clocks are compared between nodes. A node serves for nine tenths of its lease time from when
 * it asked for a renewal. Another node revokes that lease only after it has itself seen the lease
 * go unrenewed for the whole lease time.
 */
#pragma once

#include "cluster/membership/membership.h"

struct lease_keeper;

/* What a successful poll has changed. */
struct lease_changes {
	bool has_new_epoch; /* a node has joined or restarted */
	bool addresses_changed;
	bool acted; /* the poll carried an action, so the other nodes should poll too */
};

/* The keeper's calls to the layers above it. */
struct lease_handlers {
	/* Called once in every local_node_tick_ms(). */
	void (*tick)(struct lease_keeper *keeper);

	/* Called once the membership and the changelog of a poll have been applied. */
	void (*polled)(struct lease_keeper *keeper, struct lease_changes changes);

	/* Called when local_node.lease_lapsed has changed. */
	void (*lapse_changed)(struct lease_keeper *keeper);

	/* Fills in a LEASE_TRANSFER_SLOTS action, or returns false if no transfer is due. */
	bool (*next_transfer)(struct lease_keeper *keeper, struct lease_poll *poll);
};

struct lease_keeper {
	struct local_node *local;
	struct membership *membership;
	const struct lease_handlers *handlers;
	struct task tick;

	struct lease_poll poll;
	bool polling;
	bool poll_wanted;       /* another poll is to follow the current one at once */
	int64_t poll_ms;        /* when the latest poll was started */
	int64_t renewed_ms;     /* when the latest successful poll was started */
	int64_t valid_until_ms; /* when this node must stop serving */

	/* See lease_keeper_renew_in_turn(). */
	int64_t extra_renewal_ms; /* when the latest was started */
	size_t extra_renewals;    /* that the store has yet to answer */

	uint64_t changelog_number; /* the last that this node has applied */
	uint64_t forget_epoch;     /* an ended lease that polls are to remove, or 0 */
};

void lease_keeper_start(struct lease_keeper *keeper);
void lease_keeper_stop(struct lease_keeper *keeper);

/* Polls as soon as possible. During an outage of the store, that is at the next tick. */
void lease_keeper_poll_soon(struct lease_keeper *keeper);

/*
 * Renews the lease from within a turn that has lasted a tick, at most once in each tick, and
 * returns whether it did. That keeps other nodes from revoking the lease. It does not lengthen the
 * time for which this node serves, which takes a poll whose results are applied.
 */
bool lease_keeper_renew_in_turn(struct lease_keeper *keeper, int64_t now_ms);

/* Brings local_node.lease_lapsed up to date with the clock. */
void lease_keeper_check_lapse(struct lease_keeper *keeper);
