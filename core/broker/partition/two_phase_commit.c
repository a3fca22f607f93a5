#include "broker/partition/two_phase_commit.h"

#include "base/fields.h"
#include "broker/partition/partition.h"
#include "broker/session/branch.h"

enum distributed_tx_tag {
	TAG_PARTICIPANTS = 1, /* varint pairs: the id and the slot of each */
	TAG_SENDS,
	TAG_ACKNOWLEDGEMENTS,
	TAG_USED_IDS, /* varints */
	TAG_COUNT,
};

enum decision_tag {
	DECISION_TAG_KIND = 1,
	DECISION_TAG_SLOT,
	DECISION_TAG_CAUSE,
	DECISION_TAG_RETURN_TO,
	DECISION_TAG_COUNT,
};

/* The participant's side. */

struct branch *participant_prepare(struct transaction *transaction, uint64_t id,
				   uint64_t distributed_id, struct status *status)
{
	struct broker *broker = transaction->broker;

	transaction->completion = (struct tx_completion){0};
	if (!transaction_can_commit(transaction, status) ||
	    !branch_has_room_to_prepare(transaction, status)) {
		transaction_rollback(transaction, NULL, RETURN_TO_CLIENT);
		return NULL;
	}

	struct branch *participant = branch_create_participant(broker, id, distributed_id);

	link_remove(&transaction->link);
	transaction_leave_session_quota(transaction);
	transaction->branch = participant;
	participant->transaction = transaction;
	participant->state = BRANCH_PREPARED;
	participant->started_ms = participant->prepared_ms = broker_now_ms(broker);
	branch_pin_queues(participant);

	/*
	 * A participant that uses only temporary destinations has nothing that another node could
	 * take over, so any slot will do.
	 */
	slot_set slots = branch_used_slots(participant);

	participant->slot = slots ? (unsigned)__builtin_ctzll(slots) : MAIN_SLOT;
	return participant;
}

void participant_roll_back(struct branch *participant, const char *cause, enum return_to return_to)
{
	branch_roll_back(participant, cause, return_to);
	branch_forget(participant);
}

static void delete_decision(struct broker *broker, uint64_t id)
{
	journal_delete_record(&broker->journal, RECORD_DECISION, id);
	pending_records_put(&broker->partition->decisions, &(struct record){.id = id}, true);
}

static void apply_decision(struct branch *participant, struct decision decision)
{
	struct broker *broker = participant->broker;
	uint64_t id = participant->id;

	if (decision.kind == DECISION_COMMIT)
		branch_commit(participant, NULL);
	else
		branch_roll_back(participant, decision.cause, decision.return_to);
	branch_forget(participant);
	delete_decision(broker, id);
}

/*
 * A final decision whose participant does not exist is deleted by the owner of its slot. The
 * participant may have gone with a failed node, leaving nothing to take over.
 */
static bool apply_decision_record(struct broker *broker, const struct pending_record *pending)
{
	struct branch *participant = branch_by_id(broker, pending->record.id);
	struct field field[DECISION_TAG_COUNT];

	if (!fields_read(blob_slice(pending->record.bytes), field, DECISION_TAG_COUNT) ||
	    field[DECISION_TAG_KIND].number > DECISION_ROLLBACK)
		return false;

	char *cause = slice_to_string(field[DECISION_TAG_CAUSE].bytes);
	struct decision decision = {.kind = (enum decision_kind)field[DECISION_TAG_KIND].number,
				    .cause = *cause ? cause : NULL,
				    .return_to = field[DECISION_TAG_RETURN_TO].number
							 ? RETURN_TO_CLIENT
							 : RETURN_TO_QUEUE};

	if (participant)
		participant->stored = true;
	if (participant && decision.kind != DECISION_PREPARED)
		apply_decision(participant, decision);
	else if (decision.kind != DECISION_PREPARED &&
		 ownership_serves(&broker->ownership, field[DECISION_TAG_SLOT].number % SLOT_COUNT))
		delete_decision(broker, pending->record.id);
	free(cause);
	return true;
}

bool decision_handle_record(struct broker *broker, const struct record *record, bool deleted)
{
	const struct pending_record *pending =
		pending_records_put(&broker->partition->decisions, record, deleted);

	return !pending || apply_decision_record(broker, pending);
}

bool decisions_apply_pending(struct broker *broker)
{
	struct pending_records *decisions = &broker->partition->decisions;

	list_each(branch, &broker->branches->all, struct branch, link)
		if (branch->distributed_id && branch->stored &&
		    !id_map_get(&decisions->by_id, branch->id))
			participant_roll_back(branch, NULL, RETURN_TO_QUEUE);
	list_each(pending, &decisions->all, struct pending_record, link)
		if (!apply_decision_record(broker, pending))
			return false;
	return true;
}

/* The coordinator's side. */

void distributed_tx_clear(struct distributed_tx *distributed)
{
	array_each(participant, &distributed->participants)
		blob_release(participant->key);
	array_free(&distributed->participants);
}

static void free_extension(struct tx_extension *extension)
{
	struct distributed_tx *distributed =
		CONTAINER_OF(extension, struct distributed_tx, extension);

	distributed_tx_clear(distributed);
	array_free(&extension->used_ids);
	free(distributed);
}

