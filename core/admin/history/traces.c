#include "admin/history/traces.h"

#include "broker/runtime/actor.h"

static bool may_browse(const struct admin_op *op, struct queue_ref ref)
{
	return ref.name.length && principal_may(op->principal, RIGHT_BROWSE, ref);
}

struct slice admin_view_actor(const struct admin_op *op, struct slice actor)
{
	return principal_has(op->principal, RIGHT_OBSERVE) ||
			       slice_is(actor_decode(actor).user, op->principal->name)
		       ? actor
		       : (struct slice){0};
}

bool admin_view_event(const struct admin_op *op, const struct trace_event *event,
		      struct trace_event *view)
{
	*view = *event;
	view->actor = admin_view_actor(op, event->actor);
	if (!may_browse(op, event->place))
		view->place = (struct queue_ref){0};
	if (!may_browse(op, event->to))
		view->to = (struct queue_ref){0};
	return view->place.name.length || view->to.name.length;
}
