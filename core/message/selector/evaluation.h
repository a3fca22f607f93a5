/*
 * The state of evaluating one selector on one message. Loop thread. Private to this folder. A value
 * that would overdraw one of the budgets is unknown.
 */
#pragma once

#include "message/envelope.h"
#include "message/selector/program.h"

struct evaluation {
	const struct envelope *envelope;
	bool converts_strings;
	size_t regex_steps_left;
	size_t bytes_left;             /* for `built` */
	ARRAY_OF(struct buffer) built; /* the strings and lists that were computed */
};

/* evaluate.c */

/* Applies a comparison operator. */
struct value evaluation_compare(const struct evaluation *evaluation, enum operation operation,
				struct value a, struct value b);

/* functions.c */

/* Applies a step for which is_function() holds. */
struct value evaluation_call(struct evaluation *evaluation, const struct selector_step *step,
			     const struct value *operands);

/* Joins a string and the text of another value. */
struct value evaluation_concatenate(struct evaluation *evaluation, struct slice text,
				    struct value other);

/* The value of an identifier: a header or a property. */
struct value evaluation_look_up(struct evaluation *evaluation, struct slice name);

void evaluation_free(struct evaluation *evaluation);
