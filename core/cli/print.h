/*
 * The API's answers as text for people. Controls are spelled out, so that a name or a body cannot
 * steer the terminal.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

struct table_column {
	const char *heading; /* NULL ends a list of them */
	const char *field;   /* may have one dot, as in "counts.ready"; one in _ms is a duration */
	bool numeric;
};

/* A value on one line. A place reads as `queue orders`, and null as a dash. */
void print_add_value(struct buffer *out, json_t *value);

/* A page's items in aligned columns, or the sentence if it has none. */
void print_table(json_t *page, const struct table_column *columns, const char *if_empty);

/* An object's fields, one to a line. */
void print_fields(json_t *object);

/* Indented. */
void print_json(json_t *value);
