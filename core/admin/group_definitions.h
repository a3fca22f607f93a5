/*
 * Compares the definition of a group with the stored group. Loop thread.
 */
#pragma once

#include "admin/accounts/groups.h"
#include "admin/definitions.h"

/* The definition borrows from the group. */
struct definition group_definition_of(const struct stored_group *group);

/*
 * Fills in what the group is now and is to be, and returns whether it exists. The caller frees the
 * rights of both.
 */
bool group_definition_plan(const struct admin_op *op, const struct definition *wanted,
			   struct definition *before, struct definition *after);
