#include "daemon/local_config.h"

#include <unistd.h>

#include "os/local_socket.h"

#define SYSTEM_CONFIGURATION "/etc/penstock/penstock.conf"

/*
 * The system's configuration file applies only to the system's data directory, so that a second
 * broker does not try to bind the same ports.
 */
static const char *find_configuration(const struct arguments *arguments, struct slice directory)
{
	const char *variable = getenv("PENSTOCK_CONFIG");

	if (arguments_has(arguments, OPTION_CONFIG))
		return arguments_text(arguments, OPTION_CONFIG);
	if (variable && *variable)
		return variable;
	return slice_is(directory, SYSTEM_DATA_DIRECTORY) && access(SYSTEM_CONFIGURATION, F_OK) == 0
		       ? SYSTEM_CONFIGURATION
		       : NULL;
}

enum exit_status local_config_read(struct local_config *config, const struct arguments *arguments)
{
	const char *chosen = arguments_text(arguments, OPTION_DATA);
	struct status status;

	*config = (struct local_config){0};
	if (chosen && !*chosen)
		return cli_misuse(arguments, "--data is empty; give a directory.");
	if (chosen)
		buffer_add_string(&config->directory, chosen);
	else
		data_directory_default(&config->directory);
	config->origin = (struct settings_origin){
		.path = find_configuration(arguments, buffer_slice(&config->directory)),
		.assignments = arguments->values[OPTION_SET].items,
		.assignment_count = arguments->values[OPTION_SET].count};
	return settings_load(&config->settings, &config->origin, &status)
		       ? EXIT_DONE
		       : cli_complain(EXIT_REFUSED, status.detail);
}

void local_config_free(struct local_config *config)
{
	settings_free(&config->settings);
	buffer_free(&config->directory);
}
