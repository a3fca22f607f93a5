/*
 * The definitions file: JSON in the REST API's own words. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* Checks all of it, and then applies it unless `call` is NULL. A refusal names the file and item.
 */
bool definitions_load(const char *path, const struct admin_op *op, struct status *status);
