#include "cluster/sync/barrier.h"

void barriers_init(struct barriers *barriers, struct peers *peers)
{
	*barriers = (struct barriers){.peers = peers};
	list_init(&barriers->waiting);
}

void barrier_start(struct barriers *barriers, struct request *request)
{
	request->batch = ++barriers->last_number;
	list_append(&barriers->waiting, &request->link);
	peers_each(peer, barriers->peers)
		peer_send(peer, &(struct frame){FRAME_BARRIER, .number = request->batch});
}

static bool all_acked(const struct barriers *barriers, uint64_t number)
{
	peers_each(peer, barriers->peers)
		if (barriers->acked[peer->node_index] < number)
			return false;
	return true;
}

void barriers_complete(struct barriers *barriers)
{
	for (struct request *first;
	     (first = list_first(&barriers->waiting, struct request, link)) &&
	     all_acked(barriers, first->batch);) {
		link_remove(&first->link);
		first->done(first, NULL);
	}
}

void barriers_receive(struct barriers *barriers, struct peer *peer, const struct frame *frame)
{
	if (frame->type == FRAME_BARRIER) {
		peer_send(peer, &(struct frame){FRAME_BARRIER_ACK, .number = frame->number});
		return;
	}
	barriers->acked[peer->node_index] = frame->number;
	barriers_complete(barriers);
}

/* The barriers that are under way were not sent to the new peer, so they do not wait for it. */
void barriers_on_peer_joined(struct barriers *barriers, const struct peer *peer)
{
	barriers->acked[peer->node_index] = barriers->last_number;
}
