/* LIKE agrees with a plain matcher, on patterns up to the longest. */
#include "base/buffer.h"
#include "message/selector/program.h"
#include "support/unit.h"

/*
 * Patterns and texts are made of these. U+00E1 and U+4061 differ from `a` in a single digit of the
 * automaton's table, and the bytes E1 and FF are not UTF-8.
 */
static const char *const characters[] = {"a",    "b",    "\u00e1", "\u4061", "\U0001f600",
					 "\xe1", "\xff", "%",      "_",      "!"};

enum {
	FIRST_ESCAPED = 7,
	ANY_ONE = COUNT_OF(characters),
	ANY_RUN,
	LONGEST_RUN = 3,
};

/* Indexes in `characters`. A pattern can also have ANY_ONE and ANY_RUN. */
struct symbols {
	size_t count;
	size_t items[LIMIT_LIKE_PATTERN_BYTES * LONGEST_RUN];
};

/* After each symbol of the pattern, `matched[n]` says whether the first n of the text match. */
static bool reference_matches(const struct symbols *text, const struct symbols *pattern)
{
	bool matched[COUNT_OF(text->items) + 1] = {true};

	for (size_t i = 0; i < pattern->count; i++) {
		size_t wanted = pattern->items[i];

		if (wanted == ANY_RUN) {
			for (size_t n = 1; n <= text->count; n++)
				matched[n] |= matched[n - 1];
			continue;
		}
		for (size_t n = text->count; n; n--)
			matched[n] = matched[n - 1] &&
				     (wanted == ANY_ONE || wanted == text->items[n - 1]);
		matched[0] = false;
	}
	return matched[text->count];
}

/* Adds symbols until one does not fit in `bytes`. Only the first `variety` characters occur. */
static void roll_pattern(uint64_t *seed, size_t variety, size_t bytes, struct symbols *pattern,
			 struct buffer *written)
{
	uint64_t rarity = 3 + dice_roll(seed, bytes + 1);

	for (;;) {
		size_t symbol = dice_roll(seed, rarity) < 2 ? ANY_ONE + dice_roll(seed, 2)
							    : dice_roll(seed, variety);
		size_t before = written->length;

		if (symbol >= ANY_ONE)
			buffer_add_string(written, symbol == ANY_ONE ? "_" : "%");
		else
			buffer_printf(written, "%s%s", symbol >= FIRST_ESCAPED ? "!" : "",
				      characters[symbol]);
		if (written->length > bytes) {
			written->length = before;
			return;
		}
		pattern->items[pattern->count++] = symbol;
	}
}

/* Makes a text that matches, and then usually changes one character or drops the last. */
static void roll_text(uint64_t *seed, size_t variety, const struct symbols *pattern,
		      struct symbols *text)
{
	for (size_t i = 0; i < pattern->count; i++) {
		size_t symbol = pattern->items[i];

		for (uint64_t n = symbol == ANY_RUN ? dice_roll(seed, LONGEST_RUN + 1) : 1; n; n--)
			text->items[text->count++] =
				symbol < ANY_ONE ? symbol : dice_roll(seed, variety);
	}
	if (text->count && dice_roll(seed, 3))
		text->items[dice_roll(seed, text->count)] = dice_roll(seed, variety);
	else if (text->count && dice_roll(seed, 2))
		text->count--;
}

TEST(like_agrees_with_a_plain_matcher)
{
	size_t results[2] = {0};
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		size_t variety = 2 + dice_roll(&seed, COUNT_OF(characters) - 1);
		size_t bytes = dice_roll(&seed, round % 10 ? 16 : LIMIT_LIKE_PATTERN_BYTES + 1);
		struct symbols pattern = {0};
		struct symbols text = {0};
		struct buffer pattern_bytes = {0};
		struct buffer text_bytes = {0};

		roll_pattern(&seed, variety, bytes, &pattern, &pattern_bytes);
		roll_text(&seed, variety, &pattern, &text);
		for (size_t i = 0; i < text.count; i++)
			buffer_add_string(&text_bytes, characters[text.items[i]]);

		bool expected = reference_matches(&text, &pattern);

		if (like_matches(buffer_slice(&text_bytes), buffer_slice(&pattern_bytes),
				 SLICE("!")) != expected)
			fail_msg("round %d: %s", round, buffer_string(&pattern_bytes));
		results[expected]++;
		buffer_free(&pattern_bytes);
		buffer_free(&text_bytes);
	}
	assert_true(results[false] > 1000 && results[true] > 1000);
}

TEST(longest_like_pattern_finds_the_end_of_a_long_repetitive_text)
{
	static char text[60000];
	char pattern[LIMIT_LIKE_PATTERN_BYTES];
	struct slice whole = {pattern, sizeof(pattern)};

	memset(text, 'a', sizeof(text));
	memset(pattern, 'a', sizeof(pattern));
	pattern[0] = '%';
	pattern[sizeof(pattern) - 1] = text[sizeof(text) - 1] = 'b';

	assert_true(like_matches((struct slice){text, sizeof(text)}, whole, SLICE("")));
	assert_false(like_matches((struct slice){text, sizeof(text) - 1}, whole, SLICE("")));
}
