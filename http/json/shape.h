/*
 * The shapes of the API's JSON, and the meaning of its parameters and fields, declared once.
 * The OpenAPI document and the columns of CSV come from them. Private to http.
 *
 * A type is `string`, `id`, `time`, `priority`, `integer`, `number`, `boolean`, `any`, or the name
 * of a shape or of a list of words. `[]` in front makes a list of it and `{}` a map; `?` behind
 * admits null.
 */
#pragma once

#include "broker/attributes/attribute_schema.h"

/* Each field is NAME:TYPE, or NAME~TYPE if it may be absent. +NAME takes in another shape. */
struct shape {
	const char *name;
	const char *fields;
	const struct schema *attributes; /* further fields, or NULL */
	const char *const *words;        /* in place of fields: the values of a string */
};

extern const struct shape shape_table[]; /* a shape without a name ends it */

const struct shape *shape_find(struct slice name);

struct shape_field {
	struct slice name;
	struct slice type;
	bool optional;
	const struct attribute *attribute; /* in place of a type */
};

void shape_each_field(const struct shape *shape,
		      void (*visit)(void *context, const struct shape_field *field), void *context);

/* A parameter, or a field of a request. One name has one meaning throughout. */
struct parameter {
	const char *name;
	const char *type;
	const char *help;
};

/* It must exist. */
const struct parameter *parameter_find(struct slice name);
