/*
 * What restores and replays share: they go through an archive, and not through their source. Loop
 * thread. Private to this folder. Such a job's `last_position` is the number of the last entry that
 * it covers.
 */
#pragma once

#include "broker/query/archive_scan.h"
#include "broker/repair/job/state.h"

struct archive_job {
	struct job *job;
	struct archive_scan scan; /* a restore uses only its cursor */

	/* A replay's selection, in order of arrival, and the heads that it is reading to route. */
	struct entry_index selection;
	struct fetch *fetch;
	bool lacks_memory; /* for all of the selection */
	struct id_map
		replayed_messages; /* by id: the matches that an earlier replay may have copied */
};

/* Notes the archive, and restricts the job to its mark. `archive` may be NULL. */
bool archive_job_prepare(struct job *job, const struct archive *archive, struct status *status);

/* The job's state, which is created at the first call. */
NEVER_NULL struct archive_job *archive_job_of(struct job *job);

/* Starts the cursor over what the job covers, unless it has started. */
void archive_job_open(struct job *job, struct archive *archive, enum archive_walk walk);

/* Ends the selection, which has found that many entries that are still to be dealt with. */
void archive_job_end_selection(struct job *job, const struct queue *source, uint64_t found);

/* Ends the job. What it has not met has left the archive meanwhile, and counts as dropped. */
void archive_job_finish(struct job *job);

/* Does nothing if the job has no such state. */
void archive_job_free(struct job *job);
