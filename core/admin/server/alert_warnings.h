/* The warnings about alerts that cannot reach their receivers. Loop thread. */
#pragma once

#include "admin/server/warnings.h"

void warn_of_alerts(const struct admin *admin, warning_item *item, void *context);
