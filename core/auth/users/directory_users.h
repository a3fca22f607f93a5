/*
 * Those whom a directory has let in. Loop thread. Times are steady.
 *
 * While someone is connected or has a session, the directory is asked again from time to time, so
 * that a change of groups or of the password, or a locked or removed account, counts there too.
 * For a stored user, this only remembers the login, and account_sync.h does the asking.
 */
#pragma once

#include "auth/directory/directory.h"
#include "auth/users/users.h"

struct directory_users {
	struct directory_worker *directories;
	const struct settings *settings;
	struct name_map by_name; /* as it was typed */
	struct list by_age;      /* of the directory's last word */
	bool asking;
	bool rights_changed; /* the owner clears it */
};

void directory_users_init(struct directory_users *members, struct directory_worker *directories,
			  const struct settings *settings);
void directory_users_free(struct directory_users *members);

/*
 * Takes the answer to a login with the right password, and the stored user that it is for, if any.
 * NULL if the account is disabled, or the user has no role.
 */
struct principal *directory_users_admit(struct directory_users *members,
					const struct directory_query *query,
					const struct user *stored, const struct digest *attempt,
					int64_t now_ms);

/* Whose it is, if the directory accepted that very attempt a short while ago. Else NULL. */
struct principal *directory_users_find_cached(const struct directory_users *members,
					      struct slice name, const struct digest *attempt,
					      int64_t now_ms);

/* What a session stores of a member, to go on after a restart. It borrows the names. */
struct directory_user_state {
	enum auth_source source;
	struct slice login_name; /* as it was typed */
	struct slice name;       /* as the directory spells it */
	enum role role;
	struct password_version password_version;
};

/* False if the principal is no member's. */
bool directory_users_describe(const struct directory_users *members,
			      const struct principal *principal,
			      struct directory_user_state *state);

/* Makes it a member again, about whom the directory is asked at once. */
struct principal *directory_users_restore(struct directory_users *members,
					  const struct directory_user_state *state);

/* After the stored user of that name was made, changed or deleted. */
void directory_users_forget(struct directory_users *members, struct slice name);

/* After the settings have changed. */
void directory_users_invalidate(struct directory_users *members);

/* Asks again about the one that is longest overdue. */
void directory_users_run(struct directory_users *members, int64_t now_ms);
