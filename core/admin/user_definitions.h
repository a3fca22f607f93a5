/*
 * Compares the definition of a user with the stored user. Loop thread.
 */
#pragma once

#include "admin/accounts/accounts.h"
#include "admin/definitions.h"

typedef ARRAY_OF(struct user_update) user_updates;

/* The definition borrows from the user, and has no verifier. */
struct definition user_definition_of(const struct user *user);

/*
 * Fills in what `user`, which is NULL if it is new, is now and is to be, and returns whether they
 * differ. `after` has a verifier only if the password changes. The caller frees the rights of both.
 */
bool user_definition_plan(const struct user *user, const struct definition *wanted,
			  struct definition *before, struct definition *after);

/* The update that leads to a planned definition. The caller frees its rights. */
struct user_update user_definition_update(const struct definition *after);
