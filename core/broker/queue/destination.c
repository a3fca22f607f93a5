#include "broker/queue/destination.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/queue/catalog.h"
#include "broker/queue/dispatch.h"
#include "broker/queue/policy.h"
#include "broker/queue/standby.h"

struct destination *destination_restore(struct broker *broker, uint64_t id,
					enum destination_type type, struct slice name,
					uint64_t owner_session_id)
{
	struct destination *destination = memory_zeroed(1, sizeof(*destination) + name.length);

	destination->broker = broker;
	destination->id = id;
	destination->type = type;
	slice_copy(destination->name_bytes, name);
	destination->name = (struct slice){destination->name_bytes, name.length};
	destination->wildcard =
		type == DESTINATION_TOPIC && !owner_session_id && name_is_pattern(name);
	destination->owner_session_id = owner_session_id;
	destination->slot = slot_of(type, name);
	destination->remote = owner_session_id
				      ? !ownership_has_session(&broker->ownership, owner_session_id)
				      : !ownership_serves(&broker->ownership, destination->slot);
	destination->created_ms = broker_now_ms(broker);
	destination->usage.last_ms = broker_steady_ms(broker);
	destination->admit_parked.run = broker->queues->observer->admit_parked;

	list_init(&destination->queues);
	list_init(&destination->parked_sends);

	registry_add(broker->registry, destination);
	if (type == DESTINATION_QUEUE)
		queue_create(broker, destination, id, !owner_session_id);
	policies_resolve(destination);
	if (slice_has(name, ','))
		log_event(broker->log, LOG_WARNING,
			  "%s has a comma in its name, so clients take it for a list and cannot "
			  "reach it; move its messages elsewhere, and delete it.",
			  destination_label(destination).text);
	return destination;
}

struct destination *destination_create(struct broker *broker, enum destination_type type,
				       struct slice name, uint64_t owner_session_id)
{
	struct destination *destination = destination_restore(
		broker, journal_take_id(&broker->journal), type, name, owner_session_id);

	destination->cluster.is_placeholder = destination->remote && !owner_session_id;
	catalog_save_destination(destination);
	broker->queues->observer->created(destination);
	return destination;
}

bool destination_is_obtainable(const struct broker *broker, struct address address,
			       struct status *status)
{
	const char *type = destination_type_names[address.type];

	if (registry_find_address(broker->registry, address))
		return true;
	if (!address_check_single(address, "The destination's name", status))
		return false;
	if (address.temporary)
		return status_fail(status, STATUS_GONE,
				   "The temporary %s \"%.*s\" is gone: it lasts only as long as "
				   "the connection that made it.",
				   type, SLICE_ARGS(address.name));
	if (!broker->options.auto_create)
		return status_fail(status, STATUS_NOT_FOUND,
				   "There is no %s \"%.*s\", and destinations.auto_create is off; "
				   "check the name, or create it first.",
				   type, SLICE_ARGS(address.name));
	return true;
}

struct destination *destination_obtain(struct broker *broker, struct address address,
				       struct status *status)
{
	struct destination *found = registry_find_address(broker->registry, address);

	if (found || !destination_is_obtainable(broker, address, status))
		return found;
	return destination_create(broker, address.type, address.name, 0);
}

struct destination *destination_obtain_permanent_queue(struct broker *broker, struct slice name)
{
	struct destination *found =
		registry_find_permanent(broker->registry, DESTINATION_QUEUE, name);

	return found ? found : destination_create(broker, DESTINATION_QUEUE, name, 0);
}

struct destination *destination_obtain_for_consumer(struct broker *broker, struct address address,
						    struct status *status)
{
	if (address.type == DESTINATION_TOPIC && !address.temporary &&
	    name_is_pattern(address.name) &&
	    !registry_find(broker->registry, address.type, address.name) &&
	    address_check_single(address, "The destination's name", status))
		return destination_create(broker, address.type, address.name, 0);
	return destination_obtain(broker, address, status);
}

static void free_forwards(struct destination *destination)
{
	array_each(forward, &destination->forwards)
		selector_free(forward->selector);
	array_free(&destination->forwards);
}

void destination_set_attributes(struct destination *destination,
				const struct attributes *attributes)
{
	struct reader forwards = reader_of(attributes->forward_to);
	struct status unused;

	destination->attributes = *attributes;
	free_forwards(destination);
	for (struct property listed; properties_next(&forwards, &listed);) {
		struct forward forward = {.queue = listed.name, .selector = NULL};

		selector_parse(listed.value.text, &forward.selector, &unused);
		array_push(&destination->forwards, forward);
	}
	destination_wake_producers(destination);
	list_each(queue, &destination->queues, struct queue, link) {
		strict_order_review(queue);
		standby_review(queue);
		destination->broker->queues->observer->attributes_changed(queue);
		if (!list_empty(&queue->dispatch.cursors))
			dispatch_wake(queue);
	}
}

struct queue *destination_own_queue(const struct destination *destination)
{
	assert(destination->type == DESTINATION_QUEUE && !list_empty(&destination->queues));
	return CONTAINER_OF(destination->queues.ends.next, struct queue, link);
}

struct address destination_address(const struct destination *destination)
{
	return (struct address){.type = destination->type,
				.temporary = destination->owner_session_id != 0,
				.name = destination->name};
}

struct label label_of_named(const char *noun, struct slice name)
{
	struct label label;

	snprintf(label.text, sizeof(label.text), "%s \"%.*s\"", noun, SLICE_ARGS(name));
	return label;
}

