#include "cluster/two_phase_commit/participant.h"

#include "base/fields.h"
#include "broker/partition/two_phase_commit.h"
#include "broker/session/pending_commit.h"
#include "cluster/link/tx_key.h"
#include "cluster/node_session/node_tx.h"

/* The answer to one FRAME_PREPARE, until it is sent. */
struct participant_vote {
	struct request request;
	struct participants *participants;
	struct node_session *node_session;
	struct node_tx *node_tx;
	uint64_t coordinator_epoch;
	uint64_t distributed_id;
	struct frame frame;
	struct buffer used_ids;
	struct buffer records;
};

/* NULL if the link to the coordinator has been lost. */
static struct peer *coordinator_of(const struct participant_vote *vote)
{
	return peers_find(vote->participants->node_sessions->peers, vote->coordinator_epoch);
}

/* A refusal is a vote to abort. */
static void send_vote(struct request *request, const struct status *refusal)
{
	struct participant_vote *vote = CONTAINER_OF(request, struct participant_vote, request);

	vote->frame.ids = buffer_slice(&vote->used_ids);
	vote->frame.body = buffer_slice(&vote->records);
	frame_set_status(&vote->frame, refusal);
	peer_send(coordinator_of(vote), &vote->frame);
	buffer_free(&vote->used_ids);
	buffer_free(&vote->records);
	free(vote);
}

/* Puts the records that would store the branch into the vote, instead of into the journal. */
static void fill_vote(struct participant_vote *vote, struct branch *branch)
{
	struct journal *journal = &branch->broker->journal;
	struct batch records = {0};

	journal->capture_batch = &records;
	/* An empty branch falls in the main slot, whose owner would never learn of its record. */
	if (branch->transaction->enqueues.count || branch->transaction->held.count)
		branch_save(branch);
	branch_save_sends(branch);
	journal->capture_batch = NULL;
	branch->stored = false;
	array_each(change, &records.changes) {
		fields_add_varint(&vote->records, change->record.kind);
		fields_add_varint(&vote->records, change->record.id);
		fields_add_sized(&vote->records, blob_slice(change->record.bytes));
	}
	batch_clear(&records);
	array_each(id, &branch->used_ids)
		fields_add_varint(&vote->used_ids, *id);
	vote->frame.node_index = branch->slot;
	vote->frame.fence_counter = branch->fence_counter = vote->participants->fencing->counter;
	vote->frame.count = branch->transaction->enqueues.count;
	vote->frame.acks = branch->transaction->held.count;
}

/* Runs as the transaction's completion, and therefore after its parked sends. */
static void prepare(struct transaction *transaction)
{
	struct participant_vote *vote =
		CONTAINER_OF(transaction->completion.request, struct participant_vote, request);
	struct broker *broker = transaction->broker;
	struct status refusal;

	/*
	 * The decision may outlive this node. A new owner must then find the destinations that the
	 * records name, and the session's earlier sends, which the transaction must not overtake.
	 */
	uint64_t required_batch =
		MAX(broker->ownership.catalog_batch, vote->node_session->session->latest_batch);

	node_tx_free(vote->node_session, vote->node_tx);
	status_set(&refusal, STATUS_ROLLED_BACK, "Its coordinator has gone.");
	if (!coordinator_of(vote))
		transaction_set_rollback_only(transaction, &refusal);

	struct branch *branch =
		participant_prepare(transaction, vote->frame.id, vote->distributed_id, &refusal);

	if (branch)
		fill_vote(vote, branch);
	if (branch && pending_commits_hold_answer(vote->node_session->session, &vote->request))
		return;
	if (branch && required_batch > broker->journal.durable_batch)
		journal_await(&broker->journal, &vote->request);
	else
		send_vote(&vote->request, branch ? NULL : &refusal);
}

static void start_prepare(struct participants *participants, const struct peer *coordinator,
			  struct node_session *node_session, struct node_tx *node_tx,
			  const struct frame *frame)
{
	struct participant_vote *vote = NEW(struct participant_vote);
	struct status refusal;

	*vote = (struct participant_vote){
		.request.done = send_vote,
		.participants = participants,
		.node_session = node_session,
		.node_tx = node_tx,
		.coordinator_epoch = coordinator->epoch,
		.distributed_id = frame->distributed_id,
		.frame = {FRAME_VOTE, .number = frame->number, .id = frame->id},
	};
	if (!node_tx || node_tx->transaction->completion.run) {
		send_vote(&vote->request, node_tx_missing_status(&refusal));
		return;
	}
	node_tx->transaction->completion = (struct tx_completion){
		.run = prepare, .session = node_session->session, .request = &vote->request};
	transaction_complete_if_ready(node_tx->transaction);
}

void participants_receive(struct participants *participants, struct peer *coordinator,
			  const struct frame *frame)
{
	struct node_sessions *node_sessions = participants->node_sessions;
	struct node_session *node_session = node_sessions_find(node_sessions, frame->session);
	struct node_tx *node_tx = node_session ? node_tx_find(node_session, frame->key) : NULL;
	struct branch *branch = branch_by_id(node_sessions->local->broker, frame->id);
	enum return_to return_to = frame->return_to ? RETURN_TO_CLIENT : RETURN_TO_QUEUE;
	char *cause = frame_copy_cause(frame);

	if (frame->type == FRAME_PREPARE)
		start_prepare(participants, coordinator, node_session, node_tx, frame);
	else if (frame->type == FRAME_REJOIN && node_tx)
		node_tx->transaction->replayed_from = node_tx->transaction->held.count;
	else if (frame->type == FRAME_ABORT && branch && fencing_is_in_doubt(branch))
		participant_roll_back(branch, cause, return_to);
	else if (frame->type == FRAME_ABORT && node_tx)
		node_tx_abort(node_session, node_tx, cause, return_to);
	free(cause);
}

static void abort_xa_work(struct node_session *node_session, slot_set coordinator_slots)
{
	struct xid xid;

	list_each(node_tx, &node_session->txs, struct node_tx, link)
		if (tx_key_to_xid(node_tx->named.name, &xid) &&
		    coordinator_slots & slot_bit(xid_slot(xid)))
			node_tx_abort(node_session, node_tx, NULL, RETURN_TO_QUEUE);
}

void participants_on_peer_lost(struct participants *participants, const struct peer *lost)
{
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++)
		list_each(node_session, &participants->node_sessions->by_node[node_index],
			  struct node_session, link)
			abort_xa_work(node_session, lost->serving);
}
