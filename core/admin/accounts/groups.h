/*
 * Operations on the rights of groups. Loop thread. A change takes effect at once, on the open
 * connections and login sessions of the members too.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* Refuses a name or rights that a group cannot have. Any thread. */
bool group_check(struct slice name, const struct rights *rights, struct status *status);

struct stored_group *admin_view_group(const struct admin_op *op, struct slice name,
				      struct status *status);

/* All members are borrowed. */
struct group_update {
	struct slice name;
	const struct rights *rights; /* NULL deletes the group, which must exist */
};

typedef ARRAY_OF(struct group_update) group_updates;

/* Checks the updates of distinct groups as a whole: the limit, and that an admin remains. */
bool admin_check_group_updates(const struct admin_op *op, const struct group_update *updates,
			       size_t count, struct status *status);

/* Makes updates that were just checked. The caller awaits the commit. */
void admin_update_groups(const struct admin_op *op, const struct group_update *updates,
			 size_t count);

/* Creates, changes or deletes one group. */
void admin_change_group(struct admin_op *op, struct group_update update);

/* Applies another node's change to a group. False if the record is damaged. */
bool admin_apply_remote_group(struct admin *admin, const struct record *record, bool deleted);
