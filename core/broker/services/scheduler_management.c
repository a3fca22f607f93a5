/*
 * The management messages of ActiveMQ's scheduler: browsing and removing its jobs. Loop thread.
 *
 * A job is a schedule, or a message that waits in a queue for its delivery time, and its id is that
 * of the entry. A user reaches only the jobs of destinations that it may use.
 */
#include <inttypes.h>

#include "base/fields.h"
#include "broker/services/service_state.h"
#include "message/schedule.h"

#define ACTION "AMQ_SCHEDULER_ACTION"

static struct service_call *call_of(struct scan *scan)
{
	return CONTAINER_OF(scan, struct service_call, scan);
}

static struct value property_of(const struct service_call *call, const char *name)
{
	return properties_find(call->message->headers.properties, slice_of(name));
}

static struct address destination_of(const struct queue *queue, const struct message *message)
{
	return destination_holds_schedules(queue->destination) && message
		       ? schedule_destination(message->headers.properties)
		       : destination_address(queue->destination);
}

static bool is_selected(const struct service_call *call, const struct queue *queue,
			const struct entry *entry)
{
	return (entry->state == ENTRY_SCHEDULED ||
		destination_holds_schedules(queue->destination)) &&
	       entry->due_ms >= call->from_ms && entry->due_ms <= call->until_ms;
}

/* Whether the user has `right`, or may consume, on each destination of the address. */
static bool may_use(const struct service_call *call, struct address address, enum right right)
{
	struct slice rest = address.name;

	for (struct slice part; slice_next_part(&rest, ',', &part);) {
		struct address member = address_parse(slice_trim(part), address.type);
		struct queue_ref ref = {.type = member.type, .name = member.name};

		if (!principal_may(call->principal, right, ref) &&
		    !principal_may(call->principal, RIGHT_CONSUME, ref))
			return false;
	}
	return address.name.length;
}

static bool is_job_id_or_destination(struct slice name)
{
	return slice_is(name, SCHEDULE_JOB_ID) || slice_is(name, SCHEDULE_DESTINATION);
}

static struct message *copy_of_job(const struct entry *entry, const struct message *message,
				   struct address destination)
{
	struct headers headers = message->headers;
	struct buffer properties = {0};
	struct buffer id = {0};
	struct status unused;

	buffer_add_decimal(&id, entry->id);
	properties_add_except(&properties, headers.properties, is_job_id_or_destination);
	properties_add(&properties, SLICE(SCHEDULE_JOB_ID), value_string(buffer_slice(&id)));
	schedule_add_destination(&properties, destination);
	headers.properties = buffer_slice(&properties);
	headers.type = SLICE("Advisory");
	headers.message_id = headers.assigned_id = (struct slice){0};
	headers.persistent = headers.is_schedule = false;
	headers.is_restamped = true;
	headers.deliver_at_ms = headers.expires_ms = 0;

	struct message *copy = message_derive(message, &headers, &unused);

	buffer_free(&properties);
	buffer_free(&id);
	return copy;
}

static bool browse_job(struct scan *scan, struct queue *queue, struct entry *entry,
		       struct message *message)
{
	struct service_call *call = call_of(scan);
	struct address destination = destination_of(queue, message);

	if (message && is_selected(call, queue, entry) && may_use(call, destination, RIGHT_BROWSE))
		service_reply(call, copy_of_job(entry, message, destination));
	return true;
}

static bool remove_job(struct scan *scan, struct queue *queue, struct entry *entry,
		       struct message *message)
{
	struct service_call *call = call_of(scan);

	if (!is_selected(call, queue, entry))
		return true;
	if (may_use(call, destination_of(queue, message), RIGHT_SEND)) {
		call->removed++;
		queue->destination->totals.discarded++;
		discards_add(call->broker, DISCARD_CANCELLED, queue_ref_of(queue), 1);
		queue_discard(queue, entry, NULL, "A client removed it from the scheduler.");
	} else if (call->filter && !call->refusal) {
		call->refusal = NEW(struct status);
		status_set(call->refusal, STATUS_FORBIDDEN,
			   "User \"%s\" may not use the destination of scheduled job %" PRIu64
			   ", so it cannot remove it; ask an administrator.",
			   call->principal->name, entry->id);
	}
	return true;
}

