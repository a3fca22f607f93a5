#include "broker/queue/destination.h"

#include <inttypes.h>
#include <stdio.h>

#include "broker/queue/catalog.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/dispatch.h"
#include "broker/queue/policy.h"
#include "broker/queue/resources.h"
#include "broker/queue/routing/virtual_topic.h"
#include "broker/queue/standby.h"
#include "message/mqtt/names.h"

enum {
	DESTINATION_BYTES = sizeof(struct destination) + DESTINATION_OVERHEAD_BYTES
};

static struct destination *allocate(struct broker *broker, uint64_t id, enum destination_type type,
				    struct slice name)
{
	struct destination *destination = memory_zeroed(1, sizeof(*destination) + name.length);

	memory_budget_add(&broker->memory, MEMORY_OBJECTS, DESTINATION_BYTES);
	destination->broker = broker;
	destination->id = id;
	destination->type = type;
	slice_copy(destination->name_bytes, name);
	destination->name = (struct slice){destination->name_bytes, name.length};
	destination->slot = slot_of(type, name);
	destination->created_ms = broker_now_ms(broker);
	destination->usage.last_ms = broker_steady_ms(broker);
	destination->admit_parked.run = broker->queues->observer->admit_parked;
	list_init(&destination->queues);
	list_init(&destination->parked_sends);
	list_init(&destination->history.latest);
	return destination;
}

struct destination *destination_create_unlisted(struct broker *broker, struct slice name)
{
	struct destination *topic = allocate(broker, 0, DESTINATION_TOPIC, name);

	topic->is_unlisted = true;
	topic->owner_session_id = UINT64_MAX;
	topic->attributes = broker->queues->default_attributes;
	topic->attributes.non_durable_limit_behavior = LIMIT_REMOVE_OLDEST;
	*topic->attributes.dead_letter_queue = '\0';
	return topic;
}

struct destination *destination_restore(struct broker *broker, uint64_t id,
					enum destination_type type, struct slice name,
					uint64_t owner_session_id)
{
	struct destination *destination = allocate(broker, id, type, name);

	destination->is_session_topic = !owner_session_id && is_session_topic(type, name);
	destination->holds_retained = !owner_session_id && is_retained_queue(type, name);
	destination->wildcard =
		destination->is_session_topic ||
		(type == DESTINATION_TOPIC && !owner_session_id && name_is_pattern(name));
	destination->owner_session_id = owner_session_id;
	destination->remote = owner_session_id
				      ? !ownership_has_session(&broker->ownership, owner_session_id)
				      : !ownership_serves(&broker->ownership, destination->slot);
	registry_add(broker->registry, destination);
	list_append(&broker->queues->idle_sweep.rotation, &destination->usage.in_sweep);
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

struct destination *destination_create_unstored(struct broker *broker, struct slice name)
{
	struct destination *topic = destination_restore(broker, journal_take_id(&broker->journal),
							DESTINATION_TOPIC, name, 0);

	assert(!topic->remote);
	topic->is_unstored = true;
	broker->queues->observer->created(topic);
	return topic;
}

void destination_ensure_stored(struct destination *destination)
{
	if (destination->is_unstored)
		catalog_save_destination(destination);
}

/* Refuses a name that is a form of address in Artemis or RabbitMQ, and would be taken literally. */
static bool check_foreign_forms(struct slice name, struct status *status)
{
	if (slice_is(name, "activemq.management") || slice_is(name, "activemq.notifications"))
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support Artemis's address %.*s; use REST or "
				   "advisory topics.",
				   SLICE_ARGS(name));
	if (slice_contains(name, SLICE("::")))
		return status_fail(
			status, STATUS_UNSUPPORTED,
			"Penstock does not support Artemis's ADDRESS::QUEUE, as in \"%.*s\"; "
			"name the queue alone, or create a destination of that very name first.",
			SLICE_ARGS(name));
	for (struct slice rest = name, part; slice_next_part(&rest, '.', &part);)
		if (slice_is(part, "#"))
			return status_fail(
				status, STATUS_UNSUPPORTED,
				"Penstock does not support the wildcard #, as in \"%.*s\"; "
				"write >, or create a destination of that very name first.",
				SLICE_ARGS(name));
	return true;
}

bool destination_may_create(const struct broker *broker, struct address address, bool is_literal,
			    struct status *status)
{
	const char *type = destination_type_names[address.type];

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
	return is_literal || check_foreign_forms(address.name, status);
}

bool destination_is_obtainable(const struct broker *broker, struct address address,
			       struct status *status)
{
	return registry_find_address(broker->registry, address) ||
	       destination_may_create(broker, address, false, status);
}

