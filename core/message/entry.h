/*
 * An entry: a message's place in one queue or subscription. Loop thread.
 * Every entry stays in memory, so each byte here is a megabyte at a depth of a million.
 */
#pragma once

#include "base/blob.h"

enum entry_state {
	ENTRY_READY,
	ENTRY_SCHEDULED, /* its delivery time has not come */
	ENTRY_IN_FLIGHT, /* sent to a consumer */
	ENTRY_RETRYING,  /* waiting out a redelivery delay */
	ENTRY_HELD,      /* acknowledged in an open or prepared transaction */
	ENTRY_STATE_COUNT,
};

extern const char *const entry_state_names[];

/* Stored, up to ENTRY_STORED_FLAGS: never renumber those. */
enum entry_flag {
	ENTRY_SEEN = 1 << 0,      /* came back without blame, but an application may have seen it */
	ENTRY_SHARED = 1 << 1,    /* its message has, or had, other entries */
	ENTRY_RETRY_DUE = 1 << 2, /* `due_ms` ends a redelivery delay, not a schedule */
	ENTRY_STORED_FLAGS = (1 << 3) - 1,

	ENTRY_DEAD_LETTER = 1 << 5, /* as its trail said when it last entered a queue */
	ENTRY_DURABLE = 1 << 6,     /* has a row in the store */
	ENTRY_DAMAGED = 1 << 7, /* its message cannot be read back, so it is offered to no one */
};

struct entry {
	uint64_t id;       /* never reused; kept through a move */
	uint64_t position; /* order of arrival in its queue, from 1 */
	uint64_t message_id;
	int64_t arrived_ms;      /* in its queue */
	int64_t due_ms;          /* not delivered before then */
	int64_t expires_ms;      /* 0: never */
	struct blob *provenance; /* see provenance.h */
	uint32_t body_bytes;
	uint32_t group;    /* a hash of JMSXGroupID, or 0 */
	uint32_t deadline; /* its handle in the queue's heap of deadlines */
	uint16_t failures; /* failed deliveries */
	uint8_t flags;
	unsigned priority : 4;
	unsigned state : 4;
};

_Static_assert(sizeof(struct entry) <= 72, "an entry must fit malloc's 80-byte class");

/* Neither with a consumer nor in a transaction. */
static inline bool entry_is_waiting(const struct entry *entry)
{
	return entry->state != ENTRY_IN_FLIGHT && entry->state != ENTRY_HELD;
}

/* When it arrived, or else when its delivery time or redelivery delay ended. */
static inline int64_t entry_due_since_ms(const struct entry *entry)
{
	return MAX(entry->arrived_ms, entry->due_ms);
}

static inline bool entry_is_redelivered(const struct entry *entry)
{
	return entry->failures || entry->flags & ENTRY_SEEN;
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
 * For an entry that is in no queue: it has not failed where it is going, but stays flagged as
 * redelivered. A dead letter does not, since an ActiveMQ client that allows no redelivery would
 * refuse it unseen.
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

NEVER_NULL struct entry *entry_copy(const struct entry *model);
void entry_free(struct entry *entry);
