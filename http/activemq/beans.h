/*
 * A snapshot as ActiveMQ's JMX beans: their names, and finding them by name or pattern. Loop
 * thread.
 */
#pragma once

#include "admin/monitoring/snapshot.h"
#include "http/activemq/object_name.h"

#define BEAN_DOMAIN "org.apache.activemq"

enum bean_kind {
	BEAN_BROKER,
	BEAN_DESTINATION,
	BEAN_CONSUMER,
	BEAN_PRODUCER,
};

enum bean_destination_type {
	OF_QUEUE,
	OF_TOPIC,
	OF_TEMPORARY_QUEUE,
	OF_TEMPORARY_TOPIC,
};

struct bean {
	enum bean_kind kind;
	const struct destination_sample *destination; /* of a destination or a producer */
	const struct consumer_sample *consumer;

	/* The values in its name, encoded. Those that it lacks have NULL data. */
	enum bean_destination_type destination_type;
	struct slice destination_name;
	struct slice client_id;
	struct slice endpoint_id; /* the consumerId or the producerId */

	char *storage; /* of those values */
};

/*
 * The first bean is the broker. The others are sorted by destination, and each destination comes
 * just before its consumers and producers.
 */
struct beans {
	const struct snapshot *snapshot;
	ARRAY_OF(struct bean) all;
};

/* Borrows the snapshot. Of two destinations whose encoded names are the same, one is left out. */
void beans_init(struct beans *beans, const struct snapshot *snapshot);
void beans_free(struct beans *beans);

/* How beans are named in the answer to one request. */
struct bean_naming {
	struct slice broker_name;
	bool is_canonical;   /* the keys are sorted */
	bool uses_dlq_alias; /* the default dead-letter queue is called ActiveMQ.DLQ */
};

/* Adds the part of the bean's name that follows the domain and its colon. */
void bean_add_keys(struct buffer *out, const struct bean *bean, const struct bean_naming *naming);
void bean_add_name(struct buffer *out, const struct bean *bean, const struct bean_naming *naming);

/* Whether the name or pattern stands for the bean. Any `brokerName` matches. */
bool bean_matches(const struct bean *bean, const struct object_name *name,
		  const struct bean_naming *naming);

struct bean_range {
	const struct bean *next;
	const struct bean *end;
};

/* A range that holds every bean which matches. It is short unless the destination is a pattern. */
struct bean_range beans_candidates(const struct beans *beans, const struct object_name *name,
				   const struct bean_naming *naming);

/* The beans that belong to the broker or to a destination. */
struct bean_range beans_under(const struct beans *beans, const struct bean *parent);

/* The destinationName in the name or pattern, with the alias resolved. NULL data if it has none. */
struct slice bean_destination_named(const struct object_name *name,
				    const struct bean_naming *naming);
