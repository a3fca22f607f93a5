/*
 * Keeps the lease, and watches the others'.
 *
 * No clocks are compared. A node serves only for a while after it asked to renew its lease, and
 * another ends that lease only once it has itself seen it unrenewed for longer than that while.
 */
#include <inttypes.h>

#include "cluster/state.h"

const struct lease_row *roster_lease(const struct cluster *cluster, unsigned node_index)
{
	array_each(lease, &cluster->leases)
		if (lease->node_index == node_index)
			return lease;
	return NULL;
}

/* Epochs are issued in order, so one that is below a known one would be known if it were live. */
bool roster_has_ended(const struct cluster *cluster, uint64_t epoch)
{
	bool is_known = false;

	array_each(lease, &cluster->leases) {
		if (lease->epoch == epoch)
			return !lease->live;
		is_known |= lease->epoch > epoch;
	}
	return is_known;
}

slot_set roster_owned(const struct cluster *cluster)
{
	const struct lease_row *own = roster_lease(cluster, cluster->lease_port->node_index);

	return own ? own->slots : 0;
}

static bool is_overdue(const struct cluster *cluster, const struct lease_row *lease)
{
	return lease->live && lease->epoch != cluster->lease_port->epoch &&
	       cluster->answered_ms - cluster->seats[lease->node_index].beat_seen_ms >=
		       node_info_decode(blob_slice(lease->node_info)).lease_ms;
}

/* One that is drained takes slots only if nobody else would. */
static bool should_claim(const struct cluster *cluster)
{
	bool has_willing = false;
	slot_set owned = 0;

	array_each(lease, &cluster->leases) {
		owned |= lease->slots;
		has_willing |= lease->live && !lease->draining &&
			       lease->epoch != cluster->lease_port->epoch;
	}
	return cluster->leases.count && owned != ALL_SLOTS && !cluster->stopping &&
	       !(cluster->draining && has_willing);
}

static void choose_act(struct cluster *cluster, struct lease_poll *look)
{
	if (balance_next_gift(cluster, look))
		return;
	array_each(lease, &cluster->leases) {
		if (is_overdue(cluster, lease)) {
			look->action = LEASE_REVOKE;
			look->epoch = lease->epoch;
			look->renewals = lease->renewals;
			return;
		}
	}
	look->epoch = cluster->forgotten_epoch;
	look->action = should_claim(cluster) ? LEASE_CLAIM_SLOTS
		       : look->epoch         ? LEASE_FORGET
					     : LEASE_ACTION_NONE;
}

static void add_address(struct buffer *list, struct slice address)
{
	if (address.length)
		buffer_printf(list, "%s%.*s", list->length ? "," : "", SLICE_ARGS(address));
}

/* A node that is down is listed too, since it may be back when the others are not. */
static void review_addresses(struct cluster *cluster)
{
	struct buffer plain = {0};
	struct buffer secure = {0};

	array_each(lease, &cluster->leases) {
		struct node_info card = node_info_decode(blob_slice(lease->node_info));

		add_address(&plain, card.messaging);
		add_address(&secure, card.messaging_tls);
	}

	bool changed =
		!slice_equal(buffer_slice(&plain), buffer_slice(&cluster->plain_addresses)) ||
		!slice_equal(buffer_slice(&secure), buffer_slice(&cluster->secure_addresses));

	buffer_free(&cluster->plain_addresses);
	buffer_free(&cluster->secure_addresses);
	cluster->plain_addresses = plain;
	cluster->secure_addresses = secure;
	if (changed)
		proxies_on_addresses_changed(cluster);
}

/* After a gap in its own watch, the others may have had no chance to renew either. */
static void take_leases(struct cluster *cluster, struct lease_poll *look)
{
	bool had_gap = cluster->look_ms - cluster->answered_ms > cluster->options.lease_ms / 2;
	__typeof__(cluster->leases) before = cluster->leases;

	array_each(lease, &look->leases) {
		const struct lease_row *known = roster_lease(cluster, lease->node_index);
		struct seat *node_index = &cluster->seats[lease->node_index];

		if (known && (known->epoch != lease->epoch || known->live != lease->live))
			log_event(cluster->options.log, lease->live ? LOG_INFO : LOG_WARNING,
				  "Node \"%s\" is %s.", lease->name, lease->live ? "back" : "down");
		if (node_index->epoch != lease->epoch) {
			node_index->has_warned = false;
			balance_try_again(cluster);
		}
		if (had_gap || node_index->epoch != lease->epoch ||
		    node_index->beat != lease->renewals)
			node_index->beat_seen_ms = cluster_now_ms(cluster);
		node_index->epoch = lease->epoch;
		node_index->beat = lease->renewals;
	}
	cluster->leases.items = look->leases.items;
	cluster->leases.count = look->leases.count;
	look->leases.items = before.items;
	look->leases.count = before.count;
	cluster->answered_ms = cluster->look_ms;
	cluster->valid_until_ms = cluster->look_ms + cluster->options.lease_ms * 9 / 10;
}

