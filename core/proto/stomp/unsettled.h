/*
 * Finds an unsettled delivery by the JMS id that its MESSAGE frame gave as `message-id`. Loop
 * thread. Private to this folder. A delivery is forgotten when the client settles it or the broker
 * takes it back, so memory follows the number that are unsettled.
 */
#pragma once

#include "base/id_map.h"
#include "base/list.h"
#include "base/name_map.h"

/* The part of the index that belongs to the connection. The zero value is empty. */
struct unsettled_index {
	struct id_map by_entry_id;
	uint64_t delivery_count;
	uint64_t highest_entry_id;
	uint8_t *seen_ids; /* a Bloom filter of all JMS ids that were delivered, or NULL */
};

/* The part that belongs to one subscription. */
struct unsettled_list {
	struct unsettled_index *index;
	bool is_cumulative;
	struct list deliveries; /* oldest first */
	struct name_map by_jms_id;
};

struct unsettled_delivery {
	struct link link;
	struct link among_duplicates;
	struct unsettled_list *list;
	struct jms_id *jms_id; /* or NULL */
	uint64_t entry_id;
	uint64_t sequence; /* its place among the connection's deliveries */
};

void unsettled_init(struct unsettled_list *list, struct unsettled_index *index, bool is_cumulative);
void unsettled_free(struct unsettled_list *list);

/* Call once all of its lists have been freed. */
void unsettled_free_index(struct unsettled_index *index);

/* Call for every delivery. `jms_id` is empty if the frame has the entry's id instead. */
void unsettled_note_delivery(struct unsettled_list *list, uint64_t entry_id, struct slice jms_id,
			     bool is_settled);

/* The oldest delivery with that id, or NULL. */
const struct unsettled_delivery *unsettled_find(const struct unsettled_list *list,
						struct slice jms_id);

/* False only if no delivery ever had that id. */
bool unsettled_may_have_seen(const struct unsettled_index *index, struct slice jms_id);

/* Forgets a delivery that the client has settled, and those that this settles with it. */
void unsettled_settle(struct unsettled_index *index, uint64_t entry_id);

/* Forgets a delivery that the subscription no longer holds. */
void unsettled_release(struct unsettled_list *list, uint64_t entry_id);
