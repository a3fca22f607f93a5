#include "broker/runtime/send_budget.h"

enum {
	/* Waking a sender that must then wait again is work too. */
	WAKES_PER_TURN = 256
};

void send_budget_init(struct send_budget *budget)
{
	*budget = (struct send_budget){.turn = 1};
	list_init(&budget->unserved);
	list_init(&budget->served);
}

bool send_budget_allows(struct send_budget *budget, size_t units,
			const struct send_account *account, struct task *resume)
{
	bool was_served = account->last_turn == budget->turn;

	if (!units || budget->used < (was_served ? units : 2 * units))
		return true;
	scheduler_sleep_in(was_served ? &budget->served : &budget->unserved, resume);
	return false;
}

void send_budget_charge(struct send_budget *budget, struct send_account *account, size_t fan_out)
{
	account->last_turn = budget->turn;
	budget->used += MAX(fan_out, 1);
}

void send_budget_renew(struct send_budget *budget, struct scheduler *scheduler)
{
	budget->turn++;
	budget->used = budget->commit_units = 0;
	list_append_all(&budget->unserved, &budget->served);
	for (size_t woken = 0; woken < WAKES_PER_TURN && !list_empty(&budget->unserved); woken++)
		scheduler_wake(scheduler, list_take(&budget->unserved, struct task, link));
}
