/* The actions that change entries where they are: reprioritize and purge. */

#include "broker/job/state.h"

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

static void purge(struct job *job, struct queue *source, struct entry *entry)
{
	(void)job;
	queue_remove(source, entry, DEPARTURE_BY_JOB);
}

const struct action reprioritize_action = {.assess = assess_reprioritize, .apply = reprioritize};
const struct action purge_action = {.apply = purge};
