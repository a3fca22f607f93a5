/*
 * x
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/queue/pause.h"

/* Destinations and subscriptions. `attributes` is a list of properties. */

/* Creates it, or replaces all of its attributes. */
void admin_put_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes,
			   bool *created);
void admin_change_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes);

/* Creates a durable subscription, or changes its selector for messages that are yet to come. */
void admin_put_subscription(struct admin_op *op, struct queue_ref ref, struct slice selector,
			    bool *created);

/* A place without a name is the whole broker. `by` and `reason` come from the call. */
void admin_pause(struct admin_op *op, struct queue_ref ref, struct pause_command order);

struct queue *durable_subscription_put(const struct admin_op *op, struct queue_ref ref,
				       struct slice selector, bool no_local, struct status *status);
bool durable_subscription_check(struct queue_ref ref, struct slice selector, struct status *status);
