/*
 * Topics that are not worth a record or lasting memory. Loop thread.
 *
 * A topic that a send has created is *unstored* until something more happens to it, such as a
 * subscription, a pause or a change of attributes. Only the most recently used of them are kept, so
 * that operators see what is being published, while a fleet's topics cost nothing.
 */
#pragma once

#include "base/id_set.h"
#include "broker/runtime/scheduler.h"

struct broker;
struct destination;

struct spare_topics {
	struct list unstored; /* the longest unused first */
	size_t unstored_count;
	uint64_t dropped_sends; /* to those that were dropped, which the broker's totals still count
				 */
	id_set emptied_ids;
	struct task drop;
};

void spare_topics_init(struct broker *broker);
void spare_topics_free(struct broker *broker);

/* Call for an unstored topic, when it is created and at each send. */
void spare_topics_note_use(struct destination *topic);

/* Call when a topic is stored or freed. */
void spare_topics_forget(struct destination *topic);

/* Has a topic that has lost its only subscription dropped soon, unless it is in use by then. */
void spare_topics_note_emptied(const struct destination *topic);
