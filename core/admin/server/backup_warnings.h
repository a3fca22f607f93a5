/*
 * The warnings about scheduled backups. Loop thread. Every node of a cluster gives the same ones.
 */
#pragma once

#include "admin/server/warnings.h"

void admin_list_backup_warnings(const struct admin *admin,
				void (*item)(void *context, const struct admin_warning *warning),
				void *context);
