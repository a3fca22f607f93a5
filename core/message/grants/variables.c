#include "message/grants/variables.h"

const char *const grant_variable_names[] = {
	[GRANT_USER] = "${user}",
	[GRANT_CLIENT_ID] = "${client_id}",
};

/* Returns GRANT_VARIABLE_COUNT if the part is not a variable. */
static enum grant_variable variable_of(struct slice part)
{
	enum grant_variable variable = 0;

	while (variable < GRANT_VARIABLE_COUNT && !slice_is(part, grant_variable_names[variable]))
		variable++;
	return variable;
}

unsigned grant_variables_in(struct slice pattern)
{
	unsigned found = 0;

	for (struct slice part; slice_next_part(&pattern, '.', &part);)
		if (variable_of(part) != GRANT_VARIABLE_COUNT)
			found |= 1U << variable_of(part);
	return found;
}

static bool check_part(struct slice part, struct status *status)
{
	if (variable_of(part) != GRANT_VARIABLE_COUNT || !slice_contains(part, SLICE("${")))
		return true;
	for (enum grant_variable variable = 0; variable < GRANT_VARIABLE_COUNT; variable++)
		if (slice_contains(part, slice_of(grant_variable_names[variable])))
			return status_fail(status, STATUS_INVALID,
					   "In a grant, %s stands alone between dots, unlike in "
					   "\"%.*s\"; write it like devices.%s.>",
					   grant_variable_names[variable], SLICE_ARGS(part),
					   grant_variable_names[variable]);
	return status_fail(status, STATUS_INVALID,
			   "A grant has no variable \"%.*s\"; use ${user} or ${client_id}.",
			   SLICE_ARGS(part));
}

bool grant_variables_check(struct slice pattern, struct status *status)
{
	for (struct slice part; slice_next_part(&pattern, '.', &part);)
		if (!check_part(part, status))
			return false;
	return true;
}

bool grant_value_is_usable(struct slice value)
{
	/* With a slash, `a/b` would get the part of `a.b`. The others are wildcards and lists. */
	for (const char *reserved = "/*>,"; *reserved; reserved++)
		if (slice_has(value, *reserved))
			return false;
	/*
	 * The members of a list are trimmed, and `.queue.a` or `queue:..a` would become a prefix
	 * and a name. Either could make the part read as that of another value.
	 */
	return value.length && slice_trim(value).length == value.length && value.data[0] != '.' &&
	       !slice_contains(value, SLICE(".."));
}

struct slice grant_variables_expand(struct slice pattern, const struct grant_values *values,
				    struct expanded_pattern *storage)
{
	size_t length = 0;

	for (struct slice part; slice_next_part(&pattern, '.', &part);) {
		enum grant_variable variable = variable_of(part);
		bool is_last = !pattern.data;

		if (variable != GRANT_VARIABLE_COUNT) {
			part = values->of[variable];
			if (!grant_value_is_usable(part))
				return (struct slice){0};
		}
		if (length + part.length + !is_last > sizeof(storage->bytes))
			return (struct slice){0};
		for (size_t i = 0; i < part.length; i++)
			storage->bytes[length++] = (char)(part.data[i] == '.' ? '/' : part.data[i]);
		if (!is_last)
			storage->bytes[length++] = '.';
	}
	return (struct slice){storage->bytes, length};
}
