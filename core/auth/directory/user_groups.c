#include "auth/directory/user_groups.h"

void user_groups_free(struct user_groups *membership)
{
	buffer_free(&membership->groups);
}

void user_groups_assign(struct user_groups *to, const struct user_groups *from)
{
	to->has_role = from->has_role;
	to->role = from->role;
	to->groups.length = 0;
	buffer_add(&to->groups, buffer_slice(&from->groups));
}

struct slice groups_of_role(const struct settings *settings, enum role role)
{
	const char *const lists[ROLE_COUNT] = {
		[ROLE_APP] = settings->directory_app_groups,
		[ROLE_VIEWER] = settings->directory_viewer_groups,
		[ROLE_OPERATOR] = settings->directory_operator_groups,
		[ROLE_ADMIN] = settings->directory_admin_groups,
	};

	return slice_of(lists[role]);
}

void user_groups_find_role(struct user_groups *membership, const struct settings *settings,
			   group_member_test *is_member, void *context)
{
	membership->has_role = false;
	for (enum role role = ROLE_COUNT; !membership->has_role && role-- > 0;) {
		struct slice rest = groups_of_role(settings, role);

		for (struct slice item; !membership->has_role && group_next(&rest, &item);) {
			char *group = slice_to_string(item);

			membership->has_role = is_member(context, group);
			membership->role = role;
			free(group);
		}
	}
}
