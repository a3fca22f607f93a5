/*
 * Which slots of a cluster this broker serves. A broker that runs alone serves all. Loop thread.
 *
 * A node knows every permanent destination, but holds the messages only of those in its slots. The
 * others are `remote`: they have their attributes and pauses, so routes and jobs can name them, and
 * an entry that is appended to one is forwarded to its owner.
 */
#pragma once

#include "base/id_set.h"
#include "broker/ports/slots.h"
#include "broker/runtime/cluster_ops.h"

struct ownership {
	const struct cluster_ops *ops;
	struct cluster *cluster; /* NULL if the broker runs alone */
	unsigned node_index;
	slot_set served;
	slot_set suspended;        /* slots whose dispatch is suspended for now */
	uint64_t changelog_number; /* the last change that the broker's first load reflects */
	uint64_t catalog_batch;    /* the latest batch that created or changed a destination */
	uint64_t rights_version;   /* rises whenever someone's rights may have changed */
	id_set stuck_session_ids;  /* see session/deadlock.h */
};

static inline bool ownership_serves(const struct ownership *ownership, unsigned slot)
{
	return ownership->served & slot_bit(slot);
}

/* Whether the client of the session with that id is connected to this node. */
static inline bool ownership_has_session(const struct ownership *ownership, uint64_t session_id)
{
	return !ownership->cluster || session_id % MAX_NODES == ownership->node_index;
}

/* The id that follows `last`, and that no other node issues. */
static inline uint64_t ownership_next_id(const struct ownership *ownership, uint64_t last)
{
	return ownership->cluster ? node_next_id(ownership->node_index, last) : last + 1;
}
