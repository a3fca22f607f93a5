/*
 * Warnings about the broker's own health and configuration, computed on demand. Loop thread.
 */
#pragma once

#include "admin/state/admin.h"

struct admin_warning {
	const char *code; /* such as "open_without_tls" or "store_away" */
	const char *detail;
	struct slice subject; /* the address, file, setting, node, bridge or part concerned */
	int64_t at_ms;        /* when a certificate expires, or 0 */
};

typedef void warning_item(void *context, const struct admin_warning *warning);

void admin_list_warnings(const struct admin *admin, warning_item *item, void *context);

/*
 * Call at start-up and once a day. Renews the generated certificate if due, and logs the warnings.
 */
void admin_run_daily_checks(struct admin *admin);
