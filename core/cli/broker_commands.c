/*
 * The `broker`, `connection`, `certificate` and `audit` commands, and the `config` commands that
 * need a running broker. Main thread.
 */

#include "cli/commands.h"
#include "cli/print.h"

static enum exit_status change_pause(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "broker");
	return finish_pause(&rest);
}

static enum exit_status stop(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "broker/stop");
	rest_confirm(&rest, "Every client will be cut off. Stop the broker?");
	rest_call(&rest, "POST");
	return rest_finish(&rest, NULL);
}

static void print_connections(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"PROTOCOL", "protocol", false},
		{"PEER", "peer", false},
		{"USER", "user", false},
		{"CLIENT ID", "client_id", false},
		{"SENT", "sent", true},
		{"DELIVERED", "delivered", true},
		{"OPENED", "opened_at", false},
		{0},
	};

	print_table(page, columns, "No client is connected.");
}

static enum exit_status list_connections(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "connections", print_connections);
}

static enum exit_status close_connection(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "connections");

	rest_confirm(&rest, "Close it, and return the messages that it holds?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

static enum exit_status show_connection(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "connections");

	rest_call(&rest, "GET");
	return rest_finish(&rest, print_fields);
}

static void print_audit_entries(json_t *page)
{
	static const struct table_column columns[] = {
		{"AT", "at", false},       {"USER", "user", false},  {"FROM", "from", false},
		{"WHAT", "detail", false}, {"WHY", "reason", false}, {0},
	};

	print_table(page, columns, "No entry matches.");
}

#define AUDIT_OPTIONS \
	OPTION_SEARCH, OPTION_USER, OPTION_ACTION, OPTION_SUBJECT, OPTION_BEFORE, OPTION_AFTER

static enum exit_status list_audit(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "audit");
	rest_option_parameters(&rest, OPTIONS(AUDIT_OPTIONS));
	rest_list(&rest, DEFAULT_LIST_ITEMS);
	return rest_finish(&rest, print_audit_entries);
}

static void print_settings(json_t *page)
{
	static const struct table_column columns[] = {
		{"KEY", "key", false},
		{"LIVE", "live", false},
		{"SOURCE", "source", false},
		{"VALUE", "value", false},
		{0},
	};
	const json_t *items = json_object_get(page, "items");

	/* SOURCE describes the value after a restart, so that value is shown first. */
	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *setting = json_array_get(items, i);
		const char *next = json_string_value(json_object_get(setting, "after_restart"));
		const char *running = json_string_value(json_object_get(setting, "value"));

		if (next)
			json_object_set_new(
				setting, "value",
				json_sprintf("%s (\"%s\" until a restart)", next, running));
	}
	print_table(page, columns, "");
}

static enum exit_status list_settings(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "settings");
	rest_list(&rest, 0);
	return rest_finish(&rest, print_settings);
}

static void print_outcome(json_t *setting, const char *field, const char *before, const char *after)
{
	json_t *value = json_object_get(setting, field);
	struct buffer text = {0};

	if (!json_is_string(value))
		return;
	print_add_value(&text, value);
	printf("%s%s%s", before, buffer_string(&text), after);
	buffer_free(&text);
}

static void print_changed_settings(json_t *page)
{
	json_t *items = json_object_get(page, "items");

	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *setting = json_array_get(items, i);
		bool waits = json_is_string(json_object_get(setting, "after_restart"));

		print_outcome(setting, "key", "", " = ");
		print_outcome(setting, waits ? "after_restart" : "value", "", "");
		print_outcome(setting, "source", " (", ")\n");
		if (waits)
			print_outcome(setting, "value", "  It stays \"", "\" until a restart.\n");
		print_outcome(setting, "overrides", "  The configured value \"",
			      "\" is not used.\n");
	}
}

static bool is_named(const struct arguments *arguments, const char *key)
{
	for (size_t i = 0; i < arguments->operands.count; i++) {
		const char *operand = arguments->operands.items[i];

		if (slice_is_any_case((struct slice){operand, strcspn(operand, "=")}, key))
			return true;
	}
	return false;
}

/*
 * Sends the change. The response lists every setting, but without --json only the changed ones are
 * printed.
 */
static enum exit_status finish_change(struct rest *rest)
{
	rest_path(rest, "settings");

	json_t *items = json_object_get(rest_call(rest, "PATCH"), "items");

