/*
 * The part of a cluster that this broker serves. Alone, it serves all. Loop thread.
 *
 * A node knows every lasting destination, but holds the messages only of those in its slots. The
 * others are `foreign`: they have their attributes and pauses, so routes and jobs can name them,
 * and what is appended to one goes to its owner by way of transit.h.
 */
#pragma once

#include "base/id_map.h"
#include "broker/calls.h"
#include "broker/slots.h"
#include "broker/store_port.h"

struct destination;

/* Where the messages of a rollback go. */
enum return_to {
	RETURN_TO_QUEUE,
	RETURN_TO_CLIENT, /* it learns of it, so those that it delivers again stay with it */
};

/* What the broker asks of its cluster. */
struct envoy {
	const struct calls *calls; /* that protocols are to use */
	/* In place of the store's. The batch is done once the other nodes have heard of it too. */
	void (*commit)(struct envoy *envoy, struct batch *batch);
	/* See distributed_tx.h. */
	void (*gather)(struct envoy *envoy, struct transaction *transaction);
	void (*dismiss)(struct envoy *envoy, struct transaction *transaction, const char *cause,
			enum return_to return_to);
};

/* Records that every node keeps as they are, until their owner has dealt with them. */
struct docket {
	struct list papers; /* oldest first */
	struct id_map by_id;
};

struct paper {
	struct link link;
	struct record record;
};

struct territory {
	struct envoy *envoy; /* NULL if the broker runs alone */
	unsigned seat;
	slot_set served;
	slot_set held;            /* nothing is delivered from them for now */
	uint64_t news_number;     /* the last that its first load reflects */
	uint64_t catalog_batch;   /* the latest that created or changed a destination */
	uint64_t rights_version;  /* rises whenever someone's rights may have changed */
	id_set stuck_session_ids; /* see deadlock.h */
	struct docket transits;
	struct docket decisions;
	struct list consignments; /* that the open batch will hold */
	struct id_map consignments_by_queue;
};

void territory_init(struct territory *territory, struct envoy *envoy, unsigned seat);
void territory_free(struct territory *territory);

static inline bool territory_serves(const struct territory *territory, unsigned slot)
{
	return territory->served & slot_bit(slot);
}

/* The id that follows `last`, and that no other node issues. */
static inline uint64_t territory_next(const struct territory *territory, uint64_t last)
{
	return territory->envoy ? seat_next(territory->seat, last) : last + 1;
}

/* A temporary destination is with its connection, whatever its slot. */
bool territory_lacks(const struct territory *territory, const struct destination *destination);

void territory_hold(struct broker *broker, slot_set slots);

/* The slots that could not change owner now without some client noticing. */
slot_set territory_busy(const struct broker *broker);

/* The part of those that no short wait would free. */
slot_set territory_pinned(const struct broker *broker);

/* Begins to serve slots whose entries are loaded. */
void territory_serve(struct broker *broker, slot_set slots);

/* Ends each session that keeps a slot busy. */
void territory_expel(struct broker *broker, const struct status *reason);

/*
 * Forgets what is in those slots, and stores all that their next owner needs. No session may keep
 * one busy. Their consumers are cancelled with STATUS_UNAVAILABLE, which has no other cause.
 */
void territory_release(struct broker *broker, slot_set slots);

/* Takes in a change to a shared record. False on damage. */
bool territory_follow(struct broker *broker, const struct record *record, bool deleted, bool own);

/* Keeps it or, if it is deleted, drops it. Gives what it keeps. */
struct paper *docket_file(struct docket *docket, const struct record *record, bool deleted);
void docket_drop(struct docket *docket, struct paper *paper);
