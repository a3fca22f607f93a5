/*
 * One step of the model: its previous state beside a new observation. Private to the model's files.
 */
#pragma once

#include "sim/model.h"

/* What has happened to one item in the step. */
struct transition {
	const struct observed_entry *entry; /* NULL if the item is gone */
	struct item was;
	bool is_new;  /* a send has just made it */
	bool arrived; /* it has joined the tail of its queue */
};

struct step {
	struct model *model;
	const struct observation *observation;
	ARRAY_OF(struct transition) transitions;             /* one for each of the model's items */
	ARRAY_OF(const struct observed_entry *) new_entries; /* those that have no item yet */
	unsigned depths_before[PLACE_COUNT];
	place_set lossy;               /* where a new copy may have come and gone within the step */
	unsigned sent_to[PLACE_COUNT]; /* an upper bound on the new copies */
	unsigned moved_to[PLACE_COUNT]; /* by a job, or as dead letters */
	size_t old_item_count;
};

/* returns.c */

/* Makes an item of each new entry that the running job has restored or replayed. */
void step_match_returns(struct step *step);
void model_trash(struct model *model, const struct item *item);

/* Call when the queue goes. Its trashed items can then no longer return to their old positions. */
void model_lose_queue(struct model *model, enum sim_place place);

/* arrivals.c: makes an item of each new entry. They must be exactly the copies that are due. */
void step_match_sends(struct step *step);

/* idle.c: call the first before the items change, and the second afterwards. */
void step_follow_destinations(struct step *step);
void step_note_use(const struct step *step);

/* delivery.c: frees each ended group from its consumer, once none of its messages is out. */
void step_end_groups(const struct step *step);
