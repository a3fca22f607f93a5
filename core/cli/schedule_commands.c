/* The `schedule` commands, which list and cancel schedules. Main thread. */
#include "cli/commands.h"
#include "cli/print.h"

/* The period in the largest unit that needs no rounding, or null. */
static json_t *exact_period(const json_t *period_ms)
{
	static const struct {
		const char *name;
		json_int_t ms;
	} units[] = {{"h", 3600000}, {"min", 60000}, {"s", 1000}, {"ms", 1}};
	json_int_t ms = json_integer_value(period_ms);
	size_t i = 0;

	while (ms % units[i].ms)
		i++;
	return ms ? json_sprintf("%" JSON_INTEGER_FORMAT " %s", ms / units[i].ms, units[i].name)
		  : json_null();
}

static void print_schedules(json_t *page)
{
	static const struct table_column columns[] = {
		{"ID", "id", true},
		{"DESTINATION", "destination", false},
		{"SENDER", "sender", false},
		{"STATE", "state", false},
		{"NEXT", "next_at", false},
		{"CRON", "cron", false},
		{"PERIOD", "period", true},
		{"REPEATS", "repeats", true},
		{0},
	};
	json_t *items = json_object_get(page, "items");

	for (size_t i = 0; i < json_array_size(items); i++) {
		json_t *item = json_array_get(items, i);

		json_object_set_new(item, "period",
				    exact_period(json_object_get(item, "period_ms")));
		if (json_is_null(json_object_get(item, "repeats")))
			json_object_set_new(item, "repeats", json_string("endless"));
	}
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
