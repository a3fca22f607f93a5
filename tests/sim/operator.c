/* What an operator does. Each act tells the model what it has asked for. */
#include "broker/policy.h"
#include "broker/subscription.h"
#include "sim/world.h"

static struct destination *configure(struct world *world, enum sim_place which)
{
	static const char *const behaviours[] = {"flow_control", "reject_newest", "remove_oldest",
						 "remove_low_priority"};
	struct place_rules *rules = &world->model.rules[which];
	unsigned behaviour = world_roll(world, COUNT_OF(behaviours));
	struct place place = world_place(which);
	struct buffer list = {0};
	struct status status;

	rules->most_messages =
		which == DEAD || world_roll(world, 2) ? -1 : 2 + (int64_t)world_roll(world, 10);
	rules->redeliveries = world_roll(world, 4);
	rules->evicts = behaviour >= 2 && rules->most_messages >= 0;
	sim_trace("place %d: at most %d, %s, %u redeliveries", which, (int)rules->most_messages,
		  behaviours[behaviour], rules->redeliveries);
	properties_add(&list, SLICE("max_messages"), value_long(rules->most_messages));
	properties_add(&list, SLICE("limit_behavior"),
		       value_string(slice_of(behaviours[behaviour])));
	properties_add(&list, SLICE("max_redeliveries"), value_long(rules->redeliveries));
	properties_add(&list, SLICE("redelivery_delay_ms"),
		       value_long(100 * (int64_t)world_roll(world, 2)));
	properties_add(&list, SLICE("dead_letter_evicted"), value_boolean(true));
	place.subscription = SLICE("");

	struct destination *destination =
		policies_configure(world->broker, place,
				   (struct attribute_change){buffer_slice(&list), true}, &status);

	expect(destination, "%s", status.detail);
	buffer_free(&list);
	return destination;
}

void operator_furnish(struct world *world)
{
	struct destination *topic = configure(world, TOPIC);
	struct selector *odd;
	struct status status;

	for (enum sim_place place = QUEUE_A; place <= QUEUE_C; place++)
		configure(world, place);
	configure(world, DEAD);
	expect(selector_parse(SLICE("JMSType = 'odd'"), &odd, &status), "%s", status.detail);
	subscription_create_durable(
		topic, &(struct subscription_spec){.id = world_place(TAKES_ALL).subscription},
		NULL);
	subscription_create_durable(
		topic, &(struct subscription_spec){.id = world_place(TAKES_ODD).subscription}, odd);
	world->model.rules[TAKES_ODD] = world->model.rules[TAKES_ALL];
}

void operator_pause(struct world *world, enum sim_place which, struct pause_order order)
{
	struct destination *destination = world_queue(world, which)->destination;
	struct status status;

	sim_trace("%s %d, scope %d", order.resume ? "resume" : "pause", which, order.scope);
	if (!pause_destination(destination, &order, &status))
		return;
	for (enum sim_place place = 0; place < PLACE_COUNT; place++) {
		struct place_rules *rules = &world->model.rules[place];

		if (world_queue(world, place)->destination != destination)
			continue;
		if (order.scope & PAUSE_PRODUCERS)
			rules->stops_producers = !order.resume;
		if (order.scope & PAUSE_CONSUMERS)
			rules->stops_consumers = !order.resume;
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

	job.source = job.action == RETRIES ? DEAD : world_roll(world, DEAD);
	job.target = world_roll(world, TOPIC);
	job.priority = 4 * world_roll(world, 3);
	job.only_odd = world_roll(world, 2);

	struct job_spec spec = {
		actions[job.action],
		world_place(job.source),
		.filter.selector = job.only_odd ? SLICE("JMSType = 'odd'") : SLICE(""),
		.release = !world_roll(world, 4),
		.rate = 20 * world_roll(world, 3),
		.target = job.action == MOVES ? world_place(job.target) : (struct place){0},
		.auto_pause = job.action == MOVES && world_roll(world, 8),
		.priority = job.priority,
	};

	sim_trace("%s from %d to %d, priority %u%s", job_action_names[spec.action], job.source,
		  job.target, job.priority, job.only_odd ? ", odd" : "");
	model_start_job(&world->model, job);
	world_watch_job(world);
	job_start(world->broker, &spec, &(struct job_asker){.user = SLICE("sim")}, &world->watch);
}

static void ignore(struct job_watch *watch, const struct job_report *report,
		   const struct status *refusal)
{
	(void)report;
	(void)refusal;
	free(watch);
}

void operator_cancel_job(struct world *world)
{
	struct job_watch *watch = NEW(struct job_watch);

	sim_trace("cancel");
	*watch = (struct job_watch){.until_ms = NEVER_MS, .done = ignore};
	job_cancel(world->broker, world->broker->last_job_id, watch);
}
