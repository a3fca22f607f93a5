#include "cluster/sync/changelog_sync.h"

struct submitted_commit {
	struct link link;
	struct changelog_sync *sync;
	struct batch *batch;
	void (*done)(struct batch *batch); /* the batch's own callback */
	bool stored;
	uint64_t changelog_number; /* that every node has to apply first, or 0 */
};

void changelog_sync_init(struct changelog_sync *sync, struct peers *peers,
			 struct lease_keeper *keeper)
{
	*sync = (struct changelog_sync){.peers = peers, .keeper = keeper};
	list_init(&sync->commits);
}

/* Deleting an outbox record or a decision only says that its owner has handled it: nobody waits. */
static bool concerns_other_nodes(const struct batch *batch)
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
	struct submitted_commit *commit = batch->cluster_context;
	struct changelog_sync *sync = commit->sync;

	commit->stored = true;
	if (batch->changelog_number && concerns_other_nodes(batch))
		commit->changelog_number = batch->changelog_number;
	if (commit->changelog_number > sync->published) {
		sync->published = commit->changelog_number;
		peers_broadcast(sync->peers,
				&(struct frame){FRAME_POLL_NOW, .number = sync->published});
		lease_keeper_poll_soon(sync->keeper);
	}
	changelog_sync_advance(sync);
}

void changelog_sync_commit(struct changelog_sync *sync, struct batch *batch)
{
	struct store_port *store = sync->peers->local->store;
	struct submitted_commit *commit = NEW(struct submitted_commit);

	*commit = (struct submitted_commit){.sync = sync, .batch = batch, .done = batch->done};
	batch->cluster_context = commit;
	batch->done = on_stored;
	list_append(&sync->commits, &commit->link);
	store->commit(store, batch);
}

static bool all_applied(const struct changelog_sync *sync, uint64_t changelog_number)
{
	peers_each(peer, sync->peers) {
		uint64_t applied = peer_is_loopback(peer) ? sync->keeper->changelog_number
							  : sync->by_node[peer->node_index].applied;

		if (applied < changelog_number)
			return false;
	}
	return true;
}

static void send_ack_if_due(struct changelog_sync *sync, struct peer *peer)
{
	struct changelog_progress *progress = &sync->by_node[peer->node_index];
	uint64_t applied = sync->keeper->changelog_number;

	if (progress->ack_owed && progress->ack_owed <= applied) {
		peer_send(peer, &(struct frame){FRAME_CHANGELOG_ACK, .number = applied});
		progress->ack_owed = 0;
	}
}

void changelog_sync_advance(struct changelog_sync *sync)
{
	peers_each(peer, sync->peers)
		send_ack_if_due(sync, peer);
	for (struct submitted_commit *first;
	     (first = list_first(&sync->commits, struct submitted_commit, link)) && first->stored &&
	     all_applied(sync, first->changelog_number);) {
		struct submitted_commit commit =
			*list_take(&sync->commits, struct submitted_commit, link);

		free(first);
		commit.done(commit.batch);
	}
}

void changelog_sync_receive(struct changelog_sync *sync, struct peer *peer,
			    const struct frame *frame)
{
	struct changelog_progress *progress = &sync->by_node[peer->node_index];

	if (frame->type == FRAME_POLL_NOW) {
		progress->ack_owed = MAX(progress->ack_owed, frame->number);
		if (!frame->number || frame->number > sync->keeper->changelog_number)
			lease_keeper_poll_soon(sync->keeper);
	} else {
		progress->applied = frame->number;
	}
	changelog_sync_advance(sync);
}

void changelog_sync_on_peer_joined(struct changelog_sync *sync, struct peer *peer)
{
	sync->by_node[peer->node_index] = (struct changelog_progress){0};
	peer_send(peer, &(struct frame){FRAME_POLL_NOW, .number = sync->published});
}
