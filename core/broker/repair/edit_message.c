#include "broker/repair/edit_message.h"

#include "broker/ingress/queue_limits.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/departures/tracing.h"
#include "broker/runtime/broker_state.h"

#include <inttypes.h>

static struct entry *find_entry(const struct queue *queue, const struct message_edit *edit,
				struct status *status)
{
	struct entry *entry = entry_index_at(&queue->index, edit->position);

	if (!entry || entry->id != edit->entry_id)
		status_set(status, STATUS_NOT_FOUND,
			   "Message %" PRIu64
			   " has been consumed or moved meanwhile; nothing was changed.",
			   edit->entry_id);
	else if (entry->message_id != edit->message_id)
		status_set(status, STATUS_BUSY,
			   "Message %" PRIu64 " has been edited meanwhile; read it again.",
			   entry->id);
	else if (!entry_is_waiting(entry))
		status_set(status, STATUS_BUSY,
			   "Message %" PRIu64 " is with a consumer or a transaction; pause the "
			   "consumers and close that connection first.",
			   entry->id);
	else
		return entry;
	return NULL;
}

static bool check_room(const struct queue *target, const struct message *message,
		       struct load wanted, struct status *status)
{
	int64_t max_message_bytes = target->destination->attributes.max_message_bytes;
	struct limit_violation excess =
		queue_check_limits(target, queue_load_with_reserved(target), wanted);
	uint64_t limit = target->broker->options.message_bytes;

	if (max_message_bytes != NO_LIMIT)
		limit = MIN(limit, (uint64_t)max_message_bytes);
	if (message->body.length > limit)
		return status_fail(status, STATUS_TOO_LARGE,
				   "%s takes bodies of up to %" PRIu64
				   " bytes, and this has %zu; shorten it, or raise the limit.",
				   queue_label(target).text, limit, message->body.length);
	if (excess.attribute && excess.wanted)
		return status_fail(
			status, STATUS_TARGET_LIMIT,
			"%s has %s = %" PRIu64
			", so the edited message does not fit; make room, or raise the limit.",
			queue_label(target).text, excess.attribute, excess.limit);
	return !target->destination->job_id || destination_refuse_busy(target->destination, status);
}

static bool check(const struct queue *queue, const struct entry *entry, const struct queue *origin,
		  const struct message *message, struct status *status)
{
	uint64_t bytes = message->body.length;

	if (queue->destination->job_id)
		return destination_refuse_busy(queue->destination, status);
	if (origin)
		return check_room(origin, message, (struct load){.messages = 1, .bytes = bytes},
				  status);
	if (queue->destination->attributes.ordered && message->headers.priority != entry->priority)
		return status_fail(status, STATUS_ORDERED_QUEUE,
				   "%s is ordered, so its priorities cannot be changed; leave the "
				   "priority as it is.",
				   queue_label(queue).text);
	return check_room(
		queue, message,
		(struct load){.messages = 0, .bytes = bytes - MIN(bytes, entry->body_bytes)},
		status);
}

static void return_to_origin(struct queue *queue, struct entry *entry, struct queue *origin)
{
	struct blob *before = entry->provenance;
	struct provenance provenance;

	queue_extract(queue, entry, DEPARTURE_BY_JOB);
	provenance_decode(before, &provenance);
	provenance_clear_dead_letter(&provenance);
	provenance_add_hop(&provenance, (struct hop){.from = queue_ref_of(queue),
						     .at_ms = broker_now_ms(queue->broker),
						     .kind = HOP_RETRIED});
	entry->provenance = provenance_encode(&provenance);
	blob_release(before);
	origin->destination->totals.received++;
	queue_append(origin, entry);
}

bool queue_edit_message(struct queue *queue, const struct message_edit *edit, struct blob *actor,
			struct status *status)
{
	struct entry *entry = find_entry(queue, edit, status);

	if (!entry)
		return false;
	struct queue *origin = edit->retry ? dead_letter_origin(queue->broker, entry) : NULL;

	if (edit->retry && !origin)
		return status_fail(status, STATUS_NOT_FOUND,
				   "Message %" PRIu64 " is no dead letter, or its origin is gone; "
				   "edit it without `retry`, and then move it.",
				   entry->id);
	if (!check(queue, entry, origin, edit->message, status))
		return false;
	if (entry->state == ENTRY_RETRYING)
		queue_make_due(queue, entry);
	entry->failures = 0;
	queue_replace_message(queue, entry, edit->message);
	tracing_note(queue, entry,
		     (struct event){TRACE_EDITED, .actor = actor, .message = edit->message,
				    .source_id = edit->message_id});
	if (origin) {
		tracing_note(queue, entry,
			     (struct event){TRACE_MOVED, .actor = actor, .to = origin});
		return_to_origin(queue, entry, origin);
	}
	return true;
}
