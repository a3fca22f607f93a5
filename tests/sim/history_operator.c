/* The simulated operator's dealings with the trash, retention and the trace. */
#include "broker/queue/departures/deleted_queue.h"
#include "broker/queue/departures/pruning.h"
#include "broker/queue/departures/trash.h"
#include "broker/runtime/actor.h"
#include "broker/session/consumer.h"
#include "broker/session/delete_checks.h"
#include "sim/situations.h"
#include "sim/world.h"

enum {
	TOPICS = (1U << DESTINATION_COUNT) - (1U << QUEUE_COUNT),
};

/* A random archive that shows some entry, or NULL. */
static struct archive *pick_archive(struct world *world)
{
	struct archive *picked = NULL;
	unsigned weights = 0;

	list_each(archive, &world->broker->archives->all, struct archive, link) {
		unsigned weight = archive_pool(archive) == POOL_TRASH ? 6 : 1;

		weights += archive_count(archive) ? weight : 0;
		if (archive_count(archive) && world_roll(world, weights) < weight)
			picked = archive;
	}
	return picked;
}

static bool has_offered_send(const struct model *model, place_set destinations)
{
	for (unsigned number = 1; number <= MAX_MESSAGES; number++)
		if (model->sends[number].stage == SEND_OFFERED &&
		    model->sends[number].destinations & destinations)
			return true;
	return false;
}

/* The model does not follow which consumer by wildcard an ordered queue admits when it is made. */
static bool is_contested(const struct world *world, enum sim_place place)
{
	for (int client = 0; client < CLIENT_COUNT; client++)
		if (world->model.consumers[client].serial &&
		    !world->model.consumers[client].destinations)
			return place < QUEUE_COUNT && world->first_rules[place].ordered;
	return false;
}

/*
 * A restore makes a queue again with its old attributes. The model does not follow their change in
 * a queue that exists, nor a send that was admitted before there was a limit.
 */
static void start_restore(struct world *world, const struct job_spec *spec, struct job_model job)
{
	const struct archive *archive = archive_find(world->broker, spec->trash_id);
	struct model *model = &world->model;
	enum sim_place place = job.source;
	bool is_missing = !world_queue(world, place);
	bool lacks_attributes = archive && !model_rules(model, place)->configured &&
				id_set_has(&world->configured_queue_ids, archive->state.queue_id);

	if (is_missing ? is_contested(world, place) ||
				 has_offered_send(model, TOPICS | place_bit(place))
		       : lacks_attributes)
		return;
	if (!operator_run(world, spec, job) || spec->dry_run)
		return;
	coverage_count(SITUATION_MADE_AGAIN, is_missing);
	model->deleted &= ~place_bit(place);
	if (lacks_attributes) {
		model->destinations[place] = world->first_rules[place];
		model->destinations[place].id = 0;
	}
}

static void start(struct world *world, const struct preview *plan)
{
	struct job_model job = plan->job;

	if (plan->spec.dry_run)
		job.action = PREVIEWS;
	if (plan->spec.action == JOB_RESTORE) {
		start_restore(world, &plan->spec, job);
		return;
	}

	uint64_t job_id = operator_run(world, &plan->spec, job);

	if (job_id && job.action == REPLAYS)
		store_model_expect_replay(&world->store, job_id, plan->order);
}

/* The mark alone selects what the filter of its dry run did. */
static void start_previewed(struct world *world)
{
	struct preview plan = world->preview;

	world->preview.mark = NULL;
	plan.spec.dry_run = false;
	plan.spec.mark = slice_of(plan.mark);
	plan.order.has_mark = true;
	if (world_roll(world, 2))
		plan.spec.filter = (struct filter_spec){0};
	start(world, &plan);
	coverage_count(SITUATION_MARK_USED, world->model.job.id);
	free(plan.mark);
}

static void plan_replay(struct world *world, const struct archive *archive, struct preview *plan)
{
	unsigned choice = world_roll(world, 3);

	plan->job.action = REPLAYS;
	plan->spec.action = JOB_REPLAY;
	plan->order = replay_order_roll(&world->dice, archive, &plan->spec);
	if (choice == 0)
		return;
	plan->job.target = choice == 1 ? operator_roll_end(world, true) : world_pick(world);
	plan->spec.target = place_named(plan->job.target);
}

