/* Checks that a destination is dropped as idle only when the rules allow it. */
#include "sim/fail.h"
#include "sim/situations.h"
#include "sim/step.h"

bool model_is_fed(const struct model *model, enum sim_place destination)
{
	bool fed = destination == QUEUE_VIRTUAL;

	for (enum sim_place topic = QUEUE_COUNT; topic < DESTINATION_COUNT; topic++)
		fed |= destination < QUEUE_COUNT &&
		       model->destinations[topic].forwards[destination];
	return fed;
}

bool model_is_droppable(const struct model *model, enum sim_place destination)
{
	return !model->destinations[destination].configured && !model_is_fed(model, destination);
}

/* The destinations with a message, or with a consumer that names them. A wildcard names none. */
static place_set in_use(const struct model *model)
{
	place_set destinations = 0;

	for (int client = 0; client < CLIENT_COUNT; client++)
		destinations |= model->consumers[client].destinations;
	array_each(item, &model->items)
		destinations |= place_bit(place_destination(item->place));
	return destinations;
}

static void check_drop(const struct step *step, enum sim_place place)
{
	const struct model *model = step->model;
	const struct destination_model *destination = &model->destinations[place];
	const char *label = place_label(place);

	expect(model_is_droppable(model, place),
	       "%s was dropped, though it is configured or a topic feeds it", label);
	expect(!place_is_in(place, in_use(model)),
	       "%s was dropped with a message or a consumer in it", label);
	expect(!destination->stops_producers && !destination->stops_consumers,
	       "%s was dropped with its pause", label);
	expect(model->now_ms - destination->used_ms >= model->idle_ms, "%s was dropped too early",
	       label);
	array_each(entry, &step->observation->entries)
		expect(!entry->is_dead_letter || entry->origin_id != destination->id,
		       "%s was dropped, so dead letter %u cannot return", label, entry->number);
	for (unsigned number = 1; number <= MAX_MESSAGES; number++) {
		const struct send_model *send = &model->sends[number];

		expect(send->stage != SEND_OFFERED || send->may_pass_unseen ||
			       !place_is_in(place, send->destinations),
		       "%s was dropped while message %u was on its way there", label, number);
	}
}

void step_follow_destinations(struct step *step)
{
	struct model *model = step->model;

	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		struct destination_model *destination = &model->destinations[place];
		uint64_t id = step->observation->destinations[place].id;

		if (id == destination->id)
			continue;
		if (destination->id) {
			sim_trace("%s is dropped", place_label(place));
			check_drop(step, place);
			coverage_count(SITUATION_IDLE_DROP, true);
			model_lose_queue(model, place);
		}
		destination->id = id;
		destination->used_ms = model->now_ms;
	}
}

void step_note_use(const struct step *step)
{
	struct model *model = step->model;
	place_set used = in_use(model);

	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		struct destination_model *destination = &model->destinations[place];
		bool is_spared = destination->id && !destination->configured &&
				 model->now_ms - destination->used_ms > 2 * model->idle_ms &&
				 model_is_fed(model, place);

		coverage_count(SITUATION_FED_QUEUE_KEPT, is_spared);
		if (is_spared || place_is_in(place, used))
			destination->used_ms = model->now_ms;
	}
}
