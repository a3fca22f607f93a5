/*
 * Checks which message a consumer may get next: order, selectors, pauses, groups, ordered queues.
 */
#include "sim/fail.h"
#include "sim/situations.h"
#include "sim/step.h"

static bool is_out(const struct item *item)
{
	return item->holder != NOBODY || item->acked_in;
}

/* An ordered queue has one consumer and one order, so groups add nothing there. */
static unsigned group_of(const struct model *model, const struct item *item)
{
	return model_rules(model, item->place)->ordered ? 0 : model->sends[item->number].group;
}

/* Whether any message of the group is retrying, or out with a consumer other than `serial`. */
static bool is_group_busy(const struct model *model, enum sim_place place, unsigned group,
			  unsigned serial)
{
	array_each(item, &model->items)
		if (item->place == place && model->sends[item->number].group == group &&
		    (item->state == SEEN_RETRYING || (is_out(item) && item->taken_by != serial)))
			return true;
	return false;
}

static bool group_admits(const struct model *model, const struct item *item,
			 const struct consumer_model *consumer)
{
	unsigned group = group_of(model, item);
	unsigned owner = model->groups[item->place][group].owner;

	return !group || ((!owner || owner == consumer->serial) &&
			  !is_group_busy(model, item->place, group, consumer->serial));
}

void step_end_groups(const struct step *step)
{
	struct model *model = step->model;

	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		for (unsigned group = 1; group <= GROUP_COUNT; group++) {
			if (!model->groups[place][group].ending ||
			    is_group_busy(model, place, group, 0))
				continue;
			model->groups[place][group] = (struct group_model){0};
			coverage_count(SITUATION_GROUP_ENDED, true);
		}
	}
}

static bool came_by_paused_topic(const struct model *model, const struct item *item)
{
	return place_destination(item->place) == TOPIC_WILDCARD && item->via != NOWHERE &&
	       model->destinations[item->via].stops_consumers;
}

static bool is_wanted(const struct item *item, const struct consumer_model *consumer)
{
	return item->state == SEEN_READY && place_is_in(item->place, consumer->places) &&
	       (!consumer->only_odd || item->number % 2);
}

/* Whether an ordered queue must deliver nothing now. A pulling consumer may hold several. */
static bool is_halted(const struct model *model, enum sim_place place,
		      const struct consumer_model *consumer)
{
	array_each(item, &model->items)
		if (item->place == place && (item->state == SEEN_RETRYING || item->acked_in ||
					     (item->holder != NOBODY && consumer->prefetch)))
			return true;
	return false;
}

/* The earliest delivered of the messages that have returned to an ordered queue, or NULL. */
static const struct item *first_returned(const struct model *model, enum sim_place place)
{
	const struct item *first = NULL;

	array_each(item, &model->items)
		if (item->place == place && item->strict_rank && item->state == SEEN_READY &&
		    (!first || item->strict_rank < first->strict_rank))
			first = item;
	return first;
}

static bool has_room(const struct model *model, int client)
{
	unsigned held = 0;

	array_each(item, &model->items)
		held += item->holder == client;
	return model->consumers[client].pulling || held < model->consumers[client].prefetch;
}

/* A message of higher priority may be overtaken while it is not yet durable. */
static void check_order(const struct model *model, const struct item *item,
			const struct consumer_model *consumer, unsigned durable_turn)
{
	bool has_returned = item->strict_rank;
	bool all_durable = true;
	bool passes_group = false;
	bool passes_pause = false;
	bool passes = false;

	array_each(other, &model->items)
		all_durable &= other->place != item->place || other->changed_turn <= durable_turn;
	array_each(other, &model->items) {
		bool is_ahead = other->priority == item->priority
					? other->position < item->position
					: other->priority > item->priority && all_durable;

		if (other->place != item->place || !is_ahead || other->covered ||
		    !is_wanted(other, consumer))
			continue;
		if (came_by_paused_topic(model, other))
			passes_pause = true;
		else if (!group_admits(model, other, consumer))
			passes_group = true;
		else if (has_returned)
			passes = true;
		else
			sim_fail("message %u was delivered before %u", item->number, other->number);
	}
	coverage_count(SITUATION_PAUSED_TOPIC_PASSED, passes_pause);
	coverage_count(SITUATION_GROUP_PASSED, passes_group);
	coverage_count(SITUATION_ORDERED_FIRST, passes);
	coverage_count(SITUATION_ORDERED_FIRST_AFTER_RESTART, passes && item->restarted);
}

