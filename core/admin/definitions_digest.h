/* A digest of all definitions, from which their entity tag is made. Loop thread. */
#pragma once

#include "admin/operation/admin_op.h"

/*
 * Covers what an export by the requester has by default, and which secrets those users, bridges
 * and alerts have. It is the same on every node.
 */
struct digest admin_definitions_digest(const struct admin_op *op);
