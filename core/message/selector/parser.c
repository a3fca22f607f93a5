/*
 * Parses a selector by recursive descent, with one function for each level of precedence. Loop
 * thread. Each function returns its expression's type, so that `'a' * 2` is refused here instead of
 * matching nothing.
 */

#include "base/text.h"
#include "format/keywords.h"
#include "message/selector/lexer.h"
#include "message/selector/program.h"
#include "message/selector/regex.h"
#include "message/selector/selector.h"

enum expression_type {
	TYPE_IDENTIFIER, /* its type is known only when it is evaluated */
	TYPE_CONDITION,
	TYPE_NUMBER,
	TYPE_STRING,
	TYPE_COMPUTED, /* a number or a string */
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
	enum token_kind tokens[3];
	enum operation operations[3];
	size_t count;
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

	if (expression.type != type && expression.type != TYPE_IDENTIFIER &&
	    (expression.type != TYPE_COMPUTED || type == TYPE_CONDITION))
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

static void expect_comma(struct parser *parser)
{
	expect(parser, TOKEN_COMMA, "expected a comma and another argument");
}

static void expect_close(struct parser *parser)
{
	expect(parser, TOKEN_CLOSE, "expected an operator or a closing bracket");
}

/* Returns NULL after a failure. */
static struct regex *parse_regex(struct parser *parser)
{
	struct selector_token pattern =
		expect(parser, TOKEN_STRING, "expected a regular expression in single quotes");

	if (pattern.value.text.length > LIMIT_LIKE_PATTERN_BYTES)
		lexer_fail(&parser->lexer, pattern.text.data,
			   "this pattern is longer than 512 bytes; shorten it");
	if (parser->lexer.failed)
		return NULL;
	struct regex *regex = regex_compile(pattern.value.text);

	parser->selector->regex_bytes += regex ? regex_footprint_bytes(regex) : 0;
	if (!regex || parser->selector->regex_bytes > SELECTOR_REGEX_BYTES)
		lexer_fail(&parser->lexer, pattern.text.data,
			   "this regular expression is malformed or too complex");
	return regex;
}

static void parse_regex_arguments(struct parser *parser)
{
	struct regex *regex = parse_regex(parser);

	expect_comma(parser);
	parse_nested(parser, parse_or);
	emit_step(parser, (struct selector_step){.operation = OP_REGEX, .regex = regex});
}

/* REPLACE and SPLIT both take a string, a regular expression and a third argument. */
static void parse_rewriting_arguments(struct parser *parser, enum operation operation)
{
	parse_nested(parser, parse_or);
	expect_comma(parser);

	struct regex *regex = parse_regex(parser);

	if (operation == OP_SPLIT && parser->lexer.token.kind == TOKEN_CLOSE) {
		emit_literal(parser, value_long(0));
	} else {
		expect_comma(parser);
		parse_nested(parser, parse_or);
	}
	emit_step(parser, (struct selector_step){.operation = operation, .regex = regex});
}

static void parse_list(struct parser *parser)
{
	const char *fault = "INLIST takes MAKELIST() or SPLIT() as its first argument";
	struct slice name = expect(parser, TOKEN_IDENTIFIER, fault).text;

	if (!slice_is(name, "SPLIT") && !slice_is(name, "MAKELIST"))
		lexer_fail(&parser->lexer, name.data, fault);
	expect(parser, TOKEN_OPEN, fault);
	if (slice_is(name, "SPLIT")) {
		parse_rewriting_arguments(parser, OP_SPLIT);
	} else {
		emit(parser, OP_EMPTY_LIST);
		do {
			parse_nested(parser, parse_or);
			emit(parser, OP_APPEND);
		} while (take(parser, TOKEN_COMMA));
	}
	expect_close(parser);
}

/* Parses what follows the opening bracket of a call. */
static enum expression_type parse_call(struct parser *parser, struct slice name)
{
	enum expression_type type = TYPE_CONDITION;

