/*
 * What ActiveMQ adds to the selectors of JMS: functions, the joining of strings, and headers that
 * name a destination. Loop thread.
 *
 * A list is an integer: the index in `built` of its members, encoded as properties without names.
 * The parser admits a list only where one is expected.
 */
#include "message/selector/evaluation.h"
#include "message/selector/regex.h"

static const struct value unknown = {.type = VALUE_NULL};

void evaluation_free(struct evaluation *evaluation)
{
	array_each(buffer, &evaluation->built)
		buffer_free(buffer);
	array_free(&evaluation->built);
}

/* The buffer is valid until the next call, and its bytes until the evaluation ends. */
static struct buffer *start_building(struct evaluation *evaluation)
{
	array_push(&evaluation->built, (struct buffer){0});
	return &evaluation->built.items[evaluation->built.count - 1];
}

static bool spend_bytes(struct evaluation *evaluation, size_t bytes)
{
	bool fits = bytes < evaluation->bytes_left;

	evaluation->bytes_left = fits ? evaluation->bytes_left - bytes : 0;
	return fits;
}

static struct value finish_string(struct evaluation *evaluation, const struct buffer *string)
{
	return spend_bytes(evaluation, string->length) ? value_string(buffer_slice(string))
						       : unknown;
}

struct value evaluation_concatenate(struct evaluation *evaluation, struct slice text,
				    struct value other)
{
	if (other.type == VALUE_NULL || !evaluation->bytes_left)
		return unknown;
	struct buffer *joined = start_building(evaluation);

	buffer_add(joined, text);
	value_add_text(joined, other);
	return finish_string(evaluation, joined);
}

static struct value qualified_name(struct evaluation *evaluation, struct address address)
{
	static const char *const schemes[2][2] = {{"queue://", "topic://"},
						  {"temp-queue://", "temp-topic://"}};

	return evaluation_concatenate(evaluation,
				      slice_of(schemes[address.temporary][address.type]),
				      value_string(address.name));
}

struct value evaluation_look_up(struct evaluation *evaluation, struct slice name)
{
	const struct envelope *envelope = evaluation->envelope;
	struct address address = {0};

	if (slice_equal(name, SLICE("JMSReplyTo"))) {
		address = envelope->message->headers.reply_to;
	} else if (slice_equal(name, SLICE("JMSDestination"))) {
		address = envelope_original_destination(envelope);
		if (!address.name.length)
			address = envelope->destination;
	}
	return address.name.length ? qualified_name(evaluation, address)
				   : envelope_value(envelope, name);
}

static struct value search(struct evaluation *evaluation, const struct regex *regex,
			   struct value subject)
{
	if (subject.type == VALUE_NULL)
		return value_boolean(false);
	if (subject.type != VALUE_STRING)
		subject = evaluation_concatenate(evaluation, SLICE(""), subject);
	if (subject.type != VALUE_STRING)
		return unknown;
	enum regex_result result = regex_find(regex, subject.text, false, &(struct regex_span){0},
					      &evaluation->regex_steps_left);

	return result == REGEX_FAILED ? unknown : value_boolean(result == REGEX_MATCHED);
}

static struct value replace(struct evaluation *evaluation, const struct regex *regex,
			    struct value subject, struct value with)
{
	if (subject.type != VALUE_STRING || with.type != VALUE_STRING)
		return unknown;
	struct regex_replacement replacement = {.text = with.text,
						.max_result_bytes = evaluation->bytes_left};
	struct buffer *result = start_building(evaluation);

	if (regex_replace(result, regex, subject.text, replacement, &evaluation->regex_steps_left))
		return finish_string(evaluation, result);
	/* The attempt may have filled all the room, which must not be spent twice. */
	evaluation->bytes_left = 0;
	return unknown;
}

static struct value start_list(struct evaluation *evaluation)
{
	start_building(evaluation);
	return value_long((int64_t)evaluation->built.count - 1);
}

static struct value append(struct evaluation *evaluation, struct value list, struct value member)
{
	if (list.type == VALUE_NULL || !evaluation->bytes_left)
		return unknown;
	struct buffer *members = &evaluation->built.items[list.integer];
	size_t before = members->length;

	properties_add(members, SLICE(""), member);
	return spend_bytes(evaluation, members->length - before) ? list : unknown;
}

/* As Java's String.split(): a positive limit bounds the parts, and 0 drops empty last ones. */
static struct value split(struct evaluation *evaluation, const struct regex *regex,
			  struct value subject, struct value limit)
{
	if (subject.type != VALUE_STRING || !value_is_integer(limit))
		return unknown;
	struct value list = start_list(evaluation);
	struct buffer *members = &evaluation->built.items[list.integer];
	struct regex_span separator = {0};
	enum regex_result result = REGEX_MATCHED;
	size_t kept_bytes = 0;

	for (int64_t count = 1; result == REGEX_MATCHED; count++) {
		size_t start = separator.end;

		result = count == limit.integer
				 ? REGEX_UNMATCHED
				 : regex_find(regex, subject.text, separator.start == start,
					      &separator, &evaluation->regex_steps_left);

		size_t end = result == REGEX_MATCHED ? separator.start : subject.text.length;
		struct slice part = slice_skip(slice_prefix(subject.text, end), start);

		list = append(evaluation, list, value_string(part));
		if (part.length || limit.integer || !subject.text.length)
			kept_bytes = members->length;
	}
	members->length = kept_bytes;
	return result == REGEX_FAILED ? unknown : list;
}

static struct value contains(const struct evaluation *evaluation, struct value list,
			     struct value wanted)
{
	if (list.type == VALUE_NULL)
		return unknown;
	struct reader members = reader_of(buffer_slice(&evaluation->built.items[list.integer]));

	for (struct property member; properties_next(&members, &member);) {
		struct value equal = evaluation_compare(evaluation, OP_EQUAL, member.value, wanted);

		if (equal.type == VALUE_BOOLEAN && equal.integer)
			return equal;
	}
	return value_boolean(false);
}

struct value evaluation_call(struct evaluation *evaluation, const struct selector_step *step,
			     const struct value *operands)
{
	switch (step->operation) {
	case OP_REGEX:
		return search(evaluation, step->regex, operands[0]);
	case OP_REPLACE:
		return replace(evaluation, step->regex, operands[0], operands[1]);
	case OP_SPLIT:
		return split(evaluation, step->regex, operands[0], operands[1]);
	case OP_EMPTY_LIST:
		return start_list(evaluation);
	case OP_APPEND:
		return append(evaluation, operands[0], operands[1]);
	default:
		return contains(evaluation, operands[0], operands[1]);
	}
}
