/*
 * The part of a cluster that this broker serves. Alone, it serves all. Loop thread.
 *
 * A node knows every lasting destination, but holds the messages only of those in its slots. The
 * others are `foreign`: they have their attributes and pauses, so routes and jobs can name them,
 * and what is appended to one goes to its owner by way of outbox.h.
 */
#pragma once

#include "base/id_map.h"
#include "broker/ports/slots.h"
#include "broker/ports/store_port.h"
#include "broker/session/session_ops.h"

struct destination;

/* Where the messages of a rollback go. */
enum return_to {
	RETURN_TO_QUEUE,
	RETURN_TO_CLIENT, /* it learns of it, so those that it delivers again stay with it */
};

/* What the broker asks of its cluster. */
struct envoy {
	const struct session_ops *calls; /* that protocols are to use */
	/* In place of the store's. The batch is done once the other nodes have heard of it too. */
	void (*commit)(struct envoy *envoy, struct batch *batch);
	/* See distributed_tx.h. */
	void (*gather)(struct envoy *envoy, struct transaction *transaction);
	void (*dismiss)(struct envoy *envoy, struct transaction *transaction, const char *cause,
			enum return_to return_to);
};

/* Records that every node keeps as they are, until their owner has dealt with them. */
struct pending_records {
	struct list all; /* oldest first */
	struct id_map by_id;
};

struct pending_record {
	struct link link;
	struct record record;
};

struct ownership {
	struct envoy *envoy; /* NULL if the broker runs alone */
	unsigned node_index;
	slot_set served;
	slot_set held;             /* nothing is delivered from them for now */
	uint64_t changelog_number; /* the last that its first load reflects */
	uint64_t catalog_batch;    /* the latest that created or changed a destination */
	uint64_t rights_version;   /* rises whenever someone's rights may have changed */
	id_set stuck_session_ids;  /* see deadlock.h */
	struct pending_records outbox_records;
	struct pending_records decisions;
	struct list outbox_batches; /* that the open batch will hold */
	struct id_map outbox_batches_by_queue;
};

void ownership_init(struct ownership *ownership, struct envoy *envoy, unsigned node_index);
void ownership_free(struct ownership *ownership);

static inline bool ownership_serves(const struct ownership *ownership, unsigned slot)
{
	return ownership->served & slot_bit(slot);
}

/* The id that follows `last`, and that no other node issues. */
static inline uint64_t ownership_next_id(const struct ownership *ownership, uint64_t last)
{
	return ownership->envoy ? node_next_id(ownership->node_index, last) : last + 1;
}

/* A temporary destination is with its connection, whatever its slot. */
bool ownership_lacks(const struct ownership *ownership, const struct destination *destination);

void partition_hold(struct broker *broker, slot_set slots);

/* The slots that could not change owner now without some client noticing. */
slot_set partition_busy_slots(const struct broker *broker);

/* The part of those that no short wait would free. */
slot_set partition_pinned_slots(const struct broker *broker);

/* Begins to serve slots whose entries are loaded. */
void partition_serve(struct broker *broker, slot_set slots);

/* Ends each session that keeps a slot busy. */
void partition_expel_sessions(struct broker *broker, const struct status *reason);

/*
 * Forgets what is in those slots, and stores all that their next owner needs. No session may keep
 * one busy. Their consumers are cancelled with STATUS_UNAVAILABLE, which has no other cause.
 */
void partition_release(struct broker *broker, slot_set slots);

/* Takes in a change to a shared record. False on damage. */
bool partition_follow(struct broker *broker, const struct record *record, bool deleted, bool own);

/* Keeps it or, if it is deleted, drops it. Gives what it keeps. */
struct pending_record *pending_records_put(struct pending_records *records,
					   const struct record *record, bool deleted);
void pending_records_drop(struct pending_records *records, struct pending_record *pending);
