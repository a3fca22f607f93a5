/*
 * The content of an advisory: a message by which the broker reports an event, as ActiveMQ does. Any
 * thread.
 *
 * The event is encoded in the message's head, from which OpenWire builds its data structure. For
 * other protocols, the body is a map with the names of that structure.
 */
#pragma once

#include "message/message.h"

enum advisory_kind {
	ADVISORY_CONNECTION,
	ADVISORY_DESTINATION,
	ADVISORY_CONSUMER,
	ADVISORY_PRODUCER,
	ADVISORY_EXPIRED,
	ADVISORY_DEAD_LETTER,
	ADVISORY_KIND_COUNT,
};

/* Borrows its slices. Each kind uses only the members that it needs. */
struct advisory {
	enum advisory_kind kind;
	bool has_ended; /* the connection, destination, consumer or producer has gone */
	struct address destination;

	struct slice connection_id;
	struct slice client_id;
	struct slice user;
	struct slice peer;

	uint64_t number; /* of the consumer or producer, within its connection */
	uint64_t count;  /* of the destination's consumers or producers, after the event */
	struct slice selector;
	struct slice subscription;
	uint64_t prefetch;
	bool exclusive;

	/* Of the message that has expired or become a dead letter. */
	struct slice message_id;
	struct slice head;
};

/* The session that an advisory names for every consumer and producer. */
enum {
	ADVISORY_SESSION = 1
};

/* Adds the name of the topic on which the advisory is published. */
void advisory_add_topic(struct buffer *out, const struct advisory *advisory);

/* Whether a name or pattern can match a topic on which advisories are published. */
bool advisory_may_match(struct slice pattern);

/* For the caller to release. NULL if it would pass a limit of messages. */
struct message *advisory_create(const struct advisory *advisory, struct slice broker_id,
				struct slice message_id, int64_t now_ms);

/* Decodes the `advisory` of a message's headers. False if there is none. */
bool advisory_decode(struct slice bytes, struct advisory *advisory);

/* ActiveMQ's name for the structure that the advisory carries, such as ConsumerInfo. */
const char *advisory_structure_name(const struct advisory *advisory);
