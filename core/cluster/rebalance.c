/*
 * Takes up the slots that this node is given, and hands on those that another should have.
 *
 * Each slot ranks the nodes by a hash, so all work out the same owner, and a node that comes or
 * goes moves only its own share. A slot is handed on at a moment when no client would notice. Only
 * a drain does not wait for that: what is still busy then goes to one heir, all together, as it
 * would after a failure, since a transaction may reach over several slots.
 */
#include "base/quick_hash.h"
#include "broker/recovery.h"
#include "cluster/state.h"

enum {
	HOLD_MS = 300,
	POLL_MS = 5,
	FIRST_BACKOFF_MS = 1000,
	LONGEST_BACKOFF_MS = 5 * 60 * 1000,
};

static bool may_inherit(const struct cluster *cluster, const struct lease_row *lease)
{
	const struct peer *peer = peers_find(cluster, lease->epoch);

	return lease->live && peer && !peer->draining;
}

/* The seat, or -1 if every node is drained. */
static int preferred_owner(const struct cluster *cluster, unsigned slot)
{
	uint64_t best_rank = 0;
	int best = -1;

	array_each(lease, &cluster->leases) {
		uint64_t rank = quick_hash(slice_of(lease->name), slot);

		if (may_inherit(cluster, lease) && rank >= best_rank) {
			best = (int)lease->node_index;
			best_rank = rank;
		}
	}
	return best;
}

bool cluster_can_transfer_slots(const struct cluster *cluster)
{
	array_each(lease, &cluster->leases)
		if (lease->epoch != cluster->lease_port->epoch && may_inherit(cluster, lease))
			return true;
	return false;
}

slot_set balance_open_slots(const struct cluster *cluster)
{
	const struct balance *balance = &cluster->balance;

	return cluster->broker->ownership.served &
	       ~(balance->stage > TRANSFER_HOLDING ? balance->moving : 0);
}

static void tell_slots(const struct cluster *cluster)
{
	cluster->options.follow_slots(cluster->options.context, balance_open_slots(cluster));
}

static void enter(struct cluster *cluster, enum transfer_stage stage)
{
	cluster->balance.stage = stage;
	if (stage == TRANSFER_NONE) {
		cluster->balance.moving = 0;
		tell_slots(cluster);
	}
	peers_announce(cluster);
}

static void keep(struct balance *balance, slot_set slots)
{
	balance->moving &= ~slots;
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		balance->plan[node_index] &= ~slots;
}

static void on_adopted(struct request *request, const struct status *refusal)
{
	struct cluster *cluster = CONTAINER_OF(request, struct cluster, balance.adoption);
	slot_set come = cluster->balance.adopting;

	cluster->balance.adopting = 0;
	if (refusal)
		return;
	log_event(cluster->options.log, LOG_INFO,
		  "This node has taken up %u slots, and serves %u of %d.", slots_count(come),
		  slots_count(cluster->broker->ownership.served), SLOT_COUNT);
	tell_slots(cluster);
	peers_announce(cluster);
	balance_try_again(cluster);
}

static void plan(struct cluster *cluster)
{
	struct balance *balance = &cluster->balance;
	slot_set served = cluster->broker->ownership.served;

	keep(balance, ALL_SLOTS);
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++) {
		int heir = served & slot_bit(slot) ? preferred_owner(cluster, slot) : -1;

		if (heir >= 0 && (unsigned)heir != cluster->lease_port->node_index) {
			balance->plan[heir] |= slot_bit(slot);
			balance->moving |= slot_bit(slot);
		}
	}
	balance->next_try_ms =
		balance->moving ? cluster_now_ms(cluster) + balance->backoff_ms : NEVER_MS;
	balance->backoff_ms = MIN(2 * balance->backoff_ms, LONGEST_BACKOFF_MS);
	if (balance->moving && !cluster->draining)
		keep(balance, partition_pinned_slots(cluster->broker));
	if (balance->moving) {
		balance->until_ms = cluster_now_ms(cluster) + HOLD_MS;
		enter(cluster, TRANSFER_HOLDING);
	}
}

static void on_waited(struct request *request, const struct status *refusal)
{
	(void)refusal;
	balance_wake(CONTAINER_OF(request, struct cluster, balance.waiting));
}

static void hold(struct cluster *cluster)
{
	struct balance *balance = &cluster->balance;
	slot_set busy = partition_busy_slots(cluster->broker) & balance->moving;

	if (busy & ~partition_pinned_slots(cluster->broker) &&
	    cluster_now_ms(cluster) < balance->until_ms)
		return;
	if (!cluster->draining)
		keep(balance, busy);
	enter(cluster, TRANSFER_ANNOUNCING);
	cluster_barrier(cluster, &balance->waiting);
}

/* Whatever is busy reaches only slots that are served here, and a drain moves all of those. */
static void unite_busy(struct balance *balance, slot_set busy)
{
	unsigned heir = 0;

	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		if (slots_count(balance->plan[node_index] & busy) >
		    slots_count(balance->plan[heir] & busy))
			heir = node_index;
	keep(balance, busy);
	balance->plan[heir] |= busy;
	balance->moving |= busy;
}

