#include "base/status.h"
#include "base/template.h"
#include "support/unit.h"

static void assert_template(const struct status *status, const char *expected)
{
	struct buffer text = {0};

	template_add_text(&text, slice_of(status->detail), &status->spans);
	assert_string_equal(buffer_string(&text), expected);
	buffer_free(&text);
}

static struct slice argument(const struct status *status, size_t index)
{
	return template_argument(slice_of(status->detail), &status->spans, index);
}

TEST(template_has_a_blank_for_each_conversion_and_none_for_a_percent_sign)
{
	struct status status;

	status_set(&status, STATUS_INVALID, "%s%.*s is 5%% of %zu, U+%04X", "", 2, "abc",
		   (size_t)70, 10U);

	assert_template(&status, "{1}{2} is 5% of {3}, U+{4}");
	assert_true(slice_is(argument(&status, 0), ""));
	assert_true(slice_is(argument(&status, 1), "ab"));
	assert_true(slice_is(argument(&status, 2), "70"));
	assert_true(slice_is(argument(&status, 3), "000A"));
}

TEST(arguments_of_a_sentence_that_is_cut_short_stay_within_it)
{
	struct status status;

	status_set(&status, STATUS_INVALID, "A %2000s and %s.", "b", "c");
	assert_template(&status, "A {1}");
	status_prefix(&status, "Line %d: ", 7);

	assert_template(&status, "Line {1}: {2}");
	assert_int_equal(status.spans.items[1].end, STATUS_DETAIL_BYTES - 1);
}

TEST(stored_spans_are_read_back_only_if_they_fit_their_sentence)
{
	struct status status;
	struct argument_spans spans;
	struct buffer stored = {0};

	status_set(&status, STATUS_INVALID, "Job %d ended", 12);
	template_encode_spans(&stored, &status.spans);

	assert_true(template_decode_spans(buffer_slice(&stored), slice_of(status.detail), &spans));
	assert_true(slice_is(template_argument(slice_of(status.detail), &spans, 0), "12"));
	assert_false(template_decode_spans(buffer_slice(&stored), SLICE("Job"), &spans));
	assert_false(template_decode_spans(SLICE(""), slice_of(status.detail), &spans));
	buffer_free(&stored);
}
