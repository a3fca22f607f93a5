/*
 * The groups that a directory or an identity provider has found a user in. One thread at a time.
 */
#pragma once

#include "config/settings.h"
#include "message/rights.h"

/* A user's membership. The zero value is in no group. */
struct user_groups {
	bool has_role; /* by a setting such as directory.admin_groups */
	enum role role;
	struct buffer groups; /* their names, each added by fields_add_sized() */
};

void user_groups_free(struct user_groups *membership);

/* Replaces `to` with a copy of `from`. */
void user_groups_assign(struct user_groups *to, const struct user_groups *from);

/* The configured list of the groups whose members have `role`. */
struct slice groups_of_role(const struct settings *settings, enum role role);

typedef bool group_member_test(void *context, const char *group);

/* Sets the role to the highest for which `is_member` accepts one of the groups in the settings. */
void user_groups_find_role(struct user_groups *membership, const struct settings *settings,
			   group_member_test *is_member, void *context);
