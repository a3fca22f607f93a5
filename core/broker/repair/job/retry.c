/*
 * The retry action: returns each dead letter to the queue where it failed. Loop thread. It pauses
 * neither the source nor the targets.
 */
#include "broker/queue/dead_letter.h"
#include "broker/repair/job/job_targets.h"

static bool resume(struct job *job, struct queue *source)
{
	(void)source;
	job->targets = NEW(struct job_targets);
	return true;
}

static bool prepare(struct job *job, struct queue *source, struct status *status)
{
	(void)status;
	return resume(job, source);
}

static void finish(struct job *job, struct queue *source)
{
	(void)source;
	job_targets_free(job);
}

static enum job_skip assess(struct job *job, const struct entry *entry, struct message *message)
{
	struct queue *origin = dead_letter_origin(job->broker, entry);
	struct route *route = &job->targets->route;

	(void)message;
	route_clear(route);
	if (!origin)
		return SKIP_NO_ORIGIN;
	array_push(&route->targets, (struct route_target){.queue = origin});
	return SKIP_NONE;
}

static bool reserve(struct job *job, struct status *status)
{
	array_each(reservation, &job->targets->reservations) {
		const struct queue *queue =
			registry_queue(job->broker->registry, (*reservation)->queue_id);
		uint64_t running_id = queue ? queue->destination->job_id : 0;

		if (running_id && running_id != job->report.id && !job->accepted)
			return destination_refuse_busy(queue->destination, status);
	}
	return job_targets_reserve(job, status);
}

const struct job_action_ops retry_action = {
	.prepare = prepare,
	.resume = resume,
	.finish = finish,
	.assess = assess,
	.plan = job_targets_plan,
	.reserve = reserve,
	.apply = job_targets_move,
};
