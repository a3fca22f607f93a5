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

struct sealing {
	struct request request;
	struct cluster *cluster;
	struct leg *leg;
	struct stake *stake;
	uint64_t home_epoch;
	uint64_t distributed_id;
	struct frame answer;
	struct buffer ids;
	struct buffer records;
};

static void answer(struct request *request, const struct status *refusal)
{
	struct sealing *sealing = CONTAINER_OF(request, struct sealing, request);

	sealing->answer.ids = buffer_slice(&sealing->ids);
	sealing->answer.body = buffer_slice(&sealing->records);
	frame_set_status(&sealing->answer, refusal);
	peer_send(peer_of_epoch(sealing->cluster, sealing->home_epoch), &sealing->answer);
	buffer_free(&sealing->ids);
	buffer_free(&sealing->records);
	free(sealing);
}

static void describe(struct sealing *sealing, struct branch *part)
{
	struct journal *journal = &part->broker->journal;
	struct batch records = {0};

	journal->capture_batch = &records;
	branch_save(part);
	branch_save_sends(part);
	journal->capture_batch = NULL;
	part->stored = false;
	array_each(change, &records.changes) {
		fields_add_varint(&sealing->records, change->record.kind);
		fields_add_varint(&sealing->records, change->record.id);
		fields_add_sized(&sealing->records, blob_slice(change->record.bytes));
	}
	batch_clear(&records);
	array_each(id, &part->used_ids)
		fields_add_varint(&sealing->ids, *id);
	sealing->answer.node_index = part->slot;
	sealing->answer.fence_counter = part->fence_counter = sealing->cluster->fence_counter;
	sealing->answer.count = part->transaction->enqueues.count;
	sealing->answer.acks = part->transaction->held.count;
}

/* The conclusion of its transaction, so it comes after the sends that still wait. */
static void seal(struct transaction *transaction)
{
	struct sealing *sealing =
		CONTAINER_OF(transaction->completion.request, struct sealing, request);
	struct broker *broker = transaction->broker;
	struct status refusal;

	stake_free(sealing->leg, sealing->stake);
	status_set(&refusal, STATUS_ROLLED_BACK, "Its home has gone.");
	if (!peer_of_epoch(sealing->cluster, sealing->home_epoch))
		transaction_set_rollback_only(transaction, &refusal);

	struct branch *part = participant_prepare(transaction, sealing->answer.id,
						  sealing->distributed_id, &refusal);

	if (part)
		describe(sealing, part);
	/* Its records name destinations, which an heir must find. */
	if (part && broker->ownership.catalog_batch > broker->journal.durable_batch)
		journal_await(&broker->journal, &sealing->request);
	else
		answer(&sealing->request, part ? NULL : &refusal);
}

static void start_sealing(struct peer *home, struct leg *leg, struct stake *stake,
			  const struct frame *frame)
{
	struct sealing *sealing = NEW(struct sealing);
	struct status refusal;

	*sealing =
		(struct sealing){{.done = answer},
				 home->cluster,
				 leg,
				 stake,
				 home->epoch,
				 frame->distributed,
				 .answer = {FRAME_VOTE, .number = frame->number, .id = frame->id}};
	if (!stake || stake->transaction->completion.run) {
		answer(&sealing->request, stake_missing(&refusal));
		return;
	}
	stake->transaction->completion =
		(struct tx_completion){seal, leg->session, .request = &sealing->request};
	transaction_complete_if_ready(stake->transaction);
}

void parts_take(struct peer *peer, const struct frame *frame)
{
	struct leg *leg = id_map_get(&peer->cluster->legs, frame->session);
	struct stake *stake = leg ? stake_find(leg, frame->key) : NULL;
	struct branch *part = branch_by_id(peer->cluster->broker, frame->id);
	enum return_to return_to = frame->return_to ? RETURN_TO_CLIENT : RETURN_TO_QUEUE;
	char *cause = frame->text.length ? slice_to_string(frame->text) : NULL;

	if (frame->type == FRAME_PREPARE)
		start_sealing(peer, leg, stake, frame);
	else if (frame->type == FRAME_REJOIN && stake)
		stake->transaction->replayed_from = stake->transaction->held.count;
	else if (frame->type == FRAME_ABORT && part && part->distributed_id && !part->stored)
		participant_roll_back(part, cause, return_to);
	else if (frame->type == FRAME_ABORT && stake)
		stake_roll_back(leg, stake, cause, return_to);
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

	list_each(part, &raising->cluster->broker->branches->all, struct branch, link)
		if (part->distributed_id && !part->stored &&
		    part->fence_counter < raising->fence_counter)
			participant_roll_back(part, NULL, RETURN_TO_QUEUE);
	free(raising);
}

bool parts_in_doubt(const struct cluster *cluster)
{
	list_each(part, &cluster->broker->branches->all, struct branch, link)
		if (part->distributed_id && !part->stored)
			return true;
	return false;
}

/* A branch that is not prepared goes with its home, which can no longer say so. */
static void drop_stakes(struct leg *leg, slot_set home_slots)
{
	struct xid xid;

	list_each(stake, &leg->stakes, struct stake, link)
		if (key_is_xid(stake->named.name, &xid) && home_slots & slot_bit(xid_slot(xid)))
			stake_roll_back(leg, stake, NULL, RETURN_TO_QUEUE);
}

void parts_lose_peer(struct peer *peer)
{
	struct cluster *cluster = peer->cluster;

	cluster_each_peer(other, cluster)
	{
		list_each(leg, &other->legs, struct leg, link)
			drop_stakes(leg, peer->serving);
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
