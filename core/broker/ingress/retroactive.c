#include "broker/ingress/retroactive.h"

#include "broker/ingress/enqueue.h"
#include "broker/ingress/retained_copies.h"

static void offer(void *context, struct destination *topic, struct message *message)
{
	struct queue *subscription = context;
	struct entry entry = {.priority = message->headers.priority & 0xfU,
			      .expires_ms = message->headers.expires_ms};
	struct envelope envelope;

	envelope_init(&envelope, &entry, message, destination_address(topic));
	if (selector_matches(subscription->subscription.selector, &envelope))
		enqueue_offer(subscription, message,
			      topic == subscription->destination ? NULL : destination_via(topic));
}

void retroactive_fill(struct list *pending, struct queue *subscription)
{
	struct destination *own = subscription->destination;

	if (!own->owner_session_id)
		retained_copies_start(pending, subscription, own->name, NULL);
	if (!own->wildcard) {
		history_visit(own, offer, subscription);
		return;
	}

	destination_array matching = registry_match(own->broker->registry, own->name);

	array_each(topic, &matching)
		if (!(*topic)->owner_session_id)
			history_visit(*topic, offer, subscription);
	array_free(&matching);
}
