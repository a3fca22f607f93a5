/* The warnings about API tokens that are about to expire. Loop thread. */
#pragma once

#include "admin/server/warnings.h"

void warn_of_tokens(const struct admin *admin, warning_item *item, void *context);
