/*
 * The participant's side of two-phase commit; see broker/partition/two_phase_commit.h. Loop thread.
 *
 * On FRAME_PREPARE, a node session's transaction becomes a branch, and the node votes. It stores
 * nothing itself: the vote carries the branch's records, which the coordinator stores together with
 * the decision. The decision then arrives through the changelog. For lost links, see fencing.h.
 */
#pragma once

#include "cluster/node_session/node_session.h"
#include "cluster/two_phase_commit/fencing.h"

struct participants {
	struct node_sessions *node_sessions;
	const struct fencing *fencing;
};

/* Handles FRAME_PREPARE, FRAME_ABORT and FRAME_REJOIN. */
void participants_receive(struct participants *participants, struct peer *coordinator,
			  const struct frame *frame);

/*
 * Rolls back the unprepared work of the XA branches that the lost peer coordinated, since it can
 * send no FRAME_ABORT. Call it before the peer's slots are cleared.
 */
void participants_on_peer_lost(struct participants *participants, const struct peer *lost);
