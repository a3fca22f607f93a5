/*
 * Whose a job is, as rights see it. Loop thread.
 */
#pragma once

#include "broker/repair/job/job.h"
#include "message/rights.h"

/*
 * Checks the right on the job's source. A job that deletes or restores the retained messages of
 * some topics needs it on those topics, and not on the queue that has everyone's.
 */
bool principal_require_on_job(const struct principal *principal, enum right right,
			      const struct job_spec *spec, struct status *status);
