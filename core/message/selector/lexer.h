/*
 * Splits a selector into tokens. Loop thread. Private to this folder.
 */
#pragma once

#include "base/status.h"
#include "message/property.h"

enum token_kind {
	/* In the order of the lexer's table of spellings. */
	TOKEN_NOT_EQUAL,
	TOKEN_LESS_OR_EQUAL,
	TOKEN_GREATER_OR_EQUAL,
	TOKEN_EQUAL,
	TOKEN_LESS,
	TOKEN_GREATER,
	TOKEN_PLUS,
	TOKEN_MINUS,
	TOKEN_TIMES,
	TOKEN_DIVIDE,
	TOKEN_REMAINDER,
	TOKEN_OPEN,
	TOKEN_CLOSE,
	TOKEN_COMMA,
	TOKEN_AND,
	TOKEN_OR,
	TOKEN_NOT,
	TOKEN_BETWEEN,
	TOKEN_IN,
	TOKEN_LIKE,
	TOKEN_ESCAPE,
	TOKEN_IS,
	TOKEN_NULL,
	TOKEN_TRUE,
	TOKEN_FALSE,

	TOKEN_IDENTIFIER,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_END,
};

struct selector_token {
	enum token_kind kind;
	struct slice text;
	struct value value; /* of a number or a string */
};

/* The first error sticks: from then on the token is TOKEN_END. */
struct lexer {
	struct slice text;
	struct selector_token token;
	char *strings; /* where the next literal goes, unquoted; has room for all of `text` */
	struct status *status;
	bool failed;
};

/* Reads the next token. Before the first call, set `token.text` to the empty slice at which reading
 * starts. */
void lexer_advance(struct lexer *lexer);

/* Reports a syntax error at `at`, which points into the selector's text. */
void lexer_fail(struct lexer *lexer, const char *at, const char *fault);
