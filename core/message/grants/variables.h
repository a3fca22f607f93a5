/*
 * The variables ${user} and ${client_id} in the pattern of a grant. Any thread.
 *
 * A variable becomes exactly one literal part of a name, and no two values become the same part.
 * The part is the value with a slash for each dot, which is what MQTT's mapping of names makes of a
 * topic level. A value that has no such part makes its grant match nothing.
 */
#pragma once

#include "base/limits.h"
#include "base/slice.h"
#include "base/status.h"

enum grant_variable {
	GRANT_USER,
	GRANT_CLIENT_ID,
	GRANT_VARIABLE_COUNT,
};

extern const char *const grant_variable_names[];

struct grant_values {
	struct slice of[GRANT_VARIABLE_COUNT];
};

/* Room for the longest pattern that can match a name: all of the name, and then `.>`. */
struct expanded_pattern {
	char bytes[LIMIT_NAME_BYTES + sizeof(".>") - 1];
};

/* Returns a bit for each enum grant_variable that is a whole part of the pattern. */
unsigned grant_variables_in(struct slice pattern);

/*
 * Refuses an unknown variable, and one inside a part. This is for new grants only: in a stored
 * grant, such text is literal.
 */
bool grant_variables_check(struct slice pattern, struct status *status);

/* Whether the value can stand for a variable without being read as a wildcard or another value. */
bool grant_value_is_usable(struct slice value);

/*
 * Returns the pattern with its variables replaced, in `storage`. Its `data` is NULL if it matches
 * nothing, because a value is not usable or the result is longer than any name.
 */
struct slice grant_variables_expand(struct slice pattern, const struct grant_values *values,
				    struct expanded_pattern *storage);
