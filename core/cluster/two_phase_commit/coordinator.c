/* The home's side of broker/partition/two_phase_commit.h: it has the parts sealed, and stores them
 * in one transaction. */
#include "base/fields.h"
#include "broker/session/branch.h"
#include "cluster/state.h"

struct gathering {
	struct link link; /* while it waits for seals */
	struct cluster *cluster;
	struct transaction *transaction; /* NULL once that has ended */
	uint64_t number;
	size_t awaited;
	struct batch batch;

	/* Of a commit, whose transaction ends as the batch is sent. */
	struct distributed_tx committed;
	struct list asker; /* its request, until that is abandoned */
};

static void stop_sealing(struct gathering *gathering)
{
	id_map_remove(&gathering->cluster->gatherings, gathering->number);
	link_remove(&gathering->link);
}

static void gathering_free(struct gathering *gathering)
{
	if (gathering->transaction)
		distributed_tx_of(gathering->transaction)->prepare_round = NULL;
	stop_sealing(gathering);
	batch_clear(&gathering->batch);
	distributed_tx_clear(&gathering->committed);
	free(gathering);
}

static void dismiss_parts(struct cluster *cluster, const struct distributed_tx *distributed,
			  const char *cause, enum return_to return_to)
{
	array_each(part, &distributed->participants)
		peer_send(peer_of_epoch(cluster, part->epoch),
			  &(struct frame){FRAME_ABORT, .session = part->session_id,
					  .key = blob_slice(part->key), .id = part->id,
					  .text = slice_of(cause), .return_to = return_to});
}

/* With a refusal, the conclusion rolls the transaction back. */
static void conclude(struct gathering *gathering, const struct status *refusal)
{
	struct transaction *transaction = gathering->transaction;

	gathering_free(gathering);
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
	struct gathering *gathering = CONTAINER_OF(batch, struct gathering, batch);
	struct request *asker = list_take(&gathering->asker, struct request, link);
	struct status refusal;
	bool refused = batch->refused;

	lost_part(&refusal);
	if (gathering->transaction) {
		conclude(gathering, refused ? &refusal : NULL);
		return;
	}
	if (refused)
		dismiss_parts(gathering->cluster, &gathering->committed, NULL, RETURN_TO_CLIENT);
	gathering_free(gathering);
	status_prefix(&refusal, "The transaction was rolled back. ");
	if (asker)
		asker->done(asker, refused ? &refusal : NULL);
}

/* From here on only the store decides, so nobody may roll the transaction back. */
static void end_as_committed(struct gathering *gathering)
{
	struct transaction *transaction = gathering->transaction;
	struct distributed_tx *distributed = distributed_tx_of(transaction);

	list_append(&gathering->asker, &transaction->completion.request->link);
	transaction->completion.request = NULL;
	gathering->committed.participants = distributed->participants;
	gathering->transaction = NULL;
	memset(&distributed->participants, 0, sizeof(distributed->participants));
	distributed->prepare_round = NULL;
	distributed->prepare_finished = true;
	transaction_complete_if_ready(transaction);
}

