/*
 * The stored form of a ticket, and whether its account is still the one that logged in. Loop
 * thread. Private to login_sessions.c.
 */
#pragma once

#include "auth/login_sessions.h"
#include "auth/users/directory_users.h"

struct login_session_record {
	struct digest hash;
	int64_t expires_ms;
	struct slice node_name;
	uint64_t user_id;  /* 0 for one whom only a directory knows */
	struct slice salt; /* of a stored user's password, which differs for each new one */
	struct directory_user_state account;
};

/* Fills in the account. False if no password stands behind the principal. */
bool login_session_record_describe(struct login_session_record *record,
				   const struct login_session_context *home,
				   const struct principal *principal);

void login_session_record_encode(const struct login_session_record *record, struct buffer *out);

/* It borrows from the bytes. False on damage. */
bool login_session_record_decode(struct login_session_record *record, struct slice bytes);

/* NULL if the account has gone, is suspended or has another password, or its source is off. */
struct principal *login_session_record_admit(const struct login_session_record *record,
					     const struct login_session_context *home);
