#include "broker/ingress/route.h"

#include "message/mqtt/names.h"

void route_free(struct route *route)
{
	route_clear(route);
	array_free(&route->blobs);
	array_free(&route->stops);
	array_free(&route->remote_topics);
	array_free(&route->targets);
}

void route_clear(struct route *route)
{
	array_each(blob, &route->blobs)
		blob_release(*blob);
	route->stops.count = route->targets.count = route->remote_topics.count = 0;
	route->blobs.count = 0;
	route->is_redirected = route->may_retain = false;
}

bool route_is_list(struct address address)
{
	return !address.temporary && slice_has(address.name, ',');
}

/* A member of a list may have a prefix that names its own type, as ActiveMQ's clients write it. */
struct address route_list_member(const struct broker *broker, struct address list,
				 struct slice part)
{
	return registry_resolve(broker->registry, address_parse(slice_trim(part), list.type));
}

bool route_check_not_reserved(struct address address, struct status *status)
{
	return address.temporary ||
	       (!is_session_topic(DESTINATION_TOPIC, address.name) &&
		!is_retained_queue(address.type, address.name)) ||
	       status_fail(status, STATUS_INVALID,
			   "The broker fills \"%.*s\" with messages that were sent to topics; use "
			   "such a topic.",
			   SLICE_ARGS(address.name));
}

bool route_check_target(const struct broker *broker, struct address address, bool is_literal,
			struct status *status)
{
	return route_check_not_reserved(address, status) &&
	       (registry_find_address(broker->registry, address) ||
		destination_may_create(broker, address, is_literal, status));
}

static bool resolve_one(struct broker *broker, struct address address, bool is_literal, id_set *ids,
			struct status *status)
{
	struct destination *destination =
		route_check_not_reserved(address, status)
			? destination_obtain_for_producer(broker, address, is_literal, status)
			: NULL;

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
		if (!route_check_target(broker, route_list_member(broker, list, name), false,
					status))
			return false;
	}
	return true;
}

bool route_resolve(struct broker *broker, struct address address, bool is_literal,
		   id_set *destination_ids, struct status *status)
{
	struct slice rest = address.name;
	struct slice name;

	if (!route_is_list(address))
		return resolve_one(broker, address, is_literal, destination_ids, status);

	if (!route_check_list(broker, address, status))
		return false;
	while (slice_next_part(&rest, ',', &name))
		if (!resolve_one(broker, route_list_member(broker, address, name), is_literal,
				 destination_ids, status))
			return false;
	return true;
}

static bool is_unwanted(struct sender sender, struct sender unwanted)
{
	return (unwanted.session_id && sender.session_id == unwanted.session_id) ||
	       (unwanted.client_hash && sender.client_hash == unwanted.client_hash);
}

/* One message on its way from the destination that it was sent to. */
struct routing_walk {
	struct route *route;
	uint64_t number;
	size_t first_stop;
	const struct entry *entry;
	struct message *message; /* NULL for any message, which every selector may match */
};

static bool selects(const struct routing_walk *walk, const struct selector *selector,
		    const struct destination *destination)
{
	struct envelope envelope;

	if (!selector || !walk->message)
		return true;
	envelope_init(&envelope, walk->entry, walk->message, destination_address(destination));
	return selector_matches(selector, &envelope);
}

/* MQTT keeps a message with QoS 0 for no one who is away. */
static bool is_wanted_by_group(const struct routing_walk *walk, const struct queue *group,
			       const struct destination *topic)
{
	return !mqtt_hides_topic(group->destination->name, topic->name) &&
	       (!walk->message || walk->message->headers.persistent || topic->remote ||
		!list_empty(&group->dispatch.cursors));
}

/* `owner` is the topic itself, or a wildcard topic that matches it. */
static bool add_matching(const struct routing_walk *walk, const struct destination *topic,
			 const struct destination *owner, struct route_target target)
{
	struct route *route = walk->route;
	size_t before = route->targets.count;

	list_each(queue, &owner->queues, struct queue, link) {
		target.queue = queue;
		if (!is_unwanted(route->sender, queue->subscription.no_local) &&
		    (!queue->subscription.is_mqtt_group ||
		     is_wanted_by_group(walk, queue, topic)) &&
		    selects(walk, queue->subscription.selector, owner))
			array_push(&route->targets, target);
	}
	return route->targets.count > before;
}

