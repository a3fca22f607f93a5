/*
 * The stored form of a login session, and the check that its account has not changed since the
 * login. Loop thread. Private to login_sessions.c.
 */
#pragma once

#include "auth/login_sessions.h"
#include "auth/users/directory_users.h"

struct login_session_record {
	struct digest hash;
	int64_t expires_ms;
	struct slice node_name;
	uint64_t user_id;  /* 0 for a user whom only a directory knows */
	struct slice salt; /* of a stored user's verifier; a new password changes it */
	struct directory_user_state account;
};

/*
 * Fills in the node and the account. False if the principal has neither a password nor a directory
 * account, in which case its session is not stored.
 */
bool login_session_record_describe(struct login_session_record *record,
				   const struct login_session_context *context,
				   const struct principal *principal);

void login_session_record_encode(const struct login_session_record *record, struct buffer *out);

/* `record` borrows from `bytes`. False if they are damaged. */
bool login_session_record_decode(struct login_session_record *record, struct slice bytes);

/*
 * The principal with which the session resumes. NULL if the account is deleted or suspended, its
 * password has changed, or its source is not in `auth.source`.
 */
struct principal *login_session_record_admit(const struct login_session_record *record,
					     const struct login_session_context *context);
