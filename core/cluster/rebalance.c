#include "cluster/rebalance.h"

#include "base/quick_hash.h"
#include "broker/partition/partition.h"
#include "broker/recovery.h"
#include "cluster/two_phase_commit/fencing.h"

enum {
	QUIESCE_MS = 300,
	RECHECK_MS = 5,
	FIRST_BACKOFF_MS = 1000,
	LONGEST_BACKOFF_MS = 5 * 60 * 1000,
};

static slot_set served_slots(const struct rebalance *rebalance)
{
	return rebalance->local->broker->ownership.served;
}

/* The slots that this node takes calls for. */
static slot_set open_slots(const struct rebalance *rebalance)
{
	return served_slots(rebalance) &
	       ~(rebalance->stage > TRANSFER_QUIESCING ? rebalance->moving : 0);
}

static bool may_own_slots(const struct rebalance *rebalance, const struct lease_row *lease)
{
	const struct peer *peer = peers_find(rebalance->routing->peers, lease->epoch);

	return lease->live && peer && !peer->draining;
}

/* Returns a node index, or -1 if every node is draining. */
static int preferred_owner(const struct rebalance *rebalance, unsigned slot)
{
	uint64_t best_rank = 0;
	int best = -1;

	array_each(lease, &rebalance->membership->leases) {
		uint64_t rank = quick_hash(slice_of(lease->name), slot);

		if (may_own_slots(rebalance, lease) && rank >= best_rank) {
			best = (int)lease->node_index;
			best_rank = rank;
		}
	}
	return best;
}

bool rebalance_has_new_owner(const struct rebalance *rebalance)
{
	array_each(lease, &rebalance->membership->leases)
		if (lease->epoch != local_node_epoch(rebalance->local) &&
		    may_own_slots(rebalance, lease))
			return true;
	return false;
}

void rebalance_announce(struct rebalance *rebalance)
{
	bool lapsed = rebalance->local->lease_lapsed;
	slot_set slots = lapsed ? 0 : open_slots(rebalance);

	partition_suspend_delivery(rebalance->local->broker,
				   lapsed ? ALL_SLOTS : rebalance->moving);
	if (routing_announce(rebalance->routing, slots))
		rebalance->handlers->routes_changed(rebalance);
}

static void report_slots(struct rebalance *rebalance)
{
	rebalance->handlers->slots_changed(rebalance, open_slots(rebalance));
}

static void enter_stage(struct rebalance *rebalance, enum transfer_stage stage)
{
	rebalance->stage = stage;
	if (stage == TRANSFER_NONE) {
		rebalance->moving = 0;
		report_slots(rebalance);
	}
	rebalance_announce(rebalance);
}

static void remove_from_plan(struct rebalance *rebalance, slot_set slots)
{
	rebalance->moving &= ~slots;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		rebalance->plan[node_index] &= ~slots;
}

static void on_loaded(struct request *request, const struct status *refusal)
{
	struct rebalance *rebalance = CONTAINER_OF(request, struct rebalance, load_request);
	slot_set loaded = rebalance->loading;

	rebalance->loading = 0;
	if (refusal)
		return;
	log_event(rebalance->local->log, LOG_INFO,
		  "This node has taken up %u slots, and serves %u of %d.", slots_count(loaded),
		  slots_count(served_slots(rebalance)), SLOT_COUNT);
	report_slots(rebalance);
	rebalance_announce(rebalance);
	rebalance_replan(rebalance);
}

/* Starts a transfer, if another node should own any slot that this node serves. */
static void make_plan(struct rebalance *rebalance)
{
	const struct local_node *local = rebalance->local;
	slot_set served = served_slots(rebalance);

	remove_from_plan(rebalance, ALL_SLOTS);
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
		int owner = served & slot_bit(slot) ? preferred_owner(rebalance, slot) : -1;

		if (owner >= 0 && (unsigned)owner != local_node_index(local)) {
			rebalance->plan[owner] |= slot_bit(slot);
			rebalance->moving |= slot_bit(slot);
		}
	}
	rebalance->next_plan_ms =
		rebalance->moving ? local_node_now_ms(local) + rebalance->backoff_ms : NEVER_MS;
	rebalance->backoff_ms = MIN(2 * rebalance->backoff_ms, LONGEST_BACKOFF_MS);
	if (rebalance->moving && !local->draining)
		remove_from_plan(rebalance, partition_pinned_slots(local->broker));
	if (rebalance->moving) {
		rebalance->quiesce_until_ms = local_node_now_ms(local) + QUIESCE_MS;
		enter_stage(rebalance, TRANSFER_QUIESCING);
	}
}

static void on_stage_wait_done(struct request *request, const struct status *refusal)
{
	(void)refusal;
	rebalance_wake(CONTAINER_OF(request, struct rebalance, stage_wait));
}

/* Withdraws the routes, once the moving slots are idle or waiting for that is of no more use. */
static void finish_quiescing(struct rebalance *rebalance)
{
	const struct local_node *local = rebalance->local;
	slot_set busy = partition_busy_slots(local->broker) & rebalance->moving;

	if (busy & ~partition_pinned_slots(local->broker) &&
	    local_node_now_ms(local) < rebalance->quiesce_until_ms)
		return;
	if (!local->draining)
		remove_from_plan(rebalance, busy);
	enter_stage(rebalance, TRANSFER_UNROUTING);
	barrier_start(rebalance->barriers, &rebalance->stage_wait);
}

/* Plans all the busy slots for the node that was to get the most of them. */
static void keep_together(struct rebalance *rebalance, slot_set busy)
{
	unsigned owner = 0;

	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (slots_count(rebalance->plan[node_index] & busy) >
		    slots_count(rebalance->plan[owner] & busy))
			owner = node_index;
	remove_from_plan(rebalance, busy);
	rebalance->plan[owner] |= busy;
	rebalance->moving |= busy;
}