	if (!arguments_has(rest->arguments, OPTION_JSON))
		for (size_t i = json_array_size(items); i-- > 0;)
			if (!is_named(rest->arguments, json_string_value(json_object_get(
							       json_array_get(items, i), "key"))))
				json_array_remove(items, i);

	const struct arguments *arguments = rest->arguments;
	enum exit_status status = rest_finish(rest, print_changed_settings);

	if (!status &&
	    (is_named(arguments, "backup.directory") || is_named(arguments, "backup.schedule")))
		warn_of_backup_directory(arguments);
	return status;
}

static enum exit_status change_settings(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_attributes(&rest, 0);
	return finish_change(&rest);
}

static enum exit_status reset_settings(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	for (size_t i = 0; i < arguments->operands.count; i++) {
		json_t *key = rest_string(&rest, arguments->operands.items[i]);

		json_object_set_new(rest_body(&rest), json_string_value(key), json_null());
		json_decref(key);
	}
	return finish_change(&rest);
}

static void print_keys(const char *heading, json_t *keys)
{
	struct buffer text = {0};

	for (size_t i = 0; i < json_array_size(keys); i++) {
		buffer_add_string(&text, i ? ", " : "");
		print_add_value(&text, json_array_get(keys, i));
	}
	if (json_array_size(keys))
		printf("%s: %s\n", heading, buffer_string(&text));
	buffer_free(&text);
}

static void print_reload(json_t *report)
{
	puts("Reloaded.");
	print_keys("Changed", json_object_get(report, "changed"));
	print_keys("Waiting for a restart", json_object_get(report, "needs_restart"));
	print_keys("Not used, since another value is stored",
		   json_object_get(report, "overridden"));
}

static enum exit_status reload(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "broker/reload");
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_reload);
}

static void print_certificates(json_t *page)
{
	static const struct table_column columns[] = {
		{"USE", "use", false},
		{"SUBJECT", "subject", false},
		{"EXPIRES", "expires_at", false},
		{"HOSTS", "hosts", false},
		{0},
	};

	print_table(page, columns, "TLS is off.");
}

static enum exit_status list_certificates(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "certificates");
	rest_list(&rest, 0);
	return rest_finish(&rest, print_certificates);
}

static enum exit_status print_authority(const struct arguments *arguments)
{
	struct rest rest = {
		.arguments = arguments, .media_type = "application/x-pem-file", .download = stdout};

	rest_path(&rest, "certificates/authority");
	rest_call(&rest, "GET");
	return rest_drop(&rest);
}

const struct command broker_commands[] = {
	{"connection", "list", "", OPTIONS(PAGE_OPTIONS), list_connections, "List the clients."},
	{"connection", "show", "ID", OPTIONS(CLIENT_OPTIONS), show_connection,
	 "Show a connection, with its consumers."},
	{"connection", "close", "ID", OPTIONS(DESTRUCTIVE_OPTIONS), close_connection,
	 "Close a connection. Its unacknowledged messages return."},
	{"audit", "list", "", OPTIONS(PAGE_OPTIONS, AUDIT_OPTIONS), list_audit,
	 "List who did what, newest first."},
	{"config", "list", "", OPTIONS(SHOW_OPTIONS, OPTION_CSV), list_settings,
	 "List the settings of the running broker."},
	{"config", "set", "KEY=VALUE...", OPTIONS(SET_OPTIONS), change_settings,
	 "Store settings. They win over the configuration file."},
	{"config", "reset", "KEY...", OPTIONS(SET_OPTIONS), reset_settings,
	 "Remove the stored values of settings."},
	{"certificate", "list", "", OPTIONS(CLIENT_OPTIONS, OPTION_CSV), list_certificates,
	 "List the certificates in force."},
	{"certificate", "authority", "", OPTIONS(OPTION_URL, OPTION_DATA), print_authority,
	 "Print the certificate that clients have to trust."},
	{"broker", "pause", "", OPTIONS(PAUSE_OPTIONS), change_pause, "Pause every destination."},
	{"broker", "resume", "", OPTIONS(PAUSE_OPTIONS), change_pause,
	 "Lift the pause of the whole broker."},
	{"broker", "reload", "", OPTIONS(CHANGE_OPTIONS), reload,
	 "Read the settings and certificates again."},
	{"broker", "stop", "", OPTIONS(DESTRUCTIVE_OPTIONS), stop, "Stop the broker cleanly."},
	{0},
};
