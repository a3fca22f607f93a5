/* The `alert` commands. Main thread. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "format/keywords.h"
#include "format/timestamp.h"
#include "os/file.h"

enum {
	MAX_SECRET_LINE_BYTES = 4 * KIB
};

static void print_alerts(json_t *page)
{
	static const struct table_column columns[] = {
		{"NAME", "name", false},
		{"CHANNEL", "channel", false},
		{"RECEIVER", "receiver", false},
		{"FIRING", "firing", true},
		{"SILENCED UNTIL", "silenced_until", false},
		{"ERROR", "last_error", false},
		{0},
	};

	print_table(page, columns, "There are none.");
}

static void print_alert(json_t *alert)
{
	static const struct table_column columns[] = {
		{"FIRING", "label", false},
		{"SINCE", "started_at", false},
		{"DIAGNOSIS", "text", false},
		{0},
	};
	json_t *page = json_pack("{s:O}", "items", json_object_get(alert, "incidents"));

	json_object_del(alert, "incidents");
	print_fields(alert);
	putchar('\n');
	print_table(page, columns, "Nothing is firing.");
	json_decref(page);
}

static enum exit_status list(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "alerts", print_alerts);
}

static enum exit_status show(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "alerts");

	rest_call(&rest, "GET");
	return rest_finish(&rest, print_alert);
}

static void read_secret(struct rest *rest, const char *name)
{
	struct buffer text = {0};
	struct status status = {0};

	if (isatty(STDIN_FILENO)) {
		fprintf(stderr, "%s: ", name);
		buffer_add(&text, slice_of(getpass("")));
	} else {
		file_read_first_line("-", MAX_SECRET_LINE_BYTES, &text, &status);
	}
	if (status.code || !text.length)
		rest->status =
			cli_complain(EXIT_USAGE, "Give the value of each - on the terminal, or "
						 "give one as a line of standard input.");
	else
		json_object_set_new(rest_body(rest), name, rest_string(rest, buffer_string(&text)));
	buffer_free(&text);
}

/* Other users of the machine can see operands, so a secret that is given as - is asked for. */
static struct rest start_with_attributes(const struct arguments *arguments)
{
	static const char *const secrets[] = {"url", "secret", "password"};
	struct rest rest = rest_on_member(arguments, "alerts");

	rest_attributes(&rest, 1);
	for (size_t i = 0; i < COUNT_OF(secrets) && !rest.status; i++)
		if (slice_is(slice_of(json_string_value(
				     json_object_get(rest_body(&rest), secrets[i]))),
			     "-"))
			read_secret(&rest, secrets[i]);
	return rest;
}

static enum exit_status configure(const struct arguments *arguments)
{
	struct rest rest = start_with_attributes(arguments);

	rest_call(&rest, strcmp(arguments->command->verb, "create") == 0 ? "PUT" : "PATCH");
	return rest_finish(&rest, print_alert);
}

static enum exit_status test(const struct arguments *arguments)
{
	struct rest rest = start_with_attributes(arguments);

	rest.may_take_long = true;
	rest_path(&rest, "/test");

	json_t *answer = rest_call(&rest, "POST");
	bool delivered = json_is_true(json_object_get(answer, "delivered"));
	enum exit_status status = rest_finish(&rest, print_fields);

	return status || delivered ? status : EXIT_REFUSED;
}

/* Reads a duration such as "90s", "30 min", "2h" or "1d". */
static bool read_duration(const char *text, int64_t *ms)
{
	static const char *const units[] = {"s", "m", "min", "h", "d", NULL};
	static const int64_t unit_ms[] = {1000, 60000, 60000, 3600000, DAY_MS};
	size_t digits = strspn(text, "0123456789");
	int unit = keywords_find(units, slice_trim(slice_of(text + digits)));

	return unit >= 0 && slice_to_i64((struct slice){text, digits}, ms) &&
	       !__builtin_mul_overflow(*ms, unit_ms[unit], ms);
}

static enum exit_status silence(const struct arguments *arguments)
{
	int64_t duration_ms;

	if (!read_duration(arguments->operands.items[1], &duration_ms))
		return cli_misuse(arguments, "DURATION must be like 90s, 30m, 2h or 1d.");

	struct rest rest = rest_on_member(arguments, "alerts");

	rest_path(&rest, "/silence");
	json_object_set_new(rest_body(&rest), "duration_ms", json_integer(duration_ms));
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_alert);
}

static enum exit_status unsilence(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "alerts");

	rest_path(&rest, "/unsilence");
	rest_call(&rest, "POST");
	return rest_finish(&rest, print_alert);
}

static enum exit_status delete_alert(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "alerts");

	rest_confirm(&rest, "Delete it?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

const struct command alert_commands[] = {
	{"alert", "list", "", OPTIONS(PAGE_OPTIONS), list, "List the alerts."},
	{"alert", "show", "NAME", OPTIONS(SHOW_OPTIONS), show,
	 "Show an alert's attributes, its last error and what is firing."},
	{"alert", "create", "NAME ATTRIBUTE=VALUE...", OPTIONS(CREATE_OPTIONS), configure,
	 "Create an alert, or replace its attributes. url=- asks for the URL."},
	{"alert", "set", "NAME ATTRIBUTE=VALUE...", OPTIONS(SET_OPTIONS), configure,
	 "Change some attributes of an alert."},
	{"alert", "test", "NAME [ATTRIBUTE=VALUE]...", OPTIONS(CLIENT_OPTIONS), test,
	 "Send a test with these attributes. The alert need not exist."},
	{"alert", "silence", "NAME DURATION", OPTIONS(CHANGE_OPTIONS), silence,
	 "Send nothing for a time, such as 30m, 2h or 1d."},
	{"alert", "unsilence", "NAME", OPTIONS(CHANGE_OPTIONS), unsilence,
	 "End an alert's silence."},
	{"alert", "delete", "NAME", OPTIONS(REMOVE_OPTIONS), delete_alert, "Delete an alert."},
	{0},
};