static struct destination *create_for_client(struct broker *broker, struct address address,
					     struct status *status)
{
	return resources_admit_object(broker, status)
		       ? destination_create(broker, address.type, address.name, 0)
		       : NULL;
}

struct destination *destination_obtain(struct broker *broker, struct address address,
				       struct status *status)
{
	struct destination *found = registry_find_address(broker->registry, address);

	if (found || !destination_is_obtainable(broker, address, status))
		return found;
	return create_for_client(broker, address, status);
}

struct destination *destination_obtain_for_producer(struct broker *broker, struct address address,
						    bool is_literal, struct status *status)
{
	if (address.type != DESTINATION_TOPIC || !ownership_serves(&broker->ownership, MAIN_SLOT))
		return destination_obtain(broker, address, status);

	struct destination *topic = registry_find_address(broker->registry, address);

	if (!topic && destination_may_create(broker, address, is_literal, status) &&
	    resources_admit_object(broker, status))
		topic = destination_create_unstored(broker, address.name);
	if (topic && topic->is_unstored)
		spare_topics_note_use(topic);
	return topic;
}

struct destination *destination_obtain_permanent(struct broker *broker, struct address address)
{
	address = registry_resolve(broker->registry, address);

	struct destination *found =
		registry_find_permanent(broker->registry, address.type, address.name);

	return found ? found : destination_create(broker, address.type, address.name, 0);
}

struct destination *destination_obtain_permanent_queue(struct broker *broker, struct slice name)
{
	return destination_obtain_permanent(
		broker, (struct address){.type = DESTINATION_QUEUE, .name = name});
}

struct destination *destination_obtain_for_consumer(struct broker *broker, struct address address,
						    struct status *status)
{
	if (address.type == DESTINATION_TOPIC && !address.temporary &&
	    name_is_pattern(address.name) &&
	    !registry_find(broker->registry, address.type, address.name) &&
	    address_check_single(address, "The destination's name", status))
		return create_for_client(broker, address, status);
	return destination_obtain(broker, address, status);
}

