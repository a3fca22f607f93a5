/*
 * Finds destinations by name or id, and queues by id. Loop thread.
 *
 * Whatever outlives a call holds an id, not a pointer, and looks it up here. Ids are never reused,
 * so the id of something deleted finds nothing.
 */
#pragma once

#include "base/id_map.h"
#include "base/list.h"
#include "message/name.h"
#include "message/name_tree.h"

struct destination;
struct queue;

typedef ARRAY_OF(struct destination *) destination_array;

/* A destination's place in the registry. */
struct registration {
	size_t index;   /* in `all` */
	bool is_sorted; /* it is in order among the others that have this flag */
	struct link among_temporaries;
};

struct registry {
	destination_array all; /* in no order; see registry_sort() */
	struct list temporaries;
	struct id_map destinations;
	struct id_map queues;

	struct name_tree names;                 /* of all destinations */
	struct name_tree durable_subscriptions; /* their queue ids, by subscription id */

	/* The destinations that get copies from topics, and a version that rises as they change. */
	struct name_tree wildcard_topics;
	struct name_tree virtual_queues;   /* under `Consumer.`, by the topics that feed them */
	id_set pattern_queue_ids;          /* of the queues whose name has a wildcard */
	ARRAY_OF(char *) virtual_prefixes; /* each `virtual_prefix` that was set since the start */
	uint64_t fanout_version;
};

void registry_init(struct registry *registry);
void registry_free(struct registry *registry);

void registry_add(struct registry *registry, struct destination *destination);
void registry_remove(struct registry *registry, struct destination *destination);

/*
 * Orders `all` by name, then by type, then permanent before temporary, until a destination is next
 * added or removed. Only those that were added or moved since the last call are sorted anew.
 */
void registry_sort(struct registry *registry);

/* The destinations whose names match, in the order of registry_sort(). The caller frees the array.
 */
destination_array registry_match(const struct registry *registry, struct slice pattern);

/* Replaces `ids` with the wildcard topics that get the topic's messages. */
void registry_find_wildcards(const struct registry *registry, const struct destination *topic,
			     id_set *ids);

/* Notes that a topic has, or may come to have, this `virtual_prefix`, which may be empty. */
void registry_note_prefix(struct registry *registry, struct slice prefix);

/* Turns `ActiveMQ.DLQ` into the default dead-letter queue, unless a queue has that name. */
struct address registry_resolve(const struct registry *registry, struct address address);

static inline bool registry_has_fanout(const struct registry *registry)
{
	return !name_tree_is_empty(&registry->wildcard_topics) ||
	       !name_tree_is_empty(&registry->virtual_queues) || registry->virtual_prefixes.count;
}

/* The permanent destination of that name or, if there is none, the temporary one. */
struct destination *registry_find(const struct registry *registry, enum destination_type type,
				  struct slice name);

/* A permanent and a temporary destination can share a name. Each of these finds only one kind. */
struct destination *registry_find_permanent(const struct registry *registry,
					    enum destination_type type, struct slice name);
struct destination *registry_find_temporary(const struct registry *registry,
					    enum destination_type type, struct slice name);

/* The destination that a client's address names, or NULL. The address must not be a list. */
struct destination *registry_find_address(const struct registry *registry, struct address address);

/* As registry_find(), but fills in a refusal if there is no such destination. */
struct destination *registry_require(const struct registry *registry, enum destination_type type,
				     struct slice name, struct status *status);

static inline struct destination *registry_destination(const struct registry *registry, uint64_t id)
{
	return id_map_get(&registry->destinations, id);
}

static inline struct queue *registry_queue(const struct registry *registry, uint64_t id)
{
	return id_map_get(&registry->queues, id);
}

/* The queue that `ref` names, or NULL. For a topic, `ref` must name a subscription. */
struct queue *registry_find_queue(const struct registry *registry, struct queue_ref ref);
struct queue *registry_require_queue(const struct registry *registry, struct queue_ref ref,
				     struct status *status);
