/*
 * A queue or a topic: its name, attributes and life. Loop thread.
 *
 * Messages wait in its `queues`. A queue destination has exactly one, which shares its id. A topic
 * has one for each subscription. A wildcard subscription belongs to a topic named by its pattern.
 */
#pragma once

#include "broker/attributes/attributes.h"
#include "broker/queue/queues.h"
#include "broker/queue/registry.h"
#include "broker/runtime/broker_state.h"
#include "broker/runtime/meter.h"

/* Since the broker started. */
struct totals {
	uint64_t received;
	uint64_t acknowledged;
	uint64_t expired;
	uint64_t evicted;
	uint64_t dead_lettered;
	uint64_t discarded;
};

struct forward {
	struct slice queue;
	struct selector *selector;
};

/* What keeps an auto-created destination from being dropped as idle, besides its messages. */
struct destination_usage {
	int64_t last_ms;          /* the steady time of the last use */
	size_t uncommitted_sends; /* in open transactions */
	size_t waiting_sends;     /* that name it, even if they are parked on another destination */
	size_t dead_letters;      /* in any queue, that name it as their origin */
};

/* A topic's cache of the wildcard topics and virtual topic queues that get copies of its messages.
 */
struct destination_fanout {
	id_set target_ids;
	uint64_t version; /* the registry's `fanout_version` when `target_ids` was computed */
	struct blob
		*provenance; /* names the topic, for copies in wildcard subscriptions; or NULL */
};

/* Unused by a broker that runs alone. */
struct destination_cluster {
	bool is_placeholder; /* stands in for a remote destination that its owner has yet to create
			      */
	bool has_advertised_consumers;
	size_t advertised_consumers; /* the count that the owner last sent to the other nodes */
};

struct destination {
	struct broker *broker;
	uint64_t id;
	enum destination_type type;
	struct slice name;
	bool wildcard;             /* a topic whose name is a pattern */
	unsigned slot;             /* see ports/slots.h */
	bool remote;               /* another node has its messages; see runtime/ownership.h */
	uint64_t owner_session_id; /* 0 unless the destination is temporary */
	int64_t created_ms;

	/* Configuration. */
	struct blob *own_attributes;       /* those set on the destination itself, as properties */
	struct attributes attributes;      /* those in force; see policy.h */
	ARRAY_OF(struct forward) forwards; /* `attributes.forward_to`, parsed */
	bool configured;                   /* by an operator, so it is never dropped as idle */
	bool takes_dead_letters;           /* it has been used as a dead-letter queue */

	struct pause pause;
	bool paused_by_move;
	uint64_t job_id; /* of the job that is changing its messages, or 0 */

	struct list queues;
	size_t consumers;
	size_t producers;
	struct totals totals;
	struct meter meter; /* only of a topic: the sum over its subscriptions */

	/* Flow control: the sends that wait for room or for a resume, in order of arrival. */
	struct list parked_sends;
	struct task admit_parked;

	struct destination_usage usage;
	struct destination_fanout fanout;
	struct destination_cluster cluster;

	char name_bytes[];
};

/* A name for use in sentences, such as `Queue "orders"`. */
struct label {
	char text[4 * LIMIT_NAME_BYTES];
};

struct label label_of_named(const char *noun, struct slice name);

/* Puts one in the registry, without storing it. The name must be valid and free. */
struct destination *destination_restore(struct broker *broker, uint64_t id,
					enum destination_type type, struct slice name,
					uint64_t owner_session_id);

/* Makes and stores a new one. */
struct destination *destination_create(struct broker *broker, enum destination_type type,
				       struct slice name, uint64_t owner_session_id);

/* Whether destination_obtain() would succeed. */
bool destination_is_obtainable(const struct broker *broker, struct address address,
			       struct status *status);

/* Finds it, or creates it on first use if the broker does that. */
struct destination *destination_obtain(struct broker *broker, struct address address,
				       struct status *status);

/* The same, but a wildcard topic is only a home for subscriptions, so it is always created. */
struct destination *destination_obtain_for_consumer(struct broker *broker, struct address address,
						    struct status *status);

/*
 * Finds or creates a queue that an attribute names, whatever destinations.auto_create says. It is
 * never a temporary one.
 */
struct destination *destination_obtain_permanent_queue(struct broker *broker, struct slice name);

/* Puts attributes in force. What they borrow must last until the next call. */
void destination_set_attributes(struct destination *destination,
				const struct attributes *attributes);

/* Cancels its consumers, refuses its waiting sends, discards its messages and frees it. */
void destination_delete(struct destination *destination);

struct queue *destination_own_queue(const struct destination *destination);
struct address destination_address(const struct destination *destination);
struct label destination_label(const struct destination *destination);
uint64_t destination_depth(const struct destination *destination);
const struct meter *destination_meter(const struct destination *destination);

/* Notes a use, which puts off its being dropped. */
void destination_touch(struct destination *destination);

/* Has its waiting sends tried again. */
void destination_wake_producers(struct destination *destination);

/* Refuses because of the job that runs on it. */
bool destination_refuse_busy(const struct destination *destination, struct status *status);

/* From now on, drops automatic destinations that have been idle for long. */
void destinations_watch_idle(struct broker *broker);

/* Frees every destination and queue, and changes nothing that is stored. */
void destinations_free(struct broker *broker);
