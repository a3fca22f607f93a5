/*
 * The broker's side of partitioning: takes over slots, releases them, and applies the changes that
 * other nodes make. Loop thread. Only the node that serves a slot holds its entries; see
 * runtime/ownership.h.
 */
#pragma once

#include "broker/partition/pending_records.h"
#include "broker/runtime/broker_state.h"

struct partition {
	struct pending_records outbox_records;
	struct pending_records decisions;
	struct list outbox_batches; /* to be written into the journal's open batch */
	struct id_map outbox_batches_by_queue;
};

void partition_init(struct broker *broker);
void partition_free(struct broker *broker);

/* Stops delivery from `slots`, and resumes it from all others. */
void partition_suspend_delivery(struct broker *broker, slot_set slots);

/* The served slots that could not change owner now without some client noticing. */
slot_set partition_busy_slots(const struct broker *broker);

/*
 * The busy slots that a short wait would not free: those with a job, a prepared branch or a
 * non-durable subscription.
 */
slot_set partition_pinned_slots(const struct broker *broker);

/* Starts to serve slots. Their entries must have been loaded. */
void partition_serve(struct broker *broker, slot_set slots);

/* Terminates each session that keeps a slot busy, and finishes the pending commits. */
void partition_terminate_sessions(struct broker *broker, const struct status *reason);

/*
 * Stores all that the next owner of `slots` needs, and drops their state from memory. No session
 * may keep one of them busy. Their consumers are cancelled with STATUS_UNAVAILABLE, a code that no
 * other cancellation uses.
 */
void partition_release(struct broker *broker, slot_set slots);

/*
 * Applies a change to a shared record from the changelog. `own` is true if this node made the
 * change. False if the record is damaged.
 */
bool partition_apply_change(struct broker *broker, const struct record *record, bool deleted,
			    bool own);
