/*
 * Deleting a destination or a subscription, and saying first what that would destroy. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"

struct deletion_options {
	/* A destination needs it if it holds messages, and a subscription if it has consumers. */
	bool force;
	/* It is refused if it would destroy more than these. */
	uint64_t expected_messages;
	uint64_t expected_subscriptions;
};

/* What a deletion destroys. The names are good until the broker next changes. */
struct deletion_preview {
	uint64_t messages;      /* with those that open transactions have sent */
	uint64_t subscriptions; /* the durable ones of a topic */
	size_t named;
	const char *names[LIMIT_NAMED_SUBSCRIPTIONS]; /* of the first of those */
};

/* Gives the refusals of admin_delete_destination(), and changes nothing. */
bool admin_preview_deletion(const struct admin_op *op, struct queue_ref ref,
			    const struct deletion_options *deletion,
			    struct deletion_preview *contents, struct status *status);

/* Cancels its consumers. */
void admin_delete_destination(struct admin_op *op, struct queue_ref ref,
			      const struct deletion_options *deletion);
