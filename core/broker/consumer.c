#include "broker/consumer.h"

#include <inttypes.h>

#include "broker/dispatch.h"
#include "broker/subscription.h"

static void attach(struct consumer *consumer, struct queue *queue)
{
	struct tap *tap = NEW(struct tap);

	tap->consumer = consumer;
	tap->queue_id = queue->id;
	list_append(&consumer->taps, &tap->in_consumer);
	list_append(&queue->taps, &tap->in_queue);
	queue->destination->consumers++;
	dispatch_willing(queue, tap);
}

static struct queue *queue_of(const struct tap *tap)
{
	return registry_queue(&tap->consumer->session->broker->registry, tap->queue_id);
}

static void detach(struct tap *tap, struct queue *queue)
{
	link_remove(&tap->in_consumer);
	link_remove(&tap->in_queue);
	link_remove(&tap->turn);
	tap_rewind(tap);
	free(tap);
	queue->destination->consumers--;
	destination_touch(queue->destination);
	dispatch_wake(queue);
}

void consumer_offer_room(struct consumer *consumer)
{
	if (consumer_has_room(consumer))
		list_each(tap, &consumer->starved_taps, struct tap, turn)
			dispatch_willing(queue_of(tap), tap);
}

static bool is_wildcard(const struct consumer *consumer)
{
	return link_listed(&consumer->among_wildcards);
}

static void consumer_free(struct consumer *consumer)
{
	list_each(delivery, &consumer->deliveries, struct delivery, link)
		delivery_finish(delivery);
	consumer->session->consumer_count--;
	link_remove(&consumer->link);
	link_remove(&consumer->among_wildcards);
	selector_free(consumer->selector);
	free(consumer->name);
	free(consumer);
}

void consumer_close(struct consumer *consumer, enum ending ending)
{
	struct broker *broker = consumer->session->broker;
	struct failure failure = {.delay_ms = consumer->redelivery_delay_ms};

	link_remove(&consumer->among_wildcards);
	list_each(tap, &consumer->taps, struct tap, in_consumer) {
		struct queue *queue = queue_of(tap);

		detach(tap, queue);
		if (queue->subscription.id && !queue->durable)
			queue_delete(queue);
	}
	/* Only the oldest can have reached the application for sure; the rest were its prefetch. */
	if (ending == ENDING_LOST)
		failure.cause = "The consumer's connection was lost while it held the message.";
	list_each(delivery, &consumer->deliveries, struct delivery, link) {
		delivery_give_back(broker, delivery_finish(delivery), failure);
		failure.cause = NULL;
	}
	consumer_free(consumer);
}

void consumers_cancel(struct queue *queue, const struct status *reason)
{
	list_each(tap, &queue->taps, struct tap, in_queue) {
		struct consumer *consumer = tap->consumer;

		detach(tap, queue);
		if (is_wildcard(consumer))
			continue;
		consumer->session->events->cancelled(consumer->context, reason);
		consumer_free(consumer);
	}
}

bool consumers_use_by_name(const struct queue *queue)
{
	list_each(tap, &queue->taps, struct tap, in_queue)
		if (!is_wildcard(tap->consumer))
			return true;
	return false;
}

static bool admits(const struct destination *destination, const struct session *session,
		   struct status *status)
{
	int64_t limit = destination->attributes.max_consumers;

	if (destination->owner_session_id && destination->owner_session_id != session->id)
		return status_fail(
			status, STATUS_FORBIDDEN,
			"%s is temporary: only the connection that made it can consume from it.",
			destination_label(destination).text);
	if (limit != NO_LIMIT && destination->consumers >= (uint64_t)limit)
		return status_fail(status, STATUS_TOO_MANY_CONSUMERS,
				   "%s has max_consumers = %" PRId64
				   "; close a consumer, or raise the limit.",
				   destination_label(destination).text, limit);
	return true;
}

