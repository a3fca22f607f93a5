/*
 * An envelope: a message as it appears in one queue, with its entry and provenance laid over it.
 * Consumers, selectors and browsers all use this view, so they cannot disagree. Loop thread.
 * An envelope borrows everything, and is valid only during the call that it is passed to.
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

/* `destination` holds the entry. For a wildcard subscription, the envelope names the real topic. */
void envelope_init(struct envelope *envelope, const struct entry *entry, struct message *message,
		   struct address destination);

/* JMSXDeliveryCount of the delivery that is under way or next: failed deliveries plus one. */
int64_t envelope_delivery_number(const struct envelope *envelope);

/*
 * The JMSMessageID: the producer's id, or else one that the broker assigns, which may be built in
 * `scratch`. An assigned id survives an edit and an export.
 */
struct slice envelope_message_id(const struct envelope *envelope, const char *broker_identity,
				 struct buffer *scratch);

/* ActiveMQ's original destination of a dead letter or a copy, or else the producer's, if any. */
struct address envelope_original_destination(const struct envelope *envelope);

/* Whether consumers see the properties, the id and the times that the producer gave. */
static inline bool envelope_is_as_sent(const struct envelope *envelope)
{
	return !envelope->provenance.hop_count && !envelope->provenance.is_retained &&
	       !envelope->message->headers.is_restamped;
}

/* The value of a selector's identifier: a JMS header, or a property. */
struct value envelope_value(const struct envelope *envelope, struct slice name);

/* An iterator over the properties that a consumer sees: the broker's first, then the producer's. */
struct envelope_properties {
	const struct envelope *envelope;
	size_t next_added;
	struct reader stored;
	bool is_producers; /* the property that was returned last is the producer's */
	bool owes_job_id;
	char job_id[sizeof("18446744073709551615")];
};

struct envelope_properties envelope_properties(const struct envelope *envelope);
bool envelope_next_property(struct envelope_properties *properties, struct property *property);
