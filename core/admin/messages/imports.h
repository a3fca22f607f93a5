/*
 * Imports messages with their history, such as failures and provenance. Loop thread.
 *
 * The messages are held in memory and then sent together, all or none. An import `in_batches` sends
 * as it goes instead, and so has no limit on its size.
 */
#pragma once

#include "admin/messages/import_progress.h"
#include "admin/operation/admin_op.h"
#include "broker/ingress/enqueue.h"
#include "broker/ingress/eviction.h"

/* The caller fills in the members up to `progress`, and zeroes the rest. */
struct import {
	struct admin_op *op;
	struct queue_ref ref;
	bool dry_run;
	bool in_batches;
	struct import_progress progress; /* the caller keeps the members about lines up to date */

	bool is_unfinished; /* a batch was sent, and the end is not yet audited */
	struct eviction_observer eviction_observer;
	id_set evicted_shared_ids; /* so that a message evicted from several queues counts once */

	ARRAY_OF(struct message *) messages;
	ARRAY_OF(struct import_state) import_states;
	size_t bytes;
};

/*
 * Decodes stored progress. The result is empty if a destination has been deleted since, even if it
 * was created again.
 */
struct import_progress import_restore_progress(const struct broker *broker, struct queue_ref ref,
					       struct slice stored);

/* Validates the target, before any message is read. */
bool import_begin(const struct import *import, struct status *status);

/* Retains `message`. The destinations that `provenance` names need not exist. */
bool import_add(struct import *import, struct message *message, struct provenance *provenance,
		struct import_state imported, struct status *status);

/* Whether a batch is due. After sending it, await its commit before adding more. */
bool import_has_batch(const struct import *import);

/* Sends the messages added so far. The caller then stores the progress and awaits the commit. */
bool import_send(struct import *import, bool is_last, struct status *status);

/* Drops the unsent messages. If the import is unfinished, audits how far it came. */
void import_stop(struct import *import);

/* Stops the import first. Harmless if it never began. */
void import_free(struct import *import);
