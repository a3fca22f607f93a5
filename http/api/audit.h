/*
 * The audit trail: the route that searches it. Loop thread.
 */
#pragma once

#include <jansson.h>

#include "admin/audit/audit.h"

json_t *audit_entry_json(const struct audit_entry *entry);
