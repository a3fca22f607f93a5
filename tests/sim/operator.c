/* The simulated operator. Each action tells the model what was requested. */
#include "broker/repair/job/state.h"
#include "sim/messages.h"
#include "sim/situations.h"
#include "sim/world.h"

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

enum sim_place operator_roll_end(struct world *world, bool may_be_subscription)
{
	for (;;) {
		enum sim_place place = world_pick(world);

		if (place < QUEUE_COUNT && place != DEAD)
			return place;
		if (place_is_topic(place) && may_be_subscription)
			return TAKES_ALL + world_roll(world, FIRST_PLAIN - TAKES_ALL);
	}
}

enum sim_place operator_roll_source(struct world *world)
{
	const struct model *model = &world->model;

	if (model->items.count && world_roll(world, 4)) {
		enum sim_place place =
			model->items.items[world_roll(world, (unsigned)model->items.count)].place;

		if (place < FIRST_PLAIN && place != DEAD)
			return place;
	}
	return operator_roll_end(world, true);
}

uint64_t operator_run(struct world *world, const struct job_spec *spec, struct job_model job)
{
	struct job_requester requester = {.user = spec->permanent ? SLICE(ERASER_NAME)
								  : SLICE(OPERATOR_NAME)};

	sim_trace("%s from %s to %s, priority %u%s%s%s%s", job_action_names[spec->action],
		  place_label(job.source), place_label(job.target), job.priority,
		  spec->filter.selector.length ? ", odd" : "", spec->permanent ? ", permanent" : "",
		  spec->dry_run ? ", dry run" : "", spec->mark.length ? ", with a mark" : "");
	model_start_job(&world->model, job);
	world_watch_job(world);
	job_start(world->broker, spec, &requester, &world->watch);
	world->model.job.id = world->watch.job ? world->watch.job->report.id : 0;
	return world->model.job.id;
}

void operator_start_job(struct world *world)
{
	static const enum job_action actions[] = {[MOVES] = JOB_MOVE,
						  [REPRIORITIZES] = JOB_REPRIORITIZE,
						  [PURGES] = JOB_PURGE,
						  [RETRIES] = JOB_RETRY};
	struct job_model job = {
		.action = !world_roll(world, 4) ? MOVES : MOVES + world_roll(world, RETRIES)};

	job.source =
		job.action == RETRIES || !world_roll(world, 6) ? DEAD : operator_roll_source(world);
	job.target = operator_roll_end(world, false);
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
		.permanent = job.action == PURGES && !world_roll(world, 5),
	};

	coverage_count(SITUATION_PURGED_PERMANENTLY, spec.permanent);
	operator_run(world, &spec, job);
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
