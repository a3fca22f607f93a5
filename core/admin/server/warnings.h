/*
 * What an administrator should know of the broker itself. Loop thread.
 */
#pragma once

#include "admin/state/admin.h"

struct admin_warning {
	const char *code; /* such as "open_without_tls" or "store_away" */
	const char *detail;
	struct slice subject; /* the address, or the file */
	int64_t at_ms;        /* when it expires, or 0 */
};

void admin_list_warnings(const struct admin *admin,
			 void (*item)(void *context, const struct admin_warning *warning),
			 void *context);

/* At the start, and once a day: renews the generated certificate if that is due, and logs the
 * warnings. */
void admin_run_daily_checks(struct admin *admin);
