/*
 * Deletes a destination or a subscription, and previews what that would destroy. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"

struct deletion_options {
	/*
	 * Needed for a destination that holds messages, and for a subscription that has consumers.
	 */
	bool force;
	bool permanent; /* keep nothing in the trash */
	/* The deletion is refused if it would destroy more than these counts. */
	uint64_t expected_messages;
	uint64_t expected_subscriptions;
};

/* What a deletion would destroy. The names are valid until the broker next changes. */
struct deletion_preview {
	uint64_t messages;      /* including those sent in open transactions */
	uint64_t subscriptions; /* a topic's durable subscriptions */
	size_t named;
	const char *names[LIMIT_NAMED_SUBSCRIPTIONS]; /* of the first `named` subscriptions */
};

/* Makes the checks of admin_delete_destination() and fills in `preview`, but changes nothing. */
bool admin_preview_deletion(const struct admin_op *op, struct queue_ref ref,
			    const struct deletion_options *options,
			    struct deletion_preview *preview, struct status *status);

/* Deletes the destination or subscription that `ref` names, and cancels its consumers. */
void admin_delete_destination(struct admin_op *op, struct queue_ref ref,
			      const struct deletion_options *options);

/* Call just before an operator's deletion of the queue; see deleted_queue_announce(). */
void admin_announce_deletion(const struct admin_op *op, struct queue *queue, bool permanent);
