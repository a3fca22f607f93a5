/* Parsing and evaluation of JMS selectors. */
#include "message/selector/selector.h"

#include <fnmatch.h>

#include "base/limits.h"
#include "support/unit.h"

enum truth {
	IS_FALSE,
	IS_TRUE,
	IS_UNKNOWN
};

static struct message *sample_message(const char *text)
{
	struct buffer properties = {0};
	struct status status;

	properties_add(&properties, SLICE("text"), value_string(slice_of(text)));
	properties_add(&properties, SLICE("digit"), value_string(SLICE("2")));
	properties_add(&properties, SLICE("n"), (struct value){.type = VALUE_INT, .integer = 7});
	properties_add(&properties, SLICE("big"), value_long(INT64_MAX));
	properties_add(&properties, SLICE("half"), value_double(0.5));
	properties_add(&properties, SLICE("yes"), value_boolean(true));
	properties_add(&properties, SLICE("$地域_1"), value_string(SLICE("東")));
	struct headers headers = {.persistent = true,
				  .correlation_id = SLICE("c"),
				  .properties = buffer_slice(&properties)};
	struct message *message = message_create(&headers, SLICE(""), 1234, &status);

	buffer_free(&properties);
	return message;
}

static bool matches(const char *text, struct message *message)
{
	const struct entry entry = {.priority = 6};
	struct selector *selector;
	struct envelope envelope;
	struct status status;

	if (!selector_parse(slice_of(text), &selector, &status))
		fail_msg("%s: %s", text, status.detail);
	envelope_init(&envelope, &entry, message, (struct address){0});
	bool result = selector_matches(selector, &envelope);

	selector_free(selector);
	return result;
}

/* A selector is unknown exactly if neither it nor its negation matches. */
static enum truth truth_of(const char *text, struct message *message)
{
	struct buffer negated = {0};

	buffer_printf(&negated, "NOT (%s)", text);
	bool is_false = matches(buffer_string(&negated), message);

	buffer_free(&negated);
	if (matches(text, message))
		return IS_TRUE;
	return is_false ? IS_FALSE : IS_UNKNOWN;
}

static void assert_all(const char *const *selectors, enum truth expected)
{
	struct message *message = sample_message("it's 50%");

	for (; *selectors; selectors++)
		if (truth_of(*selectors, message) != expected)
			fail_msg("%s", *selectors);
	message_release(message);
}

TEST(selectors_that_are_true)
{
	static const char *const selectors[] = {
		"text = 'it''s 50%'",
		"n = 7 and n <> 8 AnD n < 8 AND n <= 7 AND n > 6 AND n >= 7",
		"n = 7.0 AND n = 7. AND n = 0.7E1 AND n = 70e-1 AND half = .5 AND half = 0.5f",
		"n = 0x7 AND n + 1 = 010 AND n = 7L",
		"1 + 2 * 3 = n AND (1 + 2) * 3 = 9 AND 10 - 2 - 1 = n AND - -n = +7",
		"n / 2 = 3 AND n / 2.0 = 3.5",
		"big = 9223372036854775807 AND big > 9223372036854775806",
		"big + 1 = -9223372036854775808",
		"n BETWEEN 7 AND 7 AND n NOT BETWEEN 8 AND 9 AND n BETWEEN half AND 2 * 4",
		"digit IN ('1', '2') AND digit NOT IN ('3')",
		"text LIKE 'it_s%' AND text NOT LIKE 'IT%' AND text LIKE '%50!%' ESCAPE '!'",
		"$地域_1 LIKE '_'",
		"missing IS NULL AND n IS NOT NULL AND N IS NULL",
		"yes AND yes = TRUE AND yes <> false AND NOT NOT yes",
		"TRUE OR FALSE AND FALSE",
		"NOT n = 8",
		"missing = 1 OR TRUE",
		"JMSPriority = 6 AND JMSDeliveryMode = 'PERSISTENT' AND JMSTimestamp = 1234",
		"JMSCorrelationID = 'c' AND JMSType IS NULL AND JMSXDeliveryCount = 1",
		"half + 1 = 1.5 AND half - 1 = -.5 AND half * 4 = 2 AND n / -1 = -7",
		"n = 7F AND n = 7d AND n = 7l AND n = 0.07e+2 AND 0xe+1 = 15",
		"-9223372036854775808 < n AND 0x8000000000000000 < n",
		"JMSExpiration = 0 AND NOT JMSRedelivered",
		"text NOT LIKE 'it!_s%' ESCAPE '!' AND text NOT LIKE '%!!' ESCAPE '!'",
		"n\t=\r\n7\f",
		NULL,
	};

	assert_all(selectors, IS_TRUE);
}

