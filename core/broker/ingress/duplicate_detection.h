/*
 * Which sends have been accepted, so that one that comes again is not doubled. Loop thread.
 *
 * Each producer's numbers are kept as ranges, and stored in the batch of their messages. A producer
 * is forgotten once it has been silent for the resend window. When memory runs short, the user and
 * destination that hold the most forget theirs early, which is counted and logged.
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
	struct list by_use; /* longest silent first */
	struct list unsaved;
	struct fair_shares shares;
	struct fair_shares pinned_shares; /* of those with an `until_ms` */
	struct task forget;
	uint64_t forgotten_early; /* since the broker started */
	struct log_throttle forgotten_log;
};

void dedup_init(struct broker *broker);
void dedup_free(struct broker *broker);

/* In a cluster, ends a name that has been built with the slot of the address that it is sent to. */
struct send_id send_id_in_slot(const struct broker *broker, struct buffer *name,
			       struct send_id send_id, struct address address);

/* `answer` may be NULL; else it gets what was given with the producer's last send. */
bool dedup_has_seen(const struct broker *broker, struct send_id send_id, struct slice *answer);

/*
 * The sequence must be new, and named by send_id_of_user(). A new producer counts towards the
 * share of `destination`, which may be NULL. With `store`, it joins the open batch.
 */
void dedup_add(struct broker *broker, struct send_id send_id, const struct destination *destination,
	       struct slice answer, bool store);

struct dedup_retention {
	const struct destination *destination; /* whose share it counts towards, or NULL */
	bool store;
	/*
	 * Wall. If not 0, it outlasts the resend window until then, and counts towards a budget of
	 * its own, so that no number of sends displaces it. A key's first call decides that.
	 */
	int64_t until_ms;
};

/* Adds the sequence of a key to the open batch, or replaces its answer. */
void dedup_put(struct broker *broker, struct send_id send_id, struct slice answer,
	       struct dedup_retention retention);

/* Forgets the sequence's producer, if it is known. */
void dedup_forget(struct broker *broker, struct send_id send_id);

/* Before a batch closes: writes each changed producer once, however many sends it made. */
void dedup_save(struct broker *broker);

/* One that belongs to none of those slots is passed over. */
bool dedup_restore(struct broker *broker, const struct record *record, slot_set slots);

/* Forgets those of some slots, and leaves them in the store. */
void dedup_release(struct broker *broker, slot_set slots);
