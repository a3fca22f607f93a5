/*
 * Prints the API's JSON as text for people, on standard output. Main thread. Control characters are
 * escaped, so that a name or a body cannot control the terminal.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

struct table_column {
	const char *heading; /* NULL ends a list of columns */
	/* A JSON field such as "counts.ready"; one that has "_ms" is shown as a duration. */
	const char *field;
	/* Aligned to the right. */
	bool numeric;
};

/*
 * Appends a value on one line. A reference to a destination reads as `queue orders`, and a null or
 * empty value as a dash.
 */
void print_add_value(struct buffer *out, json_t *value);

/*
 * As print_add_value(), for the field of that name. Grants that are null restrict nothing and an
 * empty list of them allows nothing, so both are put in words.
 */
void print_add_named(struct buffer *out, const char *name, json_t *value);

/* Appends `before` and the value of the object's field, if it has that field. */
void print_add_field(struct buffer *out, const char *before, const json_t *object,
		     const char *name);

/* Appends a count with its noun, as in "1 message" or "2 messages". */
void print_add_count(struct buffer *out, const json_t *count, const char *noun);

/* Prints the items of a page in aligned columns, or `if_empty` if it has none. */
void print_table(json_t *page, const struct table_column *columns, const char *if_empty);

/* Prints an object's fields, one to a line. */
void print_fields(json_t *object);

/* Prints the value as indented JSON. */
void print_json(json_t *value);
