/*
 * The target queues of a move, a copy or a retry: reserves room in them, and appends entries to
 * them. Loop thread. Private to this folder.
 *
 * Only entries change, never a message's body. When a move has several targets, the primary target
 * gets the entry itself, and each of the others a copy.
 */
#pragma once

#include "broker/ingress/route.h"
#include "broker/repair/job/state.h"

/* The load that one target queue is still to get. */
struct target_reservation {
	uint64_t queue_id;
	struct load load;
	uint32_t largest_bytes;
};

/*
 * The provenance that was last extended, and the result. Neighbouring entries mostly have the same
 * provenance, and can then share the result.
 */
struct provenance_cache {
	struct blob *before;
	struct blob *via;
	uint64_t target_id; /* 0 unless the result depends on the target */
	struct blob *after;
};

struct job_targets {
	ARRAY_OF(struct target_reservation *) reservations;
	struct id_map reservations_by_queue;
	bool reserved;

	/* Reservations restored from the job's record, and held until it has selected again. */
	ARRAY_OF(struct target_reservation) restored;

	struct route route; /* of the entry that was last assessed */

	/* If that route has remote topics: the message's head, borrowed. */
	struct slice head;
	struct provenance_cache provenance_caches[2]; /* for targets without and with `via` */
};

/* The target that gets the entry itself: the first durable one. NULL if none is durable. */
struct route_target *job_targets_primary(const struct route *route);

/* Steps of an action, whose `assess` must leave the entry's targets in `route`. */
void job_targets_plan(struct job *job, const struct entry *entry);
bool job_targets_reserve(struct job *job, struct status *status);
void job_targets_move(struct job *job, struct queue *source, struct entry *entry);
void job_targets_copy(struct job *job, struct queue *source, struct entry *entry);

/* As job_targets_copy(), for an entry that is in no queue. */
void job_targets_send_copies(struct job *job, const struct queue *source, struct entry *entry);

/* For a job that appends entries itself: plans for them all at once, and counts one as arrived. */
void job_targets_plan_load(struct job *job, const struct queue *target, struct load load);
void job_targets_use_room(struct job *job, struct queue *target, const struct entry *entry);

/*
 * The stored form of the remaining reservations in queues that have a limit. Restoring returns
 * false if the bytes are damaged.
 */
void job_targets_encode_reservations(const struct job *job, struct buffer *out);
bool job_targets_restore_reservations(struct job *job, struct slice bytes);

/* Releases the remaining reservations. Does nothing if the job has no targets. */
void job_targets_free(struct job *job);
