#include "cluster/membership/lease_keeper.h"

#include <inttypes.h>

#include "broker/partition/partition.h"
#include "cluster/membership/node_info.h"

static bool is_overdue(const struct lease_keeper *keeper, const struct lease_row *lease)
{
	const struct lease_watch *watch = &keeper->membership->watches[lease->node_index];

	return lease->live && lease->epoch != local_node_epoch(keeper->local) &&
	       keeper->renewed_ms - watch->renewal_seen_ms >=
		       node_info_decode(blob_slice(lease->node_info)).lease_ms;
}

/* A draining node claims slots only if no other node would. */
static bool should_claim_slots(const struct lease_keeper *keeper)
{
	const struct local_node *local = keeper->local;
	bool another_would = false;
	slot_set owned = 0;

	array_each(lease, &keeper->membership->leases) {
		owned |= lease->slots;
		another_would |=
			lease->live && !lease->draining && lease->epoch != local_node_epoch(local);
	}
	return keeper->membership->leases.count && owned != ALL_SLOTS && !local->stopping &&
	       !(local->draining && another_would);
}

/* A poll carries one action. In order of priority: transfer, revoke, claim, forget. */
static void choose_action(struct lease_keeper *keeper, struct lease_poll *poll)
{
	if (keeper->handlers->next_transfer(keeper, poll))
		return;
	array_each(lease, &keeper->membership->leases) {
		if (is_overdue(keeper, lease)) {
			poll->action = LEASE_REVOKE;
			poll->epoch = lease->epoch;
			poll->renewals = lease->renewals;
			return;
		}
	}
	poll->epoch = keeper->forget_epoch;
	poll->action = should_claim_slots(keeper) ? LEASE_CLAIM_SLOTS
		       : poll->epoch              ? LEASE_FORGET
						  : LEASE_ACTION_NONE;
}

static void apply_changelog(struct lease_keeper *keeper, const struct lease_poll *poll)
{
	struct broker *broker = keeper->local->broker;

	array_each(change, &poll->changelog) {
		if (partition_apply_change(broker, &change->record, change->deleted,
					   change->epoch == local_node_epoch(keeper->local)))
			continue;
		status_set(&broker->failure, STATUS_DAMAGED,
			   "Another node's change to record %" PRIu64 " makes no sense here; "
			   "start this node again, with the version that the others have.",
			   change->record.id);
		broker->phase = BROKER_FAILED;
		return;
	}
	keeper->changelog_number = poll->changelog_number;
}

static void apply_poll(struct lease_keeper *keeper, struct lease_poll *poll)
{
	int64_t lease_ms = keeper->local->lease_ms;
	struct lease_changes changes = {.acted = poll->action != LEASE_ACTION_NONE};

	/* While this node could not poll, the others may have been unable to renew as well. */
	bool had_gap = keeper->poll_ms - keeper->renewed_ms > lease_ms / 2;

	changes.has_new_epoch = membership_update(keeper->membership, poll, had_gap);
	keeper->renewed_ms = keeper->poll_ms;
	keeper->valid_until_ms = keeper->poll_ms + lease_ms * 9 / 10;
	apply_changelog(keeper, poll);
	lease_keeper_check_lapse(keeper);
	changes.addresses_changed = membership_update_addresses(keeper->membership);
	keeper->handlers->polled(keeper, changes);
}

static void start_poll(struct lease_keeper *keeper);

static void on_poll_done(struct lease_poll *poll)
{
	struct lease_keeper *keeper = CONTAINER_OF(poll, struct lease_keeper, poll);
	struct lease_poll next = {0};

	if (poll->answered) {
		apply_poll(keeper, poll);
		choose_action(keeper, &next);
	}
	lease_poll_clear(poll);
	keeper->polling = false;

	/* An action that has had no effect is repeated only at the next tick. */
	bool has_new_action = next.action != LEASE_ACTION_NONE &&
			      (next.action != poll->action || next.epoch != poll->epoch);

	if (poll->answered && (keeper->poll_wanted || has_new_action))
		start_poll(keeper);
}

static void start_poll(struct lease_keeper *keeper)
{
	const struct local_node *local = keeper->local;

	keeper->poll = (struct lease_poll){.done = on_poll_done,
					   .draining = local->draining,
					   .changelog_number = keeper->changelog_number};
	choose_action(keeper, &keeper->poll);
	keeper->polling = true;
	keeper->poll_wanted = false;
	keeper->poll_ms = local_node_now_ms(local);
	local->lease_port->poll(local->lease_port, &keeper->poll);
}

void lease_keeper_poll_soon(struct lease_keeper *keeper)
{
	keeper->poll_wanted = true;
	if (!keeper->polling && !keeper->local->store->outage)
		start_poll(keeper);
}

struct extra_renewal {
	struct lease_poll poll;
	struct lease_keeper *keeper;
};

static void on_extra_renewal_done(struct lease_poll *poll)
{
	struct extra_renewal *renewal = CONTAINER_OF(poll, struct extra_renewal, poll);

	renewal->keeper->extra_renewals--;
	lease_poll_clear(poll);
	free(renewal);
}

bool lease_keeper_renew_in_turn(struct lease_keeper *keeper, int64_t now_ms)
{
	const struct local_node *local = keeper->local;
	int64_t since_ms = MAX(local_node_now_ms(local), keeper->extra_renewal_ms);

	if (now_ms - since_ms < local_node_tick_ms(local))
		return false;

	struct extra_renewal *renewal = NEW(struct extra_renewal);

	*renewal = (struct extra_renewal){.poll = {.done = on_extra_renewal_done,
						   .draining = local->draining,
						   .changelog_number = keeper->changelog_number},
					  .keeper = keeper};
	keeper->extra_renewal_ms = now_ms;
	keeper->extra_renewals++;
	local->lease_port->poll(local->lease_port, &renewal->poll);
	return true;
}

void lease_keeper_check_lapse(struct lease_keeper *keeper)
{
	struct local_node *local = keeper->local;
	bool lapsed = local_node_now_ms(local) >= keeper->valid_until_ms;

	if (lapsed == local->lease_lapsed)
		return;
	if (lapsed)
		log_event(local->log, LOG_WARNING,
			  "This node has not renewed its lease in time, and serves nothing until "
			  "it has.");
	local->lease_lapsed = lapsed;
	keeper->handlers->lapse_changed(keeper);
}

static size_t tick(struct task *task)
{
	struct lease_keeper *keeper = CONTAINER_OF(task, struct lease_keeper, tick);
	const struct local_node *local = keeper->local;

	if (!keeper->polling)
		start_poll(keeper);
	keeper->handlers->tick(keeper);
	scheduler_wake_at(&local->broker->scheduler, task,
			  local_node_now_ms(local) + local_node_tick_ms(local));
	return 0;
}

void lease_keeper_start(struct lease_keeper *keeper)
{
	struct broker *broker = keeper->local->broker;

	keeper->changelog_number = broker->ownership.changelog_number;
	keeper->tick.run = tick;
	scheduler_wake(&broker->scheduler, &keeper->tick);
}

void lease_keeper_stop(struct lease_keeper *keeper)
{
	scheduler_cancel(&keeper->local->broker->scheduler, &keeper->tick);
	lease_poll_clear(&keeper->poll);
}
