/*
 * An actor: who did something to a message, as the trace and the archives record it. Any thread. It
 * is kept encoded, in a blob that all the events of one connection or job share.
 */
#pragma once

#include "base/blob.h"
#include "base/buffer.h"
#include "base/reader.h"

/* Each part may be empty. */
struct actor {
	struct slice user;
	struct slice client_id;
	struct slice address;
	struct slice protocol;
	struct slice bridge;
	uint64_t job_id;
};

/* The caller releases the result. */
NEVER_NULL struct blob *actor_encode(struct actor actor);

/* The result borrows from `bytes`. What is malformed is left out. */
struct actor actor_decode(struct slice bytes);

/* Stores one actor for each item of a list, in a byte if it repeats. The zero writer is empty. */
struct actor_list_writer {
	struct buffer bytes;
	const struct blob *last;
};

void actor_list_add(struct actor_list_writer *writer, const struct blob *actor);

/* Initialise `in`, and release `last` in the end. */
struct actor_list_reader {
	struct reader in;
	struct blob *last;
};

/* The next item's actor, borrowed. NULL if it has none, or the list has ended. */
struct blob *actor_list_next(struct actor_list_reader *reader);