static void add_stop(struct route *route, struct destination *destination)
{
	array_push(&route->stops,
		   (struct route_stop){.destination = destination, .source = route->stops.count});
}

struct session_search {
	struct route *route;
	struct destination *topic;

	/* The provenance of the previous target, which the next will mostly share. */
	struct blob *provenance;
	struct filter_match match;
};

static bool is_same_match(const struct filter_match *one, const struct filter_match *other)
{
	return one->exists == other->exists && one->qos == other->qos &&
	       one->keeps_retain_flag == other->keeps_retain_flag &&
	       slice_equal(one->subscription_ids, other->subscription_ids);
}

/* Takes over a reference. The route holds it, since the topic remembers only the latest. */
static void use_provenance(struct session_search *search, struct blob *provenance)
{
	struct provenance decoded;

	array_push(&search->route->blobs, provenance);
	provenance_decode(provenance, &decoded);
	search->provenance = provenance;
	search->match = decoded.match;
}

static void add_session(void *context, struct queue *backlog, const struct filter_match *match)
{
	struct session_search *search = context;
	struct destination_fanout *fanout = &search->topic->fanout;

	if (!search->provenance && fanout->match_provenance)
		use_provenance(search, blob_retain(fanout->match_provenance));
	if (!is_same_match(match, &search->match)) {
		blob_release(fanout->match_provenance);
		fanout->match_provenance = provenance_encode(
			&(struct provenance){.via = search->topic->name, .match = *match});
		use_provenance(search, blob_retain(fanout->match_provenance));
	}
	array_push(&search->route->targets, (struct route_target){.queue = backlog,
								  .via = search->provenance,
								  .is_transient = !match->qos});
	/* One device's pause must not hold up a message for all the others. */
	add_stop(search->route, backlog->destination);
	search->route->stops.items[search->route->stops.count - 1].from_topic = true;
}

static void add_sessions(const struct routing_walk *walk, struct destination *topic)
{
	struct session_search search = {.route = walk->route, .topic = topic};

	if (!topic->owner_session_id && !topic->is_session_topic)
		topic_filters_search(
			&topic->broker->queues->topic_filters,
			&(struct filter_search){.topic = topic->name,
						.message = walk->message,
						.sender_hash = walk->route->sender.client_hash,
						.visit = add_session,
						.context = &search});
}

static void add_subscriptions(const struct routing_walk *walk, struct destination *topic,
			      struct blob *sent_to)
{
	const id_set *target_ids = destination_fanout_targets(topic);

	add_matching(walk, topic, topic, (struct route_target){.sent_to = sent_to});
	array_each(id, target_ids) {
		struct destination *target = registry_destination(topic->broker->registry, *id);

		if (target->wildcard &&
		    add_matching(walk, topic, target,
				 (struct route_target){.via = destination_via(topic)}))
			add_stop(walk->route, target);
	}
	add_sessions(walk, topic);
}

void route_add_subscriptions(struct route *route, struct destination *topic,
			     const struct entry *entry, struct message *message)
{
	add_subscriptions(
		&(struct routing_walk){.route = route, .entry = entry, .message = message}, topic,
		NULL);
}

void route_add_queue(struct route *route, struct destination *queue)
{
	add_stop(route, queue);
	array_push(&route->targets, (struct route_target){.queue = destination_own_queue(queue)});
}

static bool wants_copy(const struct routing_walk *walk, const struct destination *queue)
{
	struct envelope envelope;

	if (!queue->attributes.selector_aware || !walk->message)
		return true;
	envelope_init(&envelope, walk->entry, walk->message, destination_address(queue));
	return known_selectors_match(&queue->known_selectors, &envelope);
}

static void lead_to(const struct routing_walk *walk, size_t source, struct destination *target)
{
	struct route_stop stop = {
		.destination = target,
		.source = source,
		.from_topic =
			target->type == DESTINATION_QUEUE &&
			walk->route->stops.items[source].destination->type == DESTINATION_TOPIC,
	};

	if (target->fanout.last_routing == walk->number ||
	    (stop.from_topic && !wants_copy(walk, target)))
		return;
	target->fanout.last_routing = walk->number;
	array_push(&walk->route->stops, stop);
}

