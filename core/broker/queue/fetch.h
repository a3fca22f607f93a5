/*
 * Gets the messages of a run of entries, from the cache or else from the store. Loop thread.
 *
 * Entries can change or leave during the read, so a fetch remembers only their positions, and the
 * caller looks each one up again with fetch_result().
 */
#pragma once

#include "broker/queue/queue.h"

enum {
	FETCH_MESSAGES = 256,
	FETCH_BYTES = 2 * MIB,
};

struct fetch {
	struct store_read read;
	struct broker *broker;
	void (*done)(void *context); /* NULL once the caller has freed the fetch */
	void *context;
	bool outstanding;
	size_t bytes;
	size_t large_bytes; /* of large bodies, which count as output while they are being read */

	size_t count;
	uint64_t positions[FETCH_MESSAGES];
	struct wanted_message wanted[FETCH_MESSAGES];
};

struct fetch *fetch_create(struct broker *broker, enum need need);
void fetch_add(struct fetch *fetch, const struct entry *entry);
bool fetch_is_full(const struct fetch *fetch);

/*
 * Reads what the cache lacked. If it lacked nothing, `outstanding` stays false and `done` is not
 * called.
 */
void fetch_start(struct fetch *fetch, void (*done)(void *context), void *context);

/* The entry at `index` if it was edited during the read, and so must be read again; else NULL. */
const struct entry *fetch_outdated(const struct fetch *fetch, size_t index,
				   const struct queue *queue);

/*
 * The entry at `index`, or NULL if it has left the queue or was edited. If its message is damaged,
 * `*message` is NULL and the entry gets ENTRY_DAMAGED.
 */
struct entry *fetch_result(const struct fetch *fetch, size_t index, struct queue *queue,
			   struct message **message);

/* Accepts NULL. An outstanding fetch is freed when its read ends, without calling `done`. */
void fetch_free(struct fetch *fetch);
