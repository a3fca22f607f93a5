/*
 * Looks a word up in a list of keywords, and suggests the keyword that a typo meant. Any thread. A
 * list of keywords ends with NULL, and letter case is ignored.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

/* Returns the word's index in the list, or -1. */
int keywords_find(const char *const *words, struct slice word);

/*
 * As keywords_find(), but an unknown word fails with a sentence that starts with `what` and lists
 * the choices.
 */
bool keywords_choose(const char *const *words, struct slice word, const char *what, int *index,
		     struct status *status);

/* Appends the keywords as "a, b or c". */
void keywords_add_choices(struct buffer *out, const char *const *words);

/*
 * Takes the next word, trimmed, off a comma-separated list, skipping blank items. False at the end
 * of the list.
 */
bool keywords_next(struct slice *list, struct slice *word);

/*
 * Finds the candidate that is the fewest edits from `typed`. Set only that member, pass each
 * candidate to nearest_consider(), and then read `word`.
 */
struct nearest {
	struct slice typed;
	const char *word;
	size_t distance;
};

void nearest_consider(struct nearest *nearest, const char *candidate);
