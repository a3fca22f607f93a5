/*
 * Gets the messages of a run of entries, from the cache or else from the store. Loop thread.
 *
 * It only fetches. Entries can change or go meanwhile, so it remembers their positions, and whoever
 * asked looks each one up again.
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
	void (*done)(void *context); /* NULL once the asker has gone */
	void *context;
	bool outstanding;
	size_t bytes;

	size_t count;
	uint64_t positions[FETCH_MESSAGES];
	struct wanted_message wanted[FETCH_MESSAGES];
};

struct fetch *fetch_create(struct broker *broker, enum need need);
void fetch_add(struct fetch *fetch, const struct entry *entry);
bool fetch_is_full(const struct fetch *fetch);

/* Asks the store for what the cache lacked. If nothing, `outstanding` stays false. */
void fetch_start(struct fetch *fetch, void (*done)(void *context), void *context);

/* The entry of one result if it has been edited meanwhile, and so must be read again; else NULL. */
const struct entry *fetch_outdated(const struct fetch *fetch, size_t index,
				   const struct queue *queue);

/*
 * The entry of one result, or NULL if it has left the queue or is outdated. `*message` is NULL if
 * it is damaged, and the entry is then set aside.
 */
struct entry *fetch_result(const struct fetch *fetch, size_t index, struct queue *queue,
			   struct message **message);

/* It may be NULL, or still outstanding. */
void fetch_free(struct fetch *fetch);
