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

#include "broker/slots.h"
#include "broker/store_port.h"

enum {
	LEDGER_SECRET_BYTES = 32
};

struct lease_row {
	char *name;
	struct blob *card; /* what its node has to say about itself */
	unsigned node_index;
	uint64_t epoch;
	bool live;
	bool draining;
	slot_set slots;
	uint64_t beat; /* changes whenever its node renews it */
};

/* One change to a shared record. All nodes get all of them, in the order of their commits. */
struct news {
	uint64_t epoch; /* of its author */
	struct record record;
	bool deleted;
};

enum ledger_act {
	ACT_NONE,
	ACT_CLAIM,  /* takes every slot that has no owner */
	ACT_GIVE,   /* gives `slots` to the node of `epoch` or, if that is gone, to no one */
	ACT_DEPOSE, /* ends the lease of `epoch`, unless it has been renewed since `beat` */
	ACT_FORGET, /* removes the lease of `epoch` if it has ended */
};

/* Acts, renews the own lease, and reads. It is tried once, and an act may be repeated. */
struct look {
	struct link link; /* for the store's use */
	void (*done)(struct look *look);
	enum ledger_act act;
	uint64_t epoch;
	slot_set slots;
	uint64_t beat;
	bool draining;
	uint64_t news_number; /* the last that it has; afterwards, the last that it got */

	/* Results, all of one instant. They belong to the asker. */
	bool answered;
	ARRAY_OF(struct lease_row) leases; /* by name */
	ARRAY_OF(struct news) news;
};

struct ledger_port {
	void (*look)(struct ledger_port *ledger, struct look *look);
	uint64_t epoch;
	unsigned node_index;
	char secret[LEDGER_SECRET_BYTES]; /* known to all who can read the store */
	bool deposed;                     /* this is why the store has failed */
};

static inline void look_clear(struct look *look)
{
	array_each(lease, &look->leases) {
		free(lease->name);
		blob_release(lease->card);
	}
	array_each(news, &look->news)
		blob_release(news->record.bytes);
	array_free(&look->leases);
	array_free(&look->news);
}
