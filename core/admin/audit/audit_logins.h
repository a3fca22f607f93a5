/*
 * Puts logins and refused logins in the audit trail. Loop thread.
 *
 * A client may log in for each message, and a stranger may fail as often as it likes, so the number
 * of such entries is bounded: neither must push the record of changes out of the trail.
 */
#pragma once

#include "auth/auth.h"

struct admin;

struct audit_logins *audit_logins_create(struct admin *admin);
void audit_logins_free(struct audit_logins *logins);

/* A refusal, or a messaging client's success. `context` is a struct admin. */
void audit_note_login(void *context, const struct login_outcome *outcome);

/* Records at once how many refusals have had no entry of their own. */
void audit_logins_flush(struct audit_logins *logins);
