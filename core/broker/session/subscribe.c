/*
 * Resolves a request to consume or browse to its queues, and checks rights and limits. Loop thread.
 * A refused request leaves no consumer behind.
 */
#include <inttypes.h>

#include "broker/ingress/retroactive.h"
#include "broker/ingress/route.h"
#include "broker/query/browse.h"
#include "broker/queue/resources.h"
#include "broker/queue/routing/virtual_topic.h"
#include "broker/session/advisories/events.h"
#include "broker/session/consumer.h"
#include "broker/session/durable_subscription.h"
#include "broker/session/mqtt/mqtt_sessions.h"

enum {
	/*
	 * A connection may have this many however short memory is, since consumers are what frees
	 * it.
	 */
	ASSURED_CONSUMERS = 16
};

static bool check_owner(const struct destination *destination, const struct session *session,
			struct status *status)
{
	return !destination->owner_session_id || destination->owner_session_id == session->id ||
	       status_fail(status, STATUS_FORBIDDEN,
			   "%s is temporary: only the connection that made it can consume from it.",
			   destination_label(destination).text);
}

bool consumer_is_admitted(const struct destination *destination, const struct session *session,
			  struct status *status)
{
	int64_t limit = destination->attributes.max_consumers;

	if (!check_owner(destination, session, status))
		return false;
	if (destination->remote)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "%s is served by another node now; try again.",
				   destination_label(destination).text);
	if (destination_holds_schedules(destination))
		return status_fail(
			status, STATUS_FORBIDDEN,
			"%s holds the broker's schedules, so it takes no consumer; browse it.",
			destination_label(destination).text);
	if (destination->holds_retained)
		return status_fail(
			status, STATUS_FORBIDDEN,
			"%s holds the retained messages, so it takes no consumer; browse it.",
			destination_label(destination).text);
	if (destination->attributes.ordered && destination->consumers)
		return status_fail(
			status, STATUS_TOO_MANY_CONSUMERS,
			"%s is ordered, so it admits one consumer; close the other first.",
			destination_label(destination).text);
	if (limit != NO_LIMIT && destination->consumers >= (uint64_t)limit)
		return status_fail(status, STATUS_TOO_MANY_CONSUMERS,
				   "%s has max_consumers = %" PRId64
				   "; close a consumer, or raise the limit.",
				   destination_label(destination).text, limit);
	return true;
}

static void attach_if_admitted(struct consumer *consumer, struct destination *destination)
{
	struct status unused;

	if (destination->type == DESTINATION_QUEUE && !destination->owner_session_id &&
	    name_covers(slice_of(consumer->name), destination->name) &&
	    consumer_is_admitted(destination, consumer->session, &unused))
		consumer_attach(consumer, destination_own_queue(destination));
}

void consumers_attach_wildcards(struct queue *queue)
{
	const struct wildcard_consumers *wildcards = &queue->broker->sessions->wildcard_consumers;
	id_set ids = {0};

	name_tree_match_name(&wildcards->patterns, queue->destination->name, &ids);
	array_each(id, &ids)
		attach_if_admitted(id_map_get(&wildcards->by_id, *id), queue->destination);
	array_free(&ids);
}

/* The queue is a subscription to those topics, so only a user who may read them creates it. */
static void create_virtual_queue(const struct session *session, struct slice pattern)
{
	struct broker *broker = session->broker;
	struct queue_ref topics = {.type = DESTINATION_TOPIC,
				   .name = virtual_topic_feeding(broker, pattern)};
	struct status unused;

	if (broker->options.auto_create && virtual_topic_allows_pattern(broker, pattern) &&
	    ownership_serves(&broker->ownership, slot_of(DESTINATION_QUEUE, pattern)) &&
	    principal_may(session->principal, RIGHT_CONSUME, topics) &&
	    resources_admit_object(broker, &unused))
		destination_obtain_permanent_queue(broker, pattern);
}

static void attach_by_wildcard(struct consumer *consumer)
{
	struct broker *broker = consumer->session->broker;
	struct wildcard_consumers *wildcards = &broker->sessions->wildcard_consumers;
	struct slice pattern = slice_of(consumer->name);
	destination_array matching = registry_match(broker->registry, pattern);

	consumer->recipient.by_wildcard = true;
	consumer->wildcard_id = ++wildcards->last_id;
	id_map_put(&wildcards->by_id, consumer->wildcard_id, consumer);
	name_tree_add(&wildcards->patterns, pattern, consumer->wildcard_id);
	array_each(destination, &matching)
		attach_if_admitted(consumer, *destination);
	array_free(&matching);
}

