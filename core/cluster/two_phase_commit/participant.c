/*
 * A part's side of broker/partition/two_phase_commit.h.
 *
 * Between its seal and its verdict, a part is in doubt. If a link is lost then, its node raises its
 * gate, after which no home can store the part. If there is still no verdict once it has heard the
 * news up to there, there will be none, and it rolls the part back.
 */
#include "base/fields.h"
#include "broker/session/branch.h"
#include "cluster/node_session/node_session.h"

struct participant_vote {
	struct request request;
	struct cluster *cluster;
	struct node_session *node_session;
	struct node_tx *node_tx;
	uint64_t home_epoch;
	uint64_t distributed_id;
	struct frame answer;
	struct buffer ids;
	struct buffer records;
};

static void answer(struct request *request, const struct status *refusal)
{
	struct participant_vote *vote = CONTAINER_OF(request, struct participant_vote, request);

	vote->answer.ids = buffer_slice(&vote->ids);
	vote->answer.body = buffer_slice(&vote->records);
	frame_set_status(&vote->answer, refusal);
	peer_send(peers_find(vote->cluster, vote->home_epoch), &vote->answer);
	buffer_free(&vote->ids);
	buffer_free(&vote->records);
	free(vote);
}

static void describe(struct participant_vote *vote, struct branch *participant)
{
	struct journal *journal = &participant->broker->journal;
	struct batch records = {0};

	journal->capture_batch = &records;
	branch_save(participant);
	branch_save_sends(participant);
	journal->capture_batch = NULL;
	participant->stored = false;
	array_each(change, &records.changes) {
		fields_add_varint(&vote->records, change->record.kind);
		fields_add_varint(&vote->records, change->record.id);
		fields_add_sized(&vote->records, blob_slice(change->record.bytes));
	}
	batch_clear(&records);
	array_each(id, &participant->used_ids)
		fields_add_varint(&vote->ids, *id);
	vote->answer.node_index = participant->slot;
	vote->answer.fence_counter = participant->fence_counter = vote->cluster->fence_counter;
	vote->answer.count = participant->transaction->enqueues.count;
	vote->answer.acks = participant->transaction->held.count;
}

/* The conclusion of its transaction, so it comes after the sends that still wait. */
static void seal(struct transaction *transaction)
{
	struct participant_vote *vote =
		CONTAINER_OF(transaction->completion.request, struct participant_vote, request);
	struct broker *broker = transaction->broker;
	struct status refusal;

	node_tx_free(vote->node_session, vote->node_tx);
	status_set(&refusal, STATUS_ROLLED_BACK, "Its home has gone.");
	if (!peers_find(vote->cluster, vote->home_epoch))
		transaction_set_rollback_only(transaction, &refusal);

	struct branch *participant =
		participant_prepare(transaction, vote->answer.id, vote->distributed_id, &refusal);

	if (participant)
		describe(vote, participant);
	/* Its records name destinations, which an heir must find. */
	if (participant && broker->ownership.catalog_batch > broker->journal.durable_batch)
		journal_await(&broker->journal, &vote->request);
	else
		answer(&vote->request, participant ? NULL : &refusal);
}

static void start_sealing(struct peer *home, struct node_session *node_session,
			  struct node_tx *node_tx, const struct frame *frame)
{
	struct participant_vote *vote = NEW(struct participant_vote);
	struct status refusal;

	*vote = (struct participant_vote){
		{.done = answer},
		home->cluster,
		node_session,
		node_tx,
		home->epoch,
		frame->distributed,
		.answer = {FRAME_VOTE, .number = frame->number, .id = frame->id}};
	if (!node_tx || node_tx->transaction->completion.run) {
		answer(&vote->request, node_tx_missing_status(&refusal));
		return;
	}
	node_tx->transaction->completion =
		(struct tx_completion){seal, node_session->session, .request = &vote->request};
	transaction_complete_if_ready(node_tx->transaction);
}

void parts_take(struct peer *peer, const struct frame *frame)
{
	struct node_session *node_session = id_map_get(&peer->cluster->legs, frame->session);
	struct node_tx *node_tx = node_session ? node_tx_find(node_session, frame->key) : NULL;
	struct branch *participant = branch_by_id(peer->cluster->broker, frame->id);
	enum return_to return_to = frame->return_to ? RETURN_TO_CLIENT : RETURN_TO_QUEUE;
	char *cause = frame->text.length ? slice_to_string(frame->text) : NULL;

	if (frame->type == FRAME_PREPARE)
		start_sealing(peer, node_session, node_tx, frame);
	else if (frame->type == FRAME_REJOIN && node_tx)
		node_tx->transaction->replayed_from = node_tx->transaction->held.count;
	else if (frame->type == FRAME_ABORT && participant && participant->distributed_id &&
		 !participant->stored)
		participant_roll_back(participant, cause, return_to);
	else if (frame->type == FRAME_ABORT && node_tx)
		node_tx_abort(node_session, node_tx, cause, return_to);
	free(cause);
}

struct raising {
	struct batch batch;
	struct cluster *cluster;
	uint64_t fence_counter;
};

static void on_raised(struct batch *batch)
{
	struct raising *raising = CONTAINER_OF(batch, struct raising, batch);

	list_each(participant, &raising->cluster->broker->branches->all, struct branch, link)
		if (participant->distributed_id && !participant->stored &&
		    participant->fence_counter < raising->fence_counter)
			participant_roll_back(participant, NULL, RETURN_TO_QUEUE);
	free(raising);
}

bool parts_in_doubt(const struct cluster *cluster)
{
	list_each(participant, &cluster->broker->branches->all, struct branch, link)
		if (participant->distributed_id && !participant->stored)
			return true;
	return false;
}

/* A branch that is not prepared goes with its home, which can no longer say so. */
static void drop_stakes(struct node_session *node_session, slot_set home_slots)
{
	struct xid xid;

	list_each(node_tx, &node_session->txs, struct node_tx, link)
		if (tx_key_to_xid(node_tx->named.name, &xid) &&
		    home_slots & slot_bit(xid_slot(xid)))
			node_tx_abort(node_session, node_tx, NULL, RETURN_TO_QUEUE);
}

void parts_lose_peer(struct peer *peer)
{
	struct cluster *cluster = peer->cluster;

	peers_each(other, cluster)
	{
		list_each(node_session, &other->legs, struct node_session, link)
			drop_stakes(node_session, peer->serving);
	}
	/* One that is stopping leaves them to the end of its lease. */
	if (!parts_in_doubt(cluster) || cluster->broker->phase != BROKER_SERVING)
		return;

	struct raising *raising = NEW(struct raising);

	*raising = (struct raising){{.done = on_raised, .raises_fence_counter = true},
				    cluster,
				    ++cluster->fence_counter};
	barrier_commit(cluster, &raising->batch);
}
