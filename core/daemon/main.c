/* The program: the commands that run on this machine, joined to those that speak REST. */

#include <stdio.h>
#include <string.h>

#include "base/local_socket.h"
#include "cli/commands.h"
#include "daemon/reference.h"
#include "daemon/serve.h"
#include "definitions.h"

static bool load_settings(const struct arguments *arguments, struct settings *settings,
			  struct status *status)
{
	const char *path = arguments_text(arguments, OPTION_CONFIG);

	settings_init(settings);
	if (path && !settings_read_file(settings, path, status))
		return false;
	array_each(assignment, &arguments->values[OPTION_SET])
		if (!settings_assign(settings, *assignment, status))
			return false;
	return !*settings->definitions_file ||
	       definitions_load(settings->definitions_file, NULL, status);
}

static enum exit_status run_serve(const struct arguments *arguments)
{
	const char *chosen = arguments_text(arguments, OPTION_DATA);
	struct buffer directory = {0};
	struct settings settings;
	struct status status;

	if (chosen && !*chosen)
		return cli_misuse(arguments, "--data is empty; give a directory.");
	if (chosen)
		buffer_add_string(&directory, chosen);
	else
		data_directory_default(&directory);

	bool served = load_settings(arguments, &settings, &status) &&
		      serve(&settings, buffer_string(&directory),
			    arguments_has(arguments, OPTION_PAUSED), &status);

	settings_free(&settings);
	buffer_free(&directory);
	return served ? EXIT_DONE : cli_complain(EXIT_REFUSED, status.detail);
}

static void print_settings(const struct settings *settings)
{
	struct buffer lines = {0};

	for (size_t i = 0; i < setting_count; i++) {
		buffer_printf(&lines, "%s = ", setting_table[i].key);
		setting_add_value(&setting_table[i], settings, &lines);
		buffer_add_byte(&lines, '\n');
	}
	fputs(buffer_string(&lines), stdout);
	buffer_free(&lines);
}

static enum exit_status run_config(const struct arguments *arguments)
{
	struct settings settings;
	struct status status;
	bool valid = load_settings(arguments, &settings, &status);

	if (valid && strcmp(arguments->command->verb, "show") == 0)
		print_settings(&settings);
	else if (valid)
		puts("The settings are valid.");
	settings_free(&settings);
	return valid ? EXIT_DONE : cli_complain(EXIT_REFUSED, status.detail);
}

static enum exit_status run_defaults(const struct arguments *arguments)
{
	(void)arguments;
	reference_print_configuration();
	return EXIT_DONE;
}

static enum exit_status run_reference(const struct arguments *arguments)
{
	(void)arguments;
	reference_print_page();
	return EXIT_DONE;
}

#define SETTINGS_OPTIONS (WITH(OPTION_DATA) | WITH(OPTION_CONFIG) | WITH(OPTION_SET))

static const struct command local_commands[] = {
	{"serve", NULL, "", SETTINGS_OPTIONS | WITH(OPTION_PAUSED), run_serve, "Run the broker."},
	{"config", "check", "", SETTINGS_OPTIONS, run_config,
	 "Check the settings, and the definitions file."},
	{"config", "show", "", SETTINGS_OPTIONS, run_config,
	 "Print the settings that would be in force."},
	{"config", "defaults", "", 0, run_defaults,
	 "Print a configuration file that explains each setting."},
	{"reference", NULL, "", 0, run_reference,
	 "Print the settings, attributes, routes, errors and limits."},
	{0},
};

int main(int argc, char **argv)
{
	const struct command *const tables[] = {
		local_commands,   status_commands, destination_commands, message_commands,
		file_commands,    job_commands,    transaction_commands, named_commands,
		account_commands, broker_commands, completion_commands,  NULL};

	return (int)cli_main(tables, argc, argv);
}
