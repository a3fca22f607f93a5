/*
 * The nodes of the cluster and their leases, as the latest lease poll showed them. Loop thread.
 *
 * A node index can be reused, but an epoch is issued only once, so an epoch names one run of one
 * node.
 */
#pragma once

#include "cluster/membership/local_node.h"

/* What this node has observed of the lease at one node index. */
struct lease_watch {
	uint64_t epoch;
	uint64_t renewals;
	int64_t renewal_seen_ms; /* when this node last saw `renewals` change */
};

struct membership {
	const struct local_node *local;
	ARRAY_OF(struct lease_row) leases; /* sorted by name */
	struct lease_watch watches[MAX_NODES];

	/* Where clients reach the nodes, separated by commas. */
	struct buffer plain_addresses;
	struct buffer secure_addresses;
};

void membership_free(struct membership *membership);

/*
 * Takes the leases of a poll, and leaves the previous ones there to be cleared. With
 * `restart_watches`, every lease counts as just renewed. Returns whether a node has joined or
 * restarted.
 */
bool membership_update(struct membership *membership, struct lease_poll *poll,
		       bool restart_watches);

/* Rebuilds the lists of addresses. Returns whether they have changed. */
bool membership_update_addresses(struct membership *membership);

/* NULL if no node has that index. */
const struct lease_row *membership_lease(const struct membership *membership, unsigned node_index);

/* False for an epoch that is too new to have shown in a poll. */
bool membership_has_ended(const struct membership *membership, uint64_t epoch);

/* The slots that the store assigns to this node. The broker may not have loaded them yet. */
slot_set membership_own_slots(const struct membership *membership);
