/*
 * A node session's calls on the XA branches that this node coordinates. Loop thread.
 * The branch itself holds no work: that is in the transactions which are enlisted in it.
 */
#pragma once

#include "cluster/node_session/node_session.h"

/* Adds a participant to a branch, or marks the branch rollback-only. */
node_frame_handler node_xa_enlist;

/* Start, end, prepare, commit, rollback and forget. */
node_frame_handler node_xa_command;

/* Sends a FRAME_XID for each branch that xa_recover() lists, and then the reply. */
node_frame_handler node_xa_collect;