/* Busy slots can be moved only if all slots move, since the work in them may reach any other. */
static bool moves_busy_slots(const struct rebalance *rebalance)
{
	return rebalance->local->draining && rebalance->moving == served_slots(rebalance);
}

/* In a drain, this is repeated until no participant is in doubt. */
static void release_slots(struct rebalance *rebalance)
{
	struct broker *broker = rebalance->local->broker;
	struct status reason;

	if (moves_busy_slots(rebalance)) {
		status_set(
			&reason, STATUS_UNAVAILABLE,
			"A node that this connection was using is being drained; connect again.");
		report_slots(rebalance);
		partition_terminate_sessions(broker, &reason);
		if (fencing_any_in_doubt(broker))
			return;
		keep_together(rebalance, partition_busy_slots(broker));
	} else {
		remove_from_plan(rebalance, partition_busy_slots(broker));
		report_slots(rebalance);
	}
	partition_release(broker, rebalance->moving);
	enter_stage(rebalance, TRANSFER_STORING);
	journal_await(&broker->journal, &rebalance->stage_wait);
}

bool rebalance_next_transfer(const struct rebalance *rebalance, struct lease_poll *poll)
{
	if (rebalance->stage != TRANSFER_REASSIGNING)
		return false;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++) {
		if (rebalance->plan[node_index] & membership_own_slots(rebalance->membership)) {
			poll->action = LEASE_TRANSFER_SLOTS;
			poll->epoch = rebalance->membership->watches[node_index].epoch;
			poll->slots = rebalance->plan[node_index];
			return true;
		}
	}
	return false;
}

static void advance_transfer(struct rebalance *rebalance)
{
	if (rebalance->stage == TRANSFER_QUIESCING)
		finish_quiescing(rebalance);
	if (link_listed(&rebalance->stage_wait.link))
		return;
	if (rebalance->stage == TRANSFER_UNROUTING)
		release_slots(rebalance);
	if (rebalance->stage == TRANSFER_STORING && !link_listed(&rebalance->stage_wait.link)) {
		enter_stage(rebalance, TRANSFER_REASSIGNING);
		lease_keeper_poll_soon(rebalance->keeper);
	}
	if (rebalance->stage != TRANSFER_REASSIGNING)
		return;
	/* A slot leaves the plan once it is reassigned, in case it later returns to this node. */
	remove_from_plan(rebalance, ~membership_own_slots(rebalance->membership));
	if (!rebalance->moving)
		enter_stage(rebalance, TRANSFER_NONE);
}

static bool all_slots_routed(const struct rebalance *rebalance)
{
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		if (routing_node_of_slot(rebalance->routing, slot) < 0)
			return false;
	return true;
}

/* Unless this node is stopping, a drain also waits for the new owners to begin serving. */
static void answer_drains_if_done(struct rebalance *rebalance)
{
	const struct local_node *local = rebalance->local;
	bool owns_slots = membership_own_slots(rebalance->membership) != 0;
	bool has_new_owner = rebalance_has_new_owner(rebalance);
	struct status refusal = {0};

	if (!local->draining)
		status_set(&refusal, STATUS_WRONG_STATE,
			   "The node was resumed before it was drained.");
	else if (owns_slots && !has_new_owner)
		status_set(&refusal, STATUS_WRONG_STATE,
			   "No other node is left to take its destinations; start or resume one.");
	else if (owns_slots || (!local->stopping && has_new_owner && !all_slots_routed(rebalance)))
		return;
	for (struct request *request;
	     (request = list_take(&rebalance->drain_requests, struct request, link));)
		request->done(request, refusal.code ? &refusal : NULL);
}

static size_t run(struct task *task)
{
	struct rebalance *rebalance = CONTAINER_OF(task, struct rebalance, task);
	const struct local_node *local = rebalance->local;
	struct broker *broker = local->broker;

	if (rebalance->loading || broker->phase != BROKER_SERVING)
		return 0;
	if (rebalance->stage != TRANSFER_NONE)
		advance_transfer(rebalance);
	if (rebalance->stage == TRANSFER_NONE && !local->lease_lapsed) {
		rebalance->loading =
			membership_own_slots(rebalance->membership) & ~served_slots(rebalance);
		if (rebalance->loading)
			recovery_load_slots(broker, rebalance->loading, &rebalance->load_request);
		else if (local_node_now_ms(local) >= rebalance->next_plan_ms)
			make_plan(rebalance);
	}
	if (rebalance->stage == TRANSFER_NONE && !rebalance->loading)
		answer_drains_if_done(rebalance);
	if (rebalance->stage != TRANSFER_NONE || !list_empty(&rebalance->drain_requests))
		scheduler_wake_at(&broker->scheduler, task, local_node_now_ms(local) + RECHECK_MS);
	return 0;
}

void rebalance_wake(struct rebalance *rebalance)
{
	scheduler_wake(&rebalance->local->broker->scheduler, &rebalance->task);
}

void rebalance_replan(struct rebalance *rebalance)
{
	rebalance->next_plan_ms = 0;
	rebalance->backoff_ms = FIRST_BACKOFF_MS;
	rebalance_wake(rebalance);
}

void rebalance_start(struct rebalance *rebalance)
{
	rebalance->task.run = run;
	rebalance->stage_wait.done = on_stage_wait_done;
	rebalance->load_request.done = on_loaded;
	rebalance_replan(rebalance);
}

void rebalance_stop(struct rebalance *rebalance)
{
	scheduler_cancel(&rebalance->local->broker->scheduler, &rebalance->task);
}
