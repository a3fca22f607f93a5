/*
 * Parses a selector by recursive descent, with one function for each level of precedence. Loop
 * thread. Each function returns its expression's type, so that `'a' + 1` is refused here instead of
 * matching nothing.
 */

#include "base/text.h"
#include "message/selector/lexer.h"
#include "message/selector/program.h"
#include "message/selector/selector.h"

enum expression_type {
	TYPE_IDENTIFIER, /* its type is known only when it is evaluated */
	TYPE_CONDITION,
	TYPE_NUMBER,
	TYPE_STRING,
};

struct expression {
	enum expression_type type;
	const char *start;
};

struct parser {
	struct lexer lexer;
	struct selector *selector;
	unsigned nesting;
};

typedef struct expression parse_fn(struct parser *parser);

/* The left-associative operators of one level of precedence. */
struct precedence_level {
	parse_fn *parse_operand;
	enum expression_type type;
	enum token_kind tokens[2];
	enum operation operations[2];
};

static parse_fn parse_or;

static const char *here(const struct parser *parser)
{
	return parser->lexer.token.text.data;
}

static bool take(struct parser *parser, enum token_kind kind)
{
	if (parser->lexer.token.kind != kind)
		return false;
	lexer_advance(&parser->lexer);
	return true;
}

static struct selector_token expect(struct parser *parser, enum token_kind kind, const char *fault)
{
	struct selector_token token = parser->lexer.token;

	if (take(parser, kind))
		return token;
	lexer_fail(&parser->lexer, here(parser), fault);
	return (struct selector_token){.kind = TOKEN_END, .text = token.text};
}

static void require(struct parser *parser, struct expression expression, enum expression_type type)
{
	static const char *const faults[] = {
		[TYPE_IDENTIFIER] = "expected the name of a property or header",
		[TYPE_CONDITION] = "expected a condition, such as region = 'east'",
		[TYPE_NUMBER] = "expected a number; strings and conditions take only = and <>",
	};

	if (expression.type != type && expression.type != TYPE_IDENTIFIER)
		lexer_fail(&parser->lexer, expression.start, faults[type]);
}

static void emit_step(struct parser *parser, struct selector_step step)
{
	array_push(&parser->selector->steps, step);
}

static void emit(struct parser *parser, enum operation operation)
{
	emit_step(parser, (struct selector_step){.operation = operation});
}

static void emit_literal(struct parser *parser, struct value value)
{
	emit_step(parser, (struct selector_step){.operation = OP_LITERAL, .value = value});
}

/* Every recursion passes through here, which bounds the C stack and the evaluator's. */
static struct expression parse_nested(struct parser *parser, parse_fn *parse)
{
	struct expression expression = {TYPE_IDENTIFIER, here(parser)};

	if (++parser->nesting <= LIMIT_SELECTOR_NESTING)
		expression = parse(parser);
	else
		lexer_fail(&parser->lexer, here(parser),
			   "it nests deeper than 32 levels; flatten it");
	parser->nesting--;
	return expression;
}

_Static_assert(LIMIT_SELECTOR_NESTING == 32 && LIMIT_LIKE_PATTERN_BYTES == 512,
	       "the refusals name these limits");

static bool is_two_to_the_63(struct selector_token token)
{
	return token.kind == TOKEN_NUMBER && token.value.type == VALUE_LONG &&
	       token.value.integer == INT64_MIN && token.text.data[0] != '0';
}

static struct expression parse_primary(struct parser *parser)
{
	struct selector_token token = parser->lexer.token;
	enum expression_type type = TYPE_IDENTIFIER;

	if (is_two_to_the_63(token)) {
		lexer_fail(&parser->lexer, here(parser), "this number is out of range");
	} else if (take(parser, TOKEN_OPEN)) {
		type = parse_nested(parser, parse_or).type;
		expect(parser, TOKEN_CLOSE, "expected an operator or a closing bracket");
	} else if (take(parser, TOKEN_IDENTIFIER)) {
		emit_step(parser, (struct selector_step){.operation = OP_IDENTIFIER,
							 .value = value_string(token.text)});
	} else if (take(parser, TOKEN_TRUE) || take(parser, TOKEN_FALSE)) {
		type = TYPE_CONDITION;
		emit_literal(parser, value_boolean(token.kind == TOKEN_TRUE));
	} else if (take(parser, TOKEN_NUMBER) || take(parser, TOKEN_STRING)) {
		type = token.kind == TOKEN_NUMBER ? TYPE_NUMBER : TYPE_STRING;
		emit_literal(parser, token.value);
	} else if (token.kind == TOKEN_NULL) {
		lexer_fail(&parser->lexer, here(parser), "write IS NULL or IS NOT NULL");
	} else {
		lexer_fail(&parser->lexer, here(parser),
			   "expected a name, a number, or a string in single quotes");
	}
	return (struct expression){type, token.text.data};
}

