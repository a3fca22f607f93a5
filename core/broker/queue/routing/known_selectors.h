/*
 * The selectors by which a `selector_aware` queue chooses among a topic's copies. Loop thread.
 *
 * They are stored with the queue and outlive their consumers, so that a consumer which is away
 * misses nothing, and so that every node of a cluster knows them.
 */
#pragma once

#include "base/array.h"
#include "message/selector/selector.h"

struct destination;
struct queue;

/* The zero value takes every message. */
struct known_selectors {
	ARRAY_OF(struct selector *) all; /* oldest first */
	bool has_unselective; /* when the queue last had consumers, one had no selector */
	bool is_incomplete;   /* there was no room for a selector */
};

void known_selectors_free(struct destination *destination);
bool known_selectors_match(const struct known_selectors *known, const struct envelope *envelope);

/* Call when the queue's consumers or attributes have changed. */
void known_selectors_review(struct queue *queue);

void known_selectors_encode(const struct known_selectors *known, struct buffer *out);
void known_selectors_decode(struct destination *destination, struct slice bytes);
