#include "broker/pact.h"

#include "base/fields.h"
#include "broker/branch.h"

enum pact_tag {
	TAG_PARTS = 1, /* varints: the id and the slot of each */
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

void pact_enlist(struct transaction *transaction, uint64_t epoch, uint64_t session_id,
		 struct slice key)
{
	if (!transaction->pact)
		transaction->pact = NEW(struct pact);
	array_each(part, &transaction->pact->parts)
		if (part->epoch == epoch && part->session_id == session_id)
			return;
	array_push(&transaction->pact->parts,
		   (struct part){epoch, session_id, .key = blob_create(key)});
}

void pact_clear(struct pact *pact)
{
	array_each(part, &pact->parts)
		blob_release(part->key);
	array_free(&pact->parts);
}

void pact_free(struct pact *pact)
{
	if (!pact)
		return;
	pact_clear(pact);
	array_free(&pact->used_ids);
	free(pact);
}

static void put_decision(struct journal *journal, const struct part *part, struct decision decision)
{
	struct buffer record = {0};

	fields_put_number(&record, DECISION_TAG_KIND, decision.kind);
	fields_put_number(&record, DECISION_TAG_SLOT, part->slot);
	fields_put_bytes(&record, DECISION_TAG_CAUSE, slice_of(decision.cause));
	fields_put_number(&record, DECISION_TAG_RETURN_TO, decision.return_to);
	journal_put_record(journal, RECORD_DECISION, part->id, buffer_slice(&record));
	buffer_free(&record);
}

void pact_put_decisions(struct journal *journal, const struct pact *pact, struct decision decision)
{
	array_each(part, &pact->parts)
		put_decision(journal, part, decision);
}

static void forget_decision(struct broker *broker, uint64_t id)
{
	journal_delete_record(&broker->journal, RECORD_DECISION, id);
	docket_file(&broker->territory.decisions, &(struct record){.id = id}, true);
}

void part_dismiss(struct branch *part, const char *cause, enum return_to return_to)
{
	branch_roll_back(part, cause, return_to);
	branch_forget(part);
}

static void carry_out(struct branch *part, struct decision decision)
{
	struct broker *broker = part->broker;
	uint64_t id = part->id;

	if (decision.kind == DECISION_COMMIT)
		branch_commit(part);
	part_dismiss(part, decision.cause, decision.return_to);
	forget_decision(broker, id);
}

void pact_decide(struct transaction *transaction, struct decision decision)
{
	struct broker *broker = transaction->broker;
	struct envoy *envoy = broker->territory.envoy;
	const struct pact *pact = transaction->pact;

	if (envoy)
		envoy->dismiss(envoy, transaction, decision.cause, decision.return_to);
	if (pact->stage != PACT_STORED)
		return;
	array_each(part, &pact->parts) {
		struct branch *here = branch_by_id(broker, part->id);

		if (here && here->stored)
			carry_out(here, decision);
		else
			put_decision(&broker->journal, part, decision);
	}
}

void pact_encode(const struct pact *pact, struct buffer *out)
{
	struct buffer numbers = {0};

	array_each(part, &pact->parts) {
		fields_add_varint(&numbers, part->id);
		fields_add_varint(&numbers, part->slot);
	}
	fields_put_bytes(out, TAG_PARTS, buffer_slice(&numbers));
	fields_put_number(out, TAG_SENDS, pact->sends);
	fields_put_number(out, TAG_ACKNOWLEDGEMENTS, pact->acknowledgements);
	numbers.length = 0;
	array_each(id, &pact->used_ids)
		fields_add_varint(&numbers, *id);
	fields_put_bytes(out, TAG_USED_IDS, buffer_slice(&numbers));
	buffer_free(&numbers);
}

bool pact_restore(struct transaction *transaction, struct slice bytes)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT))
		return false;

	struct pact *pact = transaction->pact = NEW(struct pact);
	struct reader parts = reader_of(field[TAG_PARTS].bytes);
	struct reader ids = reader_of(field[TAG_USED_IDS].bytes);

	*pact = (struct pact){.stage = PACT_STORED,
			      .gathered = true,
			      .sends = field[TAG_SENDS].number,
			      .acknowledgements = field[TAG_ACKNOWLEDGEMENTS].number};
	while (reader_has_more(&parts)) {
		struct part part = {.id = reader_varint(&parts)};

		part.slot = (unsigned)(reader_varint(&parts) % SLOT_COUNT);
		array_push(&pact->parts, part);
	}
	while (reader_has_more(&ids))
		id_set_add(&pact->used_ids, reader_varint(&ids));
	return !parts.failed && !ids.failed;
}

struct branch *part_seal(struct transaction *transaction, uint64_t id, uint64_t pact_id,
			 struct status *status)
{
	struct broker *broker = transaction->broker;

	transaction->conclusion = (struct conclusion){0};
	if (!transaction_can_commit(transaction, status) ||
	    !branch_has_room_to_prepare(transaction, status)) {
		transaction_rollback(transaction, NULL, RETURN_TO_CLIENT);
		return NULL;
	}

	struct branch *part = branch_create_part(broker, id, pact_id);

	link_remove(&transaction->link);
	transaction_leave_session_quota(transaction);
	transaction->branch = part;
	part->transaction = transaction;
	part->state = BRANCH_PREPARED;
	part->started_ms = part->prepared_ms = broker_now_ms(broker);
	branch_claim_queues(part);

	/* One that uses only temporary destinations has nothing that another node could take over.
	 */
	slot_set slots = branch_used_slots(part);

	part->slot = slots ? (unsigned)__builtin_ctzll(slots) : MAIN_SLOT;
	return part;
}

/* The part may have gone with a node whose records nobody needs. Its verdict goes too. */
static bool obey(struct broker *broker, const struct paper *paper)
{
	struct branch *part = branch_by_id(broker, paper->record.id);
	struct field field[DECISION_TAG_COUNT];

	if (!fields_read(blob_slice(paper->record.bytes), field, DECISION_TAG_COUNT) ||
	    field[DECISION_TAG_KIND].number > DECISION_ROLLBACK)
		return false;

	char *cause = slice_to_string(field[DECISION_TAG_CAUSE].bytes);
	struct decision decision = {
		(enum decision_kind)field[DECISION_TAG_KIND].number, *cause ? cause : NULL,
		field[DECISION_TAG_RETURN_TO].number ? RETURN_TO_CLIENT : RETURN_TO_QUEUE};

	if (part)
		part->stored = true;
	if (part && decision.kind != DECISION_PREPARED)
		carry_out(part, decision);
	else if (decision.kind != DECISION_PREPARED &&
		 territory_serves(&broker->territory, field[DECISION_TAG_SLOT].number % SLOT_COUNT))
		forget_decision(broker, paper->record.id);
	free(cause);
	return true;
}

bool decision_follow(struct broker *broker, const struct record *record, bool deleted)
{
	const struct paper *paper = docket_file(&broker->territory.decisions, record, deleted);

	return !paper || obey(broker, paper);
}

bool decisions_review(struct broker *broker)
{
	struct docket *decisions = &broker->territory.decisions;

	list_each(branch, &broker->branches, struct branch, link)
		if (branch->pact_id && branch->stored && !id_map_get(&decisions->by_id, branch->id))
			part_dismiss(branch, NULL, RETURN_TO_QUEUE);
	list_each(paper, &decisions->papers, struct paper, link)
		if (!obey(broker, paper))
			return false;
	return true;
}
