#include "admin/history/traces.h"

static bool may_browse(const struct admin_op *op, struct queue_ref ref)
{
	return ref.name.length && principal_may(op->principal, RIGHT_BROWSE, ref);
}

bool admin_view_event(const struct admin_op *op, const struct trace_event *event,
		      struct trace_event *view)
{
	*view = *event;
	if (!may_browse(op, event->place))
		view->place = (struct queue_ref){0};
	if (!may_browse(op, event->to))
		view->to = (struct queue_ref){0};
	return view->place.name.length || view->to.name.length;
}
