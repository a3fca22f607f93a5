/*
 * The consumers of advisory topics, and publishing to them. Loop thread.
 *
 * Each listener has a subscription of its own, on a topic that no list shows. It gets only the
 * events of this node, and of those only what its user's grants cover. In a cluster, a consumer has
 * a listener on every node.
 */
#pragma once

#include "broker/session/consumer.h"
#include "message/advisory.h"

struct advisories {
	struct destination *topic;
	struct list listeners;
	struct message_advisories *about_messages;
};

struct advisory_listener {
	struct link link;
	struct consumer *consumer;
	uint64_t queue_id;
};

void advisories_init(struct broker *broker);
void advisories_free(struct broker *broker);

/* Check this before describing an event, so that advisories cost nothing while nobody listens. */
static inline bool advisories_have_listeners(const struct broker *broker)
{
	return !list_empty(&broker->advisories->listeners);
}

/* Attaches a consumer of advisory topics. Takes ownership of the consumer's selector. */
bool advisories_listen(struct consumer *consumer, const struct consumer_spec *spec,
		       struct status *status);

/* Does nothing for a consumer that is no listener. */
void advisories_stop_listening(struct consumer *consumer);

/* Whether any listener would get the advisory, unless its selector rejects it. */
bool advisories_want(const struct broker *broker, const struct advisory *advisory);

/* Publishes to every listener or, if `only` is not NULL, to that one. */
void advisories_publish(struct broker *broker, const struct advisory *advisory,
			const struct advisory_listener *only);
