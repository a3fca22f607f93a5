/* Matches new entries to sends: each send makes exactly the copies that are due, in one step. */
#include "sim/fail.h"
#include "sim/situations.h"
#include "sim/step.h"

/* Where an entry was enqueued. It may have expired or been evicted in that same step. */
static enum sim_place first_place_of(const struct observed_entry *entry)
{
	return entry->is_dead_letter ? entry->origin : entry->place;
}

static const struct observed_entry *take_new_entry(struct step *step, unsigned number,
						   struct copy copy)
{
	for (size_t i = 0; i < step->new_entries.count; i++) {
		const struct observed_entry *entry = step->new_entries.items[i];

		if (entry->number == number && first_place_of(entry) == copy.place &&
		    entry->via == copy.via) {
			array_remove(&step->new_entries, i);
			return entry;
		}
	}
	return NULL;
}

static void make_item(struct step *step, const struct observed_entry *entry, struct copy copy)
{
	struct model *model = step->model;
	struct send_model *send = &model->sends[entry->number];
	struct item item = {
		.id = entry->id,
		.number = entry->number,
		.place = copy.place,
		.via = copy.via,
		.origin = NOWHERE,
		.priority = send->priority,
		.durable = send->persistent && copy.place < FIRST_PLAIN,
		.holder = NOBODY,
		.changed_turn = model->turn,
	};

	/* A topic's copy enters a paused queue. match_copies() checks a send to the queue itself.
	 */
	expect(send->tx || copy.place < QUEUE_COUNT ||
		       !model_rules(model, copy.place)->stops_producers,
	       "message %u entered %s, which is paused", item.number, place_label(copy.place));
	array_push(&model->items, item);
	array_push(
		&step->transitions,
		(struct transition){.entry = entry, .was = item, .is_new = true, .arrived = true});
	model_expect(model, &item, 1U << TRACE_SENT)->client = send->sender;
	send->stored |= item.durable;
	coverage_count(SITUATION_WILDCARD_COPY, copy.via != NOWHERE);
}

/* Whether the send's copy may have come and gone within the step, leaving no dead letter. */
static bool may_vanish(const struct step *step, const struct send_model *send, enum sim_place place)
{
	return place_is_in(place, step->lossy) ||
	       (send->expires_ms && send->expires_ms <= step->model->now_ms &&
		!(send->persistent && place < FIRST_PLAIN) &&
		!model_rules(step->model, place)->configured);
}

static void match_copies(struct step *step, unsigned number, const struct copies *copies)
{
	struct model *model = step->model;
	struct send_model *send = &model->sends[number];
	place_set reached = 0;
	place_set missed = 0;

	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		if (!place_is_in(place, send->destinations))
			continue;
		expect(send->tx || !model->destinations[place].stops_producers,
		       "message %u entered %s, which is paused", number, place_label(place));
		model->destinations[place].used_ms = model->now_ms;
	}
	for (const struct copy *copy = copies->items; copy < copies->items + copies->count;
	     copy++) {
		const struct observed_entry *entry = take_new_entry(step, number, *copy);

		expect(entry || may_vanish(step, send, copy->place),
		       "message %u has not reached %s", number, place_label(copy->place));
		step->sent_to[copy->place]++;
		if (entry)
			make_item(step, entry, *copy);
		*(entry ? &reached : &missed) |= place_bit(copy->place);
	}
	send->stage = SEND_ENQUEUED;
	send->enqueued_turn = model->turn;
	model->transactions[send->tx].stored |= send->stored;
	coverage_count(SITUATION_LIST_SENT, place_set_is_list(send->destinations));
	coverage_count(SITUATION_OWN_COPY_EVICTED, reached & missed & ~model->closing);
	coverage_count(SITUATION_VIRTUAL_COPY, copies->by_virtual_topic);
	coverage_count(SITUATION_FORWARDED_COPY, copies->by_forwarding);
}

static bool has_new_entry(const struct step *step, unsigned number)
{
	array_each(entry, &step->new_entries)
		if ((*entry)->number == number)
			return true;
	return false;
}

static bool would_show(const struct step *step, const struct send_model *send,
		       const struct copies *copies)
{
	for (size_t i = 0; i < copies->count; i++)
		if (!may_vanish(step, send, copies->items[i].place))
			return true;
	return false;
}

static void follow_send(struct step *step, unsigned number)
{
	struct model *model = step->model;
	struct send_model *send = &model->sends[number];
	enum tx_stage stage = model->transactions[send->tx].stage;
	bool shows = has_new_entry(step, number);
	struct copies copies;

	if (send->tx && stage != TX_COMMITTING && stage != TX_COMMITTED) {
		expect(!shows, "message %u shows before its transaction commits", number);
		return;
	}
	model_route(model, number, &copies);
	if (!shows && !would_show(step, send, &copies)) {
		send->may_pass_unseen = true;
		for (size_t i = 0; i < copies.count; i++)
			step->sent_to[copies.items[i].place]++;
	}

	bool is_committed = send->tx && stage == TX_COMMITTED;

	if (shows || (is_committed && !send->may_pass_unseen))
		match_copies(step, number, &copies);
	else if (is_committed)
		send->stage = SEND_ENQUEUED;
}

static void check_send_order(const struct model *model, unsigned number)
{
	for (unsigned earlier = 1; earlier < number; earlier++)
		expect(model->sends[earlier].stage != SEND_OFFERED ||
			       model->sends[earlier].may_pass_unseen ||
			       !sends_are_ordered(model, earlier, number),
		       "message %u overtook %u, which waits", number, earlier);
}

void step_match_sends(struct step *step)
{
	const struct model *model = step->model;

	/* A queue that discards what it evicts still keeps the last copy that it got. */
	step->lossy = model->closing;
	array_each(entry, &step->new_entries) {
		enum sim_place place = first_place_of(*entry);

		if (place != NOWHERE && model_rules(model, place)->discards)
			step->lossy |= place_bit(place);
	}
	for (unsigned number = 1; number <= MAX_MESSAGES; number++) {
		if (model->sends[number].stage != SEND_OFFERED)
			continue;
		follow_send(step, number);
		if (model->sends[number].stage == SEND_ENQUEUED)
			check_send_order(model, number);
	}
	array_each(entry, &step->new_entries)
		sim_fail("message %u is doubled, astray or has come back, in %s", (*entry)->number,
			 place_label((*entry)->place));
}
