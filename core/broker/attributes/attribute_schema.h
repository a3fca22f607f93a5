/*
 * A table that describes a struct whose members operators set by name. Any thread.
 * Validation, storage, REST, the command line and the reference page all read the table.
 */
#pragma once

#include "base/status.h"
#include "message/property.h"

/* The value of a numeric attribute that is null. */
#define NO_LIMIT INT64_C(-1)

/*
 * A real is held as a double, a name or text as an array of char, and a number, boolean or choice
 * as an int64_t.
 */
enum attribute_type {
	ATTRIBUTE_REAL,
	ATTRIBUTE_INTEGER,
	ATTRIBUTE_BYTES, /* an integer that may be typed with a unit */
	ATTRIBUTE_BOOLEAN,
	ATTRIBUTE_CHOICE,
	ATTRIBUTE_FORWARDS, /* a borrowed slice: properties that give each target's selector */
	ATTRIBUTE_NAME,
	ATTRIBUTE_TEXT, /* of up to `highest` bytes */
};

extern const char *const attribute_type_names[];

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is the tables'
struct attribute {
	const char *name;
	size_t offset;
	enum attribute_type type;
	bool nullable;
	bool null_is_off; /* and not the absence of a limit */
	int64_t lowest;
	int64_t highest;
	const char *const *choices;
	const char *default_text;
	const char *help;
	bool secret; /* it can be set, and is never shown */
};

/*
 * The described struct starts with a uint64_t that has a bit for each attribute that was set
 * explicitly: its "own" attributes.
 */
struct schema {
	const struct attribute *table;
	size_t count;                                             /* at most 64 */
	bool (*check)(const void *values, struct status *status); /* refuses contradictions */
};

/* Sets every attribute to its default. */
void schema_init(const struct schema *schema, void *values);

struct value attribute_get(const struct attribute *attribute, const void *values);

/* Encodes the own attributes as a list of properties. */
void schema_encode(const struct schema *schema, const void *values, struct buffer *out);

/* Whether both have the same own attributes. */
bool schema_equal(const struct schema *schema, const void *values, const void *other);

bool schema_is_own(const struct schema *schema, const struct attribute *attribute,
		   const void *values);

/*
 * Sets the attributes in a list of properties. Each value has the attribute's type, or is a string
 * that spells one. Null or -1 means none, or the default if the attribute is not nullable. The
 * property `inherit` lists, with commas, attributes that are to stop being own attributes.
 */
bool schema_set(const struct schema *schema, void *values, struct slice properties,
		struct status *status);

/* As schema_set(), and then runs the schema's `check`. */
bool schema_apply(const struct schema *schema, void *values, struct slice properties,
		  struct status *status);
