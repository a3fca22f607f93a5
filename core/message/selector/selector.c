/*
 * A selector's text, its prefix and its memory. Loop thread.
 */
#include "message/selector/selector.h"

#include "base/text.h"
#include "message/selector/program.h"
#include "message/selector/regex.h"

#define CONVERSION_PREFIX "convert_string_expressions:"

/* The comment tells a prefix that the broker added from one that a client wrote. */
#define STOMP_PREFIX CONVERSION_PREFIX "/*STOMP*/"

void selector_add_from_stomp(struct buffer *out, struct slice given)
{
	struct slice rest = given;

	if (slice_trim(given).length && !slice_take_prefix(&rest, CONVERSION_PREFIX))
		buffer_add_string(out, STOMP_PREFIX);
	buffer_add(out, given);
}

static struct slice as_given(struct slice text)
{
	slice_take_prefix(&text, STOMP_PREFIX);
	return text;
}

static struct slice condition_of(struct slice text)
{
	text = as_given(text);
	slice_take_prefix(&text, CONVERSION_PREFIX);
	return text;
}

bool selector_parse(struct slice text, struct selector **selector, struct status *status)
{
	*selector = NULL;
	if (as_given(text).length > LIMIT_SELECTOR_BYTES)
		return status_fail(status, STATUS_BAD_SELECTOR,
				   "The selector has %zu bytes, and the limit is %d; shorten it.",
				   as_given(text).length, LIMIT_SELECTOR_BYTES);
	if (!text_is_utf8(text))
		return status_fail(status, STATUS_BAD_SELECTOR,
				   "The selector is not UTF-8; send it in that encoding.");
	if (!slice_trim(condition_of(text)).length)
		return true;

	struct selector *parsed = memory_zeroed(1, sizeof(*parsed) + 2 * text.length);

	slice_copy(parsed->data, text);
	parsed->text = (struct slice){parsed->data, text.length};
	parsed->condition = condition_of(parsed->text);
	if (!selector_compile(parsed, status)) {
		selector_free(parsed);
		return false;
	}
	*selector = parsed;
	return true;
}

size_t selector_footprint_bytes(const struct selector *selector)
{
	return selector ? sizeof(*selector) + 2 * selector->text.length + selector->regex_bytes +
				  selector->steps.capacity * sizeof(*selector->steps.items)
			: 0;
}

void selector_free(struct selector *selector)
{
	if (!selector)
		return;
	array_each(step, &selector->steps)
		regex_free(step->regex);
	array_free(&selector->steps);
	free(selector);
}

struct slice selector_text(const struct selector *selector)
{
	return selector ? selector->text : (struct slice){0};
}

struct slice selector_given_text(const struct selector *selector)
{
	return as_given(selector_text(selector));
}

bool selector_converts_strings(const struct selector *selector)
{
	return selector && selector->condition.length < selector->text.length;
}

bool selector_same_condition(const struct selector *a, const struct selector *b)
{
	return slice_equal(condition_of(selector_text(a)), condition_of(selector_text(b)));
}
