/*
 * Evaluates a parsed selector, with the three-valued logic of JMS. Loop thread.
 * The null value means "unknown". A comparison with a missing value is unknown, and one between
 * values of different types is false, unless the selector converts strings.
 */

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "message/selector/evaluation.h"
#include "message/selector/selector.h"

static const struct value unknown = {.type = VALUE_NULL};

static bool is_truth(struct value value, bool truth)
{
	return value.type == VALUE_BOOLEAN && value.integer == truth;
}

static bool is_number(struct value value)
{
	return value_is_integer(value) || value_is_real(value);
}

static double real_of(struct value number)
{
	return value_is_real(number) ? number.real : (double)number.integer;
}

/* Returns the number that a string spells in decimal, or else the value unchanged. */
static struct value to_number(struct value value)
{
	char digits[64] = "";
	int64_t integer;
	char *end;

	if (value.type != VALUE_STRING || !value.text.length || value.text.length >= sizeof(digits))
		return value;
	if (slice_to_i64(value.text, &integer))
		return value_long(integer);
	slice_copy(digits, value.text);

	double real = strtod(digits, &end);

	return strspn(digits, "0123456789+-.eE") == value.text.length && !*end ? value_double(real)
									       : value;
}

/* Converts a string to the type of the value that it is compared with, as ActiveMQ does. */
static struct value converted_for(struct value value, struct value other)
{
	if (value.type == VALUE_STRING && other.type == VALUE_BOOLEAN)
		return value_boolean(slice_is_any_case(value.text, "true"));
	return is_number(other) ? to_number(value) : value;
}

/* Three-valued AND if `deciding` is false, and OR if it is true. */
static struct value combine(bool deciding, struct value a, struct value b)
{
	if (is_truth(a, deciding) || is_truth(b, deciding))
		return value_boolean(deciding);
	if (is_truth(a, !deciding) && is_truth(b, !deciding))
		return value_boolean(!deciding);
	return unknown;
}

/* Overflow wraps, as in Java. */
static struct value calculate_integers(enum operation operation, int64_t a, int64_t b)
{
	if (operation == OP_ADD)
		return value_long((int64_t)((uint64_t)a + (uint64_t)b));
	if (operation == OP_SUBTRACT)
		return value_long((int64_t)((uint64_t)a - (uint64_t)b));
	if (operation == OP_REMAINDER)
		return b ? value_long(b == -1 ? 0 : a % b) : unknown;
	if (operation == OP_MULTIPLY || b == -1)
		return value_long((int64_t)((uint64_t)a * (uint64_t)b));
	return b ? value_long(a / b) : unknown;
}

static struct value calculate(struct evaluation *evaluation, enum operation operation,
			      struct value a, struct value b)
{
	if (operation == OP_ADD && a.type == VALUE_STRING)
		return evaluation_concatenate(evaluation, a.text, b);
	if (evaluation->converts_strings) {
		a = to_number(a);
		b = to_number(b);
	}
	if (!is_number(a) || !is_number(b))
		return unknown;
	if (value_is_integer(a) && value_is_integer(b))
		return calculate_integers(operation, a.integer, b.integer);
	if (operation == OP_ADD)
		return value_double(real_of(a) + real_of(b));
	if (operation == OP_SUBTRACT)
		return value_double(real_of(a) - real_of(b));
	if (operation == OP_MULTIPLY)
		return value_double(real_of(a) * real_of(b));
	if (operation == OP_REMAINDER)
		return value_double(fmod(real_of(a), real_of(b)));
	return value_double(real_of(a) / real_of(b));
}

/* The result of a comparison. All three members are false if either number is NaN. */
struct order {
	bool less;
	bool equal;
	bool greater;
};

static struct order order_numbers(struct value a, struct value b)
{
	if (value_is_integer(a) && value_is_integer(b))
		return (struct order){.less = (a.integer < b.integer),
				      .equal = (a.integer == b.integer),
				      .greater = (a.integer > b.integer)};

	double x = real_of(a);
	double y = real_of(b);

	return (struct order){.less = (x < y), .equal = (x == y), .greater = (x > y)};
}

static struct order order_strings(struct slice a, struct slice b)
{
	int sign = slice_compare(a, b);

	return (struct order){.less = (sign < 0), .equal = (sign == 0), .greater = (sign > 0)};
}

struct value evaluation_compare(const struct evaluation *evaluation, enum operation operation,
				struct value a, struct value b)
{
	bool for_equality = operation == OP_EQUAL || operation == OP_NOT_EQUAL;
	struct order order = {0};

	if (a.type == VALUE_NULL || b.type == VALUE_NULL)
		return unknown;
	if (evaluation->converts_strings) {
		a = converted_for(a, b);
		b = converted_for(b, a);
	}
	if (is_number(a) && is_number(b))
		order = order_numbers(a, b);
	else if (a.type == VALUE_STRING && b.type == VALUE_STRING)
		order = order_strings(a.text, b.text);
	else if (a.type != b.type || !for_equality)
		return value_boolean(operation == OP_NOT_EQUAL && evaluation->converts_strings);
	else if (a.type == VALUE_BOOLEAN)
		order.equal = a.integer == b.integer;
	else
		order.equal = slice_equal(a.text, b.text);

	switch (operation) {
	case OP_NOT_EQUAL:
		return value_boolean(!order.equal);
	case OP_LESS:
		return value_boolean(order.less);
	case OP_LESS_OR_EQUAL:
		return value_boolean(order.less || order.equal);
	case OP_GREATER:
		return value_boolean(order.greater);
	case OP_GREATER_OR_EQUAL:
		return value_boolean(order.greater || order.equal);
	default:
		return value_boolean(order.equal);
	}
}

