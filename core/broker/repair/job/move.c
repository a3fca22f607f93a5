/*
 * The move and copy actions: check and lock both ends, and route each entry. Loop thread. A move
 * keeps both ends paused for as long as it runs. Restores and replays share these steps.
 */
#include <inttypes.h>

#include "broker/queue/dispatch.h"
#include "broker/queue/resources.h"
#include "broker/repair/job/job_targets.h"
#include "broker/repair/job/state.h"

/* The source or target of a move or a copy. `queue` is NULL for a whole topic. */
struct move_end {
	struct destination *destination;
	struct queue *queue;
};

static struct move_end target_of(const struct job *job)
{
	const struct registry *registry = job->broker->registry;

	return (struct move_end){.destination =
					 registry_destination(registry, job->target_destination_id),
				 .queue = registry_queue(registry, job->target_queue_id)};
}

static bool is_subscription(struct move_end end)
{
	return end.queue && end.queue->subscription.id;
}

static struct label label_of(struct move_end end)
{
	return end.queue ? queue_label(end.queue) : destination_label(end.destination);
}

/* A copy takes nothing from its source, so producers and consumers can carry on. */
static bool needs_pause(const struct job *job)
{
	return job->report.spec.action == JOB_MOVE;
}

/* If not, the job's entries come from an archive, and may well go to the source. */
static bool takes_from_source(const struct job *job)
{
	return !job->action->run_slice;
}

static void set_hold(const struct job *job, struct move_end end, bool held)
{
	if (!needs_pause(job))
		return;
	if (is_subscription(end)) {
		end.queue->paused_by_move = held;
		dispatch_wake(end.queue);
	} else {
		end.destination->paused_by_move = held;
		pause_changed(end.destination);
	}
}

static bool check_durable(struct move_end end, struct status *status)
{
	if (end.destination->owner_session_id || (end.queue && !end.queue->durable))
		return status_fail(status, STATUS_INVALID,
				   "%s goes with its connection, so it cannot be an end of a move "
				   "or a copy; use a permanent queue or a durable subscription.",
				   label_of(end).text);
	return true;
}

static bool check_paused(struct move_end end, struct status *status)
{
	enum pause_scope scope =
		end.queue ? pause_of_queue(end.queue) : pause_of_destination(end.destination);

	return scope == PAUSE_ALL || status_fail(status, STATUS_NOT_PAUSED,
						 "%s is %s, and a move needs both ends fully "
						 "paused; pause it, or use auto_pause.",
						 label_of(end).text, pause_state_names[scope]);
}

static bool leads_back(struct move_end target, const struct queue *source)
{
	const struct destination *source_destination = source->destination;

	if (target.queue)
		return target.queue == source;
	return target.destination == source_destination ||
	       (source_destination->wildcard &&
		name_matches(source_destination->name, target.destination->name));
}

static bool find_target(const struct job *job, struct move_end *target, struct status *status)
{
	const struct registry *registry = job->broker->registry;
	struct queue_ref ref = job->report.spec.target;

	*target = (struct move_end){.destination =
					    registry_require(registry, ref.type, ref.name, status),
				    .queue = NULL};
	if (!target->destination)
		return false;
	if (ref.type == DESTINATION_TOPIC && !ref.subscription.length) {
		/* The topic of an MQTT session stands for its only subscription. */
		if (target->destination->is_session_topic)
			target->queue =
				list_first(&target->destination->queues, struct queue, link);
		return true;
	}
	target->queue = registry_require_queue(registry, ref, status);
	return target->queue;
}

/*
 * A move holds both ends even if they are already paused, since a pause of the whole broker could
 * be lifted. False if an end is gone.
 */
bool job_lock_target(struct job *job, struct queue *source)
{
	struct move_end target = target_of(job);

	if (!source || !target.destination || (job->target_queue_id && !target.queue))
		return false;
	job->targets = NEW(struct job_targets);
	if (job->report.spec.dry_run)
		return true;

	/* Another node may have accepted this job before it learnt of one that has the target. */
	if (!target.destination->job_id)
		target.destination->job_id = job->report.id;
	set_hold(job, (struct move_end){.destination = source->destination, .queue = source}, true);
	set_hold(job, target, true);
	return true;
}

/* Whether the job restores from the trash, or undoes a move. */
static bool puts_back(const struct job *job)
{
	const struct job_spec *spec = &job->report.spec;

	return spec->action == JOB_RESTORE || (spec->action == JOB_MOVE && spec->filter.job_id);
}

