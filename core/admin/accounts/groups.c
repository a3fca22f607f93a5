#include "admin/accounts/groups.h"

#include "admin/accounts/accounts.h"
#include "base/text.h"
#include "broker/session/session_state.h"

static struct stored_groups *groups_of(const struct admin_op *op)
{
	return auth_groups(op->admin->auth);
}

bool group_check(struct slice name, const struct rights *rights, struct status *status)
{
	return name_check(name, "The group's name", status) && rights_check(rights, status);
}

struct stored_group *admin_view_group(const struct admin_op *op, struct slice name,
				      struct status *status)
{
	struct stored_group *group = stored_groups_find(groups_of(op), name);
	struct slice shown = text_excerpt(name);

	if (!group)
		status_set(status, STATUS_NOT_FOUND,
			   "There is no group \"%.*s\"; check the name, or create it first.",
			   SLICE_ARGS(shown));
	return group;
}

bool admin_check_group_updates(const struct admin_op *op, const struct group_update *updates,
			       size_t count, struct status *status)
{
	const struct admin *admin = op->admin;
	size_t admins_before = stored_groups_count_admins(groups_of(op));
	size_t admins = admins_before;
	size_t total = groups_of(op)->all.count;

	for (const struct group_update *update = updates; count--; update++) {
		const struct stored_group *group = stored_groups_find(groups_of(op), update->name);

		total += !group;
		admins += update->rights && update->rights->role == ROLE_ADMIN;
		admins -= group && group->rights.role == ROLE_ADMIN;
	}
	if (total > LIMIT_GROUPS)
		return status_fail(
			status, STATUS_TOO_LARGE,
			"There would be more than %d groups, which is the limit; delete one.",
			LIMIT_GROUPS);
	return admins >= admins_before || admin_can_log_in(admin, admin->settings, admins) ||
	       !admin_can_log_in(admin, admin->settings, admins_before) ||
	       status_fail(status, STATUS_LAST_ADMIN,
			   "No admin would be left who can log in; first give another group that "
			   "role.");
}

static void put(const struct admin_op *op, const struct group_update *update, bool creates)
{
	struct audit_subject subject = {.kind = "group", .name = update->name};
	struct buffer rights = {0};

	/* The update may borrow the grants that this replaces. */
	rights_add_text(&rights, update->rights);
	stored_groups_put(groups_of(op), &op->admin->broker->journal, update->name,
			  rights_copy(update->rights), admin_now_ms(op->admin));
	admin_op_audit(op, creates ? "create" : "configure", subject, "Group \"%.*s\" was %s: %s",
		       SLICE_ARGS(update->name), creates ? "created" : "changed",
		       buffer_string(&rights));
	buffer_free(&rights);
}

/* Returns whether the update has changed anything. */
static bool apply(const struct admin_op *op, const struct group_update *update)
{
	struct stored_group *group = stored_groups_find(groups_of(op), update->name);

	if (!update->rights) {
		admin_op_audit(op, "delete",
			       (struct audit_subject){.kind = "group", .name = update->name},
			       "%s was deleted", label_of_named("Group", update->name).text);
		stored_groups_remove(groups_of(op), &op->admin->broker->journal, group);
	} else if (group && rights_equal(&group->rights, update->rights)) {
		return false;
	} else {
		put(op, update, !group);
	}
	return true;
}

static void apply_to_members(struct admin *admin)
{
	auth_groups_changed(admin->auth);
	sessions_recheck_rights(admin->broker);
}

void admin_update_groups(const struct admin_op *op, const struct group_update *updates,
			 size_t count)
{
	bool changed = false;

	for (size_t i = 0; i < count; i++)
		changed |= apply(op, &updates[i]);
	if (changed)
		apply_to_members(op->admin);
}

void admin_change_group(struct admin_op *op, struct group_update update)
{
	struct status status;
	bool allowed = (update.rights ? group_check(update.name, update.rights, &status)
				      : admin_view_group(op, update.name, &status) != NULL) &&
		       admin_check_group_updates(op, &update, 1, &status);

	if (allowed)
		admin_update_groups(op, &update, 1);
	admin_op_finish(op, allowed, &status);
}

bool admin_apply_remote_group(struct admin *admin, const struct record *record, bool deleted)
{
	bool intact = stored_groups_apply_record(auth_groups(admin->auth), record, deleted);

	apply_to_members(admin);
	return intact;
}
