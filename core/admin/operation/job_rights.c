#include "admin/operation/job_rights.h"

bool principal_require_on_job(const struct principal *principal, enum right right,
			      const struct job_spec *spec, struct status *status)
{
	if (!is_retained_queue(spec->source.type, spec->source.name) ||
	    !spec->filter.topics.length ||
	    (spec->action != JOB_PURGE && spec->action != JOB_RESTORE))
		return principal_require(principal, right, spec->source, status);

	struct buffer pattern = {0};

	filter_spec_add_pattern(&spec->filter, &pattern);

	bool is_allowed = principal_require(
		principal, right,
		(struct queue_ref){.type = DESTINATION_TOPIC, .name = buffer_slice(&pattern)},
		status);

	buffer_free(&pattern);
	return is_allowed;
}