bool job_prepare_target(struct job *job, struct queue *source, struct status *status)
{
	struct move_end from = {.destination = source->destination, .queue = source};
	struct move_end target = from;

	if (job->report.spec.target.name.length && !find_target(job, &target, status))
		return false;
	if (takes_from_source(job) && leads_back(target, source))
		return status_fail(status, STATUS_INVALID,
				   "%s would get its own messages back; choose another target.",
				   label_of(from).text);
	if (!check_durable(from, status) || !check_durable(target, status))
		return false;
	if (target.destination->holds_retained && !puts_back(job))
		return route_check_not_reserved(destination_address(target.destination), status);
	if (target.destination->job_id)
		return destination_refuse_busy(target.destination, status);
	if (needs_pause(job) && !job->report.spec.auto_pause &&
	    (!check_paused(from, status) || !check_paused(target, status)))
		return false;
	destination_ensure_stored(target.destination);
	job->target_destination_id = target.destination->id;
	job->target_queue_id = target.queue ? target.queue->id : 0;
	return job_lock_target(job, source);
}

void job_unlock_target(struct job *job, struct queue *source)
{
	struct move_end target = target_of(job);

	if (job->targets && !job->report.spec.dry_run && source) {
		set_hold(job,
			 (struct move_end){.destination = source->destination, .queue = source},
			 false);
		if (target.destination && target.destination->job_id == job->report.id)
			target.destination->job_id = 0;
		if (target.destination)
			set_hold(job, target, false);
	}
	job_targets_free(job);
}

/* Routing to a topic needs the message's head, for the selectors of its subscriptions. */
enum need job_need_to_route(const struct job *job)
{
	return job->target_queue_id ? NEED_NOTHING : NEED_HEAD;
}

/* Routes as a send would, but never back to the source, which the topic may feed. */
static void route_to_topic(struct job *job, struct destination *topic, const struct entry *entry,
			   struct message *message)
{
	struct route *route = &job->targets->route;

	route_add_send(route, topic, entry, message);
	for (size_t i = route->targets.count; takes_from_source(job) && i-- > 0;)
		if (route->targets.items[i].queue->id == job->source_queue_id)
			array_remove(&route->targets, i);
}

static bool has_come_from(const struct entry *entry, const struct queue *queue)
{
	struct provenance provenance;

	provenance_decode(entry->provenance, &provenance);
	return provenance.hop_count &&
	       queue_ref_equal(provenance.hops[0].from, queue_ref_of(queue));
}

enum job_skip job_route(struct job *job, const struct entry *entry, struct message *message)
{
	struct route *route = &job->targets->route;
	struct move_end target = target_of(job);

	route_clear(route);
	if (target.queue && target.destination->holds_retained &&
	    !has_come_from(entry, target.queue))
		return SKIP_NO_ORIGIN;
	if (target.queue)
		array_push(&route->targets, (struct route_target){.queue = target.queue});
	else if (message)
		route_to_topic(job, target.destination, entry, message);
	else
		return SKIP_DAMAGED;
	if (route->remote_topics.count)
		job->targets->head = message->head;
	return job_targets_primary(route) ? SKIP_NONE : SKIP_NO_SUBSCRIBER;
}

const struct job_action_ops move_action = {
	.prepare = job_prepare_target,
	.resume = job_lock_target,
	.finish = job_unlock_target,
	.need = job_need_to_route,
	.assess = job_route,
	.plan = job_targets_plan,
	.reserve = job_targets_reserve,
	.apply = job_targets_move,
};

bool job_refuse_for_memory(uint64_t entries, struct status *status)
{
	return status_fail(status, STATUS_FULL,
			   "%" PRIu64
			   " more messages would pass limits.memory_bytes, so nothing was "
			   "changed; select fewer, or raise the limit.",
			   entries);
}

bool job_reserve_new_entries(struct job *job, struct status *status)
{
	uint64_t copies = 0;

	array_each(reservation, &job->targets->reservations)
		copies += (*reservation)->load.messages;
	if (copies && !job->accepted && !resources_have_room(job->broker, copies))
		return job_refuse_for_memory(copies, status);
	return job_targets_reserve(job, status);
}

const struct job_action_ops copy_action = {
	.prepare = job_prepare_target,
	.resume = job_lock_target,
	.finish = job_unlock_target,
	.need = job_need_to_route,
	.assess = job_route,
	.plan = job_targets_plan,
	.reserve = job_reserve_new_entries,
	.apply = job_targets_copy,
};
