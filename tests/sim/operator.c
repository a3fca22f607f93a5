/* The simulated operator. Each action tells the model what was requested. */
#include "broker/queue/policy.h"
#include "broker/queue/subscription.h"
#include "broker/repair/job/state.h"
#include "sim/world.h"

enum {
	DEFAULT_REDELIVERIES = 6
};

static void roll_limits(struct world *world, enum sim_place place, struct buffer *list)
{
	static const char *const behaviours[] = {"flow_control", "reject_newest", "remove_oldest",
						 "remove_low_priority"};
	struct destination_model *rules = &world->model.destinations[place];
	unsigned behaviour = world_roll(world, COUNT_OF(behaviours));

	if (world_roll(world, 2))
		return;
	rules->max_messages = 1 + world_roll(world, world_roll(world, 4) ? 12 : 2);
	rules->discards = behaviour >= 2 && world_roll(world, 2);
	/* The dead-letter queue would get back what it evicted, so it blocks producers instead. */
	rules->evicts = behaviour >= 2 && (place != DEAD || rules->discards);
	sim_trace("  at most %u, %s%s", rules->max_messages, behaviours[behaviour],
		  rules->discards ? ", discarding" : "");
	properties_add(list, SLICE("max_messages"), value_long(rules->max_messages));
	properties_add(list, SLICE("limit_behavior"),
		       value_string(slice_of(behaviours[behaviour])));
}

static void roll_forwards(struct world *world, struct destination_model *rules, place_set queues,
			  struct buffer *list)
{
	struct buffer forwards = {0};

	for (enum sim_place queue = 0; queue < QUEUE_COUNT; queue++) {
		if (!place_is_in(queue, queues) || world_roll(world, 2))
			continue;
		bool only_odd = world_roll(world, 2);

		rules->forwards[queue] = only_odd ? FORWARDS_ODD : FORWARDS_ALL;
		sim_trace("  forwards to %s%s", place_label(queue), only_odd ? ", odd" : "");
		properties_add(&forwards, place_named(queue).name,
			       value_string(only_odd ? SLICE(ODD_SELECTOR) : SLICE("")));
	}
	if (forwards.length)
		properties_add(
			list, SLICE("forward_to"),
			(struct value){.type = VALUE_BYTES, .text = buffer_slice(&forwards)});
	buffer_free(&forwards);
}

/* Gives a destination random attributes. A topic may get `forward_to` for any of `queues`. */
static struct destination *configure(struct world *world, enum sim_place place, place_set queues)
{
	struct destination_model *rules = &world->model.destinations[place];
	struct buffer list = {0};
	struct status status;

	rules->configured = true;
	rules->redeliveries = world_roll(world, 4);
	rules->ordered = place < DEAD && !world_roll(world, 3);
	sim_trace("%s: %u redeliveries%s", place_label(place), rules->redeliveries,
		  rules->ordered ? ", ordered" : "");
	roll_limits(world, place, &list);
	roll_forwards(world, rules, queues, &list);
	if (rules->ordered)
		properties_add(&list, SLICE("ordered"), value_boolean(true));
	properties_add(&list, SLICE("max_redeliveries"), value_long(rules->redeliveries));
	properties_add(&list, SLICE("redelivery_delay_ms"),
		       value_long(100 * (int64_t)world_roll(world, 2)));
	properties_add(&list, SLICE("dead_letter_evicted"), value_boolean(!rules->discards));

	struct destination *destination =
		policies_configure(world->broker, place_named(place),
				   (struct attribute_change){buffer_slice(&list), true}, &status);

	expect(destination, "%s", status.detail);
	buffer_free(&list);
	return destination;
}

static void create_subscription(const struct world *world, enum sim_place place)
{
	struct selector *selector;
	struct status status;

	expect(selector_parse(place == TAKES_ODD ? SLICE(ODD_SELECTOR) : SLICE(""), &selector,
			      &status),
	       "%s", status.detail);
	subscription_create_durable(
		world_destination(world, place),
		&(struct subscription_spec){.id = place_named(place).subscription}, selector);
}

