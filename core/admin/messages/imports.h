/*
 * Imports messages with what they have been through. Loop thread.
 *
 * They are held in memory and then sent together, all or none. Only an import `in_batches` sends
 * as it goes, and so has no limit on its size.
 */
#pragma once

#include "admin/messages/import_progress.h"
#include "admin/operation/admin_op.h"
#include "broker/ingress/enqueue.h"
#include "broker/ingress/eviction.h"

/* The asker fills in the first part. */
struct import {
	struct admin_op *op;
	struct queue_ref ref;
	bool dry_run;
	bool in_batches;
	struct import_progress progress; /* the asker keeps what it says of lines up to date */

	bool is_unfinished; /* it has sent a batch, and the audit trail lacks its end */
	struct eviction_observer eviction_observer;
	id_set evicted_shared_ids; /* so that a message that several queues evict counts once */

	ARRAY_OF(struct message *) messages;
	ARRAY_OF(struct import_state) import_states;
	size_t bytes;
};

/* Decodes stored progress. It is void if its destination has been deleted, even if made again. */
struct import_progress import_restore_progress(const struct broker *broker, struct queue_ref ref,
					       struct slice stored);

/* Refuses what is wrong with the target, before any message is read. */
bool import_begin(const struct import *import, struct status *status);

/* Takes its own reference to the message. `trail` names places that need not exist. */
bool import_add(struct import *import, struct message *message, struct provenance *provenance,
		struct import_state imported, struct status *status);

/* Whether a batch is due. Once it is sent, await its commit before adding more. */
bool import_has_batch(const struct import *import);

/* Sends what has been added. The asker then stores the progress, and awaits the commit. */
bool import_send(struct import *import, bool is_last, struct status *status);

/* Drops what has not been sent, and records how far it came if it did not finish. */
void import_stop(struct import *import);

/* Stops it first. Harmless if it never began. */
void import_free(struct import *import);
