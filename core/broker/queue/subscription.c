#include "broker/queue/subscription.h"

#include <inttypes.h>

#include "broker/queue/catalog.h"

struct queue *subscription_find(const struct destination *topic, struct slice id)
{
	const id_set *queue_ids = name_tree_get(&topic->subscriptions, id);

	return queue_ids->count ? registry_queue(topic->broker->registry, queue_ids->items[0])
				: NULL;
}

struct queue *subscription_find_durable(const struct broker *broker,
					const struct subscription_spec *spec)
{
	const id_set *queue_ids = name_tree_get(&broker->registry->durable_subscriptions, spec->id);
	struct queue *found = NULL;

	array_each(id, queue_ids) {
		struct queue *queue = registry_queue(broker->registry, *id);

		if (slice_is(spec->client_id, queue->subscription.client_id) &&
		    (!found ||
		     slice_compare(queue->destination->name, found->destination->name) < 0))
			found = queue;
	}
	return found;
}

struct slice subscription_durable_name(const struct queue *queue)
{
	size_t owner_bytes = slice_of(queue->subscription.client_id).length;

	return slice_skip(slice_of(queue->durable ? queue->subscription.id : NULL),
			  owner_bytes + (owner_bytes > 0));
}

void subscription_unregister(const struct queue *queue)
{
	struct slice id = slice_of(queue->subscription.id);

	name_tree_remove(&queue->destination->subscriptions, id, queue->id);
	if (queue->durable)
		name_tree_remove(&queue->broker->registry->durable_subscriptions, id, queue->id);
}

struct queue *subscription_restore(struct destination *topic, uint64_t queue_id, bool durable,
				   const struct subscription_spec *spec, struct selector *selector)
{
	struct queue *queue = queue_create(topic->broker, topic, queue_id, durable);

	queue->subscription = (struct subscription){
		.id = slice_to_string(spec->id),
		.client_id = slice_to_string(spec->client_id),
		.no_local.client_hash = spec->no_local ? slice_hash(spec->client_id) : 0,
	};
	queue_set_selector(queue, selector);

	struct slice id = slice_of(queue->subscription.id);

	name_tree_add(&topic->subscriptions, id, queue_id);
	if (durable)
		name_tree_add(&topic->broker->registry->durable_subscriptions, id, queue_id);
	return queue;
}

struct queue *subscription_create_nondurable(struct destination *topic, struct selector *selector,
					     uint64_t unwanted_session_id)
{
	uint64_t queue_id = journal_take_id(&topic->broker->journal);
	struct buffer id = {0};

	buffer_printf(&id, "plain-%" PRIu64, queue_id);

	struct subscription_spec spec = {.id = buffer_slice(&id)};
	struct queue *queue = subscription_restore(topic, queue_id, false, &spec, selector);

	queue->subscription.no_local.session_id = unwanted_session_id;
	buffer_free(&id);
	return queue;
}

struct queue *subscription_open_shared(struct destination *topic, struct slice name,
				       struct selector *selector, struct status *status)
{
	struct buffer id = {0};

	buffer_add_string(&id, "shared-");
	buffer_add(&id, name);

	struct queue *queue = subscription_find(topic, buffer_slice(&id));
	bool allowed =
		name_check(name, "The subscription's name", status) &&
		(!queue ||
		 (!queue->durable &&
		  selector_same_condition(selector, queue->subscription.selector)) ||
		 status_fail(status, STATUS_BUSY,
			     "%s is in use with another selector, or is durable; use the same "
			     "selector, or another name.",
			     queue_label(queue).text));

	if (allowed && !queue)
		queue = subscription_restore(topic, journal_take_id(&topic->broker->journal), false,
					     &(struct subscription_spec){.id = buffer_slice(&id)},
					     selector);
	else
		selector_free(selector);
	buffer_free(&id);
	return allowed ? queue : NULL;
}

bool subscription_may_be_durable(const struct destination *topic, struct status *status)
{
	if (topic->is_session_topic)
		return status_fail(status, STATUS_INVALID,
				   "%s holds the backlog of an MQTT session, so it takes no other "
				   "subscription; subscribe to the messages' own topics.",
				   destination_label(topic).text);
	return !topic->owner_session_id || status_fail(status, STATUS_INVALID,
						       "A temporary topic cannot have a durable "
						       "subscription; use a permanent topic.");
}

struct queue *subscription_create_durable(struct destination *topic,
					  const struct subscription_spec *spec,
					  struct selector *selector)
{
	struct queue *queue = subscription_restore(topic, journal_take_id(&topic->broker->journal),
						   true, spec, selector);

	catalog_save_subscription(queue);
	return queue;
}
