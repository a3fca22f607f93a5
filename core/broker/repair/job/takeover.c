/*
 * Jobs in a cluster. Every node knows every job by its record. Where it does not run, it still
 * holds its ends and reserves its room, so that the owner of a target needs no word but the record.
 */
#include "broker/repair/job/state.h"

bool job_follow(struct broker *broker, const struct record *record, bool deleted)
{
	struct job *known = job_by_id(broker, record->id);

	if (known)
		job_discard(known);
	return deleted || job_restore(broker, record);
}

/* Takes the bytes. */
static bool reload(struct job *job, struct blob *bytes)
{
	bool intact =
		job_follow(job->broker, &(struct record){RECORD_JOB, job->report.id, bytes}, false);

	blob_release(bytes);
	return intact;
}

bool jobs_take_over(struct broker *broker)
{
	list_each(job, &broker->jobs->all, struct job, link)
		if (job->remote_record && ownership_serves(&broker->ownership, job_slot(job)) &&
		    !reload(job, blob_retain(job->remote_record)))
			return false;
	return true;
}

void jobs_release(struct broker *broker, slot_set slots)
{
	struct buffer record = {0};

	list_each(job, &broker->jobs->all, struct job, link) {
		if (job->phase == PHASE_ENDED || job->remote_record ||
		    !(slots & slot_bit(job_slot(job))))
			continue;
		if (!job->stored) {
			job_discard(job);
			continue;
		}
		/* The batch of its record is durable before anyone hears of the new owner. */
		job->accepted = true;
		record.length = 0;
		job_encode(job, &record);
		reload(job, blob_create(buffer_slice(&record)));
	}
	buffer_free(&record);
}
