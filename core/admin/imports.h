/*
 * Imports messages with what they have been through. Loop thread.
 *
 * They are held in memory and then sent together, all or none. Only an import `in_batches` sends
 * as it goes, and so has no limit on its size.
 */
#pragma once

#include "admin/admin.h"

/* The asker fills in the first part. */
struct import {
	struct admin_call *call;
	struct place place;
	bool dry_run;
	bool in_batches;

	uint64_t imported; /* in a dry run, would be */

	ARRAY_OF(struct message *) messages;
	ARRAY_OF(struct past) pasts;
	size_t bytes;
};

/* Refuses what is wrong with the target, before any message is read. */
bool import_begin(const struct import *import, struct status *status);

/* Takes its own reference to the message. `trail` names places that need not exist. */
bool import_add(struct import *import, struct message *message, struct trail *trail,
		struct past past, struct status *status);

/* Whether a batch is due. Once it is sent, await the call's request before adding more. */
bool import_has_batch(const struct import *import);

/* Sends what has been added, and answers the call's request once that is durable. */
void import_send(struct import *import);

/* Drops what has not been sent. Harmless if it never began. */
void import_free(struct import *import);
