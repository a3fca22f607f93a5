#include "admin/history/kept_messages.h"

#include <inttypes.h>

#include "admin/messages/messages.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/departures/trash.h"

static bool visit(struct archive_scan *scan, const struct kept_entry *kept,
		  const struct envelope *envelope)
{
	struct kept_browse *browse = CONTAINER_OF(scan, struct kept_browse, scan);
	const struct filter_spec *filter = &browse->filter->spec;

	return (!filter->has_limit || browse->visited++ < filter->limit) &&
	       browse->visit(browse, kept, envelope);
}

static size_t step(struct task *task)
{
	struct kept_browse *browse = CONTAINER_OF(task, struct kept_browse, task);
	const struct broker *broker = browse->broker;

	if (browse->paused)
		return 0;
	browse->lost_archive =
		browse->archive_id &&
		!ownership_serves(&broker->ownership, archive_slot(browse->archive_id));

	enum scan_result result = browse->archive_id && !browse->lost_archive
					  ? archive_scan_step(&browse->scan)
					  : SCAN_ENDED;

	if (result == SCAN_GOING)
		scheduler_wake(&browse->broker->scheduler, task);
	if (result == SCAN_ENDED) {
		kept_browse_cancel(browse);
		browse->done(browse);
	}
	return TURN_UNITS;
}

/* `archive` may be NULL. */
static bool start_browse(struct kept_browse *browse, struct broker *broker, struct archive *archive,
			 const struct filter_spec *filter, struct status *status)
{
	bool is_falling = browse->walk == WALK_NEWEST_FIRST;

	browse->filter = filter_create_for_archive(filter, status);
	if (!browse->filter)
		return false;
	browse->broker = broker;
	browse->task.run = step;
	browse->scan =
		(struct archive_scan){.filter = browse->filter, .need = NEED_BODY, .visit = visit};
	scheduler_wake(&broker->scheduler, &browse->task);
	if (!archive)
		return true;
	browse->archive_id = archive->id;
	if (archive->state.kind == ARCHIVE_RETENTION)
		browse->scan.after_ms = broker_now_ms(broker) - retention_keep_ms(broker, archive);

	uint64_t from = MIN(browse->from_number, archive->state.end_number);

	archive_cursor_start(&browse->scan.cursor, broker, &browse->task, archive, browse->walk,
			     is_falling ? 0 : from, is_falling && from ? from + 1 : UINT64_MAX);
	return true;
}

void kept_browse_set_paused(struct kept_browse *browse, bool paused)
{
	browse->paused = paused;
	if (browse->filter && !paused)
		scheduler_wake(&browse->broker->scheduler, &browse->task);
}

void kept_browse_cancel(struct kept_browse *browse)
{
	if (!browse->filter)
		return;
	scheduler_cancel(&browse->broker->scheduler, &browse->task);
	archive_scan_stop(&browse->scan);
	filter_free(browse->filter);
	browse->filter = NULL;
}

bool admin_find_retained(const struct admin_op *op, struct queue_ref ref, struct archive **archive,
			 struct status *status)
{
	const struct broker *broker = op->admin->broker;

	*archive = archive_find_retention(broker, ref);
	return *archive || registry_require_queue(broker->registry, ref, status);
}

static bool may_filter(const struct admin_op *op, const struct filter_spec *filter,
		       struct status *status)
{
	return !filter->consumer.length || slice_is(filter->consumer, op->principal->name) ||
	       principal_has(op->principal, RIGHT_OBSERVE) ||
	       status_fail(status, STATUS_FORBIDDEN,
			   "The role app is not told what others consumed; leave out `consumer`.");
}

bool admin_browse_retained(const struct admin_op *op, struct queue_ref ref,
			   const struct filter_spec *filter, struct kept_browse *browse,
			   struct status *status)
{
	struct archive *archive;

	return may_filter(op, filter, status) && admin_find_retained(op, ref, &archive, status) &&
	       start_browse(browse, op->admin->broker, archive, filter, status);
}

bool admin_export_retained(const struct admin_op *op, struct queue_ref ref,
			   const struct filter_spec *filter, struct kept_browse *browse,
			   struct status *status)
{
	if (!admin_browse_retained(op, ref, filter, browse, status))
		return false;
	admin_op_audit(op, "export", audit_subject_of(ref), "%s had retained messages exported",
		       queue_ref_label(ref).text);
	return true;
}

