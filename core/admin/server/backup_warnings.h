/*
 * The warnings about scheduled backups. Loop thread. Every node of a cluster gives the same ones.
 */
#pragma once

#include "admin/server/warnings.h"

void warn_of_backups(const struct admin *admin, warning_item *item, void *context);
