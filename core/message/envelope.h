/*
 * A message as it is seen in one place: the entry and its trail laid over the stored message.
 * Consumers, selectors and browsers all see this, so they cannot disagree. Loop thread.
 * It borrows everything, and lasts only for the call that it is passed to.
 */
#pragma once

#include "message/entry.h"
#include "message/message.h"
#include "message/provenance.h"

struct envelope {
	const struct entry *entry;
	struct message *message; /* NULL if it was not needed, or is damaged */
	struct address destination;
	struct provenance provenance;
};

/* `destination` is where the entry waits. */
void envelope_init(struct envelope *envelope, const struct entry *entry, struct message *message,
		   struct address destination);

/* JMSXDeliveryCount of the delivery that is under way or next: failed deliveries plus one. */
int64_t envelope_delivery_number(const struct envelope *envelope);

/*
 * The JMSMessageID: the producer's id, or else one that the broker assigns, which may be built in
 * `scratch`. An edit and an export keep the assigned one.
 */
struct slice envelope_message_id(const struct envelope *envelope, const char *broker_identity,
				 struct buffer *scratch);

/* The value of a selector's identifier: a JMS header, or a property. */
struct value envelope_value(const struct envelope *envelope, struct slice name);

/* Goes through the properties that a consumer sees: the broker's own, then the producer's. */
struct envelope_properties {
	const struct envelope *envelope;
	size_t next_added;
	struct reader stored;
	bool is_producers; /* the one that was given last */
};

struct envelope_properties envelope_properties(const struct envelope *envelope);
bool envelope_next_property(struct envelope_properties *properties, struct property *property);
