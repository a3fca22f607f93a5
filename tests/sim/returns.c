/*
 * Follows items into the trash, and matches new entries to the job that has restored or replayed
 * them. Which messages that job had to take is for the model of the store to check.
 */
#include "sim/fail.h"
#include "sim/situations.h"
#include "sim/step.h"

static struct item *find_trashed(const struct model *model, uint64_t id)
{
	array_each(item, &model->trashed)
		if (item->id == id)
			return item;
	return NULL;
}

void model_trash(struct model *model, const struct item *item)
{
	struct item *earlier = find_trashed(model, item->id);

	if (earlier)
		*earlier = *item;
	else
		array_push(&model->trashed, *item);
}

void model_lose_queue(struct model *model, enum sim_place place)
{
	memset(model->groups[place], 0, sizeof(model->groups[place]));
	array_each(item, &model->trashed)
		item->has_lost_queue |= item->place == place;
}

void model_delete(struct model *model, enum sim_place place)
{
	size_t kept = 0;

	array_each(item, &model->items) {
		if (item->place != place) {
			model->items.items[kept++] = *item;
			continue;
		}
		model_expect(model, item, 1U << TRACE_DELETED)->may_lag = true;
		model_trash(model, item);
		coverage_count(SITUATION_DELETED_IN_FLIGHT, item->state >= SEEN_IN_FLIGHT);
	}
	coverage_count(place < QUEUE_COUNT ? SITUATION_QUEUE_DELETED
					   : SITUATION_SUBSCRIPTION_DELETED,
		       kept < model->items.count);
	model->items.count = kept;
	model_lose_queue(model, place);
	if (place < QUEUE_COUNT)
		model->destinations[place] =
			(struct destination_model){.redeliveries = DEFAULT_REDELIVERIES};
	else
		model->deleted |= place_bit(place);
}

static void admit(struct step *step, struct item item, size_t entry_index, bool joins_tail)
{
	struct model *model = step->model;

	item.changed_turn = item.returned_turn = model->turn;
	item.holder = NOBODY;
	item.acked_in = 0;
	item.strict_rank = 0;
	item.covered = item.has_lost_queue = false;
	item.state = SEEN_READY;
	array_push(&model->items, item);
	array_push(&step->transitions,
		   (struct transition){.entry = step->new_entries.items[entry_index],
				       .was = item,
				       .arrived = joins_tail});
	array_remove(&step->new_entries, entry_index);
	step->moved_to[item.place]++;
}

/* False if the new entry is none from the trash. */
static bool match_restored(struct step *step, size_t entry_index)
{
	struct model *model = step->model;
	const struct observed_entry *entry = step->new_entries.items[entry_index];
	const struct item *item = find_trashed(model, entry->id);

	if (!item)
		return false;
	expect(model->job.action == RESTORES && model->job.source == item->place &&
		       item->number == entry->number && item->durable == entry->durable,
	       "message %u has come back from the trash by itself", entry->number);
	model_expect(model, item, 1U << TRACE_RESTORED)->job_id = model->job.id;
	coverage_count(SITUATION_RESTORED_TO_NEW_QUEUE, item->has_lost_queue);
	coverage_count(SITUATION_RESTORED_NON_PERSISTENT, !item->durable);
	admit(step, *item, entry_index, item->has_lost_queue);
	array_remove(&model->trashed, (size_t)(item - model->trashed.items));
	model->job.changed++;
	return true;
}

/* The copy of a dead letter is one too, even if its origin is a plain subscription that has gone.
 */
static enum sim_place origin_of_copy(const struct observed_entry *entry)
{
	if (!entry->is_dead_letter || entry->has_just_died)
		return NOWHERE;
	return entry->origin == NOWHERE ? FIRST_PLAIN : entry->origin;
}

static void admit_replayed(struct step *step, size_t entry_index, enum sim_place place)
{
	struct model *model = step->model;
	const struct observed_entry *entry = step->new_entries.items[entry_index];
	struct item item = {.id = entry->id,
			    .number = entry->number,
			    .place = model->job.source,
			    .via = entry->via,
			    .origin = origin_of_copy(entry),
			    .position = entry->position,
			    .priority = entry->priority,
			    .durable = entry->durable,
			    .was_dead_lettered = entry->is_dead_letter,
			    .is_timeless = true};
	struct expected_event *event = model_expect(model, &item, 1U << TRACE_REPLAYED);

	expect(!entry->durable || model->sends[entry->number].persistent,
	       "a replay has made message %u persistent", entry->number);
	model->has_topicless |=
		model->job.target == TAKES_WILDCARD && model->job.source != TAKES_WILDCARD;
	expect(place != TAKES_WILDCARD || entry->via != NOWHERE || model->has_topicless,
	       "replayed message %u has forgotten its topic", entry->number);
	event->to = item.place = place;
	event->job_id = model->job.id;
	admit(step, item, entry_index, true);
}

/* A copy may have been evicted in the step in which it was made. */
static void take_copy(struct step *step, unsigned number, enum sim_place place)
{
	const struct model *model = step->model;

	for (size_t i = 0; i < step->new_entries.count; i++) {
		const struct observed_entry *entry = step->new_entries.items[i];

		if (entry->replay_id && entry->number == number &&
		    (entry->has_just_died ? entry->origin : entry->place) == place) {
			admit_replayed(step, i, place);
			return;
		}
	}
	expect(place_is_in(place, model->closing) || model_rules(model, place)->discards,
	       "replayed message %u has not reached %s", number, place_label(place));
}

/* Takes one copy of the new entry's message for each place that the replay must reach. */
static void match_replayed(struct step *step, const struct observed_entry *entry)
{
	struct model *model = step->model;
	struct copies copies = {.items[0].place = model->job.target, .count = 1};
	size_t unmatched = step->new_entries.count;

	expect(model->job.action == REPLAYS && model->job.id == entry->replay_id,
	       "message %u is replayed by itself", entry->number);
	if (place_is_topic(model->job.target))
		model_route_to(model, place_bit(model->job.target), entry->number, &copies);
	for (size_t i = 0; i < copies.count; i++)
		take_copy(step, entry->number, copies.items[i].place);
	expect(step->new_entries.count < unmatched, "replayed message %u is astray, in %s",
	       entry->number, place_label(entry->place));
	model->job.changed++;
}

void step_match_returns(struct step *step)
{
	for (size_t i = 0; i < step->new_entries.count;) {
		const struct observed_entry *entry = step->new_entries.items[i];

		if (match_restored(step, i))
			continue;
		if (entry->replay_id)
			match_replayed(step, entry);
		else
			i++;
	}
}
