#include "http/json/input.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/text.h"
#include "format/keywords.h"
#include "format/quantity.h"
#include "format/timestamp.h"

enum {
	DEFAULT_PAGE_ITEMS = 100
};

/* A parsed value takes twenty times the memory of its text, so the text is checked first. */
static bool check_limits(struct slice text, struct status *status)
{
	bool in_string = false;
	size_t values = 1;
	long depth = 0;

	for (size_t i = 0; i < text.length; i++) {
		char byte = text.data[i];

		if (in_string && byte == '\\')
			i++;
		else if (byte == '"')
			in_string = !in_string;
		if (in_string)
			continue;
		depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
		values += byte == ',' || byte == '{' || byte == '[';
		if (depth > LIMIT_JSON_NESTING)
			return status_fail(status, STATUS_INVALID,
					   "The JSON nests deeper than %d levels; send a nested "
					   "body as a string.",
					   LIMIT_JSON_NESTING);
		if (values > LIMIT_JSON_VALUES)
			return status_fail(
				status, STATUS_TOO_LARGE,
				"The JSON has more than %d values; send it in several requests.",
				LIMIT_JSON_VALUES);
	}
	return true;
}

json_t *input_parse(struct slice text, const char *what, struct status *status)
{
	json_error_t error;

	text = text_skip_bom(text);
	if (!slice_trim(text).length)
		return json_object();
	if (slice_has(slice_prefix(text, 4), '\0')) {
		status_set(status, STATUS_INVALID,
			   "The %s looks like UTF-16; write the JSON as UTF-8.", what);
		return NULL;
	}
	if (!check_limits(text, status))
		return NULL;
	json_t *value =
		json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);

	if (value)
		return value;
	char line[sizeof("line -2147483648, ")] = "";

	/* Jansson quotes the text near the error, which may be a password. */
	char *quotation = strstr(error.text, " near '");

	if (quotation && slice_contains_any_case(text, SLICE("password")))
		*quotation = '\0';
	if (slice_has(slice_trim(text), '\n'))
		snprintf(line, sizeof(line), "line %d, ", error.line);
	status_set(
		status, STATUS_INVALID,
		"The %s is not valid JSON at %scolumn %d: %s; correct it, and write it as UTF-8.",
		what, line, error.column, error.text);
	return NULL;
}

bool input_unescape(struct slice text, struct buffer *out, struct status *status)
{
	struct slice shown = text_excerpt(text);

	/* An empty result gets non-NULL data, to distinguish it from an absent one. */
	buffer_add(out, SLICE(""));
	for (size_t i = 0; i < text.length; i++) {
		if (text.data[i] != '%') {
			buffer_add_byte(out, (uint8_t)text.data[i]);
			continue;
		}
		if (i + 2 >= text.length ||
		    !buffer_add_from_hex(out, (struct slice){text.data + i + 1, 2}))
			return status_fail(
				status, STATUS_INVALID,
				"\"%.*s\" in the URL has a stray %%; write a percent sign as %%25.",
				SLICE_ARGS(shown));
		i += 2;
	}
	return text_is_utf8(buffer_slice(out)) ||
	       status_fail(status, STATUS_INVALID,
			   "\"%.*s\" in the URL is not UTF-8; encode it as that.",
			   SLICE_ARGS(shown));
}

struct input input_of(json_t *object, const char *prefix, struct status *fault)
{
	return (struct input){.object = object, .prefix = prefix, .fault = fault};
}

static bool has_failed(const struct input *input)
{
	return input->fault->code != STATUS_OK;
}

void input_fail(const struct input *input, const char *format, ...)
{
	va_list arguments;

	if (has_failed(input))
		return;
	va_start(arguments, format);
	status_vset(input->fault, STATUS_INVALID, format, arguments);
	va_end(arguments);
}

bool input_is_among(const char *name, const char *names)
{
	struct slice rest = slice_of(names);

	for (struct slice known; slice_next_part(&rest, ' ', &known);)
		if (slice_is(known, name))
			return true;
	return false;
}

