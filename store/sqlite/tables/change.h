/*
 * What passes from the commit log to the tables: decoded changes, and the key of their commit.
 * Plain data, for any thread.
 */
#pragma once

#include "broker/ports/store_port.h"

/* Identifies a commit. The table `commits` holds the key of the last one that was applied. */
struct commit_key {
	uint64_t salt;   /* random for each run of the broker */
	uint64_t number; /* rises by one with each commit, across runs */
};

/* A `struct change` as it is read back from the commit log. Its slices are borrowed. */
struct stored_change {
	enum change_kind kind;
	uint64_t id; /* of the message, entry or record */
	enum record_kind record_kind;
	uint64_t stream;  /* of a page */
	uint32_t durable; /* with the next two, as in `struct message_refs` */
	uint32_t transient;
	bool sole;
	struct slice bytes; /* an entry's fields, a record's bytes, or a message's head */
	int64_t body_checksum;
	uint64_t body_offset; /* in the segment */
	struct slice body;    /* only the length is set until the body is read */
};

static inline struct record stored_change_key(const struct stored_change *change)
{
	return (struct record){
		.kind = change->record_kind, .id = change->id, .stream = change->stream};
}
