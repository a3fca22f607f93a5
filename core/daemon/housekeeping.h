/*
 * What the broker does for itself: a reload at SIGHUP, a trial of its directories, and a daily look
 * at its certificates. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"

struct housekeeping {
	bool reload_wanted; /* the owner sets it */
	bool reloading;
	struct admin_op call;
	struct login directory_test;
	int64_t inspect_at_ms; /* steady */
};

/* Once the broker serves. */
void housekeeping_start(struct housekeeping *housekeeping, struct admin *admin);
void housekeeping_run(struct housekeeping *housekeeping);
void housekeeping_stop(struct housekeeping *housekeeping);