TEST(selectors_that_are_false)
{
	static const char *const selectors[] = {
		"text = 'IT''S 50%'", "n BETWEEN 8 AND 6",   "missing = 1 AND FALSE",
		"text LIKE 'it'",     "missing IS NOT NULL", NULL,
	};

	assert_all(selectors, IS_FALSE);
}

TEST(selectors_follow_three_valued_logic)
{
	static const char *const selectors[] = {
		"missing",
		"NOT missing",
		"missing = missing",
		"missing <> 1",
		"missing + 1 > 0",
		"missing IN ('a')",
		"n IN ('7')",
		"n NOT IN ('a', 'b')",
		"yes NOT IN ('true')",
		"missing NOT LIKE 'a'",
		"missing BETWEEN 1 AND 2",
		"missing = 1 AND TRUE",
		"missing = 1 OR FALSE",
		"n / 0 = 1",
		"1 + missing > 0",
		"1 = missing",
		NULL,
	};

	assert_all(selectors, IS_UNKNOWN);
}

TEST(selector_never_converts_between_a_string_and_a_number)
{
	struct message *message = sample_message("");

	assert_false(
		matches("digit = 2 OR digit > 1 OR digit <> 3 OR n = '7' OR yes = 1", message));
	message_release(message);
}

TEST(selectors_may_use_activemqs_additions)
{
	static const char *const selectors[] = {
		"n % 4 = 3 AND 7.5 % 2 = 1.5 AND -9223372036854775808 % -1 = 0",
		"digit + '!' + n = '2!7' AND 'a' + yes = 'atrue'",
		"n = /* seven */ 7 -- and no other\n",
		"n--1 = 8\n",
		"digit < text",
		"text LIKE '%50%%' ESCAPE '%' AND text LIKE 'it''s%' ESCAPE 't'",
		"xpath IS NULL AND REGEX IS NULL AND JMSReplyTo IS NULL",
		"REGEX('^it.s \\d+%$', text) AND REGEX('7', n) AND NOT REGEX('.*', missing)",
		"REGEX('^.$', $地域_1)",
		"REPLACE(text, '(\\d)(\\d)', '$2\\$$1') = 'it''s 0$5%'",
		"REPLACE(digit, '2', '') = ''",
		"INLIST(MAKELIST('a', 6 + 1), n) AND NOT INLIST(MAKELIST('7', missing), n)",
		"INLIST(SPLIT('1, 2', ', *'), digit) AND INLIST(SPLIT('123', ''), digit)",
		"INLIST(SPLIT('a,b,c', ',', 2), 'b,c') AND INLIST(SPLIT(',a', ','), '')",
		"NOT INLIST(SPLIT('a,,', ','), '') AND INLIST(SPLIT('a,,', ',', -1), '')",
		NULL,
	};

	assert_all(selectors, IS_TRUE);
}

TEST(selector_converts_strings_after_the_prefix)
{
	struct message *message = sample_message("TRUE");

	assert_true(matches("convert_string_expressions:digit = 2 AND 1.5 < digit AND n = '7' AND "
			    "digit * 2 = 4 AND text = TRUE AND digit = FALSE AND text <> 1",
			    message));
	assert_false(matches("convert_string_expressions:text > 0 OR text <= 0 OR digit = '2.0'",
			     message));
	message_release(message);
}

