/*
 * The value of backup.schedule: a cron line, or one of cron's names such as @daily. Any thread.
 */
#pragma once

#include "format/cron.h"

enum {
	/* The highest value of backup.keep. */
	MAX_KEPT_BACKUPS = 1000
};

bool backup_schedule_parse(struct slice text, struct cron *cron, struct status *status);

/* As backup_schedule_parse(), but also accepts an empty text, which turns the schedule off. */
bool backup_schedule_check(struct slice text, struct status *status);
