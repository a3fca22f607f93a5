/* The warnings about alerts that cannot reach their receivers. Loop thread. */
#pragma once

#include "admin/server/warnings.h"

void warn_of_alerts(const struct admin *admin,
		    void (*item)(void *context, const struct admin_warning *warning),
		    void *context);
