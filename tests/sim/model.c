#include "sim/model.h"

#include <inttypes.h>

#include "sim/fail.h"

unsigned model_number_of(const struct model *model, const struct item *item)
{
	return (unsigned)((const char *)item - (const char *)model->items) /
	       (unsigned)sizeof(model->items[0]);
}

struct item *model_find(struct model *model, uint64_t id)
{
	each_item(item, model)
		if (item->stage == ITEM_PRESENT && item->id == id)
			return item;
	return NULL;
}

void model_offer(struct model *model, unsigned number, struct item item)
{
	item.stage = ITEM_OFFERED;
	item.holder = NOBODY;
	model->items[number][0] = item;
	if (item.place == TOPIC && number % 2) {
		item.place = TAKES_ODD;
		model->items[number][1] = item;
	}
}

void model_withdraw(struct model *model, unsigned number)
{
	for (struct item *item = model->items[number]; item < model->items[number] + 2; item++) {
		expect(!item->landed_turn, "message %u was refused, but had been queued", number);
		item->stage = ITEM_NONE;
	}
}

void model_roll_back(struct model *model, int unit)
{
	model->units[unit] = (struct unit){UNIT_ROLLED_BACK, model->turn};
	each_item(item, model) {
		if (item->sent_in == unit)
			model_withdraw(model, model_number_of(model, item));
		if (item->acked_in == unit)
			item->acked_in = 0;
	}
}

void model_start_job(struct model *model, struct job_model job)
{
	model->job = job;
	each_item(item, model)
		item->covered = job.action && item->stage == ITEM_PRESENT &&
				item->place == job.source &&
				(!job.only_odd || model_number_of(model, item) % 2);
}

void model_end_job(struct model *model, bool ran_to_its_end, uint64_t done, uint64_t skipped)
{
	const struct job_model *job = &model->job;
	uint64_t left = 0;

	each_item(item, model)
		left += item->covered &&
			(job->action != REPRIORITIZES || item->priority != job->priority);
	expect(done >= job->changed &&
		       (job->action == REPRIORITIZES || done <= job->changed + job->unsure),
	       "the job counts %" PRIu64 ", but changed %u", done, job->changed);
	expect(!ran_to_its_end || left <= skipped, "the job left %" PRIu64 ", and owns to %" PRIu64,
	       left, skipped);
	model_start_job(model, (struct job_model){0});
}

/* One step. */
struct step {
	struct model *model;
	const struct model *before;
	const struct sighting *seen[MOST_MESSAGES + 1][2];
	bool gained[PLACE_COUNT];
	int64_t now_ms;
};

static const struct sighting **sighting_of(struct step *step, const struct item *item)
{
	unsigned number = model_number_of(step->model, item);

	return &step->seen[number][item - step->model->items[number]];
}

/* A new entry is known by where it is, unless it died at once. */
static void pair_up(struct step *step, const struct sighting *entry)
{
	expect(entry->number && entry->number <= MOST_MESSAGES, "message %u was never sent",
	       entry->number);

	struct item *copies = step->model->items[entry->number];
	const struct sighting **seen = step->seen[entry->number];

	for (int by_id = 1; by_id >= 0; by_id--) {
		for (int i = 0; i < 2; i++) {
			bool fits =
				by_id ? copies[i].stage == ITEM_PRESENT && copies[i].id == entry->id
				      : copies[i].stage == ITEM_OFFERED &&
						(copies[i].place == entry->place ||
						 entry->place == DEAD);

			if (fits && !seen[i]) {
				seen[i] = entry;
				return;
			}
		}
	}
	sim_fail("message %u is doubled, or has come back, in place %d", entry->number,
		 entry->place);
}

/* If any part of a transaction shows, all of it has to. */
static void notice_commits(struct step *step)
{
	struct model *model = step->model;

	each_item(item, model) {
		const struct sighting *entry = *sighting_of(step, item);
		int unit = item->stage == ITEM_OFFERED && entry    ? item->sent_in
			   : item->stage == ITEM_PRESENT && !entry ? item->acked_in
								   : 0;

		if (unit && model->units[unit].stage == UNIT_COMMITTING)
			model->units[unit] = (struct unit){UNIT_COMMITTED, model->turn};
	}
}

