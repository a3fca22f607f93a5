/*
 * The LIKE operator: `%` matches any run of characters, and `_` matches one. Any thread.
 */

#include "base/text.h"
#include "message/selector/program.h"

enum element {
	ELEMENT_END,
	ELEMENT_CHARACTER,
	ELEMENT_ANY_ONE,
	ELEMENT_ANY_RUN,
};

/* Takes one character off the text. An invalid byte counts as a character. */
static struct slice take_character(struct slice *text)
{
	uint32_t point;
	size_t length = text_character(*text, &point);
	struct slice character = slice_prefix(*text, MAX(length, 1));

	*text = slice_skip(*text, character.length);
	return character;
}

static enum element take_element(struct slice *pattern, struct slice escape,
				 struct slice *character)
{
	*character = take_character(pattern);
	if (!character->length)
		return ELEMENT_END;
	if (slice_equal(*character, escape)) {
		struct slice rest = *pattern;
		struct slice next = take_character(&rest);

		/* As in ActiveMQ, before any other character it is no escape. */
		if (slice_is(next, "%") || slice_is(next, "_") || slice_equal(next, escape)) {
			*character = next;
			*pattern = rest;
			return ELEMENT_CHARACTER;
		}
	}
	if (character->data[0] == '%')
		return ELEMENT_ANY_RUN;
	return character->data[0] == '_' ? ELEMENT_ANY_ONE : ELEMENT_CHARACTER;
}

/*
 * On a mismatch, only the latest `%` takes one more character, since backtracking further never
 * helps. So no pattern takes exponential time.
 */
bool like_matches(struct slice text, struct slice pattern, struct slice escape)
{
	struct slice pattern_after_run = {0};
	struct slice text_after_run = {0};

	for (;;) {
		struct slice wanted;
		enum element element = take_element(&pattern, escape, &wanted);

		if (element == ELEMENT_ANY_RUN) {
			if (!pattern.length)
				return true;
			pattern_after_run = pattern;
			text_after_run = text;
			continue;
		}
		struct slice found = take_character(&text);

		if (!found.length)
			return element == ELEMENT_END;
		if (element == ELEMENT_ANY_ONE || slice_equal(found, wanted))
			continue;
		if (!pattern_after_run.length)
			return false;
		take_character(&text_after_run);
		pattern = pattern_after_run;
		text = text_after_run;
	}
}
