/* Operations on messages: sending, browsing, and jobs. */

#include <inttypes.h>

#include "admin/call.h"
#include "broker/send.h"

void admin_send(struct admin_call *call, struct place place, struct message *const *messages,
		size_t count, uint64_t *ids)
{
	struct status status;
	struct address address = {place.type, .name = place.name};

	call_finish(call, send_at_once(call->admin->broker, address, messages, count, ids, &status),
		    &status);
}

bool admin_browse(const struct admin_call *call, struct place place,
		  const struct filter_spec *filter, struct browse *browse, struct status *status)
{
	struct queue *queue = registry_require_queue(&call->admin->broker->registry, place, status);

	return queue && browse_start(browse, queue, filter, status);
}

void admin_start_job(const struct admin_call *call, const struct job_spec *spec,
		     struct slice idempotency_key, struct job_watch *watch)
{
	struct status status;

	if (idempotency_key.length &&
	    !name_check(idempotency_key, "The Idempotency-Key", &status)) {
		watch->done(watch, NULL, &status);
		return;
	}
	if (!spec->dry_run)
		call_record(
			call, "A %s was asked for on %s \"%.*s\"", job_action_names[spec->action],
			destination_type_names[spec->source.type], SLICE_ARGS(spec->source.name));
	job_start(call->admin->broker, spec, slice_of(call->user), idempotency_key, watch);
}

void admin_watch_job(const struct admin_call *call, uint64_t id, struct job_watch *watch)
{
	job_watch(call->admin->broker, id, watch);
}

void admin_cancel_job(const struct admin_call *call, uint64_t id, struct job_watch *watch)
{
	call_record(call, "Job %" PRIu64 " was asked to cancel", id);
	job_cancel(call->admin->broker, id, watch);
}