static void attach_if_matching(struct consumer *consumer, struct destination *destination)
{
	struct status unused;

	if (destination->type == DESTINATION_QUEUE && !destination->owner_session_id &&
	    name_matches(slice_of(consumer->name), destination->name) &&
	    admits(destination, consumer->session, &unused))
		attach(consumer, destination_own_queue(destination));
}

void consumers_attach_wildcards(struct queue *queue)
{
	list_each(consumer, &queue->broker->wildcard_consumers, struct consumer, among_wildcards)
		attach_if_matching(consumer, queue->destination);
}

static void attach_by_wildcard(struct consumer *consumer)
{
	struct broker *broker = consumer->session->broker;

	list_append(&broker->wildcard_consumers, &consumer->among_wildcards);
	array_each(destination, &broker->registry.by_name)
		attach_if_matching(consumer, *destination);
}

/* Takes the consumer's selector if it makes a subscription. */
static struct queue *subscribe_to_topic(struct consumer *consumer, struct destination *topic,
					const struct consumer_spec *spec, struct status *status)
{
	struct selector *selector = consumer->selector;

	consumer->selector = NULL;
	if (!spec->durable_name.length)
		return subscription_create_plain(topic, selector);
	return subscription_open_durable(topic, slice_of(consumer->session->client_id),
					 spec->durable_name, selector, status);
}

static bool connect_consumer(struct consumer *consumer, const struct consumer_spec *spec,
			     struct status *status)
{
	struct broker *broker = consumer->session->broker;
	struct address address = spec->address;

	if (!name_check(address.name, "The destination's name", status) ||
	    !selector_parse(spec->selector, &consumer->selector, status))
		return false;
	if (address.type == DESTINATION_QUEUE && !address.temporary &&
	    name_is_pattern(address.name)) {
		attach_by_wildcard(consumer);
		return true;
	}
	struct destination *destination = destination_obtain_for_consumer(broker, address, status);

	if (!destination || !admits(destination, consumer->session, status))
		return false;
	struct queue *queue = address.type == DESTINATION_QUEUE
				      ? destination_own_queue(destination)
				      : subscribe_to_topic(consumer, destination, spec, status);

	if (queue)
		attach(consumer, queue);
	return queue;
}

struct consumer *session_subscribe(struct session *session, const struct consumer_spec *spec,
				   struct request *request)
{
	struct consumer *consumer = NEW(struct consumer);
	uint64_t step = session_step(session);
	struct status refusal;

	consumer->session = session;
	consumer->context = spec->context;
	consumer->type = spec->address.type;
	consumer->name = slice_to_string(spec->address.name);
	consumer->ack_mode = spec->ack_mode;
	consumer->prefetch = MIN(spec->prefetch, LIMIT_PREFETCH);
	consumer->redelivery_delay_ms = spec->redelivery_delay_ms;
	list_init(&consumer->taps);
	list_init(&consumer->starved_taps);
	list_init(&consumer->deliveries);
	list_append(&session->consumers, &consumer->link);

	if (++session->consumer_count > LIMIT_CONNECTION_CONSUMERS) {
		status_set(&refusal, STATUS_TOO_MANY_CONSUMERS,
			   "The connection has %d consumers, which is the limit; close one, or use "
			   "a wildcard.",
			   LIMIT_CONNECTION_CONSUMERS);
	} else if (connect_consumer(consumer, spec, &refusal)) {
		session_answer(session, step, request);
		return consumer;
	}
	consumer_free(consumer);
	session_refuse(session, request, &refusal);
	return NULL;
}

void session_unsubscribe(struct session *session, struct consumer *consumer,
			 struct request *request)
{
	uint64_t step = session_step(session);

	consumer_close(consumer, ENDING_CLEAN);
	session_answer(session, step, request);
}

void session_delete_subscription(struct session *session, struct slice durable_name,
				 struct request *request)
{
	uint64_t step = session_step(session);
	struct status refusal;

	if (subscription_delete_durable(session->broker, slice_of(session->client_id), durable_name,
					&refusal))
		session_answer(session, step, request);
	else
		session_refuse(session, request, &refusal);
}
