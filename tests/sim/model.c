/* Records in the model what clients and operators request, and what a crash leaves of that. */
#include "sim/model.h"

#include <inttypes.h>

#include "sim/fail.h"

struct model model_copy(const struct model *model)
{
	struct model copy = *model;

	memset(&copy.items, 0, sizeof(copy.items));
	memset(&copy.trashed, 0, sizeof(copy.trashed));
	memset(&copy.expected, 0, sizeof(copy.expected));
	array_each(item, &model->items)
		array_push(&copy.items, *item);
	array_each(item, &model->trashed)
		array_push(&copy.trashed, *item);
	return copy;
}

void model_free(struct model *model)
{
	array_free(&model->items);
	array_free(&model->trashed);
	array_free(&model->expected);
}

static int compare_id(const void *id, const void *item)
{
	uint64_t wanted = *(const uint64_t *)id;
	uint64_t found = ((const struct item *)item)->id;

	return (wanted > found) - (wanted < found);
}

struct item *model_find(const struct model *model, uint64_t id)
{
	if (!model->items.count)
		return NULL;
	return bsearch(&id, model->items.items, model->items.count, sizeof(struct item),
		       compare_id);
}

const struct destination_model *model_rules(const struct model *model, enum sim_place place)
{
	return &model->destinations[place_destination(place)];
}

bool model_has_expired(const struct model *model, const struct item *item)
{
	int64_t expires_ms = model->sends[item->number].expires_ms;

	return !item->is_timeless && expires_ms && expires_ms <= model->now_ms;
}

struct expected_event *model_expect(struct model *model, const struct item *item, unsigned kinds)
{
	array_push(&model->expected, (struct expected_event){.kinds = kinds,
							     .entry_id = item->id,
							     .number = item->number,
							     .place = item->place,
							     .to = NOWHERE,
							     .client = NOBODY,
							     .durable = item->durable});
	return &model->expected.items[model->expected.count - 1];
}

void model_withdraw(struct model *model, unsigned number)
{
	expect(model->sends[number].stage != SEND_ENQUEUED,
	       "message %u was refused, but had been queued", number);
	model->sends[number].stage = SEND_NONE;
}

void model_set_stage(struct model *model, int tx, enum tx_stage stage)
{
	model->transactions[tx].stage = stage;
	model->transactions[tx].changed_turn = model->turn;
}

void model_prepare(struct model *model, int tx)
{
	model_set_stage(model, tx, TX_PREPARED);
	for (const struct send_model *send = model->sends; send <= model->sends + MAX_MESSAGES;
	     send++)
		model->transactions[tx].stored |= send->stage && send->tx == tx && send->persistent;
	array_each(item, &model->items)
		model->transactions[tx].stored |= item->acked_in == tx && item->durable;
}

void model_roll_back(struct model *model, int tx)
{
	model_set_stage(model, tx, TX_ROLLED_BACK);
	for (unsigned number = 1; number <= MAX_MESSAGES; number++)
		if (model->sends[number].tx == tx)
			model_withdraw(model, number);
	array_each(item, &model->items)
		if (item->acked_in == tx)
			item->acked_in = 0;
}

place_set model_consumed(const struct model *model)
{
	place_set places = 0;

	for (int client = 0; client < CLIENT_COUNT; client++)
		places |= model->consumers[client].places;
	return places;
}

void model_unsubscribe(struct model *model, int client)
{
	struct consumer_model *consumer = &model->consumers[client];

	array_each(item, &model->items)
		if (item->holder == client)
			item->holder = NOBODY;
	for (enum sim_place place = 0; place < PLACE_COUNT; place++)
		for (unsigned group = 1; group <= GROUP_COUNT; group++)
			if (model->groups[place][group].owner == consumer->serial)
				model->groups[place][group] = (struct group_model){0};
	model->closing |= consumer->places & ~(place_bit(FIRST_PLAIN) - 1);
	*consumer = (struct consumer_model){0};
}

void model_start_job(struct model *model, struct job_model job)
{
	model->job = job;
	array_each(item, &model->items)
		item->covered = job.action && job.action < RESTORES && item->place == job.source &&
				(!job.only_odd || item->number % 2);
}

void model_end_job(struct model *model, bool ran_to_its_end, uint64_t done, uint64_t skipped)
{
	const struct job_model *job = &model->job;
	uint64_t left = 0;

	array_each(item, &model->items)
		left += item->covered && job->action != RESTORES_PRIORITIES &&
			(job->action != REPRIORITIZES || item->priority != job->priority);
	/* The model of the store has the exact count of a job that takes from an archive. */
	expect(done >= job->changed && (job->action == REPRIORITIZES || job->action > RETRIES ||
					done <= job->changed + job->unsure),
	       "the job counts %" PRIu64 ", but changed %u", done, job->changed);
	expect(!ran_to_its_end || left <= skipped, "the job left %" PRIu64 ", and owns to %" PRIu64,
	       left, skipped);
	model_start_job(model, (struct job_model){0});
}

void model_crash(struct model *model)
{
	size_t kept = 0;

	for (int tx = 1; tx <= MAX_TRANSACTIONS; tx++)
		if (model->transactions[tx].stage == TX_OPEN ||
		    model->transactions[tx].stage == TX_COMMITTING)
			model_roll_back(model, tx);
	for (unsigned number = 1; number <= MAX_MESSAGES; number++)
		if (model->sends[number].stage == SEND_OFFERED && !model->sends[number].tx)
			model_withdraw(model, number);
	for (int client = 0; client < CLIENT_COUNT; client++)
		model_unsubscribe(model, client);
	model->closing = 0;
	array_each(item, &model->items) {
		item->restarted = true;
		if (item->durable)
			model->items.items[kept++] = *item;
	}
	model->items.count = kept;
}

static size_t strict_index_of(const struct model *model, const struct item *item)
{
	size_t index = 0;

	array_each(other, &model->items)
		index += other->place == item->place && other->strict_rank &&
			 other->strict_rank <= item->strict_rank;
	return index;
}

/* A restart may add a queue: loading a prepared send creates those that its topic forwards to. */
static bool destinations_agree(const struct model *model, const struct observation *observation)
{
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		const struct destination_model *expected = &model->destinations[place];

		if ((expected->id != observation->destinations[place].id &&
		     (expected->id || !model_is_fed(model, place))) ||
		    expected->stops_producers != observation->destinations[place].stops_producers ||
		    expected->stops_consumers != observation->destinations[place].stops_consumers)
			return false;
	}
	return true;
}

bool model_agrees(const struct model *model, const struct observation *observation)
{
	array_each(entry, &observation->entries) {
		const struct item *item = model_find(model, entry->id);

		if (!item || item->number != entry->number || item->place != entry->place ||
		    item->position != entry->position || item->priority != entry->priority ||
		    !!item->acked_in != (entry->state == SEEN_HELD) ||
		    strict_index_of(model, item) != entry->strict_index)
			return false;
	}
	return model->items.count == observation->entries.count &&
	       model->deleted == observation->deleted && destinations_agree(model, observation);
}