static void check_ordered(const struct model *model, const struct item *item,
			  const struct consumer_model *consumer)
{
	const struct item *returned = first_returned(model, item->place);

	expect(!is_halted(model, item->place, consumer),
	       "message %u left an ordered queue before the last one was done", item->number);
	expect(!returned || returned == item, "message %u passed %u, which had come back",
	       item->number, returned ? returned->number : 0);
}

static void check_delivery(const struct model *model, const struct item *item, int client,
			   unsigned durable_turn)
{
	const struct consumer_model *consumer = &model->consumers[client];
	const struct send_model *send = &model->sends[item->number];
	unsigned number = item->number;

	expect(!is_out(item), "message %u is out twice", number);
	expect(is_wanted(item, consumer), "client %d did not ask for message %u from %s", client,
	       number, place_label(item->place));
	expect(has_room(model, client), "client %d has no room for message %u", client, number);
	expect(!item->durable || send->enqueued_turn <= durable_turn,
	       "message %u was delivered before it was durable", number);
	expect(item->returned_turn <= durable_turn,
	       "message %u was delivered while a crash could still repeat its return", number);
	expect(!model_rules(model, item->place)->stops_consumers &&
		       !came_by_paused_topic(model, item),
	       "message %u was delivered in a pause", number);
	expect((item->is_timeless || send->due_ms <= model->now_ms) &&
		       !model_has_expired(model, item),
	       "message %u was delivered outside its time", number);
	expect(group_admits(model, item, consumer),
	       "message %u was delivered while its group was another's, or retrying", number);
	if (model_rules(model, item->place)->ordered)
		check_ordered(model, item, consumer);
	check_order(model, item, consumer, durable_turn);
}

void model_deliver(struct model *model, uint64_t id, int client, unsigned durable_turn)
{
	struct consumer_model *consumer = &model->consumers[client];
	struct item *item = model_find(model, id);

	expect(item, "client %d gets a message from nowhere", client);
	check_delivery(model, item, client, durable_turn);

	unsigned group = group_of(model, item);

	coverage_count(SITUATION_PLAIN_DELIVERY, item->place >= FIRST_PLAIN);
	coverage_count(SITUATION_LIST_DELIVERY, place_set_is_list(consumer->destinations));
	coverage_count(SITUATION_WILDCARD_DELIVERY, !consumer->destinations);
	coverage_count(SITUATION_GROUP_KEPT, group && model->groups[item->place][group].owner);
	if (group)
		model->groups[item->place][group] = (struct group_model){
			.owner = consumer->serial, .ending = model->sends[item->number].ends_group};
	if (model_rules(model, item->place)->ordered && !item->strict_rank)
		item->strict_rank = ++model->last_strict_rank;
	consumer->pulling = false;
	model_expect(model, item, 1U << TRACE_DELIVERED)->client = client;
	item->holder = item->taker = client;
	item->taken_by = consumer->serial;
	item->state = SEEN_IN_FLIGHT;
	item->restarted = false;
	item->attempts++;
}

/* A move pauses its source and its target, and any job may withhold what it has selected. */
static bool is_held_by_job(const struct model *model, enum sim_place place)
{
	const struct job_model *job = &model->job;

	return job->action && (place_destination(place) == place_destination(job->source) ||
			       (job->action == MOVES && place == job->target));
}

static bool is_owed(const struct model *model, const struct item *item,
		    const struct consumer_model *consumer)
{
	if (!is_wanted(item, consumer) || model_rules(model, item->place)->stops_consumers ||
	    came_by_paused_topic(model, item) || is_held_by_job(model, item->place))
		return false;
	if (!model_rules(model, item->place)->ordered)
		return group_admits(model, item, consumer);

	const struct item *returned = first_returned(model, item->place);

	return !is_halted(model, item->place, consumer) && (!returned || returned == item);
}

void model_check_idle(const struct model *model)
{
	for (int client = 0; client < CLIENT_COUNT; client++) {
		if (!has_room(model, client))
			continue;
		array_each(item, &model->items)
			expect(!is_owed(model, item, &model->consumers[client]),
			       "client %d is kept waiting for message %u in %s", client,
			       item->number, place_label(item->place));
	}
}