static bool has_jobs(const struct service_call *call, const struct destination *destination)
{
	(void)call;
	return destination->type == DESTINATION_QUEUE && !destination->owner_session_id &&
	       (destination_holds_schedules(destination) ||
		destination_own_queue(destination)->counts[ENTRY_SCHEDULED]);
}

/* In an ordinary queue, the scan passes over the ready messages, one priority at a time. */
static void start_scan(struct service_call *call, const struct destination *destination)
{
	bool holds_schedules = destination_holds_schedules(destination);
	const struct queue *queue = destination_own_queue(destination);

	call->scan = (struct scan){
		.broker = call->broker,
		.task = call->task,
		.queue_id = queue->id,
		.filter = call->filter,
		.need = call->sends_replies ? NEED_BODY
			: holds_schedules   ? NEED_HEAD
					    : NEED_NOTHING,
		.last_position = queue->last_position,
		.index_bit = holds_schedules ? INDEX_PRESENT : INDEX_DEFERRED + PRIORITY_COUNT - 1,
		.visit = call->sends_replies ? browse_job : remove_job,
	};
	call->is_scanning = true;
}

static enum service_progress step(struct service_call *call)
{
	if (!call->has_started)
		service_list_destinations(call, (struct slice){0}, has_jobs);
	if (!call->is_scanning) {
		const struct destination *destination = service_next_destination(call);

		if (!destination && call->removed)
			log_event(call->broker->log, LOG_INFO,
				  "User \"%s\" removed %" PRIu64 " scheduled jobs.",
				  call->principal->name, call->removed);
		if (!destination)
			return SERVICE_DONE;
		call->next_destination++;
		start_scan(call, destination);
	}

	enum scan_result result;

	while ((result = scan_step(&call->scan, SLICE_UNITS)) == SCAN_ENDED &&
	       call->scan.index_bit > INDEX_DEFERRED) {
		call->scan.index_bit--;
		call->scan.next = (struct scan_point){0};
	}
	call->is_scanning = result != SCAN_ENDED;
	return result == SCAN_WAITING ? SERVICE_WAITING : SERVICE_GOING;
}

/* ActiveMQ ignores one bound without the other, and would then remove every job. */
static bool read_bound(const struct service_call *call, const char *name, int64_t *ms,
		       struct status *status)
{
	struct property bound = {.name = slice_of(name), .value = property_of(call, name)};

	return bound.value.type == VALUE_NULL || schedule_read_ms(bound, INT64_MAX, ms, status);
}

static bool read_job_id(struct service_call *call, struct status *status)
{
	struct value value = property_of(call, SCHEDULE_JOB_ID);
	struct buffer ids = {0};
	int64_t id;

	if (!value_to_integer(value, &id))
		return status_fail(
			status, STATUS_INVALID,
			"REMOVE needs the id of a job; set scheduledJobId to the one that "
			"came with BROWSE or with a message.");
	fields_add_varint(&ids, (uint64_t)id);
	call->filter = filter_create(
		&(struct filter_spec){.has_ids = true, .ids = buffer_slice(&ids)}, status);
	buffer_free(&ids);
	return call->filter;
}

bool scheduler_management_prepare(struct service_call *call, struct status *status)
{
	struct value action = property_of(call, ACTION);
	struct slice name = action.type == VALUE_STRING ? action.text : (struct slice){0};

	if (!principal_require(
		    call->principal, RIGHT_SEND,
		    (struct queue_ref){DESTINATION_TOPIC, .name = SLICE(SCHEDULER_MANAGEMENT)},
		    status))
		return false;
	call->step = step;
	call->until_ms = INT64_MAX;
	if (slice_is(name, "REMOVE"))
		return read_job_id(call, status);
	if (!slice_is(name, "BROWSE") && !slice_is(name, "REMOVEALL"))
		return status_fail(status, STATUS_INVALID,
				   "A message to the scheduler needs an action; set "
				   "AMQ_SCHEDULER_ACTION to BROWSE, REMOVE or REMOVEALL.");
	return read_bound(call, "ACTION_START_TIME", &call->from_ms, status) &&
	       read_bound(call, "ACTION_END_TIME", &call->until_ms, status) &&
	       (slice_is(name, "REMOVEALL") || service_require_reply_to(call, status));
}
