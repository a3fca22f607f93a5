#include "cluster/two_phase_commit/coordinator.h"

#include "base/reader.h"
#include "broker/partition/two_phase_commit.h"
#include "broker/session/branch.h"

/* One attempt to prepare a transaction's participants, and to store them with the decision. */
struct prepare_round {
	struct link link; /* in the coordinator, while votes are pending */
	struct coordinator *coordinator;
	struct transaction *transaction; /* NULL once the transaction has ended */
	uint64_t number;
	size_t pending_votes;
	struct batch batch;

	/* A committing transaction ends when the batch goes to the store. These two outlive it. */
	struct distributed_tx committed;
	struct list requester; /* holds the commit's request, unless that has been abandoned */
};

void coordinator_init(struct coordinator *coordinator, struct changelog_sync *changelog_sync)
{
	*coordinator = (struct coordinator){.peers = changelog_sync->peers,
					    .changelog_sync = changelog_sync};
	list_init(&coordinator->rounds);
}

void coordinator_free(struct coordinator *coordinator)
{
	id_map_free(&coordinator->rounds_by_number);
}

static void stop_voting(struct prepare_round *round)
{
	id_map_remove(&round->coordinator->rounds_by_number, round->number);
	link_remove(&round->link);
}

static void round_free(struct prepare_round *round)
{
	if (round->transaction)
		distributed_tx_of(round->transaction)->prepare_round = NULL;
	stop_voting(round);
	batch_clear(&round->batch);
	distributed_tx_clear(&round->committed);
	free(round);
}

static void abort_participants(struct coordinator *coordinator,
			       const struct distributed_tx *distributed, const char *cause,
			       enum return_to return_to)
{
	array_each(participant, &distributed->participants)
		peer_send(peers_find(coordinator->peers, participant->epoch),
			  &(struct frame){FRAME_ABORT, .session = participant->session_id,
					  .key = blob_slice(participant->key),
					  .id = participant->id, .text = slice_of(cause),
					  .return_to = return_to});
}

/* Lets the transaction's completion run. After a refusal, that rolls the transaction back. */
static void finish_round(struct prepare_round *round, const struct status *refusal)
{
	struct transaction *transaction = round->transaction;

	round_free(round);
	if (refusal) {
		distributed_tx_of(transaction)->stage = DISTRIBUTED_TX_PREPARING;
		transaction_set_rollback_only(transaction, refusal);
	}
	distributed_tx_of(transaction)->prepare_finished = true;
	transaction_complete_if_ready(transaction);
}

static const struct status *participant_lost_status(struct status *status)
{
	status_set(
		status, STATUS_ROLLED_BACK,
		"A node that had a part of it has gone, or cannot be reached; do the work again.");
	return status;
}

static void on_stored(struct batch *batch)
{
	struct prepare_round *round = CONTAINER_OF(batch, struct prepare_round, batch);
	struct request *request = list_take(&round->requester, struct request, link);
	struct status refusal;
	bool refused = batch->refused;

	participant_lost_status(&refusal);
	if (round->transaction) {
		finish_round(round, refused ? &refusal : NULL);
		return;
	}
	if (refused)
		abort_participants(round->coordinator, &round->committed, NULL, RETURN_TO_CLIENT);
	round_free(round);
	status_prefix(&refusal, "The transaction was rolled back. ");
	if (request)
		request->done(request, refused ? &refusal : NULL);
}

/* From here on only the store decides, so the transaction ends before anyone can roll it back. */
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

/* The decision gets a batch of its own, since the store may refuse it. */
static void store_decision(struct prepare_round *round)
{
	struct transaction *transaction = round->transaction;
	struct broker *broker = transaction->broker;
	struct journal *journal = &broker->journal;
	bool prepares = transaction->completion.prepares;

	stop_voting(round);
	broker_close_batch(broker);
	distributed_tx_of(transaction)->stage = DISTRIBUTED_TX_STORED;
	journal->capture_batch = &round->batch;
	distributed_tx_put_decisions(
		journal, distributed_tx_of(transaction),
		(struct decision){.kind = prepares ? DECISION_PREPARED : DECISION_COMMIT});
	if (prepares) {
		transaction->branch->prepared_ms = broker_now_ms(broker);
		branch_save(transaction->branch);
	} else {
		end_as_committed(round);
	}
	journal->capture_batch = NULL;
	round->batch.done = on_stored;
	changelog_sync_commit(round->coordinator->changelog_sync, &round->batch);
}

