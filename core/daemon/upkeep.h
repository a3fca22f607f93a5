/*
 * What the broker does for itself: a reload at SIGHUP, a trial of its directories, and a daily look
 * at its certificates. Loop thread.
 */
#pragma once

#include "admin/state/admin.h"

struct upkeep {
	bool reload_wanted; /* the owner sets it */
	bool reloading;
	struct admin_op call;
	struct login trial;
	int64_t inspect_at_ms; /* steady */
};

/* Once the broker serves. */
void upkeep_start(struct upkeep *upkeep, struct admin *admin);
void upkeep_run(struct upkeep *upkeep);
void upkeep_stop(struct upkeep *upkeep);
