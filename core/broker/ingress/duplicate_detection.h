/*
 * Duplicate detection: remembers the ids of accepted sends, so that a resend is not enqueued twice.
 * Loop thread.
 *
 * A send id is a producer's name and a number. Each producer's numbers are kept as ranges, and are
 * stored in the same batch as their messages. A producer is forgotten once it has been silent for
 * the resend window. When memory runs short, the user and destination that hold the most lose their
 * oldest producers early, which is counted and logged.
 */
#pragma once

#include "base/name_map.h"
#include "broker/ingress/fair_share.h"
#include "broker/ports/slots.h"
#include "broker/ports/store_port.h"
#include "broker/runtime/log_throttle.h"
#include "message/send_id.h"

struct broker;
struct destination;

struct dedup {
	struct broker *broker;
	struct name_map producers;
	struct list by_use; /* producers, the longest silent first */
	struct list unsaved;
	struct fair_shares shares;
	struct fair_shares pinned_shares; /* the budget of producers with an `until_ms` */
	struct task forget;
	uint64_t forgotten_early; /* producers dropped for lack of memory, since the start */
	struct log_throttle forgotten_log;
};

void dedup_init(struct broker *broker);
void dedup_free(struct broker *broker);

/*
 * Finishes the producer name that is being built in `name`. In a cluster it appends the address's
 * slot, so that the producer's record moves with that slot. The result borrows from `name`.
 */
struct send_id send_id_in_slot(const struct broker *broker, struct buffer *name,
			       struct send_id send_id, struct address address);

/*
 * Whether the send id has been accepted before. If `answer` is not NULL, it borrows the answer that
 * was saved with the producer's last send.
 */
bool dedup_has_seen(const struct broker *broker, struct send_id send_id, struct slice *answer);

/*
 * Records a send id, which must be new and must come from send_id_of_user(). A new producer counts
 * towards the share of `destination`, which may be NULL. With `store`, the change joins the open
 * batch.
 */
void dedup_add(struct broker *broker, struct send_id send_id, const struct destination *destination,
	       struct slice answer, bool store);

struct dedup_retention {
	const struct destination *destination; /* whose share the key counts towards, or NULL */
	bool store;
	/*
	 * Wall clock, or 0. If set, the key is pinned: it is kept at least until then, in a
	 * separate budget, so that no number of sends displaces it. The first call for a key
	 * chooses its budget.
	 */
	int64_t until_ms;
};

/* Records an idempotency key with its answer, or replaces the answer of a known key. */
void dedup_put(struct broker *broker, struct send_id send_id, struct slice answer,
	       struct dedup_retention retention);

/* Forgets the send id's producer with all of its numbers. Does nothing if it is unknown. */
void dedup_forget(struct broker *broker, struct send_id send_id);

/* Call before a batch closes. Writes each changed producer once, however many sends it made. */
void dedup_save(struct broker *broker);

/* Loads a producer's record, unless it belongs to none of `slots`. False if it is damaged. */
bool dedup_restore(struct broker *broker, const struct record *record, slot_set slots);

/* Drops the producers of `slots` from memory, and leaves their records for the new owner. */
void dedup_release(struct broker *broker, slot_set slots);
