/*
 * The shapes of the API's JSON. Constant, so any thread may read them.
 *
 * Each resource declares its shapes once. The OpenAPI document, the console's TypeScript types, the
 * columns of CSV and the merging of partial results in a cluster all come from them.
 */
#pragma once

#include "broker/attributes/attribute_schema.h"

/*
 * A JSON object, or an enumeration of strings. `fields` has, with spaces between:
 *   NAME:TYPE   a field that is always present
 *   NAME~TYPE   a field that may be absent
 *   +SHAPE      all the fields of another shape
 *
 * A TYPE is string, id, time, priority, integer, number, boolean, any, or the name of a shape.
 * [] in front makes a list of it, and {} a map; ? behind admits null. A field may end in /RULE,
 * such as depth:integer/sum; see enum merge_rule.
 */
struct shape {
	const char *name;
	const char *fields;
	const struct schema *attributes; /* further optional fields, or NULL */
	const char *const *words;        /* in place of fields: the values of an enumeration */
};

/* Returns the shape with that name, or NULL. */
typedef const struct shape *shape_find_fn(struct slice name);

/* How a cluster combines the values that its nodes give for a field; see cluster/merge.h. */
enum merge_rule {
	MERGE_FIRST,  /* no rule: the first value stands */
	MERGE_SUM,    /* /sum: of numbers, or of lists of numbers that are aligned at their ends */
	MERGE_MAX,    /* /max: of integers, or of times */
	MERGE_KNOWN,  /* /known: the first value that is neither null nor false */
	MERGE_FIELDS, /* /fields: of objects, each field by its own rule */
	MERGE_CONCAT, /* /concat: of lists */
	MERGE_UNION,  /* /union: of lists of objects, leaving out those with the same keys */
	MERGE_KEY,    /* /key: the field is one of those keys */
};

struct shape_field {
	struct slice name;
	struct slice type;
	bool optional;
	enum merge_rule merge;
	const struct attribute *attribute; /* in place of a type, or NULL */
};

/* Visits the fields in their order, including those of the shapes that `shape` takes in. */
void shape_each_field(shape_find_fn *find, const struct shape *shape,
		      void (*visit)(void *context, const struct shape_field *field), void *context);

/* The type of an attribute's value, before its choices, its range and null are considered. */
struct slice shape_attribute_type(const struct attribute *attribute);