	if (slice_is(name, "REGEX")) {
		parse_regex_arguments(parser);
	} else if (slice_is(name, "REPLACE")) {
		parse_rewriting_arguments(parser, OP_REPLACE);
		type = TYPE_COMPUTED;
	} else if (slice_is(name, "INLIST")) {
		parse_list(parser);
		expect_comma(parser);
		parse_nested(parser, parse_or);
		emit(parser, OP_IN_LIST);
	} else {
		lexer_fail(&parser->lexer, name.data,
			   "the functions are REGEX, REPLACE and INLIST, and within INLIST also "
			   "MAKELIST and SPLIT");
	}
	expect_close(parser);
	return type;
}

/* Parses what follows a word that is no keyword. */
static enum expression_type parse_named(struct parser *parser, struct slice name)
{
	static const char *const xml_operators[] = {"XPATH", "XQUERY", NULL};

	if (take(parser, TOKEN_OPEN))
		return parse_call(parser, name);
	if (parser->lexer.token.kind == TOKEN_STRING && keywords_find(xml_operators, name) >= 0)
		lexer_fail(&parser->lexer, name.data,
			   "Penstock does not support XPath or XQuery; select on a property");
	emit_step(parser,
		  (struct selector_step){.operation = OP_IDENTIFIER, .value = value_string(name)});
	return TYPE_IDENTIFIER;
}

static struct expression parse_primary(struct parser *parser)
{
	struct selector_token token = parser->lexer.token;
	enum expression_type type = TYPE_IDENTIFIER;

	if (is_two_to_the_63(token)) {
		lexer_fail(&parser->lexer, here(parser), "this number is out of range");
	} else if (take(parser, TOKEN_OPEN)) {
		type = parse_nested(parser, parse_or).type;
		expect_close(parser);
	} else if (take(parser, TOKEN_IDENTIFIER)) {
		type = parse_named(parser, token.text);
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
		size_t which = 0;

		while (which < level->count && !take(parser, level->tokens[which]))
			which++;
		if (which == level->count)
			return left;
		struct expression right = level->parse_operand(parser);

		emit(parser, level->operations[which]);
		/* As in ActiveMQ, + appends anything to a string. */
		if (level->operations[which] == OP_ADD && left.type != TYPE_NUMBER &&
		    left.type != TYPE_CONDITION) {
			left.type = left.type == TYPE_STRING ? TYPE_STRING : TYPE_COMPUTED;
			continue;
		}
		require(parser, left, level->type);
		require(parser, right, level->type);
		left.type = level->type;
	}
}

static struct expression parse_product(struct parser *parser)
{
	static const struct precedence_level level = {
		.parse_operand = parse_signed,
		.type = TYPE_NUMBER,
		.tokens = {TOKEN_TIMES, TOKEN_DIVIDE, TOKEN_REMAINDER},
		.operations = {OP_MULTIPLY, OP_DIVIDE, OP_REMAINDER},
		.count = 3,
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
		.count = 2,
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
		.tokens = {TOKEN_AND},
		.operations = {OP_AND},
		.count = 1,
	};

	return parse_level(parser, &level);
}

static struct expression parse_or(struct parser *parser)
{
	static const struct precedence_level level = {
		.parse_operand = parse_and,
		.type = TYPE_CONDITION,
		.tokens = {TOKEN_OR},
		.operations = {OP_OR},
		.count = 1,
	};

	return parse_level(parser, &level);
}

bool selector_compile(struct selector *selector, struct status *status)
{
	struct parser parser = {
		.selector = selector,
		.lexer.text = selector_given_text(selector),
		.lexer.token.text = slice_prefix(selector->condition, 0),
		.lexer.strings = selector->data + selector->text.length,
		.lexer.status = status,
	};

	lexer_advance(&parser.lexer);

	struct expression whole = parse_or(&parser);

	expect(&parser, TOKEN_END, "expected an operator, such as AND or OR, or the end");
	require(&parser, whole, TYPE_CONDITION);
	return !parser.lexer.failed;
}