static void store(struct gathering *gathering)
{
	struct transaction *transaction = gathering->transaction;
	struct cluster *cluster = gathering->cluster;
	struct journal *journal = &cluster->broker->journal;
	bool prepares = transaction->completion.prepares;

	stop_sealing(gathering);
	broker_close_batch(cluster->broker);
	distributed_tx_of(transaction)->stage = DISTRIBUTED_TX_STORED;
	journal->capture_batch = &gathering->batch;
	distributed_tx_put_decisions(
		journal, distributed_tx_of(transaction),
		(struct decision){.kind = prepares ? DECISION_PREPARED : DECISION_COMMIT});
	if (prepares) {
		transaction->branch->prepared_ms = broker_now_ms(cluster->broker);
		branch_save(transaction->branch);
	} else {
		end_as_committed(gathering);
	}
	journal->capture_batch = NULL;
	gathering->batch.done = on_stored;
	barrier_commit(cluster, &gathering->batch);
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
	struct gathering *gathering = id_map_get(&peer->cluster->gatherings, frame->number);
	struct status room;
	const struct status *refusal = frame_status(frame, &room);

	if (!gathering) {
		peer_send(peer, &(struct frame){FRAME_ABORT, .id = frame->id,
						.return_to = RETURN_TO_CLIENT});
		return;
	}
	if (refusal || gathering->transaction->rollback_only) {
		conclude(gathering, refusal ? refusal : gathering->transaction->rollback_only);
		return;
	}

	struct distributed_tx *distributed = distributed_tx_of(gathering->transaction);

	array_each(part, &distributed->participants)
		if (part->id == frame->id)
			part->slot = frame->node_index % SLOT_COUNT;
	distributed->extension.sends += frame->count;
	distributed->extension.acknowledgements += frame->acks;
	for (struct reader ids = reader_of(frame->ids); reader_has_more(&ids);)
		id_set_add(&distributed->extension.used_ids, reader_varint(&ids));
	take_records(&gathering->batch, frame->body);
	array_push(&gathering->batch.fences, (struct fence){peer->epoch, frame->fence_counter});
	if (--gathering->awaited == 0)
		store(gathering);
}

void pacts_gather(struct transaction *transaction)
{
	struct cluster *cluster = transaction->broker->ownership.cluster;
	struct journal *journal = &cluster->broker->journal;
	struct distributed_tx *distributed = distributed_tx_of(transaction);
	struct status refusal;

	if (distributed->prepare_round)
		return;

	struct gathering *gathering = distributed->prepare_round = NEW(struct gathering);
	uint64_t distributed_id =
		transaction->branch ? transaction->branch->id : journal_take_id(journal);

	*gathering = (struct gathering){.cluster = cluster,
					.transaction = transaction,
					.number = ++cluster->last_gathering,
					.awaited = distributed->participants.count};
	list_init(&gathering->asker);
	list_append(&cluster->sealing, &gathering->link);
	id_map_put(&cluster->gatherings, gathering->number, gathering);
	distributed->stage = DISTRIBUTED_TX_PREPARING;
	array_each(part, &distributed->participants) {
		struct peer *peer = peer_of_epoch(cluster, part->epoch);

		if (!peer) {
			conclude(gathering, lost_part(&refusal));
			return;
		}
		part->id = journal_take_id(journal);
		peer_send(peer, &(struct frame){FRAME_PREPARE, .session = part->session_id,
						.key = blob_slice(part->key), .id = part->id,
						.distributed = distributed_id,
						.number = gathering->number});
	}
}

void pacts_dismiss(struct transaction *transaction, const char *cause, enum return_to return_to)
{
	const struct tx_completion *asked = &transaction->completion;
	struct distributed_tx *distributed = distributed_tx_of(transaction);
	struct gathering *gathering = distributed->prepare_round;
	struct status reason;

	if (distributed->stage != DISTRIBUTED_TX_STORED)
		dismiss_parts(transaction->broker->ownership.cluster, distributed, cause,
			      return_to);
	if (!gathering)
		return;
	if (distributed->stage == DISTRIBUTED_TX_STORED)
		gathering->transaction = NULL;
	else
		gathering_free(gathering);
	/* A branch tells its asker by itself. */
	status_set(&reason, STATUS_ROLLED_BACK,
		   "The transaction was rolled back with its connection.");
	if (!transaction->branch)
		session_refuse(asked->session, asked->request, &reason);
}

static bool has_part_on(const struct gathering *gathering, uint64_t epoch)
{
	array_each(part, &distributed_tx_of(gathering->transaction)->participants)
		if (part->epoch == epoch)
			return true;
	return false;
}

void pacts_lose_peer(struct peer *peer)
{
	struct status refusal;

	list_each(gathering, &peer->cluster->sealing, struct gathering, link)
		if (has_part_on(gathering, peer->epoch))
			conclude(gathering, lost_part(&refusal));
}
