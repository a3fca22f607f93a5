/*
 * Opens and closes login sessions, and authenticates bearer secrets. Loop thread. See
 * auth/login_sessions.h for what a session depends on.
 */
#pragma once

#include "admin/operation/admin_op.h"

/* Resumes the stored login sessions. Call once the users and the settings are loaded. */
void admin_resume_login_sessions(struct admin *admin);

/* The principal of the API token, login session or verified access token with that secret, or NULL.
 */
struct principal *admin_authenticate_bearer(const struct admin *admin, struct slice secret);

/*
 * Appends the new session's secret to `secret`. Does not wait for the commit, so that an
 * administrator can log in while the store is down.
 */
void admin_open_login_session(const struct admin_op *op, bool by_password, struct buffer *secret);

/* Ends the session at once, and completes the operation when its end is durable. */
void admin_close_login_session(struct admin_op *op, struct slice secret);
