/*
 * Operations that create, configure and pause destinations and subscriptions. Loop thread.
 * `attributes` is always a property list.
 */
#pragma once

#include "admin/operation/admin_op.h"
#include "broker/queue/pause.h"

/* Creates the destination, or replaces all of its attributes. */
void admin_put_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes,
			   bool *created);

/* Sets the given attributes of an existing destination, and keeps its others. */
void admin_change_destination(struct admin_op *op, struct queue_ref ref, struct slice attributes);

/* Creates a durable subscription, or changes its selector for future messages. */
void admin_put_subscription(struct admin_op *op, struct queue_ref ref, struct slice selector,
			    bool *created);

/*
 * Adds as bytes what is configured on a destination or a subscription itself, which leaves out its
 * pause and what it inherits from policies. False if it does not exist.
 */
bool admin_add_destination_configuration(const struct admin_op *op, struct queue_ref ref,
					 struct buffer *out);

/*
 * Pauses or resumes `ref`, or the whole broker if it has no name. The command's `by` and `reason`
 * are taken from `op`.
 */
void admin_pause(struct admin_op *op, struct queue_ref ref, struct pause_command command);

/* The work of admin_put_subscription(), without auditing or completing `op`. NULL if refused. */
struct queue *durable_subscription_put(const struct admin_op *op, struct queue_ref ref,
				       struct slice selector, bool no_local, struct status *status);

/* Checks the rights that creating the destination with these attributes needs, unless it is
 * configured already. */
bool admin_may_create(const struct admin_op *op, struct queue_ref ref, struct slice attributes,
		      struct status *status);

/* Checks the syntax of a subscription's names and selector. */
bool durable_subscription_check(struct queue_ref ref, struct slice selector, struct status *status);