static bool is_forced(const struct cluster *cluster)
{
	return cluster->draining && cluster->balance.moving == cluster->broker->ownership.served;
}

static void release(struct cluster *cluster)
{
	struct balance *balance = &cluster->balance;
	struct broker *broker = cluster->broker;
	struct status reason;

	if (is_forced(cluster)) {
		status_set(
			&reason, STATUS_UNAVAILABLE,
			"A node that this connection was using is being drained; connect again.");
		tell_slots(cluster);
		partition_terminate_sessions(broker, &reason);
		if (parts_in_doubt(cluster))
			return;
		unite_busy(balance, partition_busy_slots(broker));
	} else {
		keep(balance, partition_busy_slots(broker));
		tell_slots(cluster);
	}
	partition_release(broker, balance->moving);
	enter(cluster, TRANSFER_STORING);
	journal_await(&broker->journal, &balance->waiting);
}

bool balance_next_gift(const struct cluster *cluster, struct lease_poll *look)
{
	const struct balance *balance = &cluster->balance;

	for (unsigned node_index = 0; balance->stage == TRANSFER_GIVING && node_index < MAX_NODES;
	     node_index++) {
		if (balance->plan[node_index] & roster_owned(cluster)) {
			look->action = LEASE_TRANSFER_SLOTS;
			look->epoch = cluster->seats[node_index].epoch;
			look->slots = balance->plan[node_index];
			return true;
		}
	}
	return false;
}

static void hand_on(struct cluster *cluster)
{
	struct balance *balance = &cluster->balance;

	if (balance->stage == TRANSFER_HOLDING)
		hold(cluster);
	if (link_listed(&balance->waiting.link))
		return;
	if (balance->stage == TRANSFER_ANNOUNCING)
		release(cluster);
	if (balance->stage == TRANSFER_STORING && !link_listed(&balance->waiting.link)) {
		enter(cluster, TRANSFER_GIVING);
		roster_want_look(cluster);
	}
	if (balance->stage != TRANSFER_GIVING)
		return;
	/* One that comes back to this node later is not to be given again. */
	keep(balance, ~roster_owned(cluster));
	if (!balance->moving)
		enter(cluster, TRANSFER_NONE);
}

static bool is_served_by_others(const struct cluster *cluster)
{
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		if (!cluster->servers[slot])
			return false;
	return true;
}

static void answer_drains(struct cluster *cluster)
{
	struct status refusal = {0};

	if (!cluster->draining)
		status_set(&refusal, STATUS_WRONG_STATE,
			   "The node was resumed before it was drained.");
	else if (roster_owned(cluster) && !cluster_can_transfer_slots(cluster))
		status_set(&refusal, STATUS_WRONG_STATE,
			   "No other node is left to take its destinations; start or resume one.");
	else if (roster_owned(cluster) ||
		 (!cluster->stopping && cluster_can_transfer_slots(cluster) &&
		  !is_served_by_others(cluster)))
		return;
	for (struct request *request;
	     (request = list_take(&cluster->balance.drains, struct request, link));)
		request->done(request, refusal.code ? &refusal : NULL);
}

static size_t run(struct task *task)
{
	struct cluster *cluster = CONTAINER_OF(task, struct cluster, balance.task);
	struct balance *balance = &cluster->balance;
	struct broker *broker = cluster->broker;

	if (balance->adopting || broker->phase != BROKER_SERVING)
		return 0;
	if (balance->stage != TRANSFER_NONE)
		hand_on(cluster);
	if (balance->stage == TRANSFER_NONE && !cluster->lapsed) {
		balance->adopting = roster_owned(cluster) & ~broker->ownership.served;
		if (balance->adopting)
			recovery_load_slots(broker, balance->adopting, &balance->adoption);
		else if (cluster_now_ms(cluster) >= balance->next_try_ms)
			plan(cluster);
	}
	if (balance->stage == TRANSFER_NONE && !balance->adopting)
		answer_drains(cluster);
	if (balance->stage != TRANSFER_NONE || !list_empty(&balance->drains))
		scheduler_wake_at(&broker->scheduler, task, cluster_now_ms(cluster) + POLL_MS);
	return 0;
}

void balance_wake(struct cluster *cluster)
{
	scheduler_wake(&cluster->broker->scheduler, &cluster->balance.task);
}

/* After the nodes have changed. */
void balance_try_again(struct cluster *cluster)
{
	cluster->balance.next_try_ms = 0;
	cluster->balance.backoff_ms = FIRST_BACKOFF_MS;
	balance_wake(cluster);
}

void balance_start(struct cluster *cluster)
{
	cluster->balance.task.run = run;
	cluster->balance.waiting.done = on_waited;
	cluster->balance.adoption.done = on_adopted;
	balance_try_again(cluster);
}

void cluster_drain(struct cluster *cluster, struct request *request)
{
	struct status reason;

	cluster->draining = true;
	cluster_accepts_clients(cluster, &reason);
	proxies_terminate(cluster, &reason);
	list_append(&cluster->balance.drains, &request->link);
	peers_announce(cluster);
	balance_try_again(cluster);
}

void cluster_resume(struct cluster *cluster)
{
	cluster->draining = false;
	peers_announce(cluster);
	balance_try_again(cluster);
}