/* Undoes the job that filled the archive, if there was one, or else restores the archive. */
static bool plan_restore(struct world *world, const struct archive *archive, struct preview *plan)
{
	struct status status;
	const struct job_report *report =
		job_require(world->broker, archive->state.job_id, &status);
	bool is_planned =
		report ? job_spec_to_undo(report, &plan->spec, &status)
		       : job_spec_to_restore(world->broker, archive->id, &plan->spec, &status);

	plan->job.action =
		archive->state.kind == ARCHIVE_PRIORITIES ? RESTORES_PRIORITIES : RESTORES;
	plan->job.priority = plan->spec.priority;
	expect(!is_planned || (plan->spec.trash_id == archive->id &&
			       place_find(plan->spec.source) == plan->job.source),
	       "an undo is not for what its job changed");
	return is_planned;
}

void operator_start_archive_job(struct world *world)
{
	if (world->preview.mark) {
		start_previewed(world);
		return;
	}

	const struct archive *archive = pick_archive(world);

	if (!archive)
		return;

	enum sim_place source = place_find(archive->ref);
	struct preview plan = {.job = {.source = source, .target = source}};

	if (archive_pool(archive) == POOL_RETENTION)
		plan_replay(world, archive, &plan);
	else if (!plan_restore(world, archive, &plan))
		return;
	plan.spec.source = place_named(source);
	plan.spec.rate = 20 * world_roll(world, 3);
	plan.spec.dry_run = !world_roll(world, 4);
	world->preview = plan;
	start(world, &plan);
}

/* A consumer by wildcard outlasts the queue, and keeps the deliveries that it had from there. */
static void settle_stale_deliveries(struct world *world, enum sim_place place)
{
	array_each(item, &world->model.items) {
		if (item->place != place || item->holder == NOBODY)
			continue;

		struct client *client = &world->clients[item->holder];

		session_settle(
			client->session,
			(struct settlement){.entry_id = item->id, .outcome = OUTCOME_ACCEPTED},
			client_unchecked_request(client));
	}
}

/* Takes the steps of core/admin, which needs more than a broker. */
static void delete_queue(struct world *world, struct queue *queue, bool permanent)
{
	struct blob *actor = actor_encode(
		(struct actor){.user = permanent ? SLICE(ERASER_NAME) : SLICE(OPERATOR_NAME)});
	struct queue_ref ref = place_named(place_find(queue_ref_of(queue)));
	struct status reason;

	world->is_deleting = true;
	if (queue->subscription.id) {
		status_set(&reason, STATUS_NOT_FOUND, "It was deleted.");
		consumers_cancel(queue, &reason);
	}
	deleted_queue_announce(queue, actor, permanent);
	if (queue->subscription.id)
		queue_delete(queue);
	else
		destination_delete(queue->destination);
	if (permanent)
		trash_empty_all_of(world->broker, ref);
	world->is_deleting = false;
	blob_release(actor);
}

static void delete_place(struct world *world, enum sim_place place)
{
	struct queue *queue = world_queue(world, place);
	bool permanent = !world_roll(world, 5);
	struct status status;

	if (!queue || !queue->load.messages || is_contested(world, place) ||
	    has_offered_send(&world->model, place_bit(place)) ||
	    !(queue->subscription.id ? subscription_is_free(queue, &status)
				     : destination_may_delete(queue->destination, true, &status)))
		return;
	sim_trace("delete %s%s", place_label(place), permanent ? ", permanently" : "");
	if (model_rules(&world->model, place)->configured)
		id_set_add(&world->configured_queue_ids, queue->id);
	delete_queue(world, queue, permanent);
	settle_stale_deliveries(world, place);
	model_delete(&world->model, place);
}

static void empty_archive(struct world *world)
{
	struct archive *archive = pick_archive(world);

	if (!archive || archive->running_job_id || archive->is_filling)
		return;
	sim_trace("empty an archive of %s", place_label(place_find(archive->ref)));
	trash_empty(world->broker, archive);
}

/* The disk gets near enough to its limit for the history to give way, but never holds a send. */
static void change_disk(struct world *world)
{
	struct store_space *space = &world->port.space;

	space->used_bytes =
		space->used_bytes ? 0 : DISK_BYTES - DISK_BYTES / 8 + world_roll(world, KIB);
	world->store.disk_has_been_short = true;
	sim_trace("the disk is %s", space->used_bytes ? "nearly full" : "empty");
}

void operator_tend_history(struct world *world)
{
	unsigned choice = world_roll(world, 48);

	if (choice < 5)
		delete_place(world, operator_roll_source(world));
	else if (choice < 7)
		empty_archive(world);
	else if (choice < 8)
		change_disk(world);
	else if (choice < 28)
		pruning_wake(world->broker);
	else
		search_check_start(&world->search, &world->store, world->broker, &world->dice);
}
