/*
 * Looks into the trace, within the requester's grants. Loop thread. An event is shown if the
 * requester may browse where it happened or where it led, and the other of the two is then hidden.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/trace/trace_search.h"

/* Copies the event as the requester may see it. False if that is not at all. */
bool admin_view_event(const struct admin_op *op, const struct trace_event *event,
		      struct trace_event *view);

/* The encoded actor, or nothing if the requester's role may not learn of other users. */
struct slice admin_view_actor(const struct admin_op *op, struct slice actor);
