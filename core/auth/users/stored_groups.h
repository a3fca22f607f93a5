/*
 * The rights of groups. Loop thread. A directory or an identity provider says who is in a group;
 * the broker stores only the role and the grants that its members get.
 */
#pragma once

#include "auth/directory/user_groups.h"
#include "base/name_map.h"
#include "broker/runtime/journal.h"

struct stored_group {
	struct named named;
	uint64_t id;
	struct rights rights;
	int64_t created_ms;
	char name[];
};

struct stored_groups {
	struct name_map by_name;
	ARRAY_OF(struct stored_group *) all; /* sorted by name */
};

void stored_groups_free(struct stored_groups *groups);

struct stored_group *stored_groups_find(const struct stored_groups *groups, struct slice name);
size_t stored_groups_count_admins(const struct stored_groups *groups);

/* Creates the group or replaces its rights, and stores it. Takes ownership of `rights`. */
void stored_groups_put(struct stored_groups *groups, struct journal *journal, struct slice name,
		       struct rights rights, int64_t now_ms);
void stored_groups_remove(struct stored_groups *groups, struct journal *journal,
			  struct stored_group *group);

/* Loads a RECORD_GROUP, or applies another node's change to one. False if it is damaged. */
bool stored_groups_apply_record(struct stored_groups *groups, const struct record *record,
				bool deleted);

/* Adds the name of every stored group to `list`, in the form of a membership's `groups`. */
void stored_groups_add_names(const struct stored_groups *groups, struct buffer *list);

/*
 * Initialises `rights` with all that the membership gives. False if it gives no role, and then
 * there is nothing to free.
 */
bool stored_groups_find_rights(const struct stored_groups *groups,
			       const struct user_groups *membership, struct rights *rights);

/*
 * Gives the principal the rights of the membership, and sets `*changed` if they differ from those
 * that it had. False, with the principal as it was, if the membership gives no role.
 */
bool stored_groups_update_principal(const struct stored_groups *groups,
				    const struct user_groups *membership,
				    struct principal *principal, bool *changed);
