/*
 * Regular expressions for the functions of a selector, by PCRE2. Loop thread. Private to this
 * folder. Matching spends a budget of steps, so no pattern takes long on any text.
 */
#pragma once

#include "base/buffer.h"

struct regex;

enum regex_result {
	REGEX_MATCHED,
	REGEX_UNMATCHED,
	REGEX_FAILED, /* the budget ran out, or the replacement is malformed */
};

/* Where a match lies in the text, in bytes. */
struct regex_span {
	size_t start;
	size_t end;
};

/* NULL if the pattern is malformed. */
struct regex *regex_compile(struct slice pattern);
void regex_free(struct regex *regex);
size_t regex_footprint_bytes(const struct regex *regex);

/*
 * Finds the first match from `span->end` on, and stores it in `span`. If `skips_empty` is set, an
 * empty match at that very position does not count.
 */
enum regex_result regex_find(const struct regex *regex, struct slice text, bool skips_empty,
			     struct regex_span *span, size_t *steps_left);

struct regex_replacement {
	struct slice text; /* as in Java: `$1` is a group, and `\$` a dollar sign */
	size_t max_result_bytes;
};

/* Adds the text with every match replaced. False if that failed. */
bool regex_replace(struct buffer *out, const struct regex *regex, struct slice text,
		   struct regex_replacement replacement, size_t *steps_left);
