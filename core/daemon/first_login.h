/*
 * The user `admin` of a new data directory, and telling the operator how to log in. Start-up only.
 * There is no default password.
 */
#pragma once

#include "auth/auth.h"

/* Adds the user. A generated password is kept in a private file, and added to `generated`. */
bool first_login_create(struct auth *auth, struct journal *journal, const char *directory,
			struct buffer *generated, struct status *status);

/* Prints the password only if it was just generated and the output is a terminal. */
void first_login_explain(const char *directory, struct slice generated);
