#include "broker/session/advisories/events.h"

#include "broker/queue/subscription.h"
#include "broker/session/advisories/producers.h"

/* `id` is where the connection's id is built, and must outlive the result. */
static struct advisory about_session(enum advisory_kind kind, const struct session *session,
				     struct buffer *id)
{
	return (struct advisory){.kind = kind,
				 .connection_id = session_connection_id(session, id),
				 .client_id = slice_of(session->client.id),
				 .user = slice_of(session->principal->name),
				 .peer = slice_of(session->client.peer)};
}

static void tell_connection(const struct session *session, bool has_ended,
			    const struct advisory_listener *only)
{
	struct buffer id = {0};

	if (session->cluster.remote || session->orphaned)
		return;

	struct advisory advisory = about_session(ADVISORY_CONNECTION, session, &id);

	advisory.has_ended = has_ended;
	advisories_publish(session->broker, &advisory, only);
	buffer_free(&id);
}

/* A wildcard topic only holds subscriptions, and is no destination to a client. */
static void tell_destination(const struct destination *destination, bool has_ended,
			     const struct advisory_listener *only)
{
	struct advisory advisory = {.kind = ADVISORY_DESTINATION,
				    .has_ended = has_ended,
				    .destination = destination_address(destination)};

	if (!destination->remote && !destination->wildcard)
		advisories_publish(destination->broker, &advisory, only);
}

static void tell_consumer(const struct consumer *consumer, const struct queue *queue,
			  bool has_ended, const struct advisory_listener *only)
{
	struct buffer id = {0};

	if (queue->destination->is_unlisted)
		return;

	struct advisory advisory = about_session(ADVISORY_CONSUMER, consumer->session, &id);

	advisory.has_ended = has_ended;
	advisory.destination = destination_address(queue->destination);
	advisory.number = consumer->number;
	advisory.count = queue->destination->consumers;
	advisory.selector =
		selector_given_text(queue->subscription.id ? queue->subscription.selector
							   : consumer->recipient.selector);
	advisory.subscription = subscription_durable_name(queue);
	advisory.prefetch = consumer->prefetch;
	advisory.exclusive = consumer->recipient.exclusive;
	advisories_publish(queue->broker, &advisory, only);
	buffer_free(&id);
}

static void tell_producer(const struct session *session, uint64_t number,
			  const struct destination *destination, bool has_ended,
			  const struct advisory_listener *only)
{
	struct buffer id = {0};
	struct advisory advisory = about_session(ADVISORY_PRODUCER, session, &id);

	advisory.has_ended = has_ended;
	advisory.destination = destination_address(destination);
	advisory.number = number;
	advisory.count = destination->open_producers;
	advisories_publish(session->broker, &advisory, only);
	buffer_free(&id);
}

void advise_connection(const struct session *session, bool has_ended)
{
	if (advisories_have_listeners(session->broker))
		tell_connection(session, has_ended, NULL);
}

void advise_destination(const struct destination *destination, bool has_ended)
{
	if (advisories_have_listeners(destination->broker))
		tell_destination(destination, has_ended, NULL);
}

void advise_consumer(const struct consumer *consumer, const struct queue *queue, bool has_ended)
{
	if (advisories_have_listeners(queue->broker))
		tell_consumer(consumer, queue, has_ended, NULL);
}

void advise_producer(const struct session *session, uint64_t number,
		     const struct destination *destination, bool has_ended)
{
	if (advisories_have_listeners(session->broker))
		tell_producer(session, number, destination, has_ended, NULL);
}

static void tell_session(const struct session *session, const struct advisory_listener *listener)
{
	const struct registry *registry = session->broker->registry;

	tell_connection(session, false, listener);
	list_each(consumer, &session->consumers.all, struct consumer, link)
		list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer)
			tell_consumer(consumer, registry_queue(registry, cursor->queue_id), false,
				      listener);
	list_each(producer, &session->producer.open, struct open_producer, link) {
		array_each(id, &producer->destination_ids) {
			const struct destination *destination = registry_destination(registry, *id);

			if (destination)
				tell_producer(session, producer->number, destination, false,
					      listener);
		}
	}
}

void advise_newcomer(const struct advisory_listener *listener)
{
	const struct broker *broker = listener->consumer->session->broker;

	array_each(destination, &broker->registry->all)
		tell_destination(*destination, false, listener);
	list_each(session, &broker->sessions->all, struct session, link)
		tell_session(session, listener);
}
