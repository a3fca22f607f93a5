/*
 * A destination: a queue or a topic, with its name, attributes and life cycle. Loop thread.
 *
 * Messages wait in its `queues`. A queue destination has exactly one, which shares its id. A topic
 * has one for each subscription. A wildcard subscription belongs to a topic that is named by its
 * pattern.
 */
#pragma once

#include "broker/attributes/attributes.h"
#include "broker/queue/queues.h"
#include "broker/queue/registry.h"
#include "broker/queue/routing/history.h"
#include "broker/queue/routing/known_selectors.h"
#include "broker/runtime/broker_state.h"
#include "broker/runtime/meter.h"

/* A destination's message counts since the broker started. */
struct totals {
	uint64_t received;
	uint64_t acknowledged;
	uint64_t expired;
	uint64_t evicted;
	uint64_t dead_lettered;
	uint64_t discarded;

	uint64_t received_bytes; /* of the bodies of `sent` */
	uint64_t sent;           /* the part of `received` that producers sent */
	uint64_t dispatched;     /* deliveries, including repeated ones */
	uint64_t departed;       /* the entries that have left, for any reason */

	/* From arrival to acknowledgement, over the `acknowledged` messages. */
	struct {
		uint64_t sum;
		uint64_t shortest;
		uint64_t longest;
	} stay_ms;
};

/* One item of `forward_to`. */
struct forward {
	struct address target;
	struct selector *selector;
};

/* What keeps an auto-created destination from being dropped as idle, besides its messages. */
struct destination_usage {
	int64_t last_ms;          /* the steady time of the last use */
	size_t uncommitted_sends; /* in open transactions */
	size_t waiting_sends;     /* that name it, even if they are parked on another destination */
	size_t dead_letters;      /* in any queue, that name it as their origin */
	struct link in_sweep;     /* in the idle sweep's rotation */
	struct link among_unstored; /* see routing/spare_topics.h */
};

/* A topic's cache of the wildcard topics and virtual topic queues that get its messages. */
struct destination_fanout {
	id_set target_ids;
	uint64_t version; /* the registry's `fanout_version` when `target_ids` was computed */
	struct blob *provenance;       /* of copies in wildcard subscriptions, or NULL */
	struct blob *match_provenance; /* of the latest copy for an MQTT session, or NULL */
	struct blob *copy_provenance;  /* names this destination, for its copies in others */
	uint64_t last_routing;         /* the number of the last routing that came here */
};

/* Unused by a broker that runs alone. */
struct destination_cluster {
	bool is_placeholder; /* for a remote destination that its owner has yet to create */
	bool has_advertised_consumers;
	size_t advertised_consumers; /* the count that the owner last sent to the other nodes */
};

struct destination {
	struct broker *broker;
	uint64_t id;
	enum destination_type type;
	struct slice name;
	bool wildcard;         /* a topic whose subscriptions hold other topics' messages */
	bool is_session_topic; /* such a topic for an MQTT session; any other is named by a pattern
				*/
	bool holds_retained;   /* see routing/retained.h */
	unsigned slot;         /* see ports/slots.h */
	bool remote;           /* another node has its messages; see runtime/ownership.h */
	uint64_t owner_session_id; /* 0 unless the destination is temporary */
	int64_t created_ms;
	struct registration registration;

	/* Configuration. */
	struct blob *own_attributes;       /* those set on the destination itself, as properties */
	struct attributes attributes;      /* those in force; see policy.h */
	ARRAY_OF(struct forward) forwards; /* `attributes.forward_to`, parsed */
	bool configured;                   /* by an operator, so it is never dropped as idle */
	bool takes_dead_letters;           /* it has been used as a dead-letter queue */
	bool is_unstored;                  /* see routing/spare_topics.h */
	bool is_unlisted;                  /* see destination_create_unlisted() */

	struct pause pause;
	bool paused_by_move;
	uint64_t job_id; /* of the job that is changing its messages, or 0 */

	struct list queues;
	struct name_tree subscriptions; /* their queue ids, by subscription id */
	size_t consumers;
	size_t producers;          /* open connections that have sent to it */
	size_t implicit_producers; /* those of them whose protocol declares no producers */
	size_t open_producers; /* that clients have declared; see session/advisories/producers.h */
	struct totals totals;
	struct meter meter; /* only of a topic: the sum over its subscriptions */

	/* Flow control: the sends that wait for room or for a resume, in order of arrival. */
	struct list parked_sends;
	struct task admit_parked;
	bool backlog_waived; /* the line passes the limits in ingress/backlog.h until it is empty */