void consumer_end_wildcard(struct consumer *consumer)
{
	struct wildcard_consumers *wildcards =
		&consumer->session->broker->sessions->wildcard_consumers;

	if (id_map_remove(&wildcards->by_id, consumer->wildcard_id))
		name_tree_remove(&wildcards->patterns, slice_of(consumer->name),
				 consumer->wildcard_id);
}

static struct queue *subscribe_to_topic(const struct session *session, struct destination *topic,
					const struct consumer_spec *spec, struct status *status)
{
	struct selector *selector;

	if (spec->subscription_id.length) {
		struct queue *queue = registry_require_queue(
			session->broker->registry,
			(struct queue_ref){.type = DESTINATION_TOPIC,
					   .name = topic->name,
					   .subscription = spec->subscription_id},
			status);

		return queue && subscription_may_join(queue, status) ? queue : NULL;
	}
	if ((topic->is_session_topic && !subscription_may_be_durable(topic, status)) ||
	    !selector_parse(spec->selector, &selector, status))
		return NULL;
	if (spec->durable_name.length)
		return subscription_open_durable(topic, session, spec, selector, status);
	if (spec->shared_name.length)
		return subscription_open_shared(topic, spec->shared_name, selector, status);
	return subscription_create_nondurable(topic, selector, spec->no_local ? session->id : 0);
}

static bool attach_to(struct consumer *consumer, struct destination *destination,
		      const struct consumer_spec *spec, struct status *status)
{
	if (!consumer_is_admitted(destination, consumer->session, status))
		return false;
	if (destination->attributes.ordered && spec->batches_acks)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "%s is ordered, so it waits for each acknowledgement; turn off "
				   "optimizeAcknowledge.",
				   destination_label(destination).text);

	destination_ensure_stored(destination);

	uint64_t first_new_id = destination->broker->journal.next_id;
	struct queue *queue =
		destination->type == DESTINATION_QUEUE
			? destination_own_queue(destination)
			: subscribe_to_topic(consumer->session, destination, spec, status);

	if (queue && spec->retroactive && queue->subscription.id && queue->id >= first_new_id)
		retroactive_fill(&queue->broker->sessions->retained_copies, queue);
	if (queue)
		consumer_attach(consumer, queue);
	return queue;
}

bool consumer_check_list(const struct consumer_spec *spec, struct status *status)
{
	struct slice rest = spec->address.name;

	if (spec->durable_name.length)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support a durable subscription to a list of "
				   "topics; use a wildcard, or one subscription for each.");
	for (struct slice part; slice_next_part(&rest, ',', &part);)
		if (address_is_queue_pattern(address_parse(slice_trim(part), spec->address.type)))
			return status_fail(status, STATUS_UNSUPPORTED,
					   "Penstock does not support a wildcard in a list of "
					   "queues; give it a consumer of its own.");
	return true;
}

static bool attach_to_list(struct consumer *consumer, const struct consumer_spec *spec,
			   struct status *status)
{
	struct broker *broker = consumer->session->broker;
	id_set ids = {0};
	bool attached = consumer_check_list(spec, status) &&
			route_resolve(broker, spec->address, false, &ids, status);

	array_each(id, &ids)
		attached =
			attached && attach_to(consumer, registry_destination(broker->registry, *id),
					      spec, status);
	array_free(&ids);
	return attached;
}

bool consumer_check_count(size_t count, struct status *status)
{
	return count <= LIMIT_CONNECTION_CONSUMERS ||
	       status_fail(status, STATUS_TOO_MANY_CONSUMERS,
			   "The connection has %d consumers, which is the limit; close "
			   "one, or use a wildcard.",
			   LIMIT_CONNECTION_CONSUMERS);
}

/* Advisories are filtered by the user's grants, so their topics need none of their own. */
static bool may_consume(const struct session *session, struct address address,
			struct status *status)
{
	return (address_is_advisory(address) && principal_has(session->principal, RIGHT_CONSUME)) ||
	       session_require(session, RIGHT_CONSUME, address, status);
}

