/*
 * What an administrator should know of the broker itself. Loop thread.
 */
#pragma once

#include "admin/admin.h"

struct warning {
	const char *code; /* such as "open_without_tls" or "store_away" */
	const char *detail;
	struct slice subject; /* the address, or the file */
	int64_t at_ms;        /* when it expires, or 0 */
};

void admin_list_warnings(const struct admin *admin,
			 void (*item)(void *context, const struct warning *warning), void *context);

/* At the start, and once a day: renews the generated certificate if that is due, and logs the
 * warnings. */
void admin_inspect(struct admin *admin);
