/*
 * The id by which duplicate detection recognises a send that is repeated. Any thread.
 */
#pragma once

#include "base/buffer.h"
#include "message/name.h"

/* Names a send. A key that is used once is a producer with the single number 0. */
struct send_id {
	struct slice producer;
	uint64_t number;
};

/* Builds a producer's name from a user's, so that no user can make another's sends look old. */
struct send_id send_id_of_user(struct buffer *name, struct slice user, struct send_id send_id);

/* Builds the sequence of an Idempotency-Key, which counts for one protocol and one address. */
struct send_id send_id_of_key(struct buffer *name, const char *protocol, struct address address,
			      struct slice key);
