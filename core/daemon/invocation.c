#include "daemon/invocation.h"

#include <unistd.h>

#include "os/local_socket.h"

#define SYSTEM_CONFIGURATION "/etc/penstock/penstock.conf"

/* The system's file goes with the system's data, so that it cannot open the ports of any other
 * broker. */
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

enum exit_status invocation_read(struct invocation *invocation, const struct arguments *arguments)
{
	const char *chosen = arguments_text(arguments, OPTION_DATA);
	struct status status;

	*invocation = (struct invocation){0};
	if (chosen && !*chosen)
		return cli_misuse(arguments, "--data is empty; give a directory.");
	if (chosen)
		buffer_add_string(&invocation->directory, chosen);
	else
		data_directory_default(&invocation->directory);
	invocation->origin = (struct settings_origin){
		find_configuration(arguments, buffer_slice(&invocation->directory)),
		arguments->values[OPTION_SET].items, arguments->values[OPTION_SET].count};
	return settings_load(&invocation->settings, &invocation->origin, &status)
		       ? EXIT_DONE
		       : cli_complain(EXIT_REFUSED, status.detail);
}

void invocation_free(struct invocation *invocation)
{
	settings_free(&invocation->settings);
	buffer_free(&invocation->directory);
}
