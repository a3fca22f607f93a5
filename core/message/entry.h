/*
 * An entry: a message's membership of one queue or subscription. Loop thread.
 * Every entry stays in memory, most of them packed: a new member needs a column in entry_pack.c.
 */
#pragma once

#include "base/blob.h"
#include "format/timestamp.h"

enum entry_state {
	ENTRY_READY,
	ENTRY_SCHEDULED, /* its delivery time has not come */
	ENTRY_IN_FLIGHT, /* sent to a consumer */
	ENTRY_RETRYING,  /* waiting out a redelivery delay */
	ENTRY_HELD,      /* acknowledged in an open or prepared transaction */
	ENTRY_STATE_COUNT,
};

extern const char *const entry_state_names[];

/* The flags within ENTRY_STORED_FLAGS are stored: never renumber them. */
enum entry_flag {
	ENTRY_SEEN = 1 << 0,       /* an application may have seen it, though no failure counts */
	ENTRY_SHARED = 1 << 1,     /* its message has, or had, other entries */
	ENTRY_RETRY_DUE = 1 << 2,  /* `due_ms` ends a redelivery delay, not a schedule */
	ENTRY_EXPORTED = 1 << 3,   /* it is durable only because it has passed between nodes */
	ENTRY_PERSISTENT = 1 << 4, /* its message is, though the entry was made without a row */
	ENTRY_STORED_FLAGS = (1 << 5) - 1,

	ENTRY_DEAD_LETTER = 1 << 5, /* cached from its provenance when it enters a queue */
	ENTRY_DURABLE = 1 << 6,     /* has a row in the store */
	ENTRY_DAMAGED = 1 << 7,     /* its message is unreadable, so it is never offered */
};

struct entry {
	uint64_t id;       /* never reused; survives a move */
	uint64_t position; /* order of arrival in its queue, from 1 */
	uint64_t message_id;
	int64_t arrived_ms;      /* when it entered its queue */
	int64_t due_ms;          /* it is not delivered before this time */
	int64_t expires_ms;      /* 0: never */
	struct blob *provenance; /* NULL for most entries; see provenance.h */
	uint32_t body_bytes;
	uint32_t group;    /* a hash of JMSXGroupID, or 0 */
	uint16_t failures; /* failed deliveries */
	uint8_t flags;
	unsigned priority : 4;
	unsigned state : 4;
};

_Static_assert(sizeof(struct entry) <= 72, "an entry must fit malloc's 80-byte class");

/* Whether the entry is neither with a consumer nor held by a transaction. */
static inline bool entry_is_waiting(const struct entry *entry)
{
	return entry->state != ENTRY_IN_FLIGHT && entry->state != ENTRY_HELD;
}

/* When the entry became deliverable: at its arrival, or at the end of its schedule or delay. */
static inline int64_t entry_due_since_ms(const struct entry *entry)
{
	return MAX(entry->arrived_ms, entry->due_ms);
}

/* When a waiting entry comes due or expires, by the wall clock, or else NEVER_MS. */
static inline int64_t entry_deadline_ms(const struct entry *entry)
{
	int64_t expiry_ms = entry->expires_ms ? entry->expires_ms : NEVER_MS;

	if (!entry_is_waiting(entry))
		return NEVER_MS;
	return entry->state == ENTRY_READY ? expiry_ms : MIN(entry->due_ms, expiry_ms);
}

static inline bool entry_is_redelivered(const struct entry *entry)
{
	return entry->failures || entry->flags & ENTRY_SEEN;
}

/* Whether the entry survives a restart because its message is persistent. */
static inline bool entry_is_kept_as_persistent(const struct entry *entry)
{
	return (entry->flags & (ENTRY_DURABLE | ENTRY_EXPORTED)) == ENTRY_DURABLE;
}

static inline bool entry_has_expired(const struct entry *entry, int64_t now_ms)
{
	return entry->expires_ms && entry->expires_ms <= now_ms;
}

static inline void entry_clear_flag(struct entry *entry, enum entry_flag flag)
{
	entry->flags &= (uint8_t)~flag;
}

/*
 * Clears the failures of an entry that is between queues. The entry stays flagged as redelivered,
 * unless it is a dead letter: an ActiveMQ client that allows no redelivery would reject that
 * without showing it to the application.
 */
static inline void entry_reset_failures(struct entry *entry)
{
	if (entry->failures && !(entry->flags & ENTRY_DEAD_LETTER))
		entry->flags |= ENTRY_SEEN;
	entry->failures = 0;
	if (entry->flags & ENTRY_RETRY_DUE)
		entry->due_ms = 0;
	entry_clear_flag(entry, ENTRY_RETRY_DUE);
}

bool entry_state_may_change(enum entry_state from, enum entry_state to);

/* The copy has its own reference to the provenance. */
NEVER_NULL struct entry *entry_copy(const struct entry *model);
void entry_free(struct entry *entry);
