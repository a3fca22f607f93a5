/*
 * What a cluster asks of its store: who its nodes are, what each owns, and what they have changed.
 * Every call and every `done` runs on the loop thread.
 *
 * A node holds a lease, whose epoch is never issued twice. Each commit checks it, so nothing is
 * stored for a node once its lease has ended. A lease also has a gate, which its node raises to
 * take back the parts of transactions that it has handed to others and that they have not stored
 * yet.
 */
#pragma once

#include "broker/ports/slots.h"
#include "broker/ports/store_port.h"

enum {
	CLUSTER_SECRET_BYTES = 32
};

struct lease_row {
	char *name;
	struct blob *node_info; /* what its node has to say about itself */
	unsigned node_index;
	uint64_t epoch;
	bool live;
	bool draining;
	slot_set slots;
	uint64_t renewals; /* changes whenever its node renews it */
};

/* One change to a shared record. All nodes get all of them, in the order of their commits. */
struct changelog_entry {
	uint64_t epoch; /* of its author */
	struct record record;
	bool deleted;
};

enum lease_action {
	LEASE_ACTION_NONE,
	LEASE_CLAIM_SLOTS,    /* takes every slot that has no owner */
	LEASE_TRANSFER_SLOTS, /* gives `slots` to the node of `epoch` or, if that is gone, to no one
			       */
	LEASE_REVOKE, /* ends the lease of `epoch`, unless it has been renewed since `beat` */
	LEASE_FORGET, /* removes the lease of `epoch` if it has ended */
};

/* Acts, renews the own lease, and reads. It is tried once, and an act may be repeated. */
struct lease_poll {
	struct link link; /* for the store's use */
	void (*done)(struct lease_poll *look);
	enum lease_action action;
	uint64_t epoch;
	slot_set slots;
	uint64_t renewals;
	bool draining;
	uint64_t changelog_number; /* the last that it has; afterwards, the last that it got */

	/* Results, all of one instant. They belong to the asker. */
	bool answered;
	ARRAY_OF(struct lease_row) leases; /* by name */
	ARRAY_OF(struct changelog_entry) changelog;
};

struct lease_port {
	void (*poll)(struct lease_port *lease_port, struct lease_poll *look);
	uint64_t epoch;
	unsigned node_index;
	char secret[CLUSTER_SECRET_BYTES]; /* known to all who can read the store */
	bool revoked;                      /* this is why the store has failed */
};

static inline void lease_poll_clear(struct lease_poll *look)
{
	array_each(lease, &look->leases) {
		free(lease->name);
		blob_release(lease->node_info);
	}
	array_each(news, &look->changelog)
		blob_release(news->record.bytes);
	array_free(&look->leases);
	array_free(&look->changelog);
}
