#include "admin/schedules/schedules.h"

#include <inttypes.h>

#include "base/fields.h"
#include "broker/queue/discards.h"

static struct schedule_scan *owner_of(struct scan *scan)
{
	return CONTAINER_OF(scan, struct schedule_scan, scan);
}

/* A damaged schedule has no destination. Its empty name then asks for a right on all of them. */
static struct address destination_of(const struct message *message)
{
	return message ? schedule_destination(message->headers.properties) : (struct address){0};
}

static bool require_on_each(const struct admin_op *op, enum right right, struct address list,
			    struct status *status)
{
	struct slice rest = list.name.length ? list.name : SLICE("");

	for (struct slice part; slice_next_part(&rest, ',', &part);) {
		struct address member = address_parse(slice_trim(part), list.type);

		if (!principal_require(op->principal, right,
				       (struct queue_ref){.type = member.type, .name = member.name},
				       status))
			return false;
	}
	return true;
}

static bool list_one(struct scan *scan, struct queue *queue, struct entry *entry,
		     struct message *message)
{
	struct schedule_scan *listing = owner_of(scan);
	struct schedule_view view = {
		.id = entry->id,
		.position = entry->position,
		.destination = destination_of(message),
		.sender = message ? message->headers.sender : (struct slice){0},
		.state = entry->state,
		.next_ms = entry_due_since_ms(entry),
	};
	struct status unused;

	(void)queue;
	if (!require_on_each(listing->op, RIGHT_OBSERVE, view.destination, &unused))
		return true;
	if (message)
		schedule_read(message->headers.properties, 0, &view.schedule, &unused);
	return listing->item(listing->op, &view);
}

/* A schedule that the requester may not observe stays "not found", which names no destination. */
static bool cancel_one(struct scan *scan, struct queue *queue, struct entry *entry,
		       struct message *message)
{
	struct schedule_scan *cancel = owner_of(scan);
	struct address destination = destination_of(message);
	struct status unused;

	if (!require_on_each(cancel->op, RIGHT_OBSERVE, destination, &unused) ||
	    !require_on_each(cancel->op, RIGHT_MANAGE, destination, &cancel->refusal))
		return false;
	admin_op_audit(cancel->op, "cancel",
		       (struct audit_subject){.kind = "schedule", .id = entry->id},
		       "Schedule %" PRIu64 " for %s \"%.*s\" was cancelled", entry->id,
		       destination_type_names[destination.type], SLICE_ARGS(destination.name));
	queue->destination->totals.discarded++;
	discards_add(queue->broker, DISCARD_CANCELLED, queue_ref_of(queue), 1);

	struct blob *actor = admin_op_actor(cancel->op);

	queue_discard(queue, entry, actor, "The schedule was cancelled.");
	blob_release(actor);
	cancel->refusal.code = STATUS_OK;
	return false;
}

/* A list changes nothing, so it does not wait for a commit. */
static void finish(struct schedule_scan *scan)
{
	bool succeeded = scan->refusal.code == STATUS_OK;

	if (scan->item)
		scan->op->request.done(&scan->op->request, succeeded ? NULL : &scan->refusal);
	else
		admin_op_finish(scan->op, succeeded, &scan->refusal);
}

static size_t step(struct task *task)
{
	struct schedule_scan *scan = CONTAINER_OF(task, struct schedule_scan, task);
	struct broker *broker = scan->scan.broker;
	enum scan_result result = scan_step(&scan->scan, SLICE_UNITS);

	if (result == SCAN_GOING)
		scheduler_wake(&broker->scheduler, task);
	if (result != SCAN_ENDED)
		return SLICE_UNITS;
	if (!queue_find_local(broker, scan->scan.queue_id))
		status_set(&scan->refusal, STATUS_UNAVAILABLE,
			   "The schedules have moved to another node, or were deleted; try again.");
	scheduler_cancel(&broker->scheduler, task);
	finish(scan);
	return SLICE_UNITS;
}

/* The queue does not exist until the first schedule does. */
static void start(struct admin_op *op, struct schedule_scan *scan, uint64_t first_position)
{
	struct broker *broker = op->admin->broker;
	const struct destination *found = registry_find_permanent(
		broker->registry, DESTINATION_QUEUE, SLICE(SCHEDULES_QUEUE));

	scan->op = op;
	if (!found) {
		finish(scan);
		return;
	}
	scan->task.run = step;
	scan->scan = (struct scan){
		.broker = broker,
		.task = &scan->task,
		.queue_id = found->id,
		.filter = scan->filter,
		.need = NEED_HEAD,
		.first_position = first_position,
		.last_position = destination_own_queue(found)->last_position,
		.index_bit = INDEX_PRESENT,
		.visit = scan->item ? list_one : cancel_one,
	};
	scheduler_wake(&broker->scheduler, &scan->task);
}

void admin_list_schedules(struct admin_op *op, struct schedule_scan *scan, uint64_t first_position,
			  schedule_item *item)
{
	scan->item = item;
	start(op, scan, first_position);
}

void admin_cancel_schedule(struct admin_op *op, struct schedule_scan *scan, uint64_t id)
{
	struct buffer ids = {0};

	fields_add_varint(&ids, id);
	scan->filter = filter_create(
		&(struct filter_spec){.has_ids = true, .ids = buffer_slice(&ids)}, &scan->refusal);
	buffer_free(&ids);
	assert(scan->filter);
	status_set(&scan->refusal, STATUS_NOT_FOUND,
		   "There is no schedule %" PRIu64 "; it may have ended.", id);
	start(op, scan, 0);
}

void schedule_scan_stop(struct schedule_scan *scan)
{
	if (scan->scan.broker)
		scheduler_cancel(&scan->scan.broker->scheduler, &scan->task);
	scan_stop(&scan->scan);
	filter_free(scan->filter);
}
