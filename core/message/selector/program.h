/*
 * A parsed selector: steps in postfix order, for a stack machine. Loop thread.
 * Private to this folder.
 */
#pragma once

#include "base/array.h"
#include "base/limits.h"
#include "message/property.h"

enum operation {
	OP_LITERAL,    /* pushes `value` */
	OP_IDENTIFIER, /* pushes the header or property that `value` names */

	/* Unary operators, which replace the top of the stack. */
	OP_NOT,
	OP_NEGATE,
	OP_IS_NULL,
	OP_LIKE, /* `value` is the pattern */
	OP_IN,   /* the next `choices` steps are its literals */

	/* Binary operators. */
	OP_AND,
	OP_OR,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_OR_EQUAL,
	OP_GREATER,
	OP_GREATER_OR_EQUAL,

	/* Ternary operators. */
	OP_BETWEEN,
	OP_NOT_BETWEEN,
};

struct selector_step {
	enum operation operation;
	struct value value;
	struct slice escape; /* of OP_LIKE: one character, or none */
	size_t choices;
};

struct selector {
	struct slice text;
	ARRAY_OF(struct selector_step) steps;
	char data[]; /* the text, then its string literals unquoted */
};

enum {
	/* At each level of nesting, OR, AND, + and * can each hold an operand, and BETWEEN two. */
	SELECTOR_STACK_DEPTH = (LIMIT_SELECTOR_NESTING + 1) * 6 + 1
};

/* Whether every escape character in the pattern stands before `%`, `_` or itself. */
bool like_is_well_formed(struct slice pattern, struct slice escape);
bool like_matches(struct slice text, struct slice pattern, struct slice escape);
