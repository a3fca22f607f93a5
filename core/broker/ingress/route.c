#include "broker/ingress/route.h"

void route_free(struct route *route)
{
	array_free(&route->destinations);
	array_free(&route->targets);
}

void route_clear(struct route *route)
{
	route->destinations.count = route->targets.count = 0;
}

bool route_is_list(struct address address)
{
	return !address.temporary && slice_has(address.name, ',');
}

/* A member of a list may have a prefix that names its own type, as ActiveMQ's clients write it. */
struct address route_list_member(struct address list, struct slice part)
{
	struct address member = {.type = list.type, .name = slice_trim(part)};

	if (slice_take_prefix(&member.name, "queue://") ||
	    slice_take_prefix(&member.name, "/queue/"))
		member.type = DESTINATION_QUEUE;
	else if (slice_take_prefix(&member.name, "topic://") ||
		 slice_take_prefix(&member.name, "/topic/"))
		member.type = DESTINATION_TOPIC;
	return member;
}

static bool resolve_one(struct broker *broker, struct address address, id_set *ids,
			struct status *status)
{
	struct destination *destination = destination_obtain(broker, address, status);

	if (destination)
		id_set_add(ids, destination->id);
	return destination;
}

bool route_check_list(const struct broker *broker, struct address list, struct status *status)
{
	struct slice rest = list.name;
	size_t count = 0;

	for (struct slice name; slice_next_part(&rest, ',', &name);) {
		if (++count > LIMIT_LIST_DESTINATIONS)
			return status_fail(status, STATUS_TOO_LARGE,
					   "The list names more than %d destinations; use a topic.",
					   LIMIT_LIST_DESTINATIONS);
		if (!destination_is_obtainable(broker, route_list_member(list, name), status))
			return false;
	}
	return true;
}

bool route_resolve(struct broker *broker, struct address address, id_set *destination_ids,
		   struct status *status)
{
	struct slice rest = address.name;
	struct slice name;

	if (!route_is_list(address))
		return resolve_one(broker, address, destination_ids, status);

	if (!route_check_list(broker, address, status))
		return false;
	while (slice_next_part(&rest, ',', &name))
		if (!resolve_one(broker, route_list_member(address, name), destination_ids, status))
			return false;
	return true;
}

static bool is_unwanted(struct sender sender, struct sender unwanted)
{
	return (unwanted.session_id && sender.session_id == unwanted.session_id) ||
	       (unwanted.client_hash && sender.client_hash == unwanted.client_hash);
}

static bool add_matching(struct route *route, const struct destination *owner, struct blob *via,
			 const struct entry *entry, struct message *message)
{
	size_t before = route->targets.count;
	struct envelope envelope;

	envelope_init(&envelope, entry, message, destination_address(owner));
	list_each(queue, &owner->queues, struct queue, link)
		if (!is_unwanted(route->sender, queue->subscription.no_local) &&
		    selector_matches(queue->subscription.selector, &envelope))
			array_push(&route->targets,
				   (struct route_target){.queue = queue, .via = via});
	return route->targets.count > before;
}

void route_add_subscriptions(struct route *route, struct destination *topic,
			     const struct entry *entry, struct message *message)
{
	const id_set *target_ids = destination_fanout_targets(topic);

	array_push(&route->destinations, topic);
	add_matching(route, topic, NULL, entry, message);
	array_each(id, target_ids) {
		struct destination *target = registry_destination(topic->broker->registry, *id);

		if (!target->wildcard)
			continue;
		if (!topic->fanout.provenance)
			topic->fanout.provenance =
				provenance_encode(&(struct provenance){.via = topic->name});
		if (add_matching(route, target, topic->fanout.provenance, entry, message))
			array_push(&route->destinations, target);
	}
}

static void add_queue(struct route *route, struct destination *destination)
{
	array_push(&route->destinations, destination);
	array_push(&route->targets,
		   (struct route_target){.queue = destination_own_queue(destination)});
}

static bool has_queue(const struct route *route, size_t first,
		      const struct destination *destination)
{
	for (size_t i = first; i < route->targets.count; i++)
		if (route->targets.items[i].queue->destination == destination)
			return true;
	return false;
}

static void add_forwards(struct route *route, const struct destination *topic,
			 const struct entry *entry, struct message *message)
{
	size_t first = route->targets.count;
	struct envelope envelope;

	envelope_init(&envelope, entry, message, destination_address(topic));
	array_each(forward, &topic->forwards) {
		if (!selector_matches(forward->selector, &envelope))
			continue;
		struct destination *queue =
			destination_obtain_permanent_queue(topic->broker, forward->queue);

		/* The queue may have its copy already, by a virtual topic or a forward. */
		if (!id_set_has(&topic->fanout.target_ids, queue->id) &&
		    !has_queue(route, first, queue))
			add_queue(route, queue);
	}
}

void route_add_send(struct route *route, struct destination *destination, const struct entry *entry,
		    struct message *message)
{
	if (destination->type == DESTINATION_QUEUE) {
		add_queue(route, destination);
		return;
	}
	route_add_subscriptions(route, destination, entry, message);
	array_each(id, &destination->fanout.target_ids) {
		struct destination *target =
			registry_destination(destination->broker->registry, *id);

		if (!target->wildcard)
			add_queue(route, target);
	}
	if (destination->forwards.count)
		add_forwards(route, destination, entry, message);
}

static void add_all_queues(struct route *route, const struct destination *destination)
{
	list_each(queue, &destination->queues, struct queue, link)
		array_push(&route->targets, (struct route_target){.queue = queue});
}

void route_add_reachable(struct route *route, struct destination *destination)
{
	struct broker *broker = destination->broker;

	add_all_queues(route, destination);
	if (destination->type == DESTINATION_QUEUE)
		return;
	array_each(forward, &destination->forwards)
		add_all_queues(route, destination_obtain_permanent_queue(broker, forward->queue));

	const id_set *target_ids = destination_fanout_targets(destination);

	array_each(id, target_ids)
		add_all_queues(route, registry_destination(broker->registry, *id));
}
