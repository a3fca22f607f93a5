/*
 * Tickets: what a login gives the console, so that it need not keep the password. Loop thread.
 *
 * Only the hash of a ticket is kept. One that was bought with a password is also stored, with what
 * it depends on, so that it outlasts a restart unless its account has changed meanwhile. In a
 * cluster, a ticket is good only at the node that issued it. Times are the wall clock's.
 */
#pragma once

#include "auth/auth.h"

enum {
	LOGIN_SESSION_LIFE_SECONDS = 12 * 60 * 60
};

struct login_sessions *login_sessions_create(void);
void login_sessions_free(struct login_sessions *sessions);

/* Holds a RECORD_SESSION, of any node, until login_sessions_resume(). */
void login_sessions_keep_record(struct login_sessions *sessions, const struct record *record);

/* The records come from a backup, so they may be of tickets that have ended since. */
void login_sessions_distrust_records(struct login_sessions *sessions);

/* Deletes the records that are held. */
void login_sessions_discard_records(struct login_sessions *sessions, struct journal *journal);

/* Borrows all of it. */
struct login_session_context {
	struct auth *auth;
	const struct settings *settings;
	struct journal *journal;
	const char *node_name; /* NULL outside a cluster */
};

/* Makes tickets of this node's records that are still good, and deletes its others. */
void login_sessions_resume(struct login_sessions *sessions,
			   const struct login_session_context *home, int64_t now_ms);

/* Adds the new ticket's secret to `secret`. Past a bound, that user's oldest is revoked. */
void login_sessions_open(struct login_sessions *sessions, struct principal *principal,
			 bool by_password, int64_t now_ms, struct buffer *secret);

/* Whose it is, or NULL if it is unknown or has expired, or its user has been removed. */
struct principal *login_sessions_principal(const struct login_sessions *sessions,
					   struct slice secret, int64_t now_ms);

void login_sessions_revoke(struct login_sessions *sessions, struct slice secret);
void login_sessions_revoke_all(struct login_sessions *sessions, const struct principal *principal);

/* For each turn. Once anyone's rights have changed, it brings the records up to date. */
void login_sessions_review(struct login_sessions *sessions, uint64_t rights_version,
			   int64_t now_ms);
