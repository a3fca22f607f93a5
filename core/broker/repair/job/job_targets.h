/*
 * What move, copy and retry share: room in the targets, and handing entries over. Private to jobs.
 *
 * It re-points entries and never touches a body. With several targets, one durable queue gets the
 * entry itself, and each other a copy.
 */
#pragma once

#include "broker/ingress/route.h"
#include "broker/repair/job/state.h"

/* What one target queue is to get. */
struct target_reservation {
	uint64_t queue_id;
	struct load load;
	uint32_t largest_bytes;
};

/* The last trail that was extended. Neighbours mostly have the same, and then share the new one. */
struct provenance_cache {
	struct blob *before;
	struct blob *after;
};

struct job_targets {
	ARRAY_OF(struct target_reservation *) reservations;
	struct id_map reservations_by_queue;
	bool reserved;
	ARRAY_OF(struct target_reservation)
	restored;           /* reserved from a restart until the new plan is made */
	struct route route; /* of the entry that was last assessed */
	const struct destination *remote_topic;       /* if that entry is for all of one */
	struct slice head;                            /* then of its message; borrowed */
	struct provenance_cache provenance_caches[2]; /* without and with `via` */
};

/* The target that gets the entry itself, or NULL if none is durable. */
struct route_target *job_targets_primary(const struct route *route);

/* The steps of an action. Its `assess` leaves the entry's targets in the route. */
void job_targets_plan(struct job *job, const struct entry *entry);
bool job_targets_reserve(struct job *job, struct status *status);
void job_targets_move(struct job *job, struct queue *source, struct entry *entry);
void job_targets_copy(struct job *job, struct queue *source, struct entry *entry);

/* The stored form of the room that is still reserved under a limit. False on damage. */
void job_targets_encode_reservations(const struct job *job, struct buffer *out);
bool job_targets_restore_reservations(struct job *job, struct slice bytes);

/* Gives back the room that is left. Harmless if the job has no transfer. */
void job_targets_free(struct job *job);