static struct expression parse_signed(struct parser *parser)
{
	struct expression result = {TYPE_NUMBER, here(parser)};
	bool negative = take(parser, TOKEN_MINUS);

	if (!negative && !take(parser, TOKEN_PLUS))
		return parse_primary(parser);
	if (negative && is_two_to_the_63(parser->lexer.token)) {
		lexer_advance(&parser->lexer);
		emit_literal(parser, value_long(INT64_MIN));
		return result;
	}
	require(parser, parse_nested(parser, parse_signed), TYPE_NUMBER);
	emit(parser, OP_NEGATE);
	/* Compile unary plus as two negations: a number stays, and all else becomes unknown. */
	if (!negative)
		emit(parser, OP_NEGATE);
	return result;
}

static struct expression parse_level(struct parser *parser, const struct precedence_level *level)
{
	struct expression left = level->parse_operand(parser);

	for (;;) {
		size_t which = parser->lexer.token.kind == level->tokens[1];

		if (!take(parser, level->tokens[which]))
			return left;
		require(parser, left, level->type);
		require(parser, level->parse_operand(parser), level->type);
		emit(parser, level->operations[which]);
		left.type = level->type;
	}
}

static struct expression parse_product(struct parser *parser)
{
	static const struct precedence_level level = {
		.parse_operand = parse_signed,
		.type = TYPE_NUMBER,
		.tokens = {TOKEN_TIMES, TOKEN_DIVIDE},
		.operations = {OP_MULTIPLY, OP_DIVIDE},
	};

	return parse_level(parser, &level);
}

static struct expression parse_sum(struct parser *parser)
{
	static const struct precedence_level level = {
		.parse_operand = parse_product,
		.type = TYPE_NUMBER,
		.tokens = {TOKEN_PLUS, TOKEN_MINUS},
		.operations = {OP_ADD, OP_SUBTRACT},
	};

	return parse_level(parser, &level);
}

static void parse_between(struct parser *parser, bool negated)
{
	require(parser, parse_sum(parser), TYPE_NUMBER);
	expect(parser, TOKEN_AND, "expected the AND of BETWEEN");
	require(parser, parse_sum(parser), TYPE_NUMBER);
	emit(parser, negated ? OP_NOT_BETWEEN : OP_BETWEEN);
}

static void parse_in(struct parser *parser)
{
	size_t step = parser->selector->steps.count;

	emit(parser, OP_IN);
	expect(parser, TOKEN_OPEN, "IN takes a list in brackets, such as ('a', 'b')");
	do {
		emit_literal(
			parser,
			expect(parser, TOKEN_STRING, "IN takes strings in single quotes").value);
		parser->selector->steps.items[step].choices++;
	} while (take(parser, TOKEN_COMMA));
	expect(parser, TOKEN_CLOSE, "expected a comma or a closing bracket");
}

static void parse_like(struct parser *parser)
{
	struct selector_token pattern =
		expect(parser, TOKEN_STRING, "LIKE takes a pattern in single quotes");
	struct selector_step step = {.operation = OP_LIKE, .value = pattern.value};

	if (take(parser, TOKEN_ESCAPE)) {
		const char *fault = "ESCAPE takes one character in single quotes";
		struct selector_token escape = expect(parser, TOKEN_STRING, fault);

		if (escape.kind == TOKEN_STRING && text_count_characters(escape.value.text) == 1)
			step.escape = escape.value.text;
		else
			lexer_fail(&parser->lexer, escape.text.data, fault);
	}
	if (parser->lexer.failed)
		return;
	if (step.value.text.length > LIMIT_LIKE_PATTERN_BYTES)
		lexer_fail(&parser->lexer, pattern.text.data,
			   "this pattern is longer than 512 bytes; shorten it");
	else if (!like_is_well_formed(step.value.text, step.escape))
		lexer_fail(&parser->lexer, pattern.text.data,
			   "the escape character must stand before %, _ or itself");
	emit_step(parser, step);
}

