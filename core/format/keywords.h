/*
 * Lists of keywords: looking one up, and saying which was probably meant. Any thread.
 * A list ends with NULL. Case never matters.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

/* The word's index, or -1. */
int keywords_find(const char *const *words, struct slice word);

/* As keywords_find(), but a miss is refused with the name of `what` was read and the choices. */
bool keywords_choose(const char *const *words, struct slice word, const char *what, int *index,
		     struct status *status);

/* Adds "a, b or c". */
void keywords_add_choices(struct buffer *out, const char *const *words);

/* Takes the next word off a list with commas, without the space around it. Blank parts are passed
 * over. */
bool keywords_next(struct slice *list, struct slice *word);

/* Finds the candidate that is fewest edits from `typed`. Start with only that member set. */
struct nearest {
	struct slice typed;
	const char *word;
	size_t distance;
};

void nearest_consider(struct nearest *nearest, const char *candidate);
