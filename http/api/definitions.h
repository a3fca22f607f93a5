/*
 * Definitions as JSON: the routes that export and apply them, and the file that is applied at
 * start-up. Loop thread. A document is checked whole before any of it is applied.
 */
#pragma once

#include "admin/operation/admin_op.h"

/*
 * Checks the file, and then applies it unless `op` is NULL. An error names the file and the item.
 */
bool definitions_load(const char *path, const struct admin_op *op, struct status *status);
