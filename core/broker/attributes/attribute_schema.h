/*
 * A struct whose members operators set by name, described by a table. Any thread.
 * Validation, storage, REST, the command line and the reference page all read that table.
 */
#pragma once

#include "base/status.h"
#include "message/property.h"

/* The value of a numeric attribute that is null. */
#define NO_LIMIT INT64_C(-1)

/* The first is kept as a double, the last two as arrays of char, and most others as int64_t. */
enum attribute_type {
	ATTRIBUTE_REAL,
	ATTRIBUTE_INTEGER,
	ATTRIBUTE_BYTES, /* an integer that may be typed with a unit */
	ATTRIBUTE_BOOLEAN,
	ATTRIBUTE_CHOICE,
	ATTRIBUTE_FORWARDS, /* a borrowed slice: properties that give each queue's selector */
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
	int64_t lowest;
	int64_t highest;
	const char *const *choices;
	const char *default_text;
	const char *help;
	bool secret; /* it can be set, and is never shown */
};

/* The struct starts with a uint64_t that has a bit for each row that was set: its "own" ones. */
struct schema {
	const struct attribute *table;
	size_t count;                                             /* up to 64 */
	bool (*check)(const void *values, struct status *status); /* refuses what contradicts */
};

/* Sets the defaults. */
void schema_init(const struct schema *schema, void *values);

struct value attribute_get(const struct attribute *attribute, const void *values);

/* The own attributes as a list of properties. */
void schema_encode(const struct schema *schema, const void *values, struct buffer *out);

/* Whether both have the same own attributes. */
bool schema_equal(const struct schema *schema, const void *values, const void *other);

bool schema_is_own(const struct schema *schema, const struct attribute *attribute,
		   const void *values);

/*
 * Sets those in a list of properties. Each is a value of the attribute's type, or a string that
 * spells one. Null, or -1, means none; where there must be a value, it restores the default. The
 * property `inherit` names attributes, with commas between, that are to be no longer its own.
 */
bool schema_set(const struct schema *schema, void *values, struct slice properties,
		struct status *status);

/* The same, and then checks the whole. */
bool schema_apply(const struct schema *schema, void *values, struct slice properties,
		  struct status *status);
