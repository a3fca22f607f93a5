/*
 * Records successful and refused logins in the audit trail. Loop thread.
 *
 * A client may log in for each message, and an unauthenticated peer may fail as often as it likes.
 * These entries are rate-limited, so that they cannot push the record of changes out of the trail.
 */
#pragma once

#include "auth/auth.h"

struct admin;

struct audit_logins *audit_logins_create(struct admin *admin);
void audit_logins_free(struct audit_logins *logins);

/*
 * Records a refused login, or a messaging client's successful one. `context` is the struct admin.
 */
void audit_note_login(void *context, const struct login_outcome *outcome);

/*
 * Writes the entry that counts the refusals beyond the rate limit, without waiting for it to be
 * due.
 */
void audit_logins_flush(struct audit_logins *logins);