void operator_set_up(struct world *world)
{
	for (enum sim_place place = 0; place < DESTINATION_COUNT; place++)
		world->model.destinations[place].redeliveries = DEFAULT_REDELIVERIES;
	for (enum sim_place place = QUEUE_A; place <= DEAD; place++)
		configure(world, place, 0);
	configure(world, TOPIC_X, place_bit(QUEUE_B) | place_bit(QUEUE_FORWARD));
	configure(world, TOPIC_WILDCARD, 0);
	if (world_roll(world, 2))
		configure(world, TOPIC_VIRTUAL,
			  place_bit(QUEUE_VIRTUAL) | place_bit(QUEUE_FORWARD));
	for (enum sim_place place = TAKES_ALL; place < FIRST_PLAIN; place++)
		create_subscription(world, place);
}

void operator_pause(struct world *world, enum sim_place place, struct pause_command order)
{
	struct destination_model *rules = &world->model.destinations[place];
	struct destination *destination = world_destination(world, place);
	struct status status;

	if (!destination)
		return;
	sim_trace("%s %s, scope %d", order.resume ? "resume" : "pause", place_label(place),
		  order.scope);
	if (!pause_destination(destination, &order, &status))
		return;
	if (order.scope & PAUSE_PRODUCERS)
		rules->stops_producers = !order.resume;
	if (order.scope & PAUSE_CONSUMERS)
		rules->stops_consumers = !order.resume;
}

/* A job's source or target: a queue other than DEAD or, if allowed, a durable subscription. */
static enum sim_place roll_end(struct world *world, bool may_be_subscription)
{
	for (;;) {
		enum sim_place place = world_pick(world);

		if (place < QUEUE_COUNT && place != DEAD)
			return place;
		if (place_is_topic(place) && may_be_subscription)
			return TAKES_ALL + world_roll(world, FIRST_PLAIN - TAKES_ALL);
	}
}

void operator_start_job(struct world *world)
{
	static const enum job_action actions[] = {[MOVES] = JOB_MOVE,
						  [REPRIORITIZES] = JOB_REPRIORITIZE,
						  [PURGES] = JOB_PURGE,
						  [RETRIES] = JOB_RETRY};
	struct job_model job = {
		.action = world_roll(world, 2) ? MOVES : MOVES + world_roll(world, RETRIES)};

	job.source = job.action == RETRIES || !world_roll(world, 6) ? DEAD : roll_end(world, true);
	job.target = roll_end(world, false);
	job.priority = 4 * world_roll(world, 3);
	job.only_odd = world_roll(world, 2);

	struct job_spec spec = {
		actions[job.action],
		place_named(job.source),
		.filter.selector = job.only_odd ? SLICE(ODD_SELECTOR) : SLICE(""),
		.release = !world_roll(world, 4),
		.rate = 20 * world_roll(world, 3),
		.target = job.action == MOVES ? place_named(job.target) : (struct queue_ref){0},
		.auto_pause = job.action == MOVES && world_roll(world, 8),
		.priority = job.priority,
	};

	sim_trace("%s from %s to %s, priority %u%s", job_action_names[spec.action],
		  place_label(job.source), place_label(job.target), job.priority,
		  job.only_odd ? ", odd" : "");
	model_start_job(&world->model, job);
	world_watch_job(world);
	job_start(world->broker, &spec, &(struct job_requester){.user = SLICE("sim")},
		  &world->watch);
}

static void ignore(struct job_waiter *watch, const struct job_report *report,
		   const struct status *refusal)
{
	(void)report;
	(void)refusal;
	free(watch);
}

void operator_cancel_job(struct world *world)
{
	struct job_waiter *watch = NEW(struct job_waiter);

	sim_trace("cancel");
	*watch = (struct job_waiter){.until_ms = NEVER_MS, .done = ignore};
	job_cancel(world->broker, world->broker->jobs->last_id, watch);
}
