/*
 * Browses one page of a queue for a proxy. Loop thread.
 *
 * FRAME_BROWSE and its reply carry a scan point in `priority` and `first_tag`, and the last
 * position in `tag`. The reply follows the page's items, and sets `exists` if there is a next page.
 */
#pragma once

#include "cluster/node_session/node_session.h"

node_frame_handler node_browse_start;

/* Refuses the browses that are under way. Call it when the session ends. */
void node_browses_cancel(struct node_session *node_session);