	struct destination_usage usage;
	struct destination_fanout fanout;
	struct known_selectors known_selectors; /* only of a queue */
	struct topic_history history;           /* only of a topic */
	struct destination_cluster cluster;

	char name_bytes[];
};

/* A name for use in sentences, such as `Queue "orders"`. */
struct label {
	char text[4 * LIMIT_NAME_BYTES];
};

struct label label_of_named(const char *noun, struct slice name);

/* Creates a destination in memory, without storing it. The name must be valid and unused. */
struct destination *destination_restore(struct broker *broker, uint64_t id,
					enum destination_type type, struct slice name,
					uint64_t owner_session_id);

/* Creates and stores a destination, with a new id. */
struct destination *destination_create(struct broker *broker, enum destination_type type,
				       struct slice name, uint64_t owner_session_id);

/* Creates a topic that has no record, and that other nodes do not know. */
struct destination *destination_create_unstored(struct broker *broker, struct slice name);

/* Call before anything that is stored, or that another node does, can depend on the destination. */
void destination_ensure_stored(struct destination *destination);

/*
 * Creates a topic for the broker's own use, which is on this node, in no list, never paused and not
 * stored. Its subscriptions evict, and discard what they cannot deliver.
 */
struct destination *destination_create_unlisted(struct broker *broker, struct slice name);

/* The topic must have no subscription left. */
void destination_free_unlisted(struct destination *topic);

/*
 * Whether a client's use may create a destination that does not exist. With `is_literal`, the name
 * is not taken for a form of address of another broker.
 */
bool destination_may_create(const struct broker *broker, struct address address, bool is_literal,
			    struct status *status);

/* Whether destination_obtain() would succeed, given the memory. */
bool destination_is_obtainable(const struct broker *broker, struct address address,
			       struct status *status);

/* Finds a destination, or creates it if `auto_create` is on. NULL if it is refused. */
struct destination *destination_obtain(struct broker *broker, struct address address,
				       struct status *status);

/* As destination_obtain(), but a new topic is unstored. */
struct destination *destination_obtain_for_producer(struct broker *broker, struct address address,
						    bool is_literal, struct status *status);

/* As destination_obtain(), but always creates a wildcard topic, which only holds subscriptions. */
struct destination *destination_obtain_for_consumer(struct broker *broker, struct address address,
						    struct status *status);

/*
 * Finds or creates a destination that an attribute names, even if `auto_create` is off. It is never
 * a temporary one.
 */
struct destination *destination_obtain_permanent(struct broker *broker, struct address address);
struct destination *destination_obtain_permanent_queue(struct broker *broker, struct slice name);

/* Puts attributes in force. What they borrow must stay valid until the next call. */
void destination_set_attributes(struct destination *destination,
				const struct attributes *attributes);

/*
 * Cancels the destination's consumers, refuses its parked sends and discards its messages. Then
 * deletes it from the store, and frees it.
 */
void destination_delete(struct destination *destination);

/* As destination_delete(), for a user's request. A topic's retained message goes with it. */
void destination_delete_as_asked(struct destination *destination);

static inline bool destination_holds_schedules(const struct destination *destination)
{
	return !destination->owner_session_id &&
	       is_schedules_queue(destination->type, destination->name);
}

/* The one queue of a queue destination. Not for a topic. */
struct queue *destination_own_queue(const struct destination *destination);
struct address destination_address(const struct destination *destination);
struct label destination_label(const struct destination *destination);
uint64_t destination_depth(const struct destination *destination);
const struct meter *destination_meter(const struct destination *destination);

/* The ids of the wildcard topics and virtual topic queues that get the topic's messages. */
const id_set *destination_fanout_targets(struct destination *topic);

/* The provenance that names the topic, for its messages in wildcard subscriptions. Borrowed. */
struct blob *destination_via(struct destination *topic);

/* Whether anything keeps an auto-created destination from being dropped. */
bool destination_is_in_use(const struct destination *destination);

/* Notes a use, which restarts the destination's idle time. */
void destination_touch(struct destination *destination);

/* Schedules a retry of the destination's parked sends. */
void destination_wake_producers(struct destination *destination);

/* Fills in a STATUS_BUSY refusal that names the destination's job, and returns false. */
bool destination_refuse_busy(const struct destination *destination, struct status *status);

/* Starts the task that drops auto-created destinations after `idle_destination_ms`. */
void destinations_watch_idle(struct broker *broker);

/* Frees every destination and queue, and changes nothing that is stored. */
void destinations_free(struct broker *broker);
