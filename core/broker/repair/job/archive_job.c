#include "broker/repair/job/archive_job.h"

bool archive_job_prepare(struct job *job, const struct archive *archive, struct status *status)
{
	struct slice mark = job->report.spec.mark;

	job->report.archive_id = job->counted.queue_id = archive ? archive->id : 0;
	job->last_position = archive ? archive->state.end_number - 1 : 0;
	if (!mark.length)
		return true;
	if (!match_set_from_mark(&job->allowed, job->broker, mark, status))
		return false;
	job->last_position = MIN(job->last_position, match_set_last_position(&job->allowed));
	return job->allowed.queue_id == job->report.archive_id || !job->allowed.ranges.count ||
	       status_fail(status, STATUS_CHANGED,
			   "The messages that the dry run counted are not these, or are no longer "
			   "kept, so nothing was changed; do the dry run again.");
}

struct archive_job *archive_job_of(struct job *job)
{
	if (!job->from_archive) {
		job->from_archive = NEW(struct archive_job);
		job->from_archive->job = job;
		entry_index_init(&job->from_archive->selection, &job->broker->queues->entry_pool);
	}
	return job->from_archive;
}

void archive_job_open(struct job *job, struct archive *archive, enum archive_walk walk)
{
	struct archive_cursor *cursor = &archive_job_of(job)->scan.cursor;

	if (!cursor->pages.task)
		archive_cursor_start(cursor, job->broker, &job->task, archive, walk, 0,
				     job->last_position + 1);
}

/* A job that is resumed keeps the total that it was accepted with. */
void archive_job_end_selection(struct job *job, const struct queue *source, uint64_t found)
{
	job->matched = job->stored ? job->report.matched : found;
	job_end_selection(job, source);
}

void archive_job_finish(struct job *job)
{
	struct job_report *report = &job->report;
	uint64_t met = report->done;

	for (enum job_skip skip = 0; skip < SKIP_COUNT; skip++)
		met += report->skipped[skip];
	report->skipped[SKIP_DROPPED] += report->matched - MIN(met, report->matched);
	job_stop(job, JOB_DONE);
}

void archive_job_free(struct job *job)
{
	struct archive_job *state = job->from_archive;

	if (!state)
		return;
	archive_scan_stop(&state->scan);
	entry_index_free(&state->selection);
	fetch_free(state->fetch);
	id_map_free(&state->replayed_messages);
	free(state);
	job->from_archive = NULL;
}