static bool listen_to_advisories(struct consumer *consumer, const struct consumer_spec *spec,
				 struct status *status)
{
	if (!advisories_listen(consumer, spec, status))
		return false;
	advise_newcomer(consumer->listener);
	return true;
}

static bool connect_consumer(struct consumer *consumer, const struct consumer_spec *spec,
			     struct status *status)
{
	struct broker *broker = consumer->session->broker;
	struct address address = registry_resolve(broker->registry, spec->address);

	if (!consumer_check_count(consumer->session->consumers.count, status))
		return false;
	if (consumer->session->client.is_mqtt)
		return mqtt_attach(consumer, spec, status);
	if (!may_consume(consumer->session, address, status) ||
	    (consumer->session->consumers.count > ASSURED_CONSUMERS &&
	     !resources_admit_object(broker, status)) ||
	    !selector_parse(spec->selector, &consumer->recipient.selector, status))
		return false;
	if (address_is_advisory(address))
		return listen_to_advisories(consumer, spec, status);
	if (route_is_list(address))
		return attach_to_list(consumer, spec, status);
	if (!name_check(address.name, "The destination's name", status))
		return false;
	if (address_is_queue_pattern(address)) {
		create_virtual_queue(consumer->session, address.name);
		attach_by_wildcard(consumer);
		return true;
	}
	if (address.type == DESTINATION_TOPIC && !spec->subscription_id.length) {
		selector_free(consumer->recipient.selector);
		consumer->recipient.selector = NULL;
	}
	struct destination *destination = destination_obtain_for_consumer(broker, address, status);

	return destination && attach_to(consumer, destination, spec, status);
}

struct consumer *session_subscribe(struct session *session, const struct consumer_spec *spec,
				   struct request *request)
{
	struct consumer *consumer = consumer_create(session, spec);
	uint64_t changes_before = session_change_count(session);
	struct status refusal;

	if (connect_consumer(consumer, spec, &refusal)) {
		memory_budget_update(
			&session->broker->memory, MEMORY_OBJECTS, &consumer->counted_bytes,
			sizeof(*consumer) + CONSUMER_OVERHEAD_BYTES +
				selector_footprint_bytes(consumer->recipient.selector));
		session_answer(session, changes_before, request);
		return consumer;
	}
	consumer_close(consumer, CLOSING_FORCED);
	session_refuse(session, request, &refusal);
	return NULL;
}

bool session_may_browse(const struct session *session, struct address address,
			struct slice selector, struct status *status)
{
	const struct broker *broker = session->broker;

	address = registry_resolve(broker->registry, address);

	const struct destination *found = registry_find_address(broker->registry, address);
	struct selector *parsed = NULL;

	if (address.type != DESTINATION_QUEUE || address_is_queue_pattern(address) ||
	    route_is_list(address))
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support browsing a topic, a wildcard or a "
				   "list; name one queue.");

	bool allowed = session_require(session, RIGHT_BROWSE, address, status) &&
		       destination_is_obtainable(broker, address, status) &&
		       (!found || check_owner(found, session, status)) &&
		       selector_parse(selector, &parsed, status);

	selector_free(parsed);
	return allowed;
}

bool session_browse(struct session *session, struct address address, struct slice selector,
		    struct browse *browse, struct status *status)
{
	struct filter_spec filter = {.selector = selector,
				     .excluded_states = 1U << ENTRY_SCHEDULED | 1U << ENTRY_HELD};
	const struct destination *destination =
		session_may_browse(session, address, selector, status)
			? destination_obtain(session->broker,
					     registry_resolve(session->broker->registry, address),
					     status)
			: NULL;

	return destination &&
	       browse_start(browse, destination_own_queue(destination), &filter, status);
}

void session_unsubscribe(struct session *session, struct consumer *consumer,
			 struct request *request)
{
	uint64_t changes_before = session_change_count(session);

	consumer_close(consumer, CLOSING_ASKED);
	session_answer(session, changes_before, request);
}

void session_delete_subscription(struct session *session, struct slice durable_name, bool global,
				 struct request *request)
{
	uint64_t changes_before = session_change_count(session);
	struct status refusal;

	if (subscription_delete_durable(session, durable_name, global, &refusal))
		session_answer(session, changes_before, request);
	else
		session_refuse(session, request, &refusal);
}
