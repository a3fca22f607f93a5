#include "config/backup_schedule.h"

static const struct {
	const char *name;
	const char *line;
} named_lines[] = {
	{"@hourly", "0 * * * *"}, {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
	{"@weekly", "0 0 * * 0"}, {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
};

bool backup_schedule_parse(struct slice text, struct cron *cron, struct status *status)
{
	for (size_t i = 0; i < COUNT_OF(named_lines); i++)
		if (slice_is_any_case(text, named_lines[i].name))
			text = slice_of(named_lines[i].line);
	return cron_parse(text, "The cron line", cron, status);
}

bool backup_schedule_check(struct slice text, struct status *status)
{
	struct cron unused;

	return !text.length || backup_schedule_parse(text, &unused, status);
}
