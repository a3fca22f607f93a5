/*
 * What each node tells the others of its queues, at every tick and before it acknowledges a
 * barrier. Loop thread.
 *
 * FRAME_LOAD_REPORT holds four lists of varints. The first two have only what has changed.
 *   fields: the id, messages and bytes of each durable queue that has a limit
 *   head:   the id and the number of consumers of each destination
 *   ids:    the remote destinations that are the origin of a dead letter here, and so are not idle
 *   key:    the sessions that are stuck on this node; see broker/session/deadlock.h
 */
#pragma once

#include "cluster/node_session/node_session.h"

void load_report_send(struct peers *peers);

/* Makes the next report complete, for a peer that has just joined. */
void load_report_reset(struct broker *broker);

void load_report_receive(const struct node_sessions *node_sessions, const struct frame *frame);
