/* Operations on messages: sending, browsing, and jobs. */

#include <inttypes.h>

#include "admin/call.h"
#include "broker/send.h"

static bool check_key(struct slice idempotency_key, struct status *status)
{
	return !idempotency_key.length ||
	       name_check(idempotency_key, "The Idempotency-Key", status);
}

void admin_send(struct admin_call *call, struct send_batch batch, struct slice idempotency_key)
{
	struct buffer key = {0};
	struct buffer name = {0};
	struct status status;

	if (idempotency_key.length)
		batch.sequence = sequence_of_user(
			&name, slice_of(call->user),
			sequence_of_key(&key, "rest", batch.address, idempotency_key));
	call_finish(call,
		    check_key(idempotency_key, &status) &&
			    send_at_once(call->admin->broker, &batch, &status),
		    &status);
	buffer_free(&key);
	buffer_free(&name);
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

	if (!check_key(idempotency_key, &status)) {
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
