/*
 * The users that a directory has authenticated, with a short-lived cache of their passwords. Loop
 * thread. Times are from the steady clock.
 *
 * While a user has a connection or a login session, the directory is rechecked periodically, so
 * that a change of groups or password, or a locked or removed account, takes effect there too. For
 * a stored user this only caches the login, and account_sync.h does the rechecking.
 */
#pragma once

#include "auth/directory/directory.h"
#include "auth/users/stored_groups.h"
#include "auth/users/users.h"

struct directory_users {
	struct directory_worker *directory_worker;
	const struct settings *settings;
	const struct stored_groups *groups;
	struct name_map by_name; /* by the name as typed at login */
	struct list by_age;      /* least recently checked first */
	bool query_pending;
	bool rights_changed; /* cleared by auth_run() */
};

void directory_users_init(struct directory_users *users, struct directory_worker *directory_worker,
			  const struct settings *settings, const struct stored_groups *groups);
void directory_users_free(struct directory_users *users);

/*
 * Applies the result of a login whose password was right, and returns its principal. `stored` is
 * the stored user of that name, or NULL. Returns NULL if the account is disabled or has no role.
 */
struct principal *directory_users_admit(struct directory_users *users,
					const struct directory_query *query,
					const struct user *stored, const struct digest *attempt,
					int64_t now_ms);

/* The attempt that a name last logged in with. `principal` is NULL if there is none. */
struct cached_password {
	struct principal *principal;
	struct digest attempt;
};

/* The attempt that the directory accepted for the name within `directory.recheck_ms`. */
struct cached_password directory_users_find_cached(const struct directory_users *users,
						   struct slice name, int64_t now_ms);

/* What a login session stores about a directory user to survive a restart. Borrows the names. */
struct directory_user_state {
	enum auth_source source;
	struct slice login_name; /* as typed at login */
	struct slice name;       /* as the directory spells it */
	bool has_role;           /* these three are a membership */
	enum role role;
	struct slice groups;
	struct password_version password_version;
};

/* Fills in `state`. False if the principal is not a directory user's. */
bool directory_users_describe(const struct directory_users *users,
			      const struct principal *principal,
			      struct directory_user_state *state);

/* Recreates the user from a stored login session, due for a recheck at once. NULL if its groups no
 * longer give it a role. */
struct principal *directory_users_restore(struct directory_users *users,
					  const struct directory_user_state *state);

/* Call after the stored user `name` was created, changed or deleted. */
void directory_users_forget(struct directory_users *users, struct slice name);

/*
 * Call after the settings have changed. Makes every user due for a recheck, and drops those whose
 * directory is not in `auth.source`.
 */
void directory_users_invalidate(struct directory_users *users);

/* Call after the stored groups have changed. Applies their rights, and makes every user due. */
void directory_users_update_rights(struct directory_users *users);

/* Rechecks the user that is longest overdue, and drops overdue users that are idle. */
void directory_users_run(struct directory_users *users, int64_t now_ms);
