/*
 * Resolves participants that are in doubt when a link is lost. Loop thread.
 *
 * A participant is in doubt from its vote until its node reads the decision. Each vote carries the
 * node's fence counter, and the store accepts a coordinator's commit only while that counter is
 * unchanged. When a link is lost, the node raises its counter, after which no earlier vote can be
 * stored. It then reads the changelog up to that point. A participant that still has no decision
 * will never get one, and is rolled back. For the store's side, see broker/ports/fencing.h.
 */
#pragma once

#include "broker/session/branch.h"
#include "cluster/sync/changelog_sync.h"

struct fencing {
	const struct local_node *local;
	struct changelog_sync *changelog_sync;
	uint64_t counter;
};

/* Whether the branch is a participant that has voted, and whose decision is not known. */
bool fencing_is_in_doubt(const struct branch *branch);
bool fencing_any_in_doubt(const struct broker *broker);

/* Raises the fence counter, if any participant is in doubt. */
void fencing_on_peer_lost(struct fencing *fencing);
