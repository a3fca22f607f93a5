#include "broker/session/observer.h"

#include "broker/ingress/schedules.h"
#include "broker/session/advisories/events.h"
#include "broker/session/advisories/message_events.h"
#include "broker/session/consumer.h"
#include "broker/session/flow_control.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/stalled_subscribers.h"
#include "broker/session/temporaries.h"

static void on_created(struct destination *destination)
{
	temporaries_announce(destination, true);
	advise_destination(destination, false);
	if (destination->type == DESTINATION_QUEUE && !destination->owner_session_id)
		consumers_attach_wildcards(destination_own_queue(destination));
}

static void on_deleted(struct destination *destination)
{
	temporaries_announce(destination, false);
	advise_destination(destination, true);
}

const struct destination_observer session_observer = {
	.created = on_created,
	.attributes_changed = consumers_recheck_ack_deadlines,
	.deleting = flow_control_refuse_destination,
	.deleting_queue = consumers_cancel,
	.deleted = on_deleted,
	.deleting_backlog = mqtt_end_session,
	.undelivered = advise_undelivered,
	.fire_schedules = schedules_fire,
	.admit_parked = flow_control_admit_parked,
	.close_stalled = stalled_subscribers_close,
};
