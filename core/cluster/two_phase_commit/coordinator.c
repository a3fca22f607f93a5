/* The home's side of broker/partition/two_phase_commit.h: it has the parts sealed, and stores them
 * in one transaction. */
#include "base/fields.h"
#include "broker/session/branch.h"
#include "cluster/state.h"

struct prepare_round {
	struct link link; /* while it waits for seals */
	struct cluster *cluster;
	struct transaction *transaction; /* NULL once that has ended */
	uint64_t number;
	size_t pending_votes;
	struct batch batch;

	/* Of a commit, whose transaction ends as the batch is sent. */
	struct distributed_tx committed;
	struct list requester; /* its request, until that is abandoned */
};

static void stop_sealing(struct prepare_round *round)
{
	id_map_remove(&round->cluster->gatherings, round->number);
	link_remove(&round->link);
}

static void gathering_free(struct prepare_round *round)
{
	if (round->transaction)
		distributed_tx_of(round->transaction)->prepare_round = NULL;
	stop_sealing(round);
	batch_clear(&round->batch);
	distributed_tx_clear(&round->committed);
	free(round);
}

static void dismiss_parts(struct cluster *cluster, const struct distributed_tx *distributed,
			  const char *cause, enum return_to return_to)
{
	array_each(participant, &distributed->participants)
		peer_send(peers_find(cluster, participant->epoch),
			  &(struct frame){FRAME_ABORT, .session = participant->session_id,
					  .key = blob_slice(participant->key),
					  .id = participant->id, .text = slice_of(cause),
					  .return_to = return_to});
}

/* With a refusal, the conclusion rolls the transaction back. */
static void conclude(struct prepare_round *round, const struct status *refusal)
{
	struct transaction *transaction = round->transaction;

	gathering_free(round);
	if (refusal) {
		distributed_tx_of(transaction)->stage = DISTRIBUTED_TX_PREPARING;
		transaction_set_rollback_only(transaction, refusal);
	}
	distributed_tx_of(transaction)->prepare_finished = true;
	transaction_complete_if_ready(transaction);
}

static const struct status *lost_part(struct status *status)
{
	status_set(
		status, STATUS_ROLLED_BACK,
		"A node that had a part of it has gone, or cannot be reached; do the work again.");
	return status;
}

static void on_stored(struct batch *batch)
{
	struct prepare_round *round = CONTAINER_OF(batch, struct prepare_round, batch);
	struct request *requester = list_take(&round->requester, struct request, link);
	struct status refusal;
	bool refused = batch->refused;

	lost_part(&refusal);
	if (round->transaction) {
		conclude(round, refused ? &refusal : NULL);
		return;
	}
	if (refused)
		dismiss_parts(round->cluster, &round->committed, NULL, RETURN_TO_CLIENT);
	gathering_free(round);
	status_prefix(&refusal, "The transaction was rolled back. ");
	if (requester)
		requester->done(requester, refused ? &refusal : NULL);
}

/* From here on only the store decides, so nobody may roll the transaction back. */
static void end_as_committed(struct prepare_round *round)
{
	struct transaction *transaction = round->transaction;
	struct distributed_tx *distributed = distributed_tx_of(transaction);

	list_append(&round->requester, &transaction->completion.request->link);
	transaction->completion.request = NULL;
	round->committed.participants = distributed->participants;
	round->transaction = NULL;
	memset(&distributed->participants, 0, sizeof(distributed->participants));
	distributed->prepare_round = NULL;
	distributed->prepare_finished = true;
	transaction_complete_if_ready(transaction);
}

static void store(struct prepare_round *round)
{
	struct transaction *transaction = round->transaction;
	struct cluster *cluster = round->cluster;
	struct journal *journal = &cluster->broker->journal;
	bool prepares = transaction->completion.prepares;

	stop_sealing(round);
	broker_close_batch(cluster->broker);
	distributed_tx_of(transaction)->stage = DISTRIBUTED_TX_STORED;
	journal->capture_batch = &round->batch;
	distributed_tx_put_decisions(
		journal, distributed_tx_of(transaction),
		(struct decision){.kind = prepares ? DECISION_PREPARED : DECISION_COMMIT});
	if (prepares) {
		transaction->branch->prepared_ms = broker_now_ms(cluster->broker);
		branch_save(transaction->branch);
	} else {
		end_as_committed(round);
	}
	journal->capture_batch = NULL;
	round->batch.done = on_stored;
	barrier_commit(cluster, &round->batch);
}

