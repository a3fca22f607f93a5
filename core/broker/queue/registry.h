/*
 * Finds destinations by name or id, and queues by id. Loop thread. The zero registry is empty.
 *
 * Whatever outlives a call holds an id, not a pointer, and looks it up here. Ids are never reused,
 * so the id of something deleted finds nothing.
 */
#pragma once

#include "base/id_map.h"
#include "base/id_set.h"
#include "message/name.h"

struct destination;
struct queue;

struct registry {
	ARRAY_OF(struct destination *) by_name; /* then by type, then permanent before temporary */
	struct id_map destinations;
	struct id_map queues;

	/* The wildcard topics and virtual topic queues, and a version that rises as they change. */
	id_set fanout_ids;
	uint64_t fanout_version;
};

void registry_free(struct registry *registry);

void registry_add(struct registry *registry, struct destination *destination);
void registry_remove(struct registry *registry, const struct destination *destination);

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