static bool parse_comparison(struct parser *parser, struct expression left)
{
	static const enum operation operations[] = {
		[TOKEN_EQUAL] = OP_EQUAL,     [TOKEN_NOT_EQUAL] = OP_NOT_EQUAL,
		[TOKEN_LESS] = OP_LESS,       [TOKEN_LESS_OR_EQUAL] = OP_LESS_OR_EQUAL,
		[TOKEN_GREATER] = OP_GREATER, [TOKEN_GREATER_OR_EQUAL] = OP_GREATER_OR_EQUAL,
	};
	enum token_kind kind = parser->lexer.token.kind;

	if (kind >= COUNT_OF(operations))
		return false;
	lexer_advance(&parser->lexer);

	struct expression right = parse_sum(parser);

	if (kind != TOKEN_EQUAL && kind != TOKEN_NOT_EQUAL) {
		require(parser, left, TYPE_NUMBER);
		require(parser, right, TYPE_NUMBER);
	}
	emit(parser, operations[kind]);
	return true;
}

static struct expression parse_predicate(struct parser *parser)
{
	struct expression left = parse_sum(parser);
	struct expression result = {TYPE_CONDITION, left.start};

	if (parse_comparison(parser, left))
		return result;
	bool null_test = take(parser, TOKEN_IS);
	bool negated = take(parser, TOKEN_NOT);

	if (null_test) {
		expect(parser, TOKEN_NULL, "IS takes NULL or NOT NULL");
		emit(parser, OP_IS_NULL);
	} else if (take(parser, TOKEN_BETWEEN)) {
		require(parser, left, TYPE_NUMBER);
		parse_between(parser, negated);
		return result;
	} else if (take(parser, TOKEN_IN)) {
		parse_in(parser);
	} else if (take(parser, TOKEN_LIKE)) {
		parse_like(parser);
	} else if (negated) {
		lexer_fail(&parser->lexer, here(parser), "expected BETWEEN, IN or LIKE after NOT");
	} else {
		return left;
	}
	require(parser, left, TYPE_IDENTIFIER);
	if (negated)
		emit(parser, OP_NOT);
	return result;
}

static struct expression parse_not(struct parser *parser)
{
	struct expression result = {TYPE_CONDITION, here(parser)};

	if (!take(parser, TOKEN_NOT))
		return parse_predicate(parser);
	require(parser, parse_nested(parser, parse_not), TYPE_CONDITION);
	emit(parser, OP_NOT);
	return result;
}

static struct expression parse_and(struct parser *parser)
{
	static const struct precedence_level level = {
		.parse_operand = parse_not,
		.type = TYPE_CONDITION,
		.tokens = {TOKEN_AND, TOKEN_AND},
		.operations = {OP_AND, OP_AND},
	};

	return parse_level(parser, &level);
}

static struct expression parse_or(struct parser *parser)
{
	static const struct precedence_level level = {
		.parse_operand = parse_and,
		.type = TYPE_CONDITION,
		.tokens = {TOKEN_OR, TOKEN_OR},
		.operations = {OP_OR, OP_OR},
	};

	return parse_level(parser, &level);
}

static bool compile(struct selector *selector, struct status *status)
{
	struct parser parser = {
		.selector = selector,
		.lexer.text = selector->text,
		.lexer.token.text = slice_prefix(selector->text, 0),
		.lexer.strings = selector->data + selector->text.length,
		.lexer.status = status,
	};

	lexer_advance(&parser.lexer);

	struct expression whole = parse_or(&parser);

	expect(&parser, TOKEN_END, "expected an operator, such as AND or OR, or the end");
	require(&parser, whole, TYPE_CONDITION);
	return !parser.lexer.failed;
}

bool selector_parse(struct slice text, struct selector **selector, struct status *status)
{
	*selector = NULL;
	if (text.length > LIMIT_SELECTOR_BYTES)
		return status_fail(status, STATUS_BAD_SELECTOR,
				   "The selector has %zu bytes, and the limit is %d; shorten it.",
				   text.length, LIMIT_SELECTOR_BYTES);
	if (!text_is_utf8(text))
		return status_fail(status, STATUS_BAD_SELECTOR,
				   "The selector is not UTF-8; send it in that encoding.");
	if (!slice_trim(text).length)
		return true;

	struct selector *parsed = memory_zeroed(1, sizeof(*parsed) + 2 * text.length);

	slice_copy(parsed->data, text);
	parsed->text = (struct slice){parsed->data, text.length};
	if (!compile(parsed, status)) {
		selector_free(parsed);
		return false;
	}
	*selector = parsed;
	return true;
}

size_t selector_footprint_bytes(const struct selector *selector)
{
	return selector ? sizeof(*selector) + 2 * selector->text.length +
				  selector->steps.capacity * sizeof(*selector->steps.items)
			: 0;
}

void selector_free(struct selector *selector)
{
	if (!selector)
		return;
	array_free(&selector->steps);
	free(selector);
}

struct slice selector_text(const struct selector *selector)
{
	return selector ? selector->text : (struct slice){0};
}
