/*
 * Jobs in a cluster. Loop thread. Every node mirrors every job from its record. A mirror does not
 * run, but it locks both ends and reserves room, so the owner of a target needs nothing but the
 * record. A change of owner reloads the job from that record.
 */
#include "broker/repair/job/state.h"

bool job_apply_remote(struct broker *broker, const struct record *record, bool deleted)
{
	struct job *known = job_by_id(broker, record->id);

	if (known)
		job_discard(known);
	return deleted || job_restore(broker, record);
}

/* Replaces the job with one restored from `bytes`. Releases the caller's reference to them. */
static bool reload(struct job *job, struct blob *bytes)
{
	bool intact = job_apply_remote(
		job->broker,
		&(struct record){.kind = RECORD_JOB, .id = job->report.id, .bytes = bytes}, false);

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
		/*
		 * The batch with the job's record is durable before any node learns of the new
		 * owner.
		 */
		job->accepted = true;
		record.length = 0;
		job_encode(job, &record);
		reload(job, blob_create(buffer_slice(&record)));
	}
	buffer_free(&record);
}