static void touch_forward_targets(struct broker *broker, struct slice forward_to)
{
	struct reader forwards = reader_of(forward_to);

	for (struct property forward; properties_next(&forwards, &forward);) {
		struct address address = address_parse(forward.name, DESTINATION_QUEUE);
		struct destination *target =
			registry_find_permanent(broker->registry, address.type, address.name);

		if (target)
			destination_touch(target);
	}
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

	if (strcmp(destination->attributes.virtual_prefix, attributes->virtual_prefix) != 0)
		destination->fanout.version = UINT64_MAX;
	registry_note_prefix(destination->broker->registry, slice_of(attributes->virtual_prefix));
	destination->attributes = *attributes;
	history_trim(destination);
	free_forwards(destination);
	for (struct property listed; properties_next(&forwards, &listed);) {
		struct forward forward = {.target = address_parse(listed.name, DESTINATION_QUEUE),
					  .selector = NULL};

		selector_parse(listed.value.text, &forward.selector, &unused);
		array_push(&destination->forwards, forward);
	}
	/* A sweep for idle destinations may have passed this one, but not yet its targets. */
	touch_forward_targets(destination->broker, attributes->forward_to);
	destination_wake_producers(destination);
	list_each(queue, &destination->queues, struct queue, link) {
		strict_order_review(queue);
		standby_review(queue);
		known_selectors_review(queue);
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
		depth += queue_published_load(queue).messages;
	return depth;
}

const struct meter *destination_meter(const struct destination *destination)
{
	return destination->type == DESTINATION_TOPIC ? &destination->meter
						      : &destination_own_queue(destination)->meter;
}

const id_set *destination_fanout_targets(struct destination *topic)
{
	const struct registry *registry = topic->broker->registry;

	if (topic->fanout.version != registry->fanout_version) {
		topic->fanout.version = registry->fanout_version;
		registry_find_wildcards(registry, topic, &topic->fanout.target_ids);
		virtual_topic_add_queues(topic, &topic->fanout.target_ids);
	}
	return &topic->fanout.target_ids;
}

struct blob *destination_via(struct destination *topic)
{
	if (!topic->fanout.provenance)
		topic->fanout.provenance =
			provenance_encode(&(struct provenance){.via = topic->name});
	return topic->fanout.provenance;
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
	link_remove(&destination->usage.in_sweep);
	spare_topics_forget(destination);
	name_tree_free(&destination->subscriptions);
	array_free(&destination->fanout.target_ids);
	blob_release(destination->fanout.provenance);
	blob_release(destination->fanout.match_provenance);
	blob_release(destination->fanout.copy_provenance);
	known_selectors_free(destination);
	history_free(destination);
	memory_budget_remove(&destination->broker->memory, MEMORY_OBJECTS, DESTINATION_BYTES);
	free(destination);
}

void destination_free_unlisted(struct destination *topic)
{
	assert(topic->is_unlisted && list_empty(&topic->queues));
	destination_free(topic);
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

void destination_delete_as_asked(struct destination *destination)
{
	if (destination->type == DESTINATION_TOPIC && !destination->owner_session_id)
		retained_clear(destination->broker, destination->name, "Its topic was deleted.");
	destination_delete(destination);
}

static bool is_consumed_by_name(const struct queue *queue)
{
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		if (!cursor->recipient->by_wildcard)
			return true;
	return false;
}

bool destination_is_in_use(const struct destination *destination)
{
	bool has_subscriptions =
		destination->type == DESTINATION_TOPIC && !list_empty(&destination->queues);

	if (destination->remote)
		return !destination->cluster.is_placeholder || destination->job_id;
	return destination->configured || destination->owner_session_id ||
	       destination->pause.scope ||
	       (destination->broker->queues->pause.scope && !destination->is_unstored) ||
	       destination->job_id || destination->usage.uncommitted_sends ||
	       destination->usage.dead_letters || has_subscriptions ||
	       destination->usage.waiting_sends || !list_empty(&destination->parked_sends) ||
	       destination_depth(destination) || destination->history.count ||
	       (destination->type == DESTINATION_QUEUE &&
		(virtual_topic_feeding(destination->broker, destination->name).length ||
		 retention_find(destination_own_queue(destination)) ||
		 is_consumed_by_name(destination_own_queue(destination))));
}

/* A queue that `forward_to` names is in use, even if only a policy with no topic yet names it. */
static void touch_forward_targets_of_policies(struct broker *broker)
{
	array_each(policy, &broker->queues->policies)
		touch_forward_targets(broker, properties_find(blob_slice((*policy)->attributes),
							      SLICE("forward_to"))
						      .text);
}

static void drop_if_idle(struct destination *destination)
{
	struct broker *broker = destination->broker;
	int64_t unused_ms = broker_steady_ms(broker) - destination->usage.last_ms;

	history_trim(destination);
	if (destination_is_in_use(destination)) {
		destination_touch(destination);
	} else if (unused_ms >= broker->options.idle_destination_ms) {
		log_event(broker->log,
			  destination->cluster.is_placeholder || destination->is_unstored
				  ? LOG_DEBUG
				  : LOG_INFO,
			  "%s was dropped, since it was empty and unused for destinations.idle_ms.",
			  destination_label(destination).text);
		destination_delete(destination);
	}
}

/* Visits the next destination of the pass, and returns the units of work. */
static size_t sweep_next(struct idle_sweep *sweep)
{
	struct destination *destination =
		list_first(&sweep->rotation, struct destination, usage.in_sweep);
	size_t units = 1 + destination->forwards.count;

	sweep->visits_left--;
	list_move_last(&sweep->rotation, &destination->usage.in_sweep);
	if (sweep->phase == SWEEP_MARKING)
		touch_forward_targets(destination->broker, destination->attributes.forward_to);
	else
		drop_if_idle(destination);
	return units;
}

static size_t sweep_idle(struct task *task)
{
	struct broker *broker = CONTAINER_OF(task, struct queues, idle_sweep.task)->broker;
	struct idle_sweep *sweep = &broker->queues->idle_sweep;
	size_t units = 0;

	while (units < SLICE_UNITS) {
		if (sweep->visits_left && !list_empty(&sweep->rotation)) {
			units += sweep_next(sweep);
			continue;
		}
		if (sweep->phase == SWEEP_DROPPING) {
			sweep->phase = SWEEP_WAITING;
			sweep->visits_left = 0;
			scheduler_wake_at(&broker->scheduler, task,
					  broker_steady_ms(broker) +
						  broker->options.idle_destination_ms / 4 + 1);
			return units;
		}
		sweep->phase = sweep->phase == SWEEP_WAITING ? SWEEP_MARKING : SWEEP_DROPPING;
		sweep->visits_left = broker->registry->all.count;
		if (sweep->phase == SWEEP_DROPPING)
			touch_forward_targets_of_policies(broker);
	}
	scheduler_wake(&broker->scheduler, task);
	return units;
}

void destinations_watch_idle(struct broker *broker)
{
	broker->queues->idle_sweep.task.run = sweep_idle;
	scheduler_wake(&broker->scheduler, &broker->queues->idle_sweep.task);
}

void destinations_free(struct broker *broker)
{
	array_each(destination, &broker->registry->all) {
		list_each(queue, &(*destination)->queues, struct queue, link)
			queue_free(queue);
		destination_free(*destination);
	}
	list_each(queue, &broker->queues->deleted, struct queue, link)
		queue_free(queue);
	registry_free(broker->registry);
}
