#include "broker/session/durable_subscription.h"

#include "broker/queue/catalog.h"
#include "broker/queue/resources.h"
#include "broker/session/consumer.h"
#include "broker/session/delete_checks.h"

static struct subscription_spec spec_of(struct buffer *out, struct slice client_id,
					struct slice name)
{
	buffer_add(out, client_id);
	if (client_id.length)
		buffer_add_byte(out, ':');
	buffer_add(out, name);
	return (struct subscription_spec){.id = buffer_slice(out), .client_id = client_id};
}

bool subscription_may_join(const struct queue *queue, struct status *status)
{
	const struct queue_cursor *first =
		list_first(&queue->dispatch.cursors, struct queue_cursor, in_queue);

	if (!queue->durable)
		return status_fail(status, STATUS_FORBIDDEN,
				   "%s is not durable, so only the connections that made it can "
				   "consume from it; create a durable subscription.",
				   queue_label(queue).text);
	/* A consumer that does not share is always alone, so it is enough to check the first. */
	return !*queue->subscription.client_id ||
	       (first && cursor_consumer(first)->shares_subscription) ||
	       subscription_is_unused(queue, status);
}

/* Any client can present any client id, so also require the right to consume from the topic. */
static bool session_may_delete(const struct session *session, const struct queue *queue,
			       struct status *status)
{
	return session_require(session, RIGHT_CONSUME, destination_address(queue->destination),
			       status) &&
	       subscription_may_delete(queue, status);
}

/*
 * Sets `*kept` to the existing subscription if it fits the request. Otherwise deletes any
 * subscription of that name, and sets `*kept` to NULL. False if refused.
 */
static bool reconcile(const struct session *session, struct destination *topic,
		      const struct subscription_spec *spec, const struct selector *selector,
		      bool shared, struct queue **kept, struct status *status)
{
	struct queue *found = subscription_find(topic, spec->id);

	*kept = NULL;
	if (found && (!found->durable || !slice_is(spec->client_id, found->subscription.client_id)))
		return status_fail(status, STATUS_BUSY,
				   "%s belongs to another client; choose another name.",
				   queue_label(found).text);
	if (found && selector_same_condition(selector, found->subscription.selector) &&
	    spec->no_local == (found->subscription.no_local.client_hash != 0)) {
		*kept = found;
		return shared ? subscription_may_join(found, status)
			      : subscription_is_unused(found, status);
	}
	if (!found)
		found = subscription_find_durable(topic->broker, spec);
	if (!found)
		return resources_admit_object(topic->broker, status);
	if (!session_may_delete(session, found, status))
		return false;
	queue_delete(found);
	return true;
}

/* Takes ownership of `selector`, which has the subscription's condition. */
static void adopt_conversion(struct queue *queue, struct selector *selector)
{
	if (!selector_converts_strings(selector) ||
	    selector_converts_strings(queue->subscription.selector)) {
		selector_free(selector);
		return;
	}
	queue_set_selector(queue, selector);
	catalog_save_subscription(queue);
}

static struct slice owner_of(const struct session *session, bool global)
{
	return slice_of(global ? "" : session->client.id);
}

struct queue *subscription_open_durable(struct destination *topic, const struct session *session,
					const struct consumer_spec *consumer_spec,
					struct selector *selector, struct status *status)
{
	struct buffer id = {0};
	struct subscription_spec spec =
		spec_of(&id, owner_of(session, consumer_spec->durable_is_global),
			consumer_spec->durable_name);
	bool shared = consumer_spec->durable_is_shared || !spec.client_id.length ||
		      session->client.shares_id;
	struct queue *queue = NULL;

	spec.no_local = consumer_spec->no_local && spec.client_id.length;

	bool allowed = name_check(consumer_spec->durable_name, "The subscription's name", status) &&
		       subscription_may_be_durable(topic, status) &&
		       reconcile(session, topic, &spec, selector, shared, &queue, status);

	if (allowed && !queue)
		queue = subscription_create_durable(topic, &spec, selector);
	else if (allowed)
		adopt_conversion(queue, selector);
	else
		selector_free(selector);
	buffer_free(&id);
	return allowed ? queue : NULL;
}

static struct queue *require_durable(const struct session *session, struct slice name, bool global,
				     struct status *status)
{
	if (!name_check(name, "The subscription's name", status))
		return NULL;
	struct buffer id = {0};
	struct subscription_spec spec = spec_of(&id, owner_of(session, global), name);
	struct queue *queue = subscription_find_durable(session->broker, &spec);

	buffer_free(&id);
	if (!queue)
		status_set(status, STATUS_NOT_FOUND,
			   "This client has no durable subscription \"%.*s\"; check its "
			   "name and the client id.",
			   SLICE_ARGS(name));
	return queue;
}

bool session_recall_subscription(const struct session *session, struct consumer_spec *spec,
				 struct status *status)
{
	const struct queue *queue =
		require_durable(session, spec->durable_name, spec->durable_is_global, status);

	if (!queue || !session_require(session, RIGHT_CONSUME,
				       destination_address(queue->destination), status))
		return false;
	spec->address = destination_address(queue->destination);
	spec->selector = selector_text(queue->subscription.selector);
	spec->no_local = queue->subscription.no_local.client_hash;
	return true;
}

bool subscription_delete_durable(const struct session *session, struct slice name, bool global,
				 struct status *status)
{
	struct queue *queue = require_durable(session, name, global, status);

	if (!queue || !session_may_delete(session, queue, status))
		return false;
	queue_delete(queue);
	return true;
}
