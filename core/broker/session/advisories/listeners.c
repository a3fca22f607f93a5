#include "broker/session/advisories/listeners.h"

#include <inttypes.h>

#include "base/text.h"
#include "broker/queue/subscription.h"
#include "broker/session/advisories/message_events.h"

void advisories_init(struct broker *broker)
{
	broker->advisories = NEW(struct advisories);
	list_init(&broker->advisories->listeners);
	message_advisories_init(broker);
}

void advisories_free(struct broker *broker)
{
	message_advisories_free(broker);
	if (broker->advisories->topic)
		destination_free_unlisted(broker->advisories->topic);
	free(broker->advisories);
}

static bool check_topics(const struct consumer_spec *spec, struct status *status)
{
	struct slice rest = spec->address.name;

	if (spec->durable_name.length || spec->shared_name.length || spec->subscription_id.length)
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support a durable or shared subscription to "
				   "advisory topics; use a plain consumer.");
	if (rest.length > (size_t)LIMIT_LIST_DESTINATIONS * LIMIT_NAME_BYTES)
		return name_check(rest, "The destination's name", status);
	for (struct slice part; slice_next_part(&rest, ',', &part);) {
		struct address topic = address_parse(slice_trim(part), DESTINATION_TOPIC);

		if (topic.type != DESTINATION_TOPIC || !advisory_may_match(topic.name))
			return status_fail(
				status, STATUS_UNSUPPORTED,
				"Penstock does not support the advisory topic \"%.*s\"; it has "
				"those of connections, destinations, consumers, producers, "
				"expiry and dead letters.",
				SLICE_ARGS(text_excerpt(topic.name)));
	}
	return true;
}

bool advisories_listen(struct consumer *consumer, const struct consumer_spec *spec,
		       struct status *status)
{
	struct broker *broker = consumer->session->broker;
	struct advisories *advisories = broker->advisories;

	if (!check_topics(spec, status))
		return false;
	if (!advisories->topic)
		advisories->topic = destination_create_unlisted(broker, SLICE(ADVISORY_PREFIX ">"));

	struct queue *queue =
		subscription_create_nondurable(advisories->topic, consumer->recipient.selector, 0);
	struct advisory_listener *listener = consumer->listener = NEW(struct advisory_listener);

	consumer->recipient.selector = NULL;
	consumer_attach(consumer, queue);
	listener->consumer = consumer;
	listener->queue_id = queue->id;
	list_append(&advisories->listeners, &listener->link);
	return true;
}

void advisories_stop_listening(struct consumer *consumer)
{
	if (!consumer->listener)
		return;
	link_remove(&consumer->listener->link);
	free(consumer->listener);
	consumer->listener = NULL;
}

static bool subscribes_to(const struct advisory_listener *listener, struct slice topic)
{
	struct slice rest = slice_of(listener->consumer->name);

	for (struct slice part; slice_next_part(&rest, ',', &part);)
		if (name_matches(address_parse(slice_trim(part), DESTINATION_TOPIC).name, topic))
			return true;
	return false;
}

/* An advisory about a message has its headers, so it is for those who could read the message. */
static bool may_learn(const struct principal *principal, const struct advisory *advisory)
{
	struct queue_ref about = {.type = advisory->destination.type,
				  .name = advisory->destination.name};

	if (advisory->kind >= ADVISORY_EXPIRED)
		return principal_may(principal, RIGHT_BROWSE, about) ||
		       principal_may(principal, RIGHT_CONSUME, about);
	return principal_knows(principal, about) ||
	       (advisory->kind == ADVISORY_CONNECTION && slice_is(advisory->user, principal->name));
}

static bool wants(const struct advisory_listener *listener, const struct advisory *advisory,
		  struct slice topic)
{
	return subscribes_to(listener, topic) &&
	       may_learn(listener->consumer->session->principal, advisory);
}

bool advisories_want(const struct broker *broker, const struct advisory *advisory)
{
	struct buffer topic = {0};
	bool is_wanted = false;

	advisory_add_topic(&topic, advisory);
	list_each(listener, &broker->advisories->listeners, struct advisory_listener, link)
		is_wanted = is_wanted || wants(listener, advisory, buffer_slice(&topic));
	buffer_free(&topic);
	return is_wanted;
}

static struct message *create(struct broker *broker, const struct advisory *advisory)
{
	struct buffer id = {0};

	buffer_printf(&id, "ID:penstock-%s", broker->identity);

	size_t broker_id_bytes = id.length;

	buffer_printf(&id, ":%" PRIu64, journal_take_id(&broker->journal));

	struct message *message =
		advisory_create(advisory, slice_prefix(buffer_slice(&id), broker_id_bytes),
				buffer_slice(&id), broker_now_ms(broker));

	buffer_free(&id);
	return message;
}

static void offer(struct queue *queue, struct message *message, struct blob *via)
{
	struct entry entry = {.priority = PRIORITY_DEFAULT};
	struct envelope envelope;

	queue_envelope(queue, &entry, message, &envelope);
	if (selector_matches(queue->subscription.selector, &envelope))
		enqueue_offer(queue, message, via);
}

/* An advisory on its way to listeners. The first that wants it makes `message` and `via`. */
struct publication {
	struct broker *broker;
	const struct advisory *advisory;
	struct buffer topic;
	struct message *message;
	struct blob *via;
};

static void tell(const struct advisory_listener *listener, struct publication *publication)
{
	struct slice topic = buffer_slice(&publication->topic);

	if (!wants(listener, publication->advisory, topic))
		return;
	if (!publication->via) {
		publication->via = provenance_encode(&(struct provenance){.via = topic});
		publication->message = create(publication->broker, publication->advisory);
	}
	if (publication->message)
		offer(registry_queue(publication->broker->registry, listener->queue_id),
		      publication->message, publication->via);
}

void advisories_publish(struct broker *broker, const struct advisory *advisory,
			const struct advisory_listener *only)
{
	struct publication publication = {.broker = broker, .advisory = advisory};

	if (broker->phase != BROKER_SERVING)
		return;
	advisory_add_topic(&publication.topic, advisory);
	if (only)
		tell(only, &publication);
	else
		list_each(listener, &broker->advisories->listeners, struct advisory_listener, link)
			tell(listener, &publication);
	message_release(publication.message);
	blob_release(publication.via);
	buffer_free(&publication.topic);
}
