#include "broker/session/orphaned_sends.h"

#include "broker/session/flow_control.h"

/* There is no client to notify. A refused send is counted as a discard. */
static void ignore(void *context, const struct status *reason)
{
	(void)context;
	(void)reason;
}

static const struct session_events events = {.refused = ignore, .terminated = ignore};

static struct session *open_orphaned(const struct session *ending)
{
	struct session_spec spec = {.protocol = ending->client.protocol,
				    .peer = slice_of(ending->client.peer),
				    .principal = ending->principal,
				    .events = &events,
				    .declares_producers = ending->producer.declares,
				    .orphaned = true};
	struct status unused;
	struct session *session = session_open(ending->broker, &spec, &unused);

	if (!session)
		return NULL;
	array_each(id, &ending->producer.destination_ids)
		id_set_add(&session->producer.destination_ids, *id);
	return session;
}

void orphaned_sends_adopt(struct session *ending)
{
	struct session *orphaned = NULL;

	list_each(send, &ending->flow.parked_sends, struct send, in_session) {
		if (!send->wants_no_confirm)
			continue;
		if (!orphaned && !(orphaned = open_orphaned(ending)))
			return;
		flow_control_change_session(send, orphaned);
	}
	/* The orphaned session has taken over as the producer of those destinations. */
	if (orphaned)
		ending->producer.destination_ids.count = 0;
}