TEST(selector_from_stomp_is_shown_as_it_was_given)
{
	struct buffer text = {0};
	struct selector *from_stomp;
	struct selector *plain;
	struct status status;

	selector_add_from_stomp(&text, SLICE("n > 3"));
	assert_true(selector_parse(buffer_slice(&text), &from_stomp, &status));
	assert_true(selector_parse(SLICE("n > 3"), &plain, &status));

	assert_true(slice_is(selector_given_text(from_stomp), "n > 3"));
	assert_true(selector_converts_strings(from_stomp) && !selector_converts_strings(plain));
	assert_true(selector_same_condition(from_stomp, plain));
	selector_free(from_stomp);
	selector_free(plain);
	buffer_free(&text);
}

TEST(selector_that_overdraws_a_budget_is_unknown)
{
	static const char *const selectors[] = {
		"REGEX('^(a+)+$', text)",
		"REGEX('a*a*a*a*a*[bc]', text)",
		"REPLACE(REPLACE(REPLACE(text, '.', text), 'a+', text+text), '.', text+text) = ''",
	};
	char text[302] = "";

	memset(text, 'a', 300);
	text[300] = '!';

	struct message *message = sample_message(text);

	for (size_t i = 0; i < COUNT_OF(selectors); i++)
		assert_int_equal(truth_of(selectors[i], message), IS_UNKNOWN);
	message_release(message);
}

/* Builds `before`, `count` times `repeated`, and `after`. */
static char *repeat_between(const char *before, const char *repeated, size_t count,
			    const char *after)
{
	struct buffer text = {0};

	buffer_add_string(&text, before);
	for (size_t i = 0; i < count; i++)
		buffer_add_string(&text, repeated);
	buffer_add_string(&text, after);
	return buffer_string(&text);
}

static enum truth truth_with_text(char *selector, char *text)
{
	struct message *message = sample_message(text);
	enum truth truth = truth_of(selector, message);

	message_release(message);
	free(selector);
	free(text);
	return truth;
}

TEST(long_replacement_is_paid_for_at_each_match)
{
	assert_int_equal(
		truth_with_text(repeat_between("REPLACE('", "a", 1000, "', '', text) <> ''"),
				repeat_between("", "$0", 10000, "")),
		IS_UNKNOWN);
}

TEST(long_character_class_is_paid_for_at_each_step)
{
	assert_int_equal(
		truth_with_text(repeat_between("REGEX('[", "\u0100", 240, "]*+[xy]', text)"),
				repeat_between("", "\u0100", 1000, "")),
		IS_UNKNOWN);
}

TEST(bad_selector_is_refused_with_its_position)
{
	static const struct {
		const char *text;
		unsigned position;
	} cases[] = {
		{"a =", 4},
		{"a = 'open", 5},
		{"a == 1", 4},
		{"(a = 1", 7},
		{"a = 1)", 6},
		{"地域 = #", 6},
		{"a IN ()", 7},
		{"a LIKE b", 8},
		{"a BETWEEN 1", 12},
		{"a IS 1", 6},
		{"AND = 1", 1},
		{"a = 99999999999999999999", 5},
		{"a LIKE 'x' ESCAPE 'ab'", 19},
		{"a LIKE 'x' ESCAPE 1", 19},
		{"XPATH '/a'", 1},
		{"REGEX(a, b)", 7},
		{"REGEX('(', b)", 7},
		{"REGEX('a')", 10},
		{"INLIST(a, b)", 8},
		{"MAKELIST(1) = a", 1},
		{"convert_string_expressions:a =", 31},
		{"a = 9223372036854775808", 5},
		{"a = 9223372036854775809", 5},
		{"a = 1e999", 5},
		{"a = 1.5x", 5},
		{"a = 1.5ff", 5},
		{"a = 1x", 5},
		{"a = 1LL", 5},
		{"a = .", 5},
		{"a = \"b\"", 5},
		{"a != 1", 3},
		{"a = \u2018b\u2019", 5},
		{"a =\u3000b", 4},
		{"a =\u00a0b", 4},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct selector *selector;
		struct status status = {0};

		if (selector_parse(slice_of(cases[i].text), &selector, &status) ||
		    status.code != STATUS_BAD_SELECTOR || status.position != cases[i].position)
			fail_msg("%s: %u %s", cases[i].text, status.position, status.detail);
	}
}

