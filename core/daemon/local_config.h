/*
 * The data directory and the settings that a command on this machine is to use.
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

/* It says what is wrong. Free it whatever the result. */
enum exit_status local_config_read(struct local_config *config, const struct arguments *arguments);
void local_config_free(struct local_config *config);
