/*
 * Works out the job that undoes another, or that restores an item of the trash. Loop thread.
 */
#include <inttypes.h>

#include "broker/queue/departures/trash.h"
#include "broker/repair/job/state.h"

static bool undo_move(const struct job_report *report, struct job_spec *spec, struct status *status)
{
	const struct job_spec *move = &report->spec;

	if (move->target.type == DESTINATION_TOPIC && !move->target.subscription.length)
		return status_fail(
			status, STATUS_INVALID,
			"Job %" PRIu64
			" gave each subscription of a topic a copy, so undoing it would double "
			"messages; move them back from one subscription, with the filter `job`.",
			report->id);
	spec->action = JOB_MOVE;
	spec->source = move->target;
	spec->target = move->source;
	spec->filter = (struct filter_spec){.job_id = report->id};
	return true;
}

static bool undo_from_trash(const struct job_report *report, enum job_action action,
			    struct job_spec *spec, struct status *status)
{
	if (!report->archive_id && report->spec.permanent)
		return status_fail(status, STATUS_WRONG_STATE,
				   "Job %" PRIu64 " was a permanent purge, so it cannot be undone; "
				   "only a backup has its messages.",
				   report->id);
	if (!report->archive_id)
		return status_fail(status, STATUS_WRONG_STATE,
				   "Job %" PRIu64
				   " left nothing in the trash: it changed nothing, or "
				   "the trash was off, or its queue was not durable.",
				   report->id);
	spec->action = action;
	spec->source = report->spec.source;
	/* Rights on some topics are enough to undo a purge of their retained messages. */
	spec->filter.topics = report->spec.filter.topics;
	spec->filter.topics_are_mqtt = report->spec.filter.topics_are_mqtt;
	spec->priority = report->spec.priority;
	spec->trash_id = report->archive_id;
	return true;
}

bool job_spec_to_undo(const struct job_report *report, struct job_spec *spec, struct status *status)
{
	enum job_action action = report->spec.action;

	if (action != JOB_MOVE && action != JOB_PURGE && action != JOB_REPRIORITIZE)
		return status_fail(status, STATUS_INVALID,
				   "Job %" PRIu64 " is a %s, and only a move, a purge or a "
				   "reprioritize can be undone.",
				   report->id, job_action_names[action]);
	if (report->state == JOB_RUNNING)
		return status_fail(status, STATUS_BUSY,
				   "Job %" PRIu64 " is still running; cancel it first.",
				   report->id);
	if (action == JOB_MOVE)
		return undo_move(report, spec, status);
	return undo_from_trash(report, action == JOB_PURGE ? JOB_RESTORE : JOB_RESTORE_PRIORITIES,
			       spec, status);
}

/* Once the item has gone, an earlier restore still names its queue, for a request that is repeated.
 */
bool job_spec_to_restore(const struct broker *broker, uint64_t trash_id, struct job_spec *spec,
			 struct status *status)
{
	const struct archive *archive = trash_find_messages(broker, trash_id);

	spec->action = JOB_RESTORE;
	spec->trash_id = trash_id;
	if (archive) {
		spec->source = archive->ref;
		return true;
	}
	list_each(job, &broker->jobs->all, struct job, link) {
		if (job->report.spec.action == JOB_RESTORE &&
		    job->report.spec.trash_id == trash_id) {
			spec->source = job->report.spec.source;
			return true;
		}
	}
	return trash_refuse_missing(trash_id, status);
}