TEST(selector_of_the_wrong_type_is_refused)
{
	static const char *const texts[] = {"1 + 1",       "'a'",   "a AND 1",    "NOT 'a'",
					    "'a' * 1 = 2", "a + 1", "1 + 'a' = b"};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct selector *selector;
		struct status status;

		if (selector_parse(slice_of(texts[i]), &selector, &status))
			fail_msg("%s", texts[i]);
	}
}

TEST(selector_may_be_long_where_it_is_not_deep)
{
	struct message *message = sample_message("");
	struct buffer text = {0};

	while (text.length < LIMIT_SELECTOR_BYTES - 20)
		buffer_add_string(&text, "n = 1 OR ");
	buffer_add_string(&text, "n = 7");

	assert_true(matches(buffer_string(&text), message));
	buffer_free(&text);
	message_release(message);
}

TEST(selector_like_agrees_with_the_c_librarys_globs)
{
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		char like[] = "text LIKE '......'";
		char glob[7] = "";
		char text[9] = "";

		for (size_t i = 0; i < 6; i++) {
			uint64_t pick = dice_roll(&seed, 5);

			like[11 + i] = "ab%%_"[pick];
			glob[i] = "ab**?"[pick];
		}
		for (uint64_t i = dice_roll(&seed, sizeof(text)); i-- > 0;)
			text[i] = "ab"[dice_roll(&seed, 2)];
		struct message *message = sample_message(text);

		assert_int_equal(matches(like, message), fnmatch(glob, text, 0) == 0);
		message_release(message);
	}
}

TEST(any_run_of_tokens_is_refused_or_evaluated_without_a_fault)
{
	static const char *const tokens[] = {
		"(", ")", "n",   "text", "yes", "big",  "1",  "-",    "*",       "/",  "+",    "0",
		"=", "<", "AND", "OR",   "NOT", "'a%'", "IN", "LIKE", "BETWEEN", "IS", "NULL", ",",
	};
	struct message *message = sample_message("a");
	unsigned parsed = 0;
	uint64_t seed = 2;

	for (int round = 0; round < 30000; round++) {
		struct buffer text = {0};
		struct selector *selector;
		struct status status;

		for (uint64_t left = 1 + dice_roll(&seed, 7); left; left--)
			buffer_printf(&text, "%s ", tokens[dice_roll(&seed, COUNT_OF(tokens))]);
		if (selector_parse(buffer_slice(&text), &selector, &status)) {
			parsed++;
			selector_free(selector);
			truth_of(buffer_string(&text), message);
		} else {
			assert_in_range(status.position, 1, text.length + 1);
		}
		buffer_free(&text);
	}
	assert_true(parsed > 500);
	message_release(message);
}

TEST(selector_requires_a_string_only_if_nothing_else_can_match)
{
	static const struct {
		const char *text;
		bool required;
	} cases[] = {
		{.text = "id = 'a'", .required = true},
		{.text = "'a' = id", .required = true},
		{.text = "n IN ('x', 'y') AND (id = 'a' AND n LIKE 'x')", .required = true},
		{.text = "id = 'a' OR n = 1"},
		{.text = "NOT id = 'a'"},
		{.text = "id <> 'a'"},
		{.text = "id = 7"},
		{.text = "id = other"},
		{.text = "other = 'a'"},
		{.text = "(id = 'a') = FALSE"},
		{.text = "(n IN ('a')) = id"},
		{.text = ""},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct selector *selector;
		struct status status;
		struct slice text;

		assert_true(selector_parse(slice_of(cases[i].text), &selector, &status));
		assert_int_equal(selector_requires(selector, SLICE("id"), &text),
				 cases[i].required);
		if (cases[i].required)
			assert_slice(text, "a");
		selector_free(selector);
	}
}
