/* The `schedule` commands, which list and cancel schedules. Main thread. */
#include "cli/commands.h"
#include "cli/print.h"

static void print_schedules(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},           {"DESTINATION", "destination", false},
		{"STATE", "state", false},    {"NEXT", "next_at", false},
		{"CRON", "cron", false},      {"PERIOD", "period_ms", true},
		{"REPEATS", "repeats", true}, {0},
	};

	print_table(page, columns,
		    "There is no schedule. A message that is only delayed waits in its own queue.");
}

static enum exit_status list(const struct arguments *arguments)
{
	return rest_print_collection(arguments, "schedules", print_schedules);
}

static enum exit_status cancel(const struct arguments *arguments)
{
	struct rest rest = rest_on_member(arguments, "schedules");

	rest_confirm(&rest, "It will send no more messages. Cancel it?");
	rest_call(&rest, "DELETE");
	return rest_finish(&rest, NULL);
}

const struct command schedule_commands[] = {
	{"schedule", "list", "", OPTIONS(PAGE_OPTIONS), list,
	 "List the schedules, with their next times."},
	{"schedule", "cancel", "ID", OPTIONS(DESTRUCTIVE_OPTIONS), cancel, "Cancel a schedule."},
	{0},
};
