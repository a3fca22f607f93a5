/*
 * The sessions of the console and of REST. Loop thread.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* Takes up the stored ones. Call it once the users and the settings are loaded. */
void admin_resume_login_sessions(struct admin *admin);

/* Whose session or API token the secret is, or NULL. */
struct principal *admin_authenticate_bearer(const struct admin *admin, struct slice secret);

/* It does not wait for the store, so that an administrator can log in while that is away. */
void admin_open_login_session(const struct admin_op *op, bool by_password, struct buffer *secret);

/* It ends at once, and the answer says that it stays so after a crash too. */
void admin_close_login_session(struct admin_op *op, struct slice secret);
