/*
 * The job actions that need no target: reprioritize, deliver now and purge. Loop thread. None of
 * them adds an entry to any queue, so none reserves room.
 */

#include "broker/repair/job/state.h"

static bool check_not_ordered(struct job *job, struct queue *source, struct status *status)
{
	(void)job;
	return !source->destination->attributes.ordered ||
	       status_fail(status, STATUS_ORDERED_QUEUE,
			   "%s is ordered, so its priorities cannot be changed; turn that off "
			   "first, or move the messages.",
			   queue_label(source).text);
}

static enum job_skip assess_reprioritize(struct job *job, const struct entry *entry,
					 struct message *message)
{
	(void)job;
	(void)message;
	return entry->state == ENTRY_RETRYING ? SKIP_RETRYING : SKIP_NONE;
}

static void reprioritize(struct job *job, struct queue *source, struct entry *entry)
{
	if (entry->priority != job->report.spec.priority)
		queue_set_priority(source, entry, job->report.spec.priority);
}

static enum job_skip assess_deliver(struct job *job, const struct entry *entry,
				    struct message *message)
{
	(void)job;
	(void)message;
	return entry->state == ENTRY_SCHEDULED || entry->state == ENTRY_RETRYING ? SKIP_NONE
										 : SKIP_READY;
}

static void deliver(struct job *job, struct queue *source, struct entry *entry)
{
	(void)job;
	queue_make_due(source, entry);
}

static void purge(struct job *job, struct queue *source, struct entry *entry)
{
	(void)job;
	queue_remove(source, entry, DEPARTURE_BY_JOB);
}

const struct job_action_ops reprioritize_action = {
	.prepare = check_not_ordered, .assess = assess_reprioritize, .apply = reprioritize};
const struct job_action_ops deliver_action = {.assess = assess_deliver, .apply = deliver};
const struct job_action_ops purge_action = {.apply = purge};
