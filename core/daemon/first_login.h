/*
 * Creates the user `admin` of a new store, and tells the operator how to log in. Loop thread, at
 * start-up. There is no default password.
 */
#pragma once

#include "auth/auth.h"

/*
 * Adds the user, with the password from the environment or else a random one. A random password is
 * written to a private file, and added to `generated`.
 */
bool first_login_create(struct auth *auth, struct journal *journal, const char *directory,
			struct buffer *generated, struct status *status);

/* Prints the password only if it was just generated and the output is a terminal. */
void first_login_explain(const char *directory, struct slice generated);
