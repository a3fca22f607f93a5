#include "format/keywords.h"

#include <ctype.h>

#include "base/text.h"

enum {
	COMPARED_BYTES = 64
};

int keywords_find(const char *const *words, struct slice word)
{
	for (int i = 0; words[i]; i++)
		if (slice_is_any_case(word, words[i]))
			return i;
	return -1;
}

void keywords_add_choices(struct buffer *out, const char *const *words)
{
	for (size_t i = 0; words[i]; i++) {
		if (i)
			buffer_add_string(out, words[i + 1] ? ", " : " or ");
		buffer_add_string(out, words[i]);
	}
}

bool keywords_choose(const char *const *words, struct slice word, const char *what, int *index,
		     struct status *status)
{
	struct buffer choices = {0};
	struct slice shown = text_excerpt(word);

	*index = keywords_find(words, word);
	if (*index >= 0)
		return true;
	keywords_add_choices(&choices, words);
	status_set(status, STATUS_INVALID, "%s cannot be \"%.*s\"; use %s.", what,
		   SLICE_ARGS(shown), buffer_string(&choices));
	buffer_free(&choices);
	return false;
}

/* Levenshtein distance, one row at a time. */
static size_t edit_distance(struct slice a, struct slice b)
{
	size_t row[COMPARED_BYTES + 1];

	b = slice_prefix(b, COMPARED_BYTES);
	for (size_t j = 0; j <= COMPARED_BYTES; j++)
		row[j] = j;
	for (size_t i = 0; i < MIN(a.length, COMPARED_BYTES); i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b.length; j++) {
			bool differ = tolower((uint8_t)a.data[i]) != tolower((uint8_t)b.data[j]);
			size_t substituted = diagonal + differ;
			size_t added_or_dropped = MIN(row[j], row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = MIN(substituted, added_or_dropped);
		}
	}
	return row[b.length];
}

void nearest_consider(struct nearest *nearest, const char *candidate)
{
	size_t distance = edit_distance(nearest->typed, slice_of(candidate));

	if (!nearest->word || distance < nearest->distance) {
		nearest->word = candidate;
		nearest->distance = distance;
	}
}

bool keywords_next(struct slice *list, struct slice *word)
{
	while (slice_next_part(list, ',', word)) {
		*word = slice_trim(*word);
		if (word->length)
			return true;
	}
	return false;
}