struct label destination_label(const struct destination *destination)
{
	return label_of_named(destination->type == DESTINATION_QUEUE ? "Queue" : "Topic",
			      destination->name);
}

uint64_t destination_depth(const struct destination *destination)
{
	uint64_t depth = 0;

	list_each(queue, &destination->queues, struct queue, link)
		depth += queue->load.messages;
	return depth;
}

const struct meter *destination_meter(const struct destination *destination)
{
	return destination->type == DESTINATION_TOPIC ? &destination->meter
						      : &destination_own_queue(destination)->meter;
}

void destination_touch(struct destination *destination)
{
	destination->usage.last_ms = broker_steady_ms(destination->broker);
}

void destination_wake_producers(struct destination *destination)
{
	if (!list_empty(&destination->parked_sends))
		scheduler_wake(&destination->broker->scheduler, &destination->admit_parked);
}

bool destination_refuse_busy(const struct destination *destination, struct status *status)
{
	return status_fail(status, STATUS_BUSY,
			   "%s is in use by job %" PRIu64 "; wait for it to end, or cancel it.",
			   destination_label(destination).text, destination->job_id);
}

static void destination_free(struct destination *destination)
{
	scheduler_cancel(&destination->broker->scheduler, &destination->admit_parked);
	pause_clear(&destination->pause);
	free_forwards(destination);
	blob_release(destination->own_attributes);
	meter_free(&destination->meter);
	array_free(&destination->fanout.target_ids);
	blob_release(destination->fanout.provenance);
	free(destination);
}

void destination_delete(struct destination *destination)
{
	const struct destination_observer *observer = destination->broker->queues->observer;
	struct status reason;

	status_set(&reason, destination->owner_session_id ? STATUS_GONE : STATUS_NOT_FOUND,
		   "%s was deleted.", destination_label(destination).text);
	observer->deleting(destination, &reason);
	list_each(queue, &destination->queues, struct queue, link) {
		observer->deleting_queue(queue, &reason);
		queue_delete(queue);
	}
	observer->deleted(destination);
	catalog_delete_destination(destination);
	registry_remove(destination->broker->registry, destination);
	if (destination->pause.scope)
		pause_changed(destination);
	destination_free(destination);
}

static bool is_consumed_by_name(const struct queue *queue)
{
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		if (!cursor->recipient->by_wildcard)
			return true;
	return false;
}

static bool is_in_use(const struct destination *destination)
{
	bool has_subscriptions =
		destination->type == DESTINATION_TOPIC && !list_empty(&destination->queues);

	if (destination->remote)
		return !destination->cluster.is_placeholder || destination->job_id;
	return destination->configured || destination->owner_session_id ||
	       destination->pause.scope || destination->broker->queues->pause.scope ||
	       destination->job_id || destination->usage.uncommitted_sends ||
	       destination->usage.dead_letters || has_subscriptions ||
	       destination->usage.waiting_sends || !list_empty(&destination->parked_sends) ||
	       destination_depth(destination) ||
	       (destination->type == DESTINATION_QUEUE &&
		(name_is_virtual_consumer(destination->name) ||
		 is_consumed_by_name(destination_own_queue(destination))));
}

static void touch_queues_named(struct broker *broker, struct slice forward_to)
{
	struct reader forwards = reader_of(forward_to);

	for (struct property forward; properties_next(&forwards, &forward);) {
		struct destination *queue =
			registry_find_permanent(broker->registry, DESTINATION_QUEUE, forward.name);

		if (queue)
			destination_touch(queue);
	}
}

/* A queue that `forward_to` names is in use, even if only a policy with no topic yet names it. */
static void touch_forward_targets(struct broker *broker)
{
	array_each(destination, &broker->registry->by_name)
		touch_queues_named(broker, (*destination)->attributes.forward_to);
	array_each(policy, &broker->queues->policies)
		touch_queues_named(broker, properties_find(blob_slice((*policy)->attributes),
							   SLICE("forward_to"))
						   .text);
}

static size_t drop_idle(struct task *task)
{
	struct broker *broker = CONTAINER_OF(task, struct queues, drop_idle)->broker;
	int64_t idle_ms = broker->options.idle_destination_ms;
	size_t count = broker->registry->by_name.count;
	size_t dropped = 0;

	touch_forward_targets(broker);
	for (size_t i = count; i-- > 0 && dropped < SLICE_UNITS;) {
		struct destination *destination = broker->registry->by_name.items[i];

		if (is_in_use(destination)) {
			destination_touch(destination);
		} else if (broker_steady_ms(broker) - destination->usage.last_ms >= idle_ms) {
			log_event(broker->log,
				  destination->cluster.is_placeholder ? LOG_DEBUG : LOG_INFO,
				  "%s was dropped, since it was empty and unused for "
				  "destinations.idle_ms.",
				  destination_label(destination).text);
			destination_delete(destination);
			dropped++;
		}
	}
	scheduler_wake_at(&broker->scheduler, task,
			  broker_steady_ms(broker) +
				  (dropped == SLICE_UNITS ? 0 : idle_ms / 4 + 1));
	return count;
}

void destinations_watch_idle(struct broker *broker)
{
	broker->queues->drop_idle.run = drop_idle;
	scheduler_wake(&broker->scheduler, &broker->queues->drop_idle);
}

void destinations_free(struct broker *broker)
{
	array_each(destination, &broker->registry->by_name) {
		list_each(queue, &(*destination)->queues, struct queue, link)
			queue_free(queue);
		destination_free(*destination);
	}
	list_each(queue, &broker->queues->deleted, struct queue, link)
		queue_free(queue);
	registry_free(broker->registry);
}
