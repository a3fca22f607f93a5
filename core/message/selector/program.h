/*
 * A parsed selector: steps in postfix order, for a stack machine. Loop thread.
 * Private to this folder.
 */
#pragma once

#include "base/array.h"
#include "base/limits.h"
#include "base/status.h"
#include "message/property.h"

enum operation {
	OP_LITERAL,    /* pushes `value` */
	OP_IDENTIFIER, /* pushes the header or property that `value` names */
	OP_EMPTY_LIST,

	/* Unary operators, which replace the top of the stack. */
	OP_NOT,
	OP_NEGATE,
	OP_IS_NULL,
	OP_LIKE, /* `value` is the pattern */
	OP_IN,   /* the next `choices` steps are its literals */
	OP_REGEX,

	/* Binary operators. */
	OP_AND,
	OP_OR,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_OR_EQUAL,
	OP_GREATER,
	OP_GREATER_OR_EQUAL,
	OP_REPLACE, /* of a string and its replacement */
	OP_SPLIT,   /* of a string and a limit */
	OP_APPEND,  /* of a list and a new member */
	OP_IN_LIST,

	/* Ternary operators. */
	OP_BETWEEN,
	OP_NOT_BETWEEN,
};

struct selector_step {
	enum operation operation;
	struct value value;
	struct slice escape; /* of OP_LIKE: one character, or none */
	size_t choices;
	struct regex *regex; /* of OP_REGEX, OP_REPLACE and OP_SPLIT; owned */
};

static inline bool is_function(enum operation operation)
{
	return operation == OP_EMPTY_LIST || operation == OP_REGEX ||
	       (operation >= OP_REPLACE && operation <= OP_IN_LIST);
}

struct selector {
	struct slice text;
	struct slice condition; /* the text after its prefix */
	size_t regex_bytes;
	ARRAY_OF(struct selector_step) steps;
	char data[]; /* the text, then its string literals unquoted */
};

enum {
	/*
	 * At each level of nesting, OR, AND, +, * and a function can each hold an operand, and
	 * BETWEEN two.
	 */
	SELECTOR_STACK_DEPTH = (LIMIT_SELECTOR_NESTING + 1) * 7 + 1,

	/* The compiled regular expressions of one selector. */
	SELECTOR_REGEX_BYTES = 128 * KIB,

	/* The budgets for one message; see evaluation.h. */
	SELECTOR_REGEX_STEPS = 10000,
	SELECTOR_BUILT_BYTES = 96 * KIB,
};

/* Fills in the steps from the condition. */
bool selector_compile(struct selector *selector, struct status *status);

/* The pattern has at most LIMIT_LIKE_PATTERN_BYTES. */
bool like_matches(struct slice text, struct slice pattern, struct slice escape);
