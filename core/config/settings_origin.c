/*
 * Gathers the settings from the file, the environment and --set, each overriding the one before.
 * Any thread that may block.
 */
#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "config/settings.h"
#include "format/keywords.h"

#define VARIABLE_PREFIX "PENSTOCK_"

struct variable {
	char name[64];
};

static struct variable variable_of(const struct setting *setting)
{
	struct variable variable = {VARIABLE_PREFIX};
	char *next = variable.name + strlen(VARIABLE_PREFIX);

	assert(sizeof(VARIABLE_PREFIX) + strlen(setting->key) <= sizeof(variable.name));
	for (const char *letter = setting->key; *letter; letter++)
		*next++ = (char)(*letter == '.' ? '_' : toupper(*letter));
	return variable;
}

static bool read_environment(struct settings *settings, struct status *status)
{
	for (size_t i = 0; i < setting_count; i++) {
		struct variable variable = variable_of(&setting_table[i]);
		const char *value = getenv(variable.name);

		if (!value)
			continue;
		setting_note_source(&setting_table[i], settings, FROM_ENVIRONMENT);
		if (!setting_set(&setting_table[i], settings, slice_of(value), status)) {
			status_prefix(status, "%s: ", variable.name);
			return false;
		}
	}
	return true;
}

static bool assign(struct settings *settings, const char *assignment, struct status *status)
{
	struct slice key;
	struct slice value;

	if (!slice_cut(slice_of(assignment), '=', &key, &value))
		return status_fail(status, STATUS_INVALID,
				   "--set %s has no value; write --set KEY=VALUE.", assignment);
	const struct setting *setting = setting_find(slice_trim(key), status);

	if (setting)
		setting_note_source(setting, settings, FROM_OPTION);
	return setting && setting_set(setting, settings, value, status);
}

bool settings_load(struct settings *settings, const struct settings_origin *origin,
		   struct status *status)
{
	settings_init(settings);

	bool loaded =
		(!origin->path || settings_read_file(settings, origin->path, FROM_FILE, status)) &&
		read_environment(settings, status);

	for (size_t i = 0; loaded && i < origin->assignment_count; i++)
		loaded = assign(settings, origin->assignments[i], status);
	return loaded && settings_check(settings, status);
}

static void check_variable(struct log *log, struct slice name)
{
	enum {
		TYPO_EDITS = 3
	};

	for (size_t i = 0; i < setting_count; i++)
		if (slice_is(name, variable_of(&setting_table[i]).name))
			return;
	for (size_t i = 0; i < setting_count; i++) {
		struct variable variable = variable_of(&setting_table[i]);
		struct nearest nearest = {.typed = name};

		nearest_consider(&nearest, variable.name);
		if (nearest.distance < TYPO_EDITS) {
			log_event(log, LOG_WARNING,
				  "The variable %.*s is no setting; did you mean %s?",
				  SLICE_ARGS(name), variable.name);
			return;
		}
	}
}

void settings_check_environment(struct log *log)
{
	for (char **assignment = environ; *assignment; assignment++) {
		struct slice name = {*assignment, strcspn(*assignment, "=")};

		if (slice_is_any_case(slice_prefix(name, strlen(VARIABLE_PREFIX)), VARIABLE_PREFIX))
			check_variable(log, name);
	}
}
