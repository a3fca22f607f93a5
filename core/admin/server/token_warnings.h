/* The warnings about API tokens that are about to expire. Loop thread. */
#pragma once

#include "admin/server/warnings.h"

void warn_of_tokens(const struct admin *admin,
		    void (*item)(void *context, const struct admin_warning *warning),
		    void *context);
