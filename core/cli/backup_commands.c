/*
 * The `backup` commands, for the backups that the broker writes to backup.directory. Main thread.
 */

#include <unistd.h>

#include "cli/commands.h"
#include "cli/print.h"

enum {
	POLL_US = 200 * 1000,
	MAX_DIRECTORY_POLLS = 25,
};

static bool has_value(const json_t *object, const char *name)
{
	return json_is_string(json_object_get(object, name));
}

static void add_last(struct buffer *out, const json_t *last)
{
	if (has_value(last, "error")) {
		print_add_field(out, "The last backup failed at ", last, "ended_at");
		print_add_field(out, ". ", last, "error");
	} else {
		print_add_field(out, "The last backup succeeded at ", last, "ended_at");
		print_add_field(out, ", on ", last, "node");
		buffer_add_byte(out, '.');
	}
	buffer_add_byte(out, '\n');
}

static void add_line(struct buffer *out, const char *before, const json_t *backups,
		     const char *name)
{
	if (!has_value(backups, name))
		return;
	print_add_field(out, before, backups, name);
	buffer_add_byte(out, '\n');
}

static void print_backups(json_t *backups)
{
	static const struct table_column columns[] = {
		{"TAKEN", "taken_at", false},
		{"BYTES", "bytes", true},
		{"FILE", "file", false},
		{0},
	};
	const json_t *last = json_object_get(backups, "last");
	json_t *page = json_pack("{s:O}", "items", json_object_get(backups, "kept"));
	struct buffer text = {0};

	if (!has_value(backups, "schedule"))
		buffer_add_string(&text, "No backup is scheduled; set backup.schedule.\n");
	add_line(&text, "Schedule:      ", backups, "schedule");
	add_line(&text, "Next backup:   ", backups, "next_at");
	add_line(&text, "Running since: ", backups, "running_since");
	if (!json_equal(json_object_get(backups, "directory_error"),
			json_object_get(last, "error")))
		add_line(&text, "", backups, "directory_error");
	if (json_is_object(last))
		add_last(&text, last);
	puts(buffer_string(&text));
	print_table(page, columns, "No backup is kept.");
	buffer_free(&text);
	json_decref(page);
}

static enum exit_status list_backups(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "backups");
	rest_call(&rest, "GET");
	return rest_finish(&rest, print_backups);
}

/* Whether the backup that the first response showed as running is still the one that runs. */
static bool is_running(const json_t *backups, const json_t *since)
{
	return json_is_string(since) &&
	       json_equal(json_object_get(backups, "running_since"), since);
}

static void await_backup(struct rest *rest)
{
	json_t *since = json_incref(json_object_get(rest->answer, "running_since"));
	struct buffer error = {0};

	while (!rest->status && is_running(rest->answer, since)) {
		usleep(POLL_US);
		rest_path(rest, "backups");
		rest_call(rest, "GET");
	}

	const json_t *last = json_object_get(rest->answer, "last");

	if (!rest->status && !has_value(rest->answer, "directory"))
		buffer_add_string(&error,
				  "The backup was cancelled, since backup.directory is empty now.");
	else if (!rest->status && has_value(last, "error"))
		print_add_field(&error, "The backup failed. ", last, "error");
	if (error.length)
		rest->status = cli_complain(EXIT_REFUSED, buffer_string(&error));
	buffer_free(&error);
	json_decref(since);
}

static enum exit_status run_backup(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments};

	rest_path(&rest, "backups");
	if (rest_call(&rest, "POST") && !arguments_has(arguments, OPTION_NO_WAIT))
		await_backup(&rest);
	return rest_finish(&rest, print_backups);
}

void warn_of_backup_directory(const struct arguments *arguments)
{
	struct rest rest = {.arguments = arguments, .is_optional = true};
	struct buffer text = {0};
	bool is_checking = true;

	for (int polls = 0; is_checking && polls < MAX_DIRECTORY_POLLS; polls++) {
		if (polls)
			usleep(POLL_US);
		rest_path(&rest, "backups");

		const json_t *backups = rest_call(&rest, "GET");

		is_checking = json_is_true(json_object_get(backups, "checking_directory"));
	}
	if (is_checking)
		buffer_add_string(&text, "The directory is still being checked; see the result "
					 "with \"penstock backup list\".\n");
	else
		add_line(&text, "Warning: ", rest.answer, "directory_error");
	fflush(stdout);
	fputs(buffer_string(&text), stderr);
	buffer_free(&text);
	rest_drop(&rest);
}

const struct command backup_commands[] = {
	{"backup", "list", "", OPTIONS(CLIENT_OPTIONS), list_backups,
	 "Show the schedule of backups, the last result and those kept."},
	{"backup", "run", "", OPTIONS(CHANGE_OPTIONS, OPTION_NO_WAIT), run_backup,
	 "Write a backup to backup.directory now."},
	{0},
};