static void take_news(struct cluster *cluster, const struct lease_poll *look)
{
	struct broker *broker = cluster->broker;

	array_each(news, &look->changelog) {
		if (partition_apply_change(broker, &news->record, news->deleted,
					   news->epoch == cluster->lease_port->epoch))
			continue;
		status_set(&broker->failure, STATUS_DAMAGED,
			   "Another node's change to record %" PRIu64 " makes no sense here; "
			   "start this node again, with the version that the others have.",
			   news->record.id);
		broker->phase = BROKER_FAILED;
		return;
	}
	cluster->changelog_number = look->changelog_number;
}

static void tell_forgetters(struct cluster *cluster)
{
	array_each(lease, &cluster->leases)
		if (lease->epoch == cluster->forgotten_epoch)
			return;
	cluster->forgotten_epoch = 0;
	peers_broadcast(cluster, &(struct frame){.type = FRAME_POLL_NOW});
	list_each(request, &cluster->forgetters, struct request, link) {
		link_remove(&request->link);
		cluster_barrier(cluster, request);
	}
}

static void ask(struct cluster *cluster);

static void on_look(struct lease_poll *look)
{
	struct cluster *cluster = CONTAINER_OF(look, struct cluster, look);
	struct lease_poll next = {0};

	if (look->answered) {
		take_leases(cluster, look);
		take_news(cluster, look);
		roster_review_lease(cluster);
		review_addresses(cluster);
		peers_review(cluster);
		barrier_review(cluster);
		balance_wake(cluster);
		if (look->action != LEASE_ACTION_NONE)
			peers_broadcast(cluster, &(struct frame){.type = FRAME_POLL_NOW});
		if (cluster->forgotten_epoch)
			tell_forgetters(cluster);
		choose_act(cluster, &next);
	}
	lease_poll_clear(look);
	cluster->looking = false;
	/* An act that has not worked is tried again at the next beat. */
	if (look->answered &&
	    (cluster->wants_look || (next.action != LEASE_ACTION_NONE &&
				     (next.action != look->action || next.epoch != look->epoch))))
		ask(cluster);
}

static void ask(struct cluster *cluster)
{
	cluster->look = (struct lease_poll){.done = on_look,
					    .draining = cluster->draining,
					    .changelog_number = cluster->changelog_number};
	choose_act(cluster, &cluster->look);
	cluster->looking = true;
	cluster->wants_look = false;
	cluster->look_ms = cluster_now_ms(cluster);
	cluster->lease_port->poll(cluster->lease_port, &cluster->look);
}

void roster_want_look(struct cluster *cluster)
{
	cluster->wants_look = true;
	if (!cluster->looking && !cluster->options.store->outage)
		ask(cluster);
}

void roster_review_lease(struct cluster *cluster)
{
	bool lapsed = cluster_now_ms(cluster) >= cluster->valid_until_ms;

	if (lapsed == cluster->lapsed)
		return;
	if (lapsed)
		log_event(cluster->options.log, LOG_WARNING,
			  "This node has not renewed its lease in time, and serves nothing until "
			  "it has.");
	cluster->lapsed = lapsed;
	peers_announce(cluster);
}

static size_t tick(struct task *task)
{
	struct cluster *cluster = CONTAINER_OF(task, struct cluster, tick);

	if (!cluster->looking)
		ask(cluster);
	loads_tell(cluster);
	proxies_retry_unrouted(cluster);
	scheduler_wake_at(&cluster->broker->scheduler, task,
			  cluster_now_ms(cluster) + roster_beat_ms(cluster));
	return 0;
}

void roster_start(struct cluster *cluster)
{
	cluster->tick.run = tick;
	scheduler_wake(&cluster->broker->scheduler, &cluster->tick);
}

void cluster_forget(struct cluster *cluster, uint64_t epoch, struct request *request)
{
	struct status refusal;

	if (cluster->forgotten_epoch && cluster->forgotten_epoch != epoch) {
		status_set(&refusal, STATUS_BUSY, "Another node is being forgotten; try again.");
		request->done(request, &refusal);
		return;
	}
	cluster->forgotten_epoch = epoch;
	list_append(&cluster->forgetters, &request->link);
	roster_want_look(cluster);
}
