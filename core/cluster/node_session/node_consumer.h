/*
 * The consumers of a node session. Loop thread.
 * Each is the far end of one attachment of a proxy's consumer, and frames name it by that number.
 */
#pragma once

#include "cluster/node_session/node_session.h"

node_frame_handler node_consumer_subscribe;
node_frame_handler node_consumer_set_demand;
node_frame_handler node_consumer_note_last_seen;
node_frame_handler node_consumer_retract;
node_frame_handler node_consumer_unsubscribe;
node_frame_handler node_consumer_settle;
node_frame_handler node_consumer_settle_range;
node_frame_handler node_consumers_reopen_window;

/* For struct session_events. */
void node_consumer_on_deliver(void *context, const struct envelope *envelope,
			      struct delivery_info info);
void node_consumer_on_exhausted(void *context);
void node_consumer_on_cancelled(void *context, const struct status *reason);
void node_consumer_on_released(void *context, uint64_t tag);

/* Close the consumers when the session ends, and free them once it can raise no more events. */
void node_consumers_close(struct node_session *node_session);
void node_consumers_free(struct node_session *node_session);

/* The session's `service_reply` event. Replies use the same window as deliveries. */
void node_consumer_on_service_reply(void *context, struct request *request, struct address to,
				    const struct message *message);