static void put_decision(struct journal *journal, const struct participant *participant,
			 struct decision decision)
{
	struct buffer record = {0};

	fields_put_number(&record, DECISION_TAG_KIND, decision.kind);
	fields_put_number(&record, DECISION_TAG_SLOT, participant->slot);
	fields_put_bytes(&record, DECISION_TAG_CAUSE, slice_of(decision.cause));
	fields_put_number(&record, DECISION_TAG_RETURN_TO, decision.return_to);
	journal_put_record(journal, RECORD_DECISION, participant->id, buffer_slice(&record));
	buffer_free(&record);
}

void distributed_tx_put_decisions(struct journal *journal, const struct distributed_tx *distributed,
				  struct decision decision)
{
	array_each(participant, &distributed->participants)
		put_decision(journal, participant, decision);
}

/*
 * Ends the coordinator's transaction. Participants that are not stored are told to roll back.
 * Stored ones get the decision: directly if they are on this node, and otherwise as a record.
 */
static void decide(struct transaction *transaction, struct decision decision)
{
	struct broker *broker = transaction->broker;
	const struct distributed_tx *distributed = distributed_tx_of(transaction);

	broker->ownership.ops->release_participants(transaction, decision.cause,
						    decision.return_to);
	if (distributed->stage != DISTRIBUTED_TX_STORED)
		return;
	array_each(participant, &distributed->participants) {
		struct branch *local = branch_by_id(broker, participant->id);

		if (local && local->stored)
			apply_decision(local, decision);
		else
			put_decision(&broker->journal, participant, decision);
	}
}

static bool prepare(struct transaction *transaction)
{
	if (distributed_tx_of(transaction)->prepare_finished)
		return true;
	transaction->broker->ownership.ops->prepare_participants(transaction);
	return false;
}

static void commit(struct transaction *transaction)
{
	decide(transaction, (struct decision){.kind = DECISION_COMMIT});
}

static void roll_back(struct transaction *transaction, const char *cause, enum return_to return_to)
{
	decide(transaction, (struct decision){.kind = DECISION_ROLLBACK,
					      .cause = cause,
					      .return_to = return_to});
}

static bool encode(const struct transaction *transaction, struct buffer *out)
{
	const struct distributed_tx *distributed = distributed_tx_of(transaction);
	struct buffer numbers = {0};

	if (distributed->stage != DISTRIBUTED_TX_STORED)
		return false;
	array_each(participant, &distributed->participants) {
		fields_add_varint(&numbers, participant->id);
		fields_add_varint(&numbers, participant->slot);
	}
	fields_put_bytes(out, TAG_PARTICIPANTS, buffer_slice(&numbers));
	fields_put_number(out, TAG_SENDS, distributed->extension.sends);
	fields_put_number(out, TAG_ACKNOWLEDGEMENTS, distributed->extension.acknowledgements);
	numbers.length = 0;
	array_each(id, &distributed->extension.used_ids)
		fields_add_varint(&numbers, *id);
	fields_put_bytes(out, TAG_USED_IDS, buffer_slice(&numbers));
	buffer_free(&numbers);
	return true;
}

static const struct tx_extension_ops distributed_ops = {
	.prepare = prepare,
	.commit = commit,
	.roll_back = roll_back,
	.encode = encode,
	.free = free_extension,
};

static struct distributed_tx *distribute(struct transaction *transaction)
{
	struct distributed_tx *distributed = NEW(struct distributed_tx);

	distributed->extension.ops = &distributed_ops;
	transaction->extension = &distributed->extension;
	return distributed;
}

void distributed_tx_enlist(struct transaction *transaction, uint64_t epoch, uint64_t session_id,
			   struct slice key)
{
	struct distributed_tx *distributed =
		transaction->extension ? distributed_tx_of(transaction) : distribute(transaction);

	array_each(participant, &distributed->participants)
		if (participant->epoch == epoch && participant->session_id == session_id)
			return;
	array_push(&distributed->participants, (struct participant){.epoch = epoch,
								    .session_id = session_id,
								    .key = blob_create(key)});
}

bool distributed_tx_restore(struct transaction *transaction, struct slice bytes)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT))
		return false;

	struct distributed_tx *distributed = distribute(transaction);
	struct reader participants = reader_of(field[TAG_PARTICIPANTS].bytes);
	struct reader ids = reader_of(field[TAG_USED_IDS].bytes);

	distributed->stage = DISTRIBUTED_TX_STORED;
	distributed->prepare_finished = true;
	distributed->extension.sends = field[TAG_SENDS].number;
	distributed->extension.acknowledgements = field[TAG_ACKNOWLEDGEMENTS].number;
	while (reader_has_more(&participants)) {
		struct participant participant = {.id = reader_varint(&participants)};

		participant.slot = (unsigned)(reader_varint(&participants) % SLOT_COUNT);
		array_push(&distributed->participants, participant);
	}
	while (reader_has_more(&ids))
		id_set_add(&distributed->extension.used_ids, reader_varint(&ids));
	return !participants.failed && !ids.failed;
}
