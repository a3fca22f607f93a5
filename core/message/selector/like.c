/*
 * The LIKE operator: `%` matches any run of characters, and `_` matches one. Any thread. It reads
 * each character of the text once, and never backtracks.
 */

#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "message/selector/program.h"

enum element {
	ELEMENT_END,
	ELEMENT_CHARACTER,
	ELEMENT_ANY_ONE,
	ELEMENT_ANY_RUN,
};

enum {
	WORD_BITS = 64,
	MAX_WORDS = (LIMIT_LIKE_PATTERN_BYTES + WORD_BITS - 1) / WORD_BITS,

	/* An invalid byte is numbered from here, past the last code point. */
	FIRST_INVALID = 0x110000,

	/* A character's number is looked up digit by digit, which keeps the table small. */
	DIGITS = 3,
	DIGIT_BITS = 7,
	DIGIT_VALUES = 1 << DIGIT_BITS,
};

/*
 * A Shift-And automaton for what follows the first `%` of a pattern. It is in state N if it has
 * matched N characters of that. A set of states has a bit for each, in `words` words.
 */
struct automaton {
	size_t words;
	size_t final_state;
	uint64_t looping[MAX_WORDS];        /* the states before a `%`, which no character leaves */
	uint64_t entered_by_any[MAX_WORDS]; /* the states after a `_` */

	/* For each value of each digit, the states after a character that has it. */
	uint64_t entered_by_digit[DIGITS * DIGIT_VALUES * MAX_WORDS];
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

/* Takes one character off the text, which must not be empty, and returns its number. */
static uint32_t take_number(struct slice *text)
{
	uint32_t point;
	size_t length = text_character(*text, &point);

	if (!length)
		point = FIRST_INVALID + (uint8_t)text->data[0];
	*text = slice_skip(*text, MAX(length, 1));
	return point;
}

static void add_state(uint64_t *states, size_t state)
{
	states[state / WORD_BITS] |= UINT64_C(1) << state % WORD_BITS;
}

static bool has_state(const uint64_t *states, size_t state)
{
	return states[state / WORD_BITS] >> state % WORD_BITS & 1;
}

static uint64_t *states_for_digit(struct automaton *automaton, uint32_t number, size_t digit)
{
	size_t value = (number >> digit * DIGIT_BITS) % DIGIT_VALUES;

	return &automaton->entered_by_digit[(digit * DIGIT_VALUES + value) * automaton->words];
}

static void build(struct automaton *automaton, struct slice pattern, struct slice escape)
{
	struct slice character;

	automaton->words = pattern.length / WORD_BITS + 1;
	automaton->final_state = 0;
	assert(automaton->words <= MAX_WORDS);
	memset(automaton->looping, 0, sizeof(automaton->looping));
	memset(automaton->entered_by_any, 0, sizeof(automaton->entered_by_any));
	memset(automaton->entered_by_digit, 0,
	       automaton->words * DIGITS * DIGIT_VALUES * sizeof(uint64_t));
	add_state(automaton->looping, 0);
	while (pattern.length) {
		enum element element = take_element(&pattern, escape, &character);

		if (element == ELEMENT_ANY_RUN) {
			add_state(automaton->looping, automaton->final_state);
		} else if (element == ELEMENT_ANY_ONE) {
			add_state(automaton->entered_by_any, ++automaton->final_state);
		} else {
			uint32_t number = take_number(&character);

			automaton->final_state++;
			for (size_t digit = 0; digit < DIGITS; digit++)
				add_state(states_for_digit(automaton, number, digit),
					  automaton->final_state);
		}
	}
}

static void advance(struct automaton *automaton, uint64_t *states, uint32_t number)
{
	const uint64_t *low = states_for_digit(automaton, number, 0);
	const uint64_t *middle = states_for_digit(automaton, number, 1);
	const uint64_t *high = states_for_digit(automaton, number, 2);
	uint64_t carry = 0;

	for (size_t i = 0; i < automaton->words; i++) {
		uint64_t entered = (low[i] & middle[i] & high[i]) | automaton->entered_by_any[i];
		uint64_t before = states[i];

		states[i] = ((before << 1 | carry) & entered) | (before & automaton->looping[i]);
		carry = before >> (WORD_BITS - 1);
	}
}

/* Whether the pattern matches the text from any of its characters to its end. */
static bool matches_suffix(struct slice text, struct slice pattern, struct slice escape)
{
	struct automaton automaton;
	uint64_t states[MAX_WORDS] = {1};

	build(&automaton, pattern, escape);

	bool ends_in_run = has_state(automaton.looping, automaton.final_state);

	while (text.length && !(ends_in_run && has_state(states, automaton.final_state)))
		advance(&automaton, states, take_number(&text));
	return has_state(states, automaton.final_state);
}

bool like_matches(struct slice text, struct slice pattern, struct slice escape)
{
	for (;;) {
		struct slice wanted;
		enum element element = take_element(&pattern, escape, &wanted);

		if (element == ELEMENT_ANY_RUN)
			return !pattern.length || matches_suffix(text, pattern, escape);
		struct slice found = take_character(&text);

		if (!found.length)
			return element == ELEMENT_END;
		if (element != ELEMENT_ANY_ONE && !slice_equal(found, wanted))
			return false;
	}
}