void input_allow(const struct input *input, const char *names)
{
	for (void *field = json_object_iter(input->object); field;
	     field = json_object_iter_next(input->object, field)) {
		struct slice shown = text_excerpt(slice_of(json_object_iter_key(field)));

		if (!input_is_among(json_object_iter_key(field), names))
			input_fail(input, "There is no %s \"%s%.*s\" here; %s%s.",
				   input->textual ? "parameter" : "field", input->prefix,
				   SLICE_ARGS(shown), names ? "the choices are: " : "leave it out",
				   names ? names : "");
	}
}

json_t *input_value(const struct input *input, const char *name)
{
	json_t *value = json_object_get(input->object, name);

	return json_is_null(value) ? NULL : value;
}

struct slice input_slice(const json_t *value)
{
	return (struct slice){json_string_value(value), json_string_length(value)};
}

struct slice input_string(const struct input *input, const char *name)
{
	json_t *value = input_value(input, name);

	if (value && !json_is_string(value))
		input_fail(input, "%s%s must be a string.", input->prefix, name);
	return input_slice(value);
}

bool input_bool(const struct input *input, const char *name, bool fallback)
{
	json_t *value = input_value(input, name);
	bool truth = json_is_true(value);

	if (!value)
		return fallback;
	if (!json_is_boolean(value) &&
	    !(input->textual && quantity_read_bool(input_slice(value), &truth)))
		input_fail(input, "%s%s must be true or false.", input->prefix, name);
	return truth;
}

/* JSON has one kind of number, and some writers spell five as 5.0. */
static struct value number_of(const json_t *json)
{
	double real = json_real_value(json);

	if (json_is_integer(json))
		return value_long(json_integer_value(json));
	if (json_is_real(json) && real == floor(real) && fabs(real) < 0x1p53)
		return value_long((int64_t)real);
	return (struct value){.type = VALUE_NULL};
}

int64_t input_integer(const struct input *input, const char *name, int64_t lowest, int64_t highest,
		      int64_t fallback)
{
	json_t *value = input_value(input, name);
	int64_t number;

	if (!value)
		return fallback;
	if ((value_to_integer(number_of(value), &number) ||
	     (input->textual && slice_to_i64(input_slice(value), &number))) &&
	    number >= lowest && number <= highest)
		return number;
	input_fail(input, "%s%s must be a whole number from %" PRId64 " to %" PRId64 ".",
		   input->prefix, name, lowest, highest);
	return fallback;
}

static int choose(const struct input *input, const char *name, const char *const *words,
		  struct slice word)
{
	int index = 0;

	if (!has_failed(input) &&
	    !keywords_choose(words, slice_trim(word), name, &index, input->fault))
		status_prefix(input->fault, "%s", input->prefix);
	return MAX(index, 0);
}

/* An empty form field sends `?type=`, which is the same as no parameter. */
static bool is_left_blank(const struct input *input, const json_t *value)
{
	return !value || (input->textual && !json_string_length(value));
}

int input_choice(const struct input *input, const char *name, const char *const *words,
		 int fallback)
{
	if (is_left_blank(input, input_value(input, name)))
		return fallback;
	return choose(input, name, words, input_string(input, name));
}

unsigned input_excluded(const struct input *input, const char *name, const char *const *words)
{
	json_t *value = input_value(input, name);
	struct slice rest = input_slice(value);
	unsigned included = 0;

	if (is_left_blank(input, value))
		return 0;
	if (!json_is_array(value) && !json_is_string(value))
		input_fail(input, "%s%s must be a list of words.", input->prefix, name);
	for (size_t i = 0; i < json_array_size(value); i++)
		included |= 1U << choose(input, name, words, input_slice(json_array_get(value, i)));
	for (struct slice word; slice_next_part(&rest, ',', &word);)
		included |= 1U << choose(input, name, words, word);
	return ~included;
}

int64_t input_time(const struct input *input, const char *name)
{
	int64_t ms;

	if (is_left_blank(input, input_value(input, name)))
		return 0;
	/* Milliseconds since 1970. A smaller number is more likely seconds, so it is refused. */
	if (value_to_integer(input_scalar(input_value(input, name)), &ms) && ms > 10 * YEAR_MS &&
	    ms <= TIMESTAMP_MAX_MS)
		return ms;
	/* 0 would mean "absent", so an earlier time counts as 1. */
	if (timestamp_parse(input_string(input, name), &ms))
		return MAX(ms, 1);
	input_fail(input,
		   "%s%s must be a time with its zone, year first, such as 2026-01-31T09:30:00Z, "
		   "or a number of milliseconds since 1970.",
		   input->prefix, name);
	return 0;
}

