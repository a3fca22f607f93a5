/*
 * The coordinator's side of two-phase commit; see broker/partition/two_phase_commit.h. Loop thread.
 *
 * The coordinator sends FRAME_PREPARE to each participant and collects the votes. It then stores
 * the records of all participants, and a decision for each, in one database transaction. The store
 * refuses that transaction if a participant's node has lost its lease or has raised its fence
 * counter since it voted.
 */
#pragma once

#include "broker/session/transaction.h"
#include "cluster/sync/changelog_sync.h"

struct coordinator {
	struct peers *peers;
	struct changelog_sync *changelog_sync;
	struct list rounds; /* the prepare rounds that wait for votes */
	struct id_map rounds_by_number;
	uint64_t last_round_number;
};

void coordinator_init(struct coordinator *coordinator, struct changelog_sync *changelog_sync);
void coordinator_free(struct coordinator *coordinator);

/* Starts the transaction's prepare round, unless it has one. */
void coordinator_prepare(struct coordinator *coordinator, struct transaction *transaction);

/* Call when a distributed transaction ends. Aborts its participants, unless they are stored. */
void coordinator_release(struct coordinator *coordinator, struct transaction *transaction,
			 const char *cause, enum return_to return_to);

void coordinator_receive_vote(struct coordinator *coordinator, struct peer *peer,
			      const struct frame *vote);

/* Rolls back every transaction that waits for votes and has a participant on that node. */
void coordinator_on_peer_lost(struct coordinator *coordinator, const struct peer *lost);
