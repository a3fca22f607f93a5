/*
 * Finds destinations by name or id, and queues by id. Loop thread. The zero registry is empty.
 *
 * Whatever outlives a call holds an id and looks it up here. Ids are never reused, so the id of
 * something deleted simply finds nothing.
 */
#pragma once

#include "base/id_map.h"
#include "base/id_set.h"
#include "message/name.h"

struct destination;
struct queue;

struct registry {
	ARRAY_OF(struct destination *) by_name; /* then by type, then the lasting one first */
	struct id_map destinations;
	struct id_map queues;

	/* Destinations that get copies of what is sent to other topics, and a count of changes. */
	id_set fanout_ids;
	uint64_t fanout_version;
};

void registry_free(struct registry *registry);

void registry_add(struct registry *registry, struct destination *destination);
void registry_remove(struct registry *registry, const struct destination *destination);

/* The lasting destination of that name or, if there is none, the temporary one. */
struct destination *registry_find(const struct registry *registry, enum destination_type type,
				  struct slice name);

/* These two never give one of the other sort, which can have the same name. */
struct destination *registry_find_permanent(const struct registry *registry,
					    enum destination_type type, struct slice name);
struct destination *registry_find_temporary(const struct registry *registry,
					    enum destination_type type, struct slice name);

/* What a client means by an address that is no list. */
struct destination *registry_find_address(const struct registry *registry, struct address address);

/* As registry_find(), but a miss is a refusal. */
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

/* The queue of a place, which for a topic must name a subscription. */
struct queue *registry_find_queue(const struct registry *registry, struct queue_ref ref);
struct queue *registry_require_queue(const struct registry *registry, struct queue_ref ref,
				     struct status *status);