static void land(struct step *step, struct item *item, unsigned number)
{
	const struct model *model = step->model;
	const struct sighting *entry = *sighting_of(step, item);
	bool is_due = item->sent_in ? model->units[item->sent_in].stage == UNIT_COMMITTED
				    : step->seen[number][0] || step->seen[number][1];

	expect(is_due == !!entry, "message %u is part of a half-done publication or transaction",
	       number);
	if (!entry)
		return;
	expect(item->sent_in || !model->rules[item->place].stops_producers,
	       "message %u entered a paused place", number);
	item->stage = ITEM_PRESENT;
	item->id = entry->id;
	item->landed_turn = item->changed_turn = model->turn;
	step->gained[item->place] = true;
}

static bool has_expired(const struct step *step, const struct item *item)
{
	return item->expires_ms && item->expires_ms <= step->now_ms;
}

static bool is_jobs(const struct model *model, const struct item *item, unsigned action)
{
	return item->covered && model->job.action == action && item->holder == NOBODY &&
	       !item->acked_in;
}

static void depart(struct step *step, struct item *item, unsigned number)
{
	struct model *model = step->model;
	bool purged = is_jobs(model, item, PURGES) && !item->acked;

	expect(item->acked || purged ||
		       (item->acked_in && model->units[item->acked_in].stage == UNIT_COMMITTED),
	       "message %u is lost from place %d", number, item->place);
	model->job.changed += purged;
	*item = (struct item){.changed_turn = model->turn, .landed_turn = item->landed_turn};
}

static enum sim_place where_job_puts(const struct model *model, const struct item *item)
{
	return is_jobs(model, item, MOVES)     ? model->job.target
	       : is_jobs(model, item, RETRIES) ? item->origin
					       : item->place;
}

static void change_place(struct step *step, struct item *item, const struct sighting *entry)
{
	struct model *model = step->model;
	const struct place_rules *rules = &model->rules[item->place];

	if (entry->place != DEAD) {
		expect(entry->place == where_job_puts(model, item),
		       "message %u moved from %d to %d by itself", entry->number, item->place,
		       entry->place);
		model->job.changed++;
		step->gained[entry->place] = true;
	} else {
		expect(item->holder == NOBODY && !item->acked_in &&
			       (has_expired(step, item) || item->attempts > rules->redeliveries ||
				(rules->evicts && step->gained[item->place])),
		       "message %u died in place %d without a cause", entry->number, item->place);
		model->job.unsure += item->covered;
		item->origin = item->place;
		item->due_ms = item->expires_ms = 0;
	}
	item->place = entry->place;
	item->changed_turn = model->turn;
	item->attempts = 0;
	item->covered = false;
}

static void stay(struct step *step, struct item *item, const struct sighting *entry)
{
	struct model *model = step->model;

	expect(!item->acked &&
		       (!item->acked_in || model->units[item->acked_in].stage != UNIT_COMMITTED),
	       "message %u is acknowledged, and still there", entry->number);
	if (entry->priority != item->priority) {
		expect(is_jobs(model, item, REPRIORITIZES) &&
			       entry->priority == model->job.priority,
		       "message %u changed its priority by itself", entry->number);
		item->priority = entry->priority;
		item->changed_turn = model->turn;
		model->job.changed++;
	}
	if (entry->place != item->place)
		change_place(step, item, entry);
	item->position = entry->position;
}

static const struct item *as_before(const struct step *step, const struct item *item)
{
	return (const struct item *)((const char *)step->before +
				     ((const char *)item - (const char *)step->model));
}

/* Those that stay keep their positions. Newcomers join the tail, in the order that they had. */
static void check_arrival(struct step *step, const struct item *item)
{
	const struct item *was = as_before(step, item);
	unsigned number = model_number_of(step->model, item);

	if (was->stage == ITEM_PRESENT && was->place == item->place) {
		expect(was->position == item->position, "message %u changed its position", number);
		return;
	}
	each_item(other, step->model) {
		const struct item *other_was = as_before(step, other);
		bool same_send_line = was->stage == ITEM_OFFERED && was->place == item->place &&
				      other_was->stage == ITEM_OFFERED &&
				      other->sender == item->sender &&
				      other->sent_in == item->sent_in && other < item;
		bool same_move = was->stage == ITEM_PRESENT && other_was->stage == ITEM_PRESENT &&
				 other_was->place == was->place && item->place != DEAD &&
				 other->priority == item->priority &&
				 other_was->position < was->position;
		bool was_there =
			other_was->stage == ITEM_PRESENT && other_was->place == item->place;

		if (other->stage && other->place == item->place &&
		    (same_send_line || same_move || was_there))
			expect(other->stage == ITEM_PRESENT && other->position < item->position,
			       "message %u overtook %u", number,
			       model_number_of(step->model, other));
	}
}

