/*
 * Finds the data directory and loads the settings for a command that runs on this machine rather
 * than through REST. Main thread.
 */
#pragma once

#include "cli/arguments.h"
#include "config/settings.h"

#define SETTINGS_OPTIONS OPTION_DATA, OPTION_CONFIG, OPTION_SET

struct local_config {
	struct buffer directory;
	struct settings_origin origin;
	struct settings settings;
};

/* Prints any error itself. Call local_config_free() even on failure. */
enum exit_status local_config_read(struct local_config *config, const struct arguments *arguments);
void local_config_free(struct local_config *config);
