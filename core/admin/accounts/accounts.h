/*
 * Operations on users. Loop thread. A change takes effect at once, on open
 * connections and login sessions too.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* A partial update: what is not set stays as it is. The operation takes ownership of `rights`. */
struct user_change {
	bool has_role;
	bool sets_grants;
	struct rights rights;
	/* NULL keeps the password, and a zeroed verifier removes it */
	const struct password_verifier *verifier;
};

/*
 * Changes a user. With `may_create`, a missing user is created, which needs a role and a verifier.
 */
void admin_put_user(struct admin_op *op, struct slice name, struct user_change change,
		    bool may_create, bool *created);
void admin_delete_user(struct admin_op *op, struct slice name);
struct user *admin_view_user(const struct admin_op *op, struct slice name, struct status *status);

/* Refuses a name that a new user cannot have. Any thread. */
bool user_name_check(struct slice name, struct status *status);

/* One of several changes that are made together. It sets the role and the grants. */
struct user_update {
	struct slice name;
	struct user_change change; /* without a verifier, a new user has no password */
};

/*
 * Checks the updates of distinct users as a whole, so one admin may replace another in any order.
 * On failure, `*refused` is the index of the update at fault.
 */
bool admin_check_user_updates(const struct admin_op *op, const struct user_update *updates,
			      size_t count, size_t *refused, struct status *status);

/* Makes updates that were just checked. The caller frees their rights, and awaits the commit. */
void admin_update_users(const struct admin_op *op, struct user_update *updates, size_t count);

/*
 * The requester's stored user. NULL for a token or a directory user, even if a stored user has the
 * same name.
 */
struct user *admin_own_user(const struct admin_op *op, struct status *status);

/*
 * Call once in each turn of the loop. Stores the changed directory links of stored users, and
 * deletes the tokens of users whose directory password has changed.
 */
void admin_save_directory_links(struct admin *admin);

/* Whether some admin could log in with `settings`, if that many stored groups had the role. */
bool admin_can_log_in(const struct admin *admin, const struct settings *settings,
		      size_t admin_group_count);

/* Refuses `wanted` if it would leave no admin able to log in. */
bool admin_check_admin_remains(const struct admin *admin, const struct settings *wanted,
			       struct status *status);

/* Applies another node's change to a user or token. False if the record is damaged. */
bool accounts_apply_remote_change(struct admin *admin, const struct record *record, bool deleted);