/* An item on a destination that the requester may not see is refused as one that is missing. */
static struct archive *require_item(const struct admin_op *op, uint64_t id, enum right right,
				    struct status *status)
{
	struct archive *archive = trash_find_messages(op->admin->broker, id);

	if (archive && principal_may(op->principal, RIGHT_OBSERVE, archive->ref))
		return principal_require(op->principal, right, archive->ref, status) ? archive
										     : NULL;
	trash_refuse_missing(id, status);
	return NULL;
}

bool admin_browse_trash(const struct admin_op *op, uint64_t id, const struct filter_spec *filter,
			struct kept_browse *browse, struct status *status)
{
	struct archive *archive = require_item(op, id, RIGHT_BROWSE, status);

	return archive && start_browse(browse, op->admin->broker, archive, filter, status);
}

static bool is_listed(const struct broker *broker, const struct archive *archive)
{
	return trash_find_messages(broker, archive->id) &&
	       (trash_has_contents(archive) || archive->state.dropped);
}

void admin_list_trash(const struct admin_op *op,
		      void (*item)(void *context, const struct archive *archive), void *context)
{
	const struct broker *broker = op->admin->broker;

	list_each(archive, &broker->archives->all, struct archive, link)
		if (is_listed(broker, archive) &&
		    principal_may(op->principal, RIGHT_OBSERVE, archive->ref))
			item(context, archive);
}

void admin_restore_trash(const struct admin_op *op, uint64_t id, struct job_spec options,
			 struct slice idempotency_key, struct job_waiter *waiter)
{
	struct status status;

	if (job_spec_to_restore(op->admin->broker, id, &options, &status) &&
	    (principal_may(op->principal, RIGHT_OBSERVE, options.source) ||
	     trash_refuse_missing(id, &status)))
		admin_start_job(op, &options, idempotency_key, waiter);
	else
		waiter->done(waiter, NULL, &status);
}

static bool check_unused(const struct archive *archive, struct status *status)
{
	return !archive->running_job_id ||
	       status_fail(status, STATUS_BUSY,
			   "Job %" PRIu64
			   " is using those messages; wait for it to end, or cancel it.",
			   archive->running_job_id);
}

static void delete_item(const struct admin_op *op, struct archive *archive)
{
	admin_op_audit(op, "empty", audit_subject_of(archive->ref),
		       "Item %" PRIu64 " of the trash was deleted with %" PRIu64 " messages",
		       archive->id, archive_count(archive));
	trash_empty(op->admin->broker, archive);
}

void admin_delete_from_trash(struct admin_op *op, uint64_t id)
{
	struct status status;
	struct archive *archive = require_item(op, id, RIGHT_MANAGE, &status);
	bool allowed = archive && check_unused(archive, &status);

	if (allowed)
		delete_item(op, archive);
	admin_op_finish(op, allowed, &status);
}

static bool is_to_be_emptied(const struct admin_op *op, const struct archive *archive)
{
	return is_listed(op->admin->broker, archive) &&
	       principal_may(op->principal, RIGHT_MANAGE, archive->ref);
}

void admin_empty_trash(struct admin_op *op)
{
	struct list *all = &op->admin->broker->archives->all;
	struct status status;
	bool allowed = true;

	list_each(archive, all, struct archive, link)
		allowed = allowed &&
			  (!is_to_be_emptied(op, archive) || check_unused(archive, &status));
	list_each(archive, all, struct archive, link)
		if (allowed && is_to_be_emptied(op, archive))
			delete_item(op, archive);
	admin_op_finish(op, allowed, &status);
}

void admin_empty_retained(struct admin_op *op, struct queue_ref ref)
{
	struct broker *broker = op->admin->broker;
	struct status status;
	struct archive *archive;
	bool allowed = admin_find_retained(op, ref, &archive, &status) &&
		       (!archive || check_unused(archive, &status));

	if (allowed && archive) {
		admin_op_audit(op, "empty", audit_subject_of(ref),
			       "%s had its %" PRIu64 " retained messages deleted",
			       queue_ref_label(ref).text, archive_count(archive));
		trash_empty(broker, archive);
	}
	admin_op_finish(op, allowed, &status);
}