struct input input_object(const struct input *input, const char *name, const char *prefix)
{
	json_t *value = input_value(input, name);

	if (value && !json_is_object(value))
		input_fail(input, "%s%s must be an object.", input->prefix, name);
	return input_of(json_is_object(value) ? value : NULL, prefix, input->fault);
}

struct value input_scalar(const json_t *json)
{
	struct value integer = value_long(json_integer_value(json));

	if (json_is_string(json))
		return value_string(input_slice(json));
	if (json_is_boolean(json))
		return value_boolean(json_is_true(json));
	if (json_is_real(json))
		return value_double(json_real_value(json));
	if (!json_is_integer(json))
		return (struct value){.type = VALUE_NULL};
	/* JMS reads an int as a long, but not a long as an int. */
	if (integer.integer >= INT32_MIN && integer.integer <= INT32_MAX)
		integer.type = VALUE_INT;
	return integer;
}

void input_properties(const struct input *input, struct buffer *properties)
{
	for (void *field = json_object_iter(input->object); field;
	     field = json_object_iter_next(input->object, field)) {
		struct slice name = slice_of(json_object_iter_key(field));
		struct slice shown = text_excerpt(name);
		const json_t *value = json_object_iter_value(field);

		if (json_is_object(value) || json_is_array(value))
			input_fail(input, "%s%.*s must be a string, a number, true, false or null.",
				   input->prefix, SLICE_ARGS(shown));
		properties_add(properties, name, input_scalar(value));
	}
}

struct queue_ref input_ref(const struct input *input, const char *name, const char *prefix)
{
	json_t *value = input_value(input, name);

	if (!value || json_is_string(value))
		return (struct queue_ref){DESTINATION_QUEUE, .name = input_slice(value)};
	struct input object = input_object(input, name, prefix);

	input_allow(&object, "type name subscription");

	struct slice subscription = input_string(&object, "subscription");
	int type = input_choice(&object, "type", destination_type_names,
				subscription.data ? DESTINATION_TOPIC : DESTINATION_QUEUE);
	struct queue_ref ref = {(enum destination_type)type, input_string(&object, "name"),
				subscription};

	if (!ref.name.length)
		input_fail(input, "%sname is missing; give the destination's name.", prefix);
	if (subscription.data && (!subscription.length || ref.type != DESTINATION_TOPIC))
		input_fail(input,
			   "%ssubscription must be the id of a subscription, and the type topic.",
			   prefix);
	return ref;
}

size_t input_page_limit(const struct input *query)
{
	return (size_t)input_integer(query, "limit", 1, LIMIT_PAGE_ITEMS, DEFAULT_PAGE_ITEMS);
}

void input_fail_cursor(const struct input *query)
{
	input_fail(query, "That cursor is not one of this list's; pass on `next` as it came.");
}

uint64_t input_id_cursor(const struct input *query, uint64_t fallback)
{
	struct slice cursor = input_string(query, "cursor");
	uint64_t id = fallback;

	if (cursor.length && !slice_to_u64(cursor, &id))
		input_fail_cursor(query);
	return id;
}

void input_pair_cursor(const struct input *query, uint64_t *first, uint64_t *second)
{
	struct slice cursor = input_string(query, "cursor");
	struct slice before;
	struct slice after;

	if (cursor.length && !(slice_cut(cursor, '.', &before, &after) &&
			       slice_to_u64(before, first) && slice_to_u64(after, second)))
		input_fail_cursor(query);
}

int64_t input_wait_ms(const struct input *query)
{
	struct slice text = input_string(query, "wait");
	char *end = NULL;
	double seconds = text.length ? strtod(text.data, &end) : 0;

	if ((!end || end == text.data + text.length) && seconds >= 0 &&
	    seconds <= LIMIT_WAIT_SECONDS)
		return (int64_t)(seconds * 1000);
	input_fail(query, "wait must be a number of seconds from 0 to %d.", LIMIT_WAIT_SECONDS);
	return 0;
}
