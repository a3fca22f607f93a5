/*
 * What a cluster asks of its store: leases and the changelog. Nodes run no consensus protocol; the
 * store is their only arbiter. Every call and every `done` runs on the loop thread.
 *
 * Leases. Each node holds a lease, which lists the slots that it owns, and renews it with every
 * poll. A node that has seen another's lease go unrenewed for a whole term revokes it, which frees
 * its slots to be claimed. Each node times this on its own steady clock.
 *
 * Fencing. A lease has an epoch, which is never issued twice, and a fence counter. The store checks
 * them in commits, so a node whose lease was revoked can store nothing; see fencing.h.
 *
 * The changelog. Some records concern every node; see record_is_shared(). A commit that changes one
 * also appends the change to the changelog, which is numbered in commit order. Each poll returns
 * the changes that the node has not seen.
 */
#pragma once

#include "broker/ports/slots.h"
#include "broker/ports/store_port.h"

enum {
	CLUSTER_SECRET_BYTES = 32
};

/* One node's lease, as a poll read it. */
struct lease_row {
	char *name;
	struct blob *node_info; /* what the node publishes about itself; opaque to the store */
	unsigned node_index;
	uint64_t epoch;
	bool live;     /* false once the lease has been released or revoked */
	bool draining; /* the node is giving up its slots */
	slot_set slots;
	uint64_t renewals; /* changes with each renewal */
};

/* One change to a shared record. Every node gets every change, in commit order. */
struct changelog_entry {
	uint64_t epoch; /* of the node that made the change */
	struct record record;
	bool deleted;
};

enum lease_action {
	LEASE_ACTION_NONE,
	LEASE_CLAIM_SLOTS,    /* takes every slot that has no owner */
	LEASE_TRANSFER_SLOTS, /* gives `slots` to `epoch`, or frees them if it has ended */
	LEASE_REVOKE,         /* ends the lease of `epoch`, unless its `renewals` has changed */
	LEASE_FORGET,         /* removes the lease of `epoch` if it has ended */
};

/*
 * One round trip that performs `action`, renews this node's lease, and reads the leases and the
 * changelog. The store tries it once. Actions are idempotent, so the caller may repeat one.
 */
struct lease_poll {
	struct link link; /* for the store's use */
	void (*done)(struct lease_poll *poll);
	enum lease_action action;
	uint64_t epoch;
	slot_set slots;
	uint64_t renewals;
	bool draining;
	/*
	 * The last change that the node has seen. The poll advances it past those that it returns.
	 */
	uint64_t changelog_number;

	/* The results, from one snapshot. The caller frees them with lease_poll_clear(). */
	bool answered;                     /* false if the poll failed */
	ARRAY_OF(struct lease_row) leases; /* sorted by name */
	ARRAY_OF(struct changelog_entry) changelog;
};

struct lease_port {
	void (*poll)(struct lease_port *lease_port, struct lease_poll *poll);
	uint64_t epoch;
	unsigned node_index;
	char secret[CLUSTER_SECRET_BYTES]; /* authenticates nodes; whoever reads the store has it */
	bool revoked;                      /* the store has failed because the lease was revoked */
};

static inline void lease_poll_clear(struct lease_poll *poll)
{
	array_each(lease, &poll->leases) {
		free(lease->name);
		blob_release(lease->node_info);
	}
	array_each(change, &poll->changelog)
		blob_release(change->record.bytes);
	array_free(&poll->leases);
	array_free(&poll->changelog);
}
