/*
 * Fencing: how a cluster's store refuses a commit that rests on authority which has since been
 * lost. Any thread. The store makes both checks inside the commit, so no clock is involved.
 *
 * The epoch fences a node's own commits. Each lease has an epoch, its fencing token, which is never
 * issued twice; see lease_port.h. Every commit checks that its node's epoch is still live. So a
 * node that was frozen or cut off can store nothing after another has taken over its slots.
 *
 * The fence counter fences commits that are made on a node's behalf. In a two-phase commit, each
 * participant hands its prepared records to the coordinator, which stores all of them with its
 * decision in one batch. A participant that loses its link to the coordinator cannot tell whether
 * that batch is still to come. So it raises the fence counter of its own lease. Once the rise is
 * stored, the coordinator's batch either was stored before it or will be refused, and the changelog
 * shows which.
 */
#pragma once

#include <stdint.h>

/*
 * A condition on a batch: the lease with this epoch is live, and still has this fence counter. A
 * participant reports both values when it prepares.
 */
struct fence {
	uint64_t epoch;
	uint64_t fence_counter;
};
