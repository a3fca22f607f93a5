/*
 * A pending commit: a transaction that has committed, and is applied in later turns of the loop.
 * Loop thread. A large commit is applied in slices. A small one is only put off, while the turn has
 * had its share of commits, and is then applied whole.
 *
 * Order. The commit first reserves a range of positions in every queue that it can reach, so
 * whatever is sent later comes after it.
 *
 * Isolation. Consumers and scans stop at a reserved range, and a queue's published sums leave out
 * what the commit has done. The commit publishes all its ranges in one step, at its end.
 *
 * Durability. Before it changes any queue, a commit that spans batches stores its persistent sends
 * as records, and then a RECORD_COMMIT, which is its commit point. Recovery deletes the sends that
 * no such record names, and resumes the rest. Applying a send deletes its record in the same batch.
 */
#pragma once

#include "base/fields.h"
#include "broker/session/transaction.h"

struct commit_range {
	struct reserved_range range;
	uint64_t queue_id;
};

struct pending_commit {
	struct link link; /* in `sessions->pending_commits` */
	struct task task;
	struct transaction *transaction;

	struct session *session; /* NULL if none waits for the commit */
	struct link in_session;
	struct list requests; /* the session's answers, which are held until the commit ends */

	ARRAY_OF(struct commit_range *) ranges;
	struct id_map ranges_by_queue;
	struct load_map acknowledged; /* the commit's part of each queue's `pending.acknowledged` */

	bool is_sliced;
	bool must_be_stored; /* it has yet to store its RECORD_COMMIT */
	slot_set slot_bit;   /* of the slot that its records belong to, or 0 if it has none */
	uint64_t id;         /* of its RECORD_COMMIT; ids rise in the order of the ranges */
	bool is_stored;
	id_set send_record_ids; /* of all its stored sends, until the RECORD_COMMIT is written */

	/* How many of the transaction's steps are done. */
	size_t stored_sends;
	size_t applied_held;
	size_t applied_sends;
};

/*
 * Takes over a transaction that is committing, with the send records of its branch. False if the
 * caller is to apply the transaction at once. `session` may be NULL.
 */
bool pending_commit_start(struct transaction *transaction, struct session *session);

/*
 * Takes a request whose answer must follow the session's pending commits. False if there is none.
 */
bool pending_commits_hold_answer(struct session *session, struct request *request);

/* Call when a session ends. Its pending commits go on without it. */
void pending_commits_leave(struct session *session);

/* Whether a sliced commit has sends that name the destination, or that can reach its queues. */
bool pending_commits_fill(const struct destination *destination);

/* The slots that must stay on this node until the pending commits have ended. */
slot_set pending_commits_slots(const struct broker *broker);

/* Applies every pending commit in this turn. */
void pending_commits_finish(struct broker *broker);

/* Drops the pending commits from memory, and changes nothing that is stored. */
void pending_commits_free(struct broker *broker);

/* For pending_commit_record.c. */
NEVER_NULL struct pending_commit *pending_commit_create(struct transaction *transaction,
							uint64_t id);
void pending_commit_reserve(struct pending_commit *commit, struct queue *queue,
			    uint64_t first_position, uint64_t count);
void pending_commit_count_acknowledged(struct pending_commit *commit, struct queue *queue,
				       struct load load);

/* Defined in pending_commit_record.c. */

void pending_commit_save_send(struct pending_commit *commit, struct enqueue *enqueue);
void pending_commit_save(struct pending_commit *commit);

/* Restores a RECORD_COMMIT, unless it belongs to none of `slots`. False if it is damaged. */
bool pending_commit_restore(struct broker *broker, const struct record *record, slot_set slots);

/*
 * Restores a RECORD_UNAPPLIED_SEND into its pending commit, or else into its branch. Call once both
 * kinds are restored. False if the record is damaged.
 */
bool unapplied_send_restore(struct broker *broker, const struct record *record, slot_set slots);

/* Call once the sends of `slots` are restored. */
void pending_commits_resume(struct broker *broker, slot_set slots);
