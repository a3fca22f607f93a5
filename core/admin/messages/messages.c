#include "admin/messages/messages.h"

#include <inttypes.h>

#include "admin/destinations/destinations.h"
#include "admin/operation/job_rights.h"
#include "broker/ingress/duplicate_detection.h"
#include "broker/ingress/send_batch.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/departures/trash.h"
#include "broker/queue/routing/retained.h"

static bool check_key(struct slice idempotency_key, struct status *status)
{
	return !idempotency_key.length ||
	       name_check(idempotency_key, "The Idempotency-Key", status);
}

void admin_send(struct admin_op *op, struct send_batch batch, struct slice idempotency_key)
{
	struct buffer key = {0};
	struct buffer name = {0};
	struct status status;

	batch.actor = admin_op_actor(op);
	if (idempotency_key.length)
		batch.send_id =
			send_id_in_slot(op->admin->broker, &name,
					send_id_of_user(&name, slice_of(op->principal->name),
							send_id_of_key(&key, "rest", batch.address,
								       idempotency_key)),
					batch.address);

	bool is_repeat =
		idempotency_key.length && dedup_has_seen(op->admin->broker, batch.send_id, NULL);
	bool sent = check_key(idempotency_key, &status) &&
		    send_batch_apply(op->admin->broker, &batch, &status);

	if (sent && !is_repeat && batch.count && (op->is_interactive || op->reason.length))
		admin_op_audit(op, "send",
			       audit_subject_of((struct queue_ref){.type = batch.address.type,
								   .name = batch.address.name}),
			       "Message %" PRIu64 "%s sent to %s \"%.*s\"", batch.ids[0],
			       batch.count > 1 ? " and others were" : " was",
			       destination_type_names[batch.address.type],
			       SLICE_ARGS(batch.address.name));
	admin_op_finish(op, sent, &status);
	blob_release(batch.actor);
	buffer_free(&key);
	buffer_free(&name);
}

bool admin_browse(const struct admin_op *op, struct queue_ref ref, const struct filter_spec *filter,
		  struct browse *browse, struct status *status)
{
	struct queue *queue = registry_require_queue(op->admin->broker->registry, ref, status);

	return queue && browse_start(browse, queue, filter, status);
}

static bool may_return(const struct admin_op *op, const struct queue *queue, uint64_t position,
		       struct status *status)
{
	const struct entry *entry = entry_index_at(&queue->index, position);
	const struct queue *origin = entry ? dead_letter_origin(queue->broker, entry) : NULL;

	return !origin ||
	       principal_require(op->principal, RIGHT_MANAGE, queue_ref_of(origin), status);
}

/*
 * A retry can reach any destination, so it needs the right on all unless its filter names the
 * origin. A restore may have to create its destination.
 */
static bool may_run(const struct admin_op *op, const struct job_spec *spec, struct status *status)
{
	const struct filter_spec *filter = &spec->filter;
	const struct principal *principal = op->principal;
	const struct archive *restored = trash_find_messages(op->admin->broker, spec->trash_id);

	if (!principal_require_on_job(principal, RIGHT_MANAGE, spec, status))
		return false;
	if (restored && is_retained_queue(spec->source.type, spec->source.name) &&
	    retained_queue(op->admin->broker))
		return true;
	if (restored)
		return admin_may_create(op, spec->source, trash_attributes(restored), status);
	if (spec->target.name.length)
		return principal_require(principal, RIGHT_MANAGE, spec->target, status);
	if (spec->action != JOB_RETRY ||
	    principal_require(principal, RIGHT_MANAGE,
			      filter->origin_has_type ? filter->origin : (struct queue_ref){0},
			      status))
		return true;
	if (!filter->origin_has_type)
		status_prefix(status,
			      "To retry from one origin, give filter.origin with its type. ");
	return false;
}

void admin_edit_message(struct admin_op *op, struct queue_ref ref,
			const struct message_edit *replacement)
{
	struct status status;
	struct queue *queue = registry_require_queue(op->admin->broker->registry, ref, &status);
	struct blob *actor = admin_op_actor(op);
	bool replaced =
		queue &&
		(!replacement->retry || may_return(op, queue, replacement->position, &status)) &&
		queue_edit_message(queue, replacement, actor, &status);

	if (replaced)
		admin_op_audit(op, "edit", audit_subject_of(ref),
			       "%s had message %" PRIu64 " edited%s", queue_label(queue).text,
			       replacement->entry_id, replacement->retry ? " and retried" : "");
	blob_release(actor);
	admin_op_finish(op, replaced, &status);
}

/* The job is audited when the broker accepts it; see audit_note_job(). */
void admin_start_job(const struct admin_op *op, const struct job_spec *spec,
		     struct slice idempotency_key, struct job_waiter *waiter)
{
	struct job_requester requester = {.user = slice_of(op->principal->name),
					  .peer = slice_of(op->peer),
					  .reason = op->reason,
					  .idempotency_key = idempotency_key,
					  .token = admin_op_token_name(op)};
	struct status status;

	if (may_run(op, spec, &status) && check_key(idempotency_key, &status))
		job_start(op->admin->broker, spec, &requester, waiter);
	else
		waiter->done(waiter, NULL, &status);
}

/* The job's report. If the job is missing or forbidden, refuses the waiter and returns NULL. */
static const struct job_report *require_job(const struct admin_op *op, uint64_t id,
					    enum right right, struct job_waiter *waiter)
{
	struct status status;
	const struct job_report *report = job_require(op->admin->broker, id, &status);

	/*
	 * The usual refusal would reveal the name of a destination that the requester may not see.
	 */
	if (report &&
	    !principal_require_on_job(op->principal, RIGHT_OBSERVE, &report->spec, &status))
		status_set(&status, STATUS_FORBIDDEN,
			   "Job %" PRIu64 " is on a destination that user \"%s\" has no grant on; "
			   "ask an administrator for one.",
			   id, op->principal->name);
	else if (report && principal_require_on_job(op->principal, right, &report->spec, &status))
		return report;
	waiter->done(waiter, NULL, &status);
	return NULL;
}

void admin_undo_job(const struct admin_op *op, uint64_t id, struct job_spec options,
		    struct slice idempotency_key, struct job_waiter *waiter)
{
	struct status status;
	const struct job_report *report = require_job(op, id, RIGHT_MANAGE, waiter);

	if (!report)
		return;
	if (job_spec_to_undo(report, &options, &status))
		admin_start_job(op, &options, idempotency_key, waiter);
	else
		waiter->done(waiter, NULL, &status);
}

void admin_await_job(const struct admin_op *op, uint64_t id, struct job_waiter *waiter)
{
	if (require_job(op, id, RIGHT_OBSERVE, waiter))
		job_await(op->admin->broker, id, waiter);
}

void admin_cancel_job(const struct admin_op *op, uint64_t id, struct job_waiter *waiter)
{
	const struct job_report *report = require_job(op, id, RIGHT_MANAGE, waiter);

	if (!report)
		return;
	if (report->state == JOB_RUNNING)
		admin_op_audit(op, "cancel", (struct audit_subject){.kind = "job", .id = id},
			       "Job %" PRIu64 " was cancelled", id);
	job_cancel(op->admin->broker, id, waiter);
}