static void take_records(struct batch *batch, struct slice encoded)
{
	for (struct reader reader = reader_of(encoded); reader_has_more(&reader);) {
		struct record record = {.kind = (enum record_kind)reader_varint(&reader)};

		record.id = reader_varint(&reader);
		record.bytes = blob_create(reader_sized(&reader));
		array_push(&batch->changes, (struct change){CHANGE_PUT_RECORD, .record = record});
	}
}

void pacts_take_sealed(struct peer *peer, const struct frame *frame)
{
	struct prepare_round *round = id_map_get(&peer->cluster->gatherings, frame->number);
	struct status storage;
	const struct status *refusal = frame_status(frame, &storage);

	if (!round) {
		peer_send(peer, &(struct frame){FRAME_ABORT, .id = frame->id,
						.return_to = RETURN_TO_CLIENT});
		return;
	}
	if (refusal || round->transaction->rollback_only) {
		conclude(round, refusal ? refusal : round->transaction->rollback_only);
		return;
	}

	struct distributed_tx *distributed = distributed_tx_of(round->transaction);

	array_each(participant, &distributed->participants)
		if (participant->id == frame->id)
			participant->slot = frame->node_index % SLOT_COUNT;
	distributed->extension.sends += frame->count;
	distributed->extension.acknowledgements += frame->acks;
	for (struct reader ids = reader_of(frame->ids); reader_has_more(&ids);)
		id_set_add(&distributed->extension.used_ids, reader_varint(&ids));
	take_records(&round->batch, frame->body);
	array_push(&round->batch.fences, (struct fence){peer->epoch, frame->fence_counter});
	if (--round->pending_votes == 0)
		store(round);
}

void pacts_gather(struct transaction *transaction)
{
	struct cluster *cluster = transaction->broker->ownership.cluster;
	struct journal *journal = &cluster->broker->journal;
	struct distributed_tx *distributed = distributed_tx_of(transaction);
	struct status refusal;

	if (distributed->prepare_round)
		return;

	struct prepare_round *round = distributed->prepare_round = NEW(struct prepare_round);
	uint64_t distributed_id =
		transaction->branch ? transaction->branch->id : journal_take_id(journal);

	*round = (struct prepare_round){.cluster = cluster,
					.transaction = transaction,
					.number = ++cluster->last_gathering,
					.pending_votes = distributed->participants.count};
	list_init(&round->requester);
	list_append(&cluster->vote, &round->link);
	id_map_put(&cluster->gatherings, round->number, round);
	distributed->stage = DISTRIBUTED_TX_PREPARING;
	array_each(participant, &distributed->participants) {
		struct peer *peer = peers_find(cluster, participant->epoch);

		if (!peer) {
			conclude(round, lost_part(&refusal));
			return;
		}
		participant->id = journal_take_id(journal);
		peer_send(peer, &(struct frame){
					FRAME_PREPARE, .session = participant->session_id,
					.key = blob_slice(participant->key), .id = participant->id,
					.distributed = distributed_id, .number = round->number});
	}
}

void pacts_dismiss(struct transaction *transaction, const char *cause, enum return_to return_to)
{
	const struct tx_completion *asked = &transaction->completion;
	struct distributed_tx *distributed = distributed_tx_of(transaction);
	struct prepare_round *round = distributed->prepare_round;
	struct status reason;

	if (distributed->stage != DISTRIBUTED_TX_STORED)
		dismiss_parts(transaction->broker->ownership.cluster, distributed, cause,
			      return_to);
	if (!round)
		return;
	if (distributed->stage == DISTRIBUTED_TX_STORED)
		round->transaction = NULL;
	else
		gathering_free(round);
	/* A branch tells its asker by itself. */
	status_set(&reason, STATUS_ROLLED_BACK,
		   "The transaction was rolled back with its connection.");
	if (!transaction->branch)
		session_refuse(asked->session, asked->request, &reason);
}

static bool has_part_on(const struct prepare_round *round, uint64_t epoch)
{
	array_each(participant, &distributed_tx_of(round->transaction)->participants)
		if (participant->epoch == epoch)
			return true;
	return false;
}

void pacts_lose_peer(struct peer *peer)
{
	struct status refusal;

	list_each(round, &peer->cluster->vote, struct prepare_round, link)
		if (has_part_on(round, peer->epoch))
			conclude(round, lost_part(&refusal));
}
