/*
 * Edit and resend: puts a new message in the place of one that waits, in one step. Loop thread.
 */
#pragma once

#include "broker/queue/queue.h"

struct message_edit {
	/* The entry as it was read. If it has changed since, nothing is replaced. */
	uint64_t position;
	uint64_t entry_id;
	uint64_t message_id;

	struct message *message;
	bool retry; /* a dead letter also returns to where it failed */
};

/* The entry keeps its id and, unless it is retried, its place. It has not failed yet. */
bool queue_edit_message(struct queue *queue, const struct message_edit *edit,
			struct status *status);
