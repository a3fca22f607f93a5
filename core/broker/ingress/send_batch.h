/*
 * Sends for a caller without a session, such as the REST service or a bridge. Loop thread.
 * A batch is enqueued whole or not at all, and is refused where a session's send would be parked.
 */
#pragma once

#include "broker/ingress/enqueue.h"
#include "message/send_id.h"

struct send_batch {
	struct address address;
	bool is_literal; /* see destination_may_create() */
	struct message *const *messages;
	size_t count;
	struct blob *actor;                       /* who sends, for the trace */
	const struct import_state *import_states; /* one for each message, or NULL */
	struct send_id send_id; /* a batch that repeats an earlier one's gets that batch's ids */
	uint64_t *ids;          /* output: the id of each message */
	struct eviction_observer *eviction_observer; /* may be NULL */
};

/* False if the batch is refused. The caller awaits the journal before it confirms the sends. */
bool send_batch_apply(struct broker *broker, const struct send_batch *batch, struct status *status);
