/*
 * The job actions that need no target: reprioritize, deliver now and purge. Loop thread. None of
 * them adds an entry to any queue, so none reserves room. The first and the last fill the trash.
 */

#include "broker/queue/departures/tracing.h"
#include "broker/queue/departures/trash.h"
#include "broker/repair/job/state.h"

bool job_check_not_ordered(struct job *job, struct queue *source, struct status *status)
{
	(void)job;
	return !source->destination->attributes.ordered ||
	       status_fail(status, STATUS_ORDERED_QUEUE,
			   "%s is ordered, so its priorities cannot be changed; turn that off "
			   "first, or move the messages.",
			   queue_label(source).text);
}

/* A job that is resumed keeps the archive that it had, if any. */
static void open_trash(struct job *job, enum archive_kind kind)
{
	const struct job_spec *spec = &job->report.spec;
	const struct queue *source = registry_queue(job->broker->registry, job->source_queue_id);

	if (job->chosen && !job->stored && !spec->dry_run && !spec->permanent &&
	    trash_takes_from(source))
		job->report.archive_id = trash_open(source, kind, job_actor(job))->id;
}

static bool open_trash_for_priorities(struct job *job, struct status *status)
{
	(void)status;
	open_trash(job, ARCHIVE_PRIORITIES);
	return true;
}

static bool open_trash_for_purge(struct job *job, struct status *status)
{
	(void)status;
	open_trash(job, ARCHIVE_PURGE);
	return true;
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
	struct archive *archive = trash_find(job->broker, job->report.archive_id);
	unsigned previous = entry->priority;

	if (previous == job->report.spec.priority)
		return;
	if (archive)
		archive_add(job->broker, archive, entry, LEFT_BY_NOTHING, NULL);
	queue_set_priority(source, entry, job->report.spec.priority);
	tracing_note(source, entry,
		     (struct event){TRACE_REPRIORITIZED, .actor = job_actor(job),
				    .previous_priority = previous});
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
	tracing_note(source, entry, (struct event){TRACE_DELETED, .actor = job_actor(job)});
	queue_extract(source, entry, DEPARTURE_BY_JOB);
	trash_end_entry(job->broker, trash_find(job->broker, job->report.archive_id), entry);
}

const struct job_action_ops reprioritize_action = {.prepare = job_check_not_ordered,
						   .assess = assess_reprioritize,
						   .reserve = open_trash_for_priorities,
						   .apply = reprioritize};
const struct job_action_ops deliver_action = {.assess = assess_deliver, .apply = deliver};
const struct job_action_ops purge_action = {.reserve = open_trash_for_purge, .apply = purge};
