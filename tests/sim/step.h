/*
 * One step of the model: what it expected, beside what the broker holds now. For the model's files.
 */
#pragma once

#include "sim/model.h"

/* What has happened to one item in the step. */
struct transition {
	const struct observed_entry *entry; /* NULL if the item is gone */
	struct item was;
	bool is_new;  /* a send has just made it */
	bool arrived; /* it has joined the tail of its place */
};

struct step {
	struct model *model;
	const struct observation *observation;
	ARRAY_OF(struct transition) transitions;             /* one for each of the model's items */
	ARRAY_OF(const struct observed_entry *) new_entries; /* that no item stands for yet */
	unsigned depths_before[PLACE_COUNT];
	place_set lossy;               /* where a new copy may have come and gone within the step */
	unsigned sent_to[PLACE_COUNT]; /* at most */
	unsigned moved_to[PLACE_COUNT]; /* by a job, or as dead letters */
};

/* arrivals.c: makes an item of each newcomer. They must be exactly the copies that are due. */
void step_match_sends(struct step *step);

/* Whether the rules have the first of two sends land before the second. */
bool sends_are_ordered(const struct model *model, unsigned first, unsigned second);

/* idle.c: follows which destinations exist, before the items change and then after. */
void step_follow_destinations(struct step *step);
void step_note_use(const struct step *step);

/* delivery.c */
void step_end_groups(const struct step *step);
