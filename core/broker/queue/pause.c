#include "broker/queue/pause.h"

#include "base/fields.h"
#include "broker/queue/catalog.h"
#include "broker/queue/dispatch.h"

const char *const pause_state_names[] = {"running", "producers_paused", "consumers_paused",
					 "paused", NULL};

enum pause_tag {
	TAG_SCOPE = 1,
	TAG_AT,
	TAG_BY,
	TAG_REASON,
	TAG_COUNT,
};

void pause_clear(struct pause *pause)
{
	free(pause->by);
	free(pause->reason);
	*pause = (struct pause){0};
}

static void pause_set(struct pause *pause, enum pause_scope scope, int64_t at_ms, struct slice by,
		      struct slice reason)
{
	struct pause set = {.scope = scope,
			    .at_ms = at_ms,
			    .by = slice_to_string(by),
			    .reason = slice_to_string(reason)};

	pause_clear(pause);
	*pause = set;
}

void pause_encode(const struct pause *pause, struct buffer *out, unsigned tag)
{
	struct buffer encoded = {0};

	fields_put_number(&encoded, TAG_SCOPE, pause->scope);
	fields_put_number(&encoded, TAG_AT, (uint64_t)pause->at_ms);
	fields_put_bytes(&encoded, TAG_BY, slice_of(pause->by));
	fields_put_bytes(&encoded, TAG_REASON, slice_of(pause->reason));
	fields_put_bytes(out, tag, buffer_slice(&encoded));
	buffer_free(&encoded);
}

bool pause_decode(struct pause *pause, struct slice bytes)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT) || field[TAG_SCOPE].number > PAUSE_ALL)
		return false;
	if (field[TAG_SCOPE].number)
		pause_set(pause, (enum pause_scope)field[TAG_SCOPE].number,
			  (int64_t)field[TAG_AT].number, field[TAG_BY].bytes,
			  field[TAG_REASON].bytes);
	return true;
}

static void apply_command(struct pause *pause, const struct pause_command *command, int64_t now_ms)
{
	enum pause_scope widened = pause->scope | command->scope;

	if (command->resume) {
		pause->scope &= ~command->scope;
		if (pause->scope == PAUSE_NONE)
			pause_clear(pause);
	} else if (command->reason.length &&
		   !slice_equal(command->reason, slice_of(pause->reason))) {
		pause_set(pause, widened, now_ms, command->by, command->reason);
	} else if (widened != pause->scope) {
		pause_set(pause, widened, now_ms, command->by, slice_of(pause->reason));
	}
}

enum pause_scope pause_of_destination(const struct destination *destination)
{
	if (destination->is_unlisted)
		return PAUSE_NONE;
	return destination->paused_by_move
		       ? PAUSE_ALL
		       : destination->pause.scope | destination->broker->queues->pause.scope;
}

enum pause_scope pause_of_queue(const struct queue *queue)
{
	return queue->paused_by_move
		       ? PAUSE_ALL
		       : queue->pause.scope | pause_of_destination(queue->destination);
}

static void wake(struct destination *destination)
{
	destination_wake_producers(destination);
	list_each(queue, &destination->queues, struct queue, link)
		dispatch_wake(queue);
}

const struct destination *pause_topic_holding(const struct queue *queue, const struct entry *entry)
{
	struct provenance provenance;

	if (!provenance_decode(entry->provenance, &provenance))
		return NULL;

	const struct destination *topic =
		registry_find(queue->broker->registry, DESTINATION_TOPIC, provenance.via);

	return topic && pause_of_destination(topic) & PAUSE_CONSUMERS ? topic : NULL;
}

void pause_rewind_skipping(struct broker *broker)
{
	array_each(id, &broker->queues->skipping_ids) {
		struct queue *queue = queue_find_local(broker, *id);

		if (queue)
			dispatch_rewind(queue);
	}
	array_free(&broker->queues->skipping_ids);
}

void pause_changed(struct destination *destination)
{
	wake(destination);
	if (destination->type == DESTINATION_TOPIC)
		pause_rewind_skipping(destination->broker);
}

void pause_changed_in_slots(struct broker *broker, slot_set slots)
{
	array_each(destination, &broker->registry->all)
		if (slots & slot_bit((*destination)->slot))
			wake(*destination);
	pause_rewind_skipping(broker);
}

void pause_broker(struct broker *broker, const struct pause_command *command)
{
	apply_command(&broker->queues->pause, command, broker_now_ms(broker));
	catalog_save_broker(broker);
	array_each(destination, &broker->registry->all)
		wake(*destination);
}

bool pause_destination(struct destination *destination, const struct pause_command *command,
		       struct status *status)
{
	if (command->resume && destination->paused_by_move)
		return destination_refuse_busy(destination, status);
	apply_command(&destination->pause, command, broker_now_ms(destination->broker));
	destination_touch(destination);
	catalog_save_destination(destination);
	pause_changed(destination);
	return true;
}

bool pause_subscription(struct queue *queue, const struct pause_command *command,
			struct status *status)
{
	struct pause_command whole = *command;

	if (!queue->durable)
		return status_fail(
			status, STATUS_INVALID,
			"%s is not durable, so it has no pause of its own; pause its topic.",
			queue_label(queue).text);
	if (command->scope == PAUSE_PRODUCERS)
		return status_fail(
			status, STATUS_INVALID,
			"A subscription has no producers of its own; use that scope on its topic.");
	if (command->resume && queue->paused_by_move)
		return destination_refuse_busy(queue->destination, status);
	whole.scope = PAUSE_ALL;
	apply_command(&queue->pause, &whole, broker_now_ms(queue->broker));
	catalog_save_subscription(queue);
	dispatch_wake(queue);
	return true;
}
