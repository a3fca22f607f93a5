/*
 * Waiting for the other nodes. A batch with news is done only once each linked node has heard it,
 * so whoever is told of a change finds it on any node that it asks next.
 */
#include "cluster/state.h"

struct shipment {
	struct link link;
	struct cluster *cluster;
	struct batch *batch;
	void (*done)(struct batch *batch);
	bool stored;
	uint64_t changelog_number; /* that has to be heard first, or 0 */
};

/* That an owner has dealt with something which was addressed to it concerns nobody else. */
static bool has_news_for_others(const struct batch *batch)
{
	array_each(change, &batch->changes) {
		enum record_kind kind = change->record.kind;

		if (change->kind >= CHANGE_PUT_RECORD && record_is_shared(kind) &&
		    (change->kind == CHANGE_PUT_RECORD ||
		     (kind != RECORD_OUTBOX && kind != RECORD_DECISION)))
			return true;
	}
	return batch->raises_fence_counter;
}

static void on_stored(struct batch *batch)
{
	struct shipment *shipment = batch->cluster_context;
	struct cluster *cluster = shipment->cluster;

	shipment->stored = true;
	if (batch->changelog_number && has_news_for_others(batch))
		shipment->changelog_number = batch->changelog_number;
	if (shipment->changelog_number > cluster->published) {
		cluster->published = shipment->changelog_number;
		peers_broadcast(cluster,
				&(struct frame){FRAME_POLL_NOW, .number = cluster->published});
		roster_want_look(cluster);
	}
	barrier_review(cluster);
}

void barrier_commit(struct cluster *cluster, struct batch *batch)
{
	struct shipment *shipment = NEW(struct shipment);

	*shipment = (struct shipment){.cluster = cluster, .batch = batch, .done = batch->done};
	batch->cluster_context = shipment;
	batch->done = on_stored;
	list_append(&cluster->shipments, &shipment->link);
	cluster->options.store->commit(cluster->options.store, batch);
}

static bool is_heard(const struct cluster *cluster, uint64_t changelog_number)
{
	peers_each(peer, cluster) if ((peer->transport ? peer->heard : cluster->changelog_number) <
				      changelog_number) return false;
	return true;
}

static bool are_present(const struct cluster *cluster, uint64_t roll_number)
{
	peers_each(peer, cluster) if (peer->present_at < roll_number) return false;
	return true;
}

static void tell_heard(struct peer *peer)
{
	if (peer->owed_news && peer->owed_news <= peer->cluster->changelog_number) {
		peer_send(peer, &(struct frame){FRAME_CHANGELOG_ACK,
						.number = peer->cluster->changelog_number});
		peer->owed_news = 0;
	}
}

void barrier_review(struct cluster *cluster)
{
	peers_each(peer, cluster) tell_heard(peer);
	for (struct shipment *first;
	     (first = list_first(&cluster->shipments, struct shipment, link)) && first->stored &&
	     is_heard(cluster, first->changelog_number);) {
		struct shipment done = *list_take(&cluster->shipments, struct shipment, link);

		free(first);
		done.done(done.batch);
	}
	for (struct request *first;
	     (first = list_first(&cluster->roll_calls, struct request, link)) &&
	     are_present(cluster, first->batch);) {
		link_remove(&first->link);
		first->done(first, NULL);
	}
}

void cluster_barrier(struct cluster *cluster, struct request *request)
{
	request->batch = ++cluster->roll_number;
	list_append(&cluster->roll_calls, &request->link);
	peers_each(peer, cluster)
		peer_send(peer, &(struct frame){FRAME_BARRIER, .number = request->batch});
}

void barrier_take(struct peer *peer, const struct frame *frame)
{
	struct cluster *cluster = peer->cluster;

	if (frame->type == FRAME_POLL_NOW) {
		peer->owed_news = MAX(peer->owed_news, frame->number);
		if (!frame->number || frame->number > cluster->changelog_number)
			roster_want_look(cluster);
	} else if (frame->type == FRAME_CHANGELOG_ACK) {
		peer->heard = frame->number;
	} else if (frame->type == FRAME_BARRIER) {
		loads_tell(cluster);
		peer_send(peer, &(struct frame){FRAME_BARRIER_ACK, .number = frame->number});
	} else {
		peer->present_at = frame->number;
	}
	barrier_review(cluster);
}
