/*
 * Those whom a directory has let in. Loop thread. Times are steady.
 *
 * While someone is connected or has a session, the directory is asked again from time to time, so
 * that a change of groups or of the password, or a locked or removed account, counts there too.
 * For a stored user, this only remembers the login, and linked_users.h does the asking.
 */
#pragma once

#include "auth/directory.h"
#include "auth/users.h"

struct members {
	struct directories *directories;
	const struct settings *settings;
	struct name_map by_name; /* as it was typed */
	struct list by_age;      /* of the directory's last word */
	bool asking;
	bool rights_changed; /* the owner clears it */
};

void members_init(struct members *members, struct directories *directories,
		  const struct settings *settings);
void members_free(struct members *members);

/*
 * Takes the answer to a login with the right password, and the stored user that it is for, if any.
 * NULL if the account is disabled, or the user has no role.
 */
struct principal *members_admit(struct members *members, const struct inquiry *inquiry,
				const struct user *stored, const struct digest *attempt,
				int64_t now_ms);

/* Whose it is, if the directory accepted that very attempt a short while ago. Else NULL. */
struct principal *members_recall(const struct members *members, struct slice name,
				 const struct digest *attempt, int64_t now_ms);

/* What a session stores of a member, to go on after a restart. It borrows the names. */
struct member_state {
	enum auth_source source;
	struct slice login_name; /* as it was typed */
	struct slice name;       /* as the directory spells it */
	enum role role;
	struct password_version password_version;
};

/* False if the principal is no member's. */
bool members_describe(const struct members *members, const struct principal *principal,
		      struct member_state *state);

/* Makes it a member again, about whom the directory is asked at once. */
struct principal *members_restore(struct members *members, const struct member_state *state);

/* After the stored user of that name was made, changed or deleted. */
void members_forget(struct members *members, struct slice name);

/* After the settings have changed. */
void members_doubt(struct members *members);

/* Asks again about the one that is longest overdue. */
void members_run(struct members *members, int64_t now_ms);
