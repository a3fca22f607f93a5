/*
 * The entry point: joins the commands that run on this machine to those that use REST. Main thread,
 * which `serve` turns into the loop thread.
 */

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "auth/directory/directory.h"
#include "auth/oidc/provider_test.h"
#include "auth/tls/certificates.h"
#include "cli/commands.h"
#include "daemon/local_config.h"
#include "daemon/log_sink.h"
#include "daemon/manual/man_pages.h"
#include "daemon/manual/reference.h"
#include "daemon/serve.h"
#include "daemon/store_commands.h"
#include "http/api/definitions.h"
#include "os/file.h"
#include "os/local_socket.h"

static bool check_definitions(const struct settings *settings, struct status *status)
{
	return !*settings->definitions_file ||
	       definitions_load(settings->definitions_file, NULL, status);
}

static enum exit_status run_serve(const struct arguments *arguments)
{
	struct local_config config;
	enum exit_status result = local_config_read(&config, arguments);
	struct serve_options options = {.paused = arguments_has(arguments, OPTION_PAUSED),
					.standby = arguments_has(arguments, OPTION_STANDBY)};
	struct status status;

	if (!result && !(check_definitions(&config.settings, &status) &&
			 serve(&config.settings, &config.origin, buffer_string(&config.directory),
			       options, &status)))
		result = cli_complain(EXIT_REFUSED, status.detail);
	local_config_free(&config);
	return result;
}

static void print_settings(const struct settings *settings)
{
	struct buffer lines = {0};

	for (size_t i = 0; i < setting_count; i++)
		setting_add_line(&setting_table[i], settings, &lines);
	fputs(buffer_string(&lines), stdout);
	buffer_free(&lines);
}

static bool check_settings(const struct settings *settings, struct status *status)
{
	struct certificates *certificates = certificates_load(settings, NULL, status);
	bool valid = certificates && check_definitions(settings, status) &&
		     directory_test_settings(settings, status) &&
		     provider_test_settings(settings, status);

	certificates_free(certificates);
	return valid;
}

static struct slice text_of(const json_t *object, const char *name)
{
	return slice_of(json_string_value(json_object_get(object, name)));
}

/* Only a running broker can say which settings are in its store. */
static enum exit_status ask_for_stored(const struct arguments *arguments, const char *directory,
				       struct settings *stored, struct log *log)
{
	struct rest rest = {.arguments = arguments};
	struct status unused;
	int fd = rest_url(arguments) ? -1 : local_socket_connect(directory, &unused);

	if (fd < 0) {
		if (access(path_in(directory, "penstock.lock").text, F_OK) == 0)
			log_event(log, LOG_INFO,
				  "No running broker was asked, so the settings in its store are "
				  "left out.");
		return EXIT_DONE;
	}
	close(fd);
	rest_path(&rest, "settings");

	json_t *items = json_object_get(rest_call(&rest, "GET"), "items");

	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *item = json_array_get(items, i);
		const struct setting *setting = setting_find(text_of(item, "key"), &unused);
		struct slice next = text_of(item, "after_restart");

		if (setting &&
		    (slice_is(text_of(item, "source"), setting_source_names[FROM_STORED]) ||
		     json_is_true(json_object_get(item, "shared"))) &&
		    setting_set(setting, stored, next.data ? next : text_of(item, "value"),
				&unused))
			setting_note_source(setting, stored, FROM_STORED);
	}
	return rest_drop(&rest);
}

/* Overlays the stored settings on the configured ones, and warns of each override. */
static enum exit_status add_stored(const struct arguments *arguments, struct local_config *config,
				   struct log *log)
{
	const char *directory = buffer_string(&config->directory);
	struct settings configured;
	struct settings stored;
	struct status status;
	enum exit_status result = settings_read_own(&stored, directory, &status)
					  ? ask_for_stored(arguments, directory, &stored, log)
					  : cli_complain(EXIT_REFUSED, status.detail);

	settings_copy(&configured, &config->settings);
	settings_overlay(&config->settings, &stored);
	if (!result)
		settings_warn_of_overrides(&configured, &config->settings, log);
	settings_free(&configured);
	settings_free(&stored);
	return result;
}

static enum exit_status run_config(const struct arguments *arguments)
{
	struct local_config config;
	enum exit_status result = local_config_read(&config, arguments);
	struct log_sink sink;
	struct status status;

	if (!result) {
		log_sink_configure(&sink, &config.settings);
		settings_check_environment(&sink.log);
		result = add_stored(arguments, &config, &sink.log);
	}
	if (!result && strcmp(arguments->command->verb, "show") == 0)
		print_settings(&config.settings);
	else if (!result && check_settings(&config.settings, &status))
		puts("The settings are valid.");
	else if (!result)
		result = cli_complain(EXIT_REFUSED, status.detail);
	local_config_free(&config);
	return result;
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

static enum exit_status run_idioms(const struct arguments *arguments)
{
	(void)arguments;
	reference_print_idioms();
	return EXIT_DONE;
}

static enum exit_status run_typescript(const struct arguments *arguments)
{
	(void)arguments;
	reference_print_typescript();
	return EXIT_DONE;
}

static enum exit_status run_manual(const struct arguments *arguments)
{
	if (strcmp(arguments->operands.items[0], "5") == 0)
		man_pages_print_settings();
	else
		man_pages_print_commands(arguments->commands);
	return EXIT_DONE;
}

static const struct command local_commands[] = {
	{"serve", NULL, "", OPTIONS(SETTINGS_OPTIONS, OPTION_PAUSED, OPTION_STANDBY), run_serve,
	 "Run the broker."},
	{"config", "check", "", OPTIONS(SETTINGS_OPTIONS), run_config,
	 "Check the settings, their files and the directory."},
	{"config", "show", "", OPTIONS(SETTINGS_OPTIONS), run_config,
	 "Print the settings that would be in force."},
	{"config", "defaults", "", NULL, run_defaults,
	 "Print a configuration file that explains each setting."},
	{"reference", NULL, "", NULL, run_reference,
	 "Print the settings, attributes, routes, errors and limits."},
	{"manual", NULL, "SECTION", NULL, run_manual, .summary = NULL},
	{"idioms", NULL, "", NULL, run_idioms, .summary = NULL},
	{"typescript", NULL, "", NULL, run_typescript, .summary = NULL},
	{0},
};

int main(int argc, char **argv)
{
	const struct command *const tables[] = {
		local_commands,       status_commands,  destination_commands, message_commands,
		file_commands,        convert_commands, job_commands,         trace_commands,
		retention_commands,   trash_commands,   schedule_commands,    mqtt_commands,
		transaction_commands, named_commands,   bridge_commands,      alert_commands,
		account_commands,     broker_commands,  node_commands,        store_commands,
		backup_commands,      bench_commands,   completion_commands,  NULL};

	/* Makes a write past `ulimit -f` fail with an error instead of killing the process. */
	signal(SIGXFSZ, SIG_IGN);

	return (int)cli_main(tables, argc, argv);
}
