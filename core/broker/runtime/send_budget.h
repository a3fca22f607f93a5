/*
 * Bounds the work that sends do in one turn of the loop, and shares it among the senders. Loop
 * thread. A send costs one unit for each queue that it reaches.
 *
 * Once a turn's units are spent, senders wait for a later turn, and take turns in order. As many
 * units again are kept for each sender's first send of the turn, so that an occasional sender need
 * not wait for the busy ones.
 */
#pragma once

#include "broker/runtime/scheduler.h"

enum {
	SEND_BUDGET_UNITS = 2 * TURN_UNITS
};

struct send_budget {
	uint64_t turn; /* counts from 1 */
	size_t used;
	size_t commit_units;  /* of the commits that were applied at once; see pending_commit.h */
	struct list unserved; /* the tasks of waiting senders, first in line first */
	struct list served;   /* the tasks of those that sent in this turn before they waited */
};

/* One sender's use of a budget. Starts zeroed. */
struct send_account {
	uint64_t last_turn; /* in which it sent */
};

void send_budget_init(struct send_budget *budget);

/*
 * Whether the sender may send in a turn of `units`, where 0 means no limit. If not, `resume` is
 * woken in a later turn.
 */
bool send_budget_allows(struct send_budget *budget, size_t units,
			const struct send_account *account, struct task *resume);

void send_budget_charge(struct send_budget *budget, struct send_account *account, size_t fan_out);

/* Starts the next turn, and wakes the senders that are first in line. */
void send_budget_renew(struct send_budget *budget, struct scheduler *scheduler);

static inline bool send_budget_has_waiters(const struct send_budget *budget)
{
	return !list_empty(&budget->unserved) || !list_empty(&budget->served);
}
