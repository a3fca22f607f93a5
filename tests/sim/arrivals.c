/* Matches new entries to sends: each send makes exactly the copies that are due, in one step. */
#include "sim/coverage.h"
#include "sim/fail.h"
#include "sim/step.h"

struct copy {
	enum sim_place place;
	enum sim_place via;
};

/* What one send must put where. */
struct copies {
	struct copy items[2 * PLACE_COUNT];
	size_t count;
	size_t by_virtual_topic;
	size_t by_forwarding;
};

static void add(struct copies *copies, enum sim_place place, enum sim_place via)
{
	expect(copies->count < COUNT_OF(copies->items), "a send has too many copies");
	copies->items[copies->count++] = (struct copy){.place = place, .via = via};
}

/* A non-durable subscription that ended in this step may have got a copy before it ended. */
static void add_plain(struct copies *copies, const struct model *model, enum sim_place topic,
		      enum sim_place via, bool odd)
{
	for (int client = 0; client < CLIENT_COUNT; client++) {
		const struct consumer_model *consumer = &model->consumers[client];
		enum sim_place place = place_of_plain(client, topic);

		if (place_is_in(place, model->closing) ||
		    (place_is_in(place, consumer->places) && (odd || !consumer->only_odd)))
			add(copies, place, via);
	}
}

static void add_publication(struct copies *copies, const struct model *model, enum sim_place topic,
			    bool odd)
{
	add_plain(copies, model, topic, NOWHERE, odd);
	if (topic == TOPIC_X)
		add(copies, TAKES_ALL, NOWHERE);
	if (topic == TOPIC_X && odd)
		add(copies, TAKES_ODD, NOWHERE);
	if (topic == TOPIC_X || topic == TOPIC_Y) {
		add(copies, TAKES_WILDCARD, topic);
		add_plain(copies, model, TOPIC_WILDCARD, topic, odd);
	}
	for (enum sim_place queue = 0; queue < QUEUE_COUNT; queue++) {
		enum forwarding forwards = model->destinations[topic].forwards[queue];
		bool follows = topic == TOPIC_VIRTUAL && queue == QUEUE_VIRTUAL &&
			       model->destinations[queue].id;
		bool is_forwarded = forwards == FORWARDS_ALL || (forwards == FORWARDS_ODD && odd);

		if (follows || is_forwarded)
			add(copies, queue, NOWHERE);
		copies->by_virtual_topic += follows;
		copies->by_forwarding += is_forwarded;
	}
}

static void route(const struct model *model, unsigned number, struct copies *copies)
{
	copies->count = copies->by_virtual_topic = copies->by_forwarding = 0;
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++) {
		if (!place_is_in(place, model->sends[number].destinations))
			continue;
		if (place_is_topic(place))
			add_publication(copies, model, place, number % 2);
		else
			add(copies, place, NOWHERE);
	}
}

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

	expect(send->tx || !model_rules(model, copy.place)->stops_producers,
	       "message %u entered %s, which is paused", item.number, place_label(copy.place));
	array_push(&model->items, item);
	array_push(
		&step->transitions,
		(struct transition){.entry = entry, .was = item, .is_new = true, .arrived = true});
	send->stored |= item.durable;
	coverage_count(SITUATION_WILDCARD_COPY, copy.via != NOWHERE);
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

		expect(entry || place_is_in(copy->place, step->lossy),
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

static bool would_show(const struct step *step, const struct copies *copies)
{
	for (size_t i = 0; i < copies->count; i++)
		if (!place_is_in(copies->items[i].place, step->lossy))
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
	route(model, number, &copies);
	if (!shows && !would_show(step, &copies)) {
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

bool sends_are_ordered(const struct model *model, unsigned first, unsigned second)
{
	const struct send_model *a = &model->sends[first];
	const struct send_model *b = &model->sends[second];

	return first < second && a->sender == b->sender && a->tx == b->tx &&
	       a->destinations & b->destinations;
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
