/*
 * Takes on slots and gives them up, and applies the changes that other nodes make. Loop thread.
 * See runtime/ownership.h for which slots a broker serves.
 */
#pragma once

#include "broker/runtime/broker_state.h"

/* Records that every node keeps as they are, until their owner has dealt with them. */
struct pending_records {
	struct list all; /* oldest first */
	struct id_map by_id;
};

struct pending_record {
	struct link link;
	struct record record;
};

struct partition {
	struct pending_records outbox_records;
	struct pending_records decisions;
	struct list outbox_batches; /* that the open batch of the journal will hold */
	struct id_map outbox_batches_by_queue;
};

void partition_init(struct broker *broker);
void partition_free(struct broker *broker);

/* Delivers nothing more from those slots, and resumes delivery from all others. */
void partition_suspend_delivery(struct broker *broker, slot_set slots);

/* The slots that could not change owner now without some client noticing. */
slot_set partition_busy_slots(const struct broker *broker);

/* The part of those that no short wait would free. */
slot_set partition_pinned_slots(const struct broker *broker);

/* Begins to serve slots whose entries are loaded. */
void partition_serve(struct broker *broker, slot_set slots);

/* Ends each session that keeps a slot busy. */
void partition_terminate_sessions(struct broker *broker, const struct status *reason);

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