static bool has_come_through(const struct route *route, size_t index,
			     const struct destination *destination)
{
	for (; route->stops.items[index].destination != destination;
	     index = route->stops.items[index].source)
		if (route->stops.items[index].source == index)
			return false;
	return true;
}

/*
 * Returns whether the message goes on. Loops are refused when they are configured, but two nodes
 * can each add a half at once, and the message must then stay somewhere.
 */
static bool follow_forwards(const struct routing_walk *walk, size_t index)
{
	const struct destination *destination = walk->route->stops.items[index].destination;
	bool goes_on = false;

	array_each(forward, &destination->forwards) {
		if (!selects(walk, forward->selector, destination))
			continue;

		struct destination *target =
			destination_obtain_permanent(destination->broker, forward->target);

		goes_on = goes_on || !has_come_through(walk->route, index, target);
		lead_to(walk, index, target);
	}
	return goes_on;
}

static struct blob *copy_provenance(struct destination *first)
{
	if (!first->fanout.copy_provenance)
		first->fanout.copy_provenance = provenance_encode(
			&(struct provenance){.sent_to = destination_address(first)});
	return first->fanout.copy_provenance;
}

/* A message without a body only clears the one before. */
static void add_retained(const struct routing_walk *walk, size_t index)
{
	struct route *route = walk->route;
	const struct destination *topic = route->stops.items[index].destination;

	if (!walk->entry || !route->may_retain || topic->remote || topic->owner_session_id ||
	    topic->wildcard || !message_asks_to_be_retained(walk->message))
		return;
	route->stops.items[index].is_retained = true;
	if (!walk->entry->body_bytes)
		return;

	struct route_target target = {
		.queue = retained_obtain_queue(topic->broker),
		.via = retained_provenance(topic->name, message_qos(walk->message)),
		.replaces = retained_find(topic->broker, topic->name),
	};

	array_push(&route->blobs, target.via);
	array_push(&route->targets, target);
	add_stop(route, target.queue->destination);
}

static void visit_stop(const struct routing_walk *walk, size_t index)
{
	struct route *route = walk->route;
	struct destination *destination = route->stops.items[index].destination;
	struct blob *sent_to =
		index == walk->first_stop
			? NULL
			: copy_provenance(route->stops.items[walk->first_stop].destination);

	if (follow_forwards(walk, index) && destination->attributes.forward_only && walk->message) {
		route->is_redirected = route->stops.items[index].is_left_out = true;
		return;
	}
	if (destination->type == DESTINATION_QUEUE) {
		array_push(&route->targets,
			   (struct route_target){.queue = destination_own_queue(destination),
						 .sent_to = sent_to});
		return;
	}
	add_subscriptions(walk, destination, sent_to);
	add_retained(walk, index);
	if (destination->remote)
		array_push(&route->remote_topics,
			   (struct remote_topic){.topic = destination, .sent_to = sent_to});
	array_each(id, &destination->fanout.target_ids) {
		struct destination *target =
			registry_destination(destination->broker->registry, *id);

		if (!target->wildcard)
			lead_to(walk, index, target);
	}
}

void route_add_send(struct route *route, struct destination *destination, const struct entry *entry,
		    struct message *message)
{
	if (destination->type == DESTINATION_QUEUE && !destination->forwards.count) {
		route_add_queue(route, destination);
		return;
	}

	struct routing_walk walk = {.route = route,
				    .number = ++destination->broker->queues->routing_count,
				    .first_stop = route->stops.count,
				    .entry = entry,
				    .message = message};

	destination->fanout.last_routing = walk.number;
	add_stop(route, destination);
	/* A stop that is its own source, such as a wildcard topic, is there only for its limits. */
	for (size_t index = walk.first_stop; index < route->stops.count; index++)
		if (index == walk.first_stop || route->stops.items[index].source != index)
			visit_stop(&walk, index);
}

void route_add_reachable(struct route *route, struct destination *destination)
{
	route->sender = (struct sender){0};
	route_add_send(route, destination, NULL, NULL);
}