static void add_records(struct batch *batch, struct slice encoded)
{
	for (struct reader reader = reader_of(encoded); reader_has_more(&reader);) {
		struct record record = {.kind = (enum record_kind)reader_varint(&reader)};

		record.id = reader_varint(&reader);
		record.bytes = blob_create(reader_sized(&reader));
		array_push(&batch->changes, (struct change){CHANGE_PUT_RECORD, .record = record});
	}
}

void coordinator_receive_vote(struct coordinator *coordinator, struct peer *peer,
			      const struct frame *vote)
{
	struct prepare_round *round = id_map_get(&coordinator->rounds_by_number, vote->number);
	struct status storage;
	const struct status *refusal = frame_status(vote, &storage);

	/* The round has failed already, and the participant must not stay in doubt. */
	if (!round) {
		peer_send(peer, &(struct frame){FRAME_ABORT, .id = vote->id,
						.return_to = RETURN_TO_CLIENT});
		return;
	}
	if (refusal || round->transaction->rollback_only) {
		finish_round(round, refusal ? refusal : round->transaction->rollback_only);
		return;
	}

	struct distributed_tx *distributed = distributed_tx_of(round->transaction);

	array_each(participant, &distributed->participants)
		if (participant->id == vote->id)
			participant->slot = vote->node_index % SLOT_COUNT;
	distributed->extension.sends += vote->count;
	distributed->extension.acknowledgements += vote->acks;
	for (struct reader ids = reader_of(vote->ids); reader_has_more(&ids);)
		id_set_add(&distributed->extension.used_ids, reader_varint(&ids));
	add_records(&round->batch, vote->body);
	array_push(&round->batch.fences,
		   (struct fence){.epoch = peer->epoch, .fence_counter = vote->fence_counter});
	if (--round->pending_votes == 0)
		store_decision(round);
}

void coordinator_prepare(struct coordinator *coordinator, struct transaction *transaction)
{
	struct journal *journal = &transaction->broker->journal;
	struct distributed_tx *distributed = distributed_tx_of(transaction);
	struct status refusal;

	if (distributed->prepare_round)
		return;

	struct prepare_round *round = distributed->prepare_round = NEW(struct prepare_round);
	uint64_t distributed_id =
		transaction->branch ? transaction->branch->id : journal_take_id(journal);

	*round = (struct prepare_round){.coordinator = coordinator,
					.transaction = transaction,
					.number = ++coordinator->last_round_number,
					.pending_votes = distributed->participants.count};
	list_init(&round->requester);
	list_append(&coordinator->rounds, &round->link);
	id_map_put(&coordinator->rounds_by_number, round->number, round);
	distributed->stage = DISTRIBUTED_TX_PREPARING;
	array_each(participant, &distributed->participants) {
		struct peer *peer = peers_find(coordinator->peers, participant->epoch);

		if (!peer) {
			finish_round(round, participant_lost_status(&refusal));
			return;
		}
		participant->id = journal_take_id(journal);
		peer_send(peer, &(struct frame){
					FRAME_PREPARE, .session = participant->session_id,
					.key = blob_slice(participant->key), .id = participant->id,
					.distributed_id = distributed_id, .number = round->number});
	}
}

void coordinator_release(struct coordinator *coordinator, struct transaction *transaction,
			 const char *cause, enum return_to return_to)
{
	const struct tx_completion *completion = &transaction->completion;
	struct distributed_tx *distributed = distributed_tx_of(transaction);
	struct prepare_round *round = distributed->prepare_round;
	struct status reason;

	if (distributed->stage != DISTRIBUTED_TX_STORED)
		abort_participants(coordinator, distributed, cause, return_to);
	if (!round)
		return;
	if (distributed->stage == DISTRIBUTED_TX_STORED)
		round->transaction = NULL;
	else
		round_free(round);
	status_set(&reason, STATUS_ROLLED_BACK,
		   "The transaction was rolled back with its connection.");
	/* An XA branch answers its pending request by itself. */
	if (!transaction->branch)
		session_refuse(completion->session, completion->request, &reason);
}

static bool has_participant_on(const struct prepare_round *round, uint64_t epoch)
{
	array_each(participant, &distributed_tx_of(round->transaction)->participants)
		if (participant->epoch == epoch)
			return true;
	return false;
}

void coordinator_on_peer_lost(struct coordinator *coordinator, const struct peer *lost)
{
	struct status refusal;

	list_each(round, &coordinator->rounds, struct prepare_round, link)
		if (has_participant_on(round, lost->epoch))
			finish_round(round, participant_lost_status(&refusal));
}
