/*
 * The id by which duplicate detection recognises a repeated send. Any thread.
 * The functions build the producer's name in `name`, which the result borrows.
 */
#pragma once

#include "base/buffer.h"
#include "message/name.h"

/* A producer and its sequence number. An idempotency key is a producer that only uses 0. */
struct send_id {
	struct slice producer;
	uint64_t number;
};

/* Scopes the id to a user, so that no user can make another's sends look like duplicates. */
struct send_id send_id_of_user(struct buffer *name, struct slice user, struct send_id send_id);

/* Builds the id for an idempotency key, which is scoped to one protocol and one address. */
struct send_id send_id_of_key(struct buffer *name, const char *protocol, struct address address,
			      struct slice key);