static bool is_listed(const struct selector_step *in, struct slice text)
{
	for (size_t i = 1; i <= in->choices; i++)
		if (slice_equal(in[i].value.text, text))
			return true;
	return false;
}

static struct value apply_unary(struct evaluation *evaluation, const struct selector_step *step,
				struct value a)
{
	if (step->operation == OP_IS_NULL)
		return value_boolean(a.type == VALUE_NULL);
	if (step->operation == OP_NEGATE)
		return calculate(evaluation, OP_MULTIPLY, a, value_long(-1));
	if (step->operation == OP_NOT)
		return a.type == VALUE_BOOLEAN ? value_boolean(!a.integer) : unknown;
	/* JMS defines IN and LIKE only for strings. For other values, follow ActiveMQ. */
	if (step->operation == OP_IN)
		return a.type == VALUE_STRING ? value_boolean(is_listed(step, a.text)) : unknown;
	if (a.type != VALUE_STRING)
		return a.type == VALUE_NULL ? unknown : value_boolean(false);
	return value_boolean(like_matches(a.text, step->value.text, step->escape));
}

static struct value apply_binary(struct evaluation *evaluation, enum operation operation,
				 struct value a, struct value b)
{
	if (operation == OP_AND || operation == OP_OR)
		return combine(operation == OP_OR, a, b);
	return operation <= OP_REMAINDER ? calculate(evaluation, operation, a, b)
					 : evaluation_compare(evaluation, operation, a, b);
}

static struct value apply_between(const struct evaluation *evaluation, enum operation operation,
				  const struct value *operands)
{
	bool negated = operation == OP_NOT_BETWEEN;

	return combine(negated,
		       evaluation_compare(evaluation, negated ? OP_LESS : OP_GREATER_OR_EQUAL,
					  operands[0], operands[1]),
		       evaluation_compare(evaluation, negated ? OP_GREATER : OP_LESS_OR_EQUAL,
					  operands[0], operands[2]));
}

static size_t operand_count(enum operation operation)
{
	return operation >= OP_BETWEEN ? 3 : operation >= OP_AND ? 2 : operation >= OP_NOT;
}

static struct value apply(struct evaluation *evaluation, const struct selector_step *step,
			  const struct value *operands)
{
	if (is_function(step->operation))
		return evaluation_call(evaluation, step, operands);
	switch (operand_count(step->operation)) {
	case 0:
		return step->operation == OP_LITERAL
			       ? step->value
			       : evaluation_look_up(evaluation, step->value.text);
	case 1:
		return apply_unary(evaluation, step, operands[0]);
	case 2:
		return apply_binary(evaluation, step->operation, operands[0], operands[1]);
	default:
		return apply_between(evaluation, step->operation, operands);
	}
}

bool selector_matches(const struct selector *selector, const struct envelope *envelope)
{
	if (!selector)
		return true;
	struct evaluation evaluation = {
		.envelope = envelope,
		.converts_strings = selector_converts_strings(selector),
		.regex_steps_left = SELECTOR_REGEX_STEPS,
		.bytes_left = SELECTOR_BUILT_BYTES,
	};
	struct value stack[SELECTOR_STACK_DEPTH];
	size_t depth = 0;

	for (size_t i = 0; i < selector->steps.count; i += 1 + selector->steps.items[i].choices) {
		const struct selector_step *step = &selector->steps.items[i];

		assert(depth >= operand_count(step->operation) && depth < SELECTOR_STACK_DEPTH);
		depth -= operand_count(step->operation);
		stack[depth] = apply(&evaluation, step, &stack[depth]);
		depth++;
	}
	assert(depth == 1);
	evaluation_free(&evaluation);
	return is_truth(stack[0], true);
}

/* What selector_requires() knows of an operand. */
struct operand {
	const struct selector_step *last_step;
	const struct value *required; /* it is true only if the name has this value; or NULL */
};

static const struct value *compared_string(struct operand a, struct operand b, struct slice name)
{
	bool is_name = a.last_step->operation == OP_IDENTIFIER &&
		       slice_equal(a.last_step->value.text, name);
	bool is_string =
		b.last_step->operation == OP_LITERAL && b.last_step->value.type == VALUE_STRING;

	return is_name && is_string ? &b.last_step->value : NULL;
}

static const struct value *required_by(enum operation operation, struct operand a, struct operand b,
				       struct slice name)
{
	if (operation == OP_AND)
		return a.required ? a.required : b.required;
	if (operation != OP_EQUAL)
		return NULL;
	const struct value *string = compared_string(a, b, name);

	return string ? string : compared_string(b, a, name);
}

bool selector_requires(const struct selector *selector, struct slice name, struct slice *text)
{
	struct operand stack[SELECTOR_STACK_DEPTH];
	size_t depth = 0;

	if (!selector)
		return false;
	for (size_t i = 0; i < selector->steps.count; i += 1 + selector->steps.items[i].choices) {
		const struct selector_step *step = &selector->steps.items[i];
		size_t operands = operand_count(step->operation);
		struct operand result = {.last_step = step};

		assert(depth >= operands && depth < SELECTOR_STACK_DEPTH);
		depth -= operands;
		if (operands == 2)
			result.required =
				required_by(step->operation, stack[depth], stack[depth + 1], name);
		stack[depth++] = result;
	}
	assert(depth == 1);
	if (stack[0].required)
		*text = stack[0].required->text;
	return stack[0].required;
}
