/*
 * An actor: who did something to a message, as the trace and the archives record it. Any thread. It
 * is kept encoded, in a blob that all the events of one connection or job share.
 */
#pragma once

#include "base/blob.h"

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