static void check_turn(struct step *step, const struct item *item, const struct handing *handing)
{
	bool all_durable = true;

	each_item(other, step->model)
		all_durable &= other->stage != ITEM_PRESENT || other->place != item->place ||
			       other->changed_turn <= handing->durable_turn;
	each_item(other, step->model) {
		unsigned number = model_number_of(step->model, other);
		bool is_ahead = other->priority == item->priority
					? other->position < item->position
					: other->priority > item->priority && all_durable;

		if (other->stage == ITEM_PRESENT && other->place == item->place && other->ready &&
		    as_before(step, other)->place == item->place &&
		    (*sighting_of(step, other))->state == SEEN_READY && !other->covered &&
		    (!handing->wants_only_odd || number % 2))
			expect(!is_ahead, "message %u was delivered before %u", handing->number,
			       number);
	}
}

static void hand_out(struct step *step, const struct handing *handing)
{
	struct item *item = model_find(step->model, handing->id);
	unsigned number = handing->number;

	expect(item && model_number_of(step->model, item) == number,
	       "message %u was delivered from nowhere", number);
	expect(item->holder == NOBODY && !item->acked_in, "message %u is out twice", number);
	expect(!item->persistent || item->landed_turn <= handing->durable_turn,
	       "message %u was delivered before it was durable", number);
	expect(!step->model->rules[item->place].stops_consumers, "message %u left a paused place",
	       number);
	expect(!handing->wants_only_odd || number % 2, "message %u does not match the selector",
	       number);
	expect(item->due_ms <= step->now_ms && !has_expired(step, item),
	       "message %u was delivered outside its time", number);
	check_turn(step, item, handing);
	item->holder = handing->consumer;
	item->ready = false;
	item->attempts++;
}

static void check_states(struct step *step)
{
	int64_t depths[PLACE_COUNT] = {0};

	each_item(item, step->model) {
		const struct sighting *entry = *sighting_of(step, item);

		if (!entry)
			continue;
		expect((entry->state == SEEN_HELD) == !!item->acked_in &&
			       (entry->state == SEEN_IN_FLIGHT) == (item->holder != NOBODY),
		       "message %u is in the wrong state, %d", entry->number, entry->state);
		check_arrival(step, item);
		item->ready = entry->state == SEEN_READY;
		depths[item->place]++;
	}
	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		const struct place_rules *rules = &step->model->rules[place];

		expect(rules->most_messages < 0 || rules->evicts ||
			       depths[place] <= rules->most_messages,
		       "place %d is over its limit", place);
	}
}

void model_follow(struct model *model, const struct census *census, const struct handing *handings,
		  size_t handing_count, int64_t now_ms)
{
	struct model before = *model;
	struct step step = {model, &before, .now_ms = now_ms};

	for (size_t i = 0; i < census->count; i++)
		pair_up(&step, &census->entries[i]);
	notice_commits(&step);
	each_item(item, model)
		if (item->stage == ITEM_OFFERED)
			land(&step, item, model_number_of(model, item));
	each_item(item, model) {
		const struct sighting *entry = *sighting_of(&step, item);

		if (entry)
			stay(&step, item, entry);
		else if (item->stage == ITEM_PRESENT)
			depart(&step, item, model_number_of(model, item));
	}
	for (size_t i = 0; i < handing_count; i++)
		hand_out(&step, &handings[i]);
	check_states(&step);
}

void model_crash(struct model *model)
{
	for (int unit = 1; unit <= MOST_UNITS; unit++)
		if (model->units[unit].stage == UNIT_OPEN ||
		    model->units[unit].stage == UNIT_COMMITTING)
			model_roll_back(model, unit);
	each_item(item, model) {
		if (item->stage == ITEM_OFFERED ? !item->sent_in : !item->persistent)
			*item = (struct item){0};
		item->holder = NOBODY;
		item->ready = false;
	}
}

bool model_agrees(struct model *model, const struct census *census)
{
	size_t count = 0;

	each_item(item, model)
		count += item->stage == ITEM_PRESENT;
	for (const struct sighting *entry = census->entries;
	     entry < census->entries + census->count; entry++) {
		const struct item *item = model_find(model, entry->id);

		if (!item || model_number_of(model, item) != entry->number ||
		    item->place != entry->place || item->position != entry->position ||
		    item->priority != entry->priority ||
		    !!item->acked_in != (entry->state == SEEN_HELD))
			return false;
	}
	return count == census->count;
}
