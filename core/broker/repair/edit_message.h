/*
 * Edit and resend: replaces the message of a waiting entry. Loop thread. An edit is atomic, and is
 * refused if the entry has changed since it was read.
 */
#pragma once

#include "broker/queue/queue.h"

struct message_edit {
	/* The entry as the editor read it. */
	uint64_t position;
	uint64_t entry_id;
	uint64_t message_id;

	struct message *message;
	bool retry; /* also return a dead letter to the queue where it failed */
};

/* The entry keeps its id and, unless it is retried, its position. Its failures are reset. */
bool queue_edit_message(struct queue *queue, const struct message_edit *edit, struct blob *actor,
			struct status *status);
