#include "admin/group_definitions.h"

struct definition group_definition_of(const struct stored_group *group)
{
	return (struct definition){.kind = DEFINITION_GROUP,
				   .ref = {.name = group->named.name},
				   .rights = group->rights};
}

bool group_definition_plan(const struct admin_op *op, const struct definition *wanted,
			   struct definition *before, struct definition *after)
{
	const struct stored_group *group =
		stored_groups_find(auth_groups(op->admin->auth), wanted->ref.name);

	*after = *wanted;
	after->rights =
		rights_copy(group && wanted->keeps_grants ? &group->rights : &wanted->rights);
	after->rights.role = wanted->rights.role;
	if (!group)
		return false;
	*before = group_definition_of(group);
	before->rights = rights_copy(&group->rights);
	return true;
}
