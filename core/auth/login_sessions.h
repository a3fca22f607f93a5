/*
 * Login sessions: the bearer secrets that the console and REST clients use in place of a password.
 * Loop thread. Times are wall-clock times.
 *
 * Only the hash of a secret is kept. A session opened with a password is also stored, so that it
 * survives a restart unless its account has changed meanwhile. In a cluster, a session is valid
 * only on the node that opened it.
 */
#pragma once

#include "auth/auth.h"

enum {
	LOGIN_SESSION_LIFE_SECONDS = 12 * 60 * 60,
	LOGIN_SESSION_SECRET_CHARACTERS = 40, /* over 230 bits */
};

struct login_sessions *login_sessions_create(void);
void login_sessions_free(struct login_sessions *sessions);

/* Holds a loaded RECORD_LOGIN_SESSION, of any node, until login_sessions_resume(). */
void login_sessions_keep_record(struct login_sessions *sessions, const struct record *record);

/*
 * Makes login_sessions_resume() discard the held records. Call it if they come from a backup, since
 * their sessions may have been revoked after it was taken.
 */
void login_sessions_distrust_records(struct login_sessions *sessions);

/* Deletes the held records from the store. */
void login_sessions_discard_records(struct login_sessions *sessions, struct journal *journal);

/* What storing and resuming a session need. All members are borrowed. */
struct login_session_context {
	struct auth *auth;
	const struct settings *settings;
	struct journal *journal;
	const char *node_name; /* NULL outside a cluster */
};

/*
 * Resumes this node's held sessions that are still valid, and deletes the records that no node can
 * use.
 */
void login_sessions_resume(struct login_sessions *sessions,
			   const struct login_session_context *context, int64_t now_ms);

/*
 * Opens a session and appends its secret to `secret`. At the limit for the user or for the broker,
 * the oldest session is revoked.
 */
void login_sessions_open(struct login_sessions *sessions, struct principal *principal,
			 bool by_password, int64_t now_ms, struct buffer *secret);

/* The principal of the session with that secret. NULL if it is unknown, expired or revoked. */
struct principal *login_sessions_principal(const struct login_sessions *sessions,
					   struct slice secret, int64_t now_ms);

void login_sessions_revoke(struct login_sessions *sessions, struct slice secret);
void login_sessions_revoke_all(struct login_sessions *sessions, const struct principal *principal);

/*
 * Call once in each turn of the loop. Drops the sessions that have ended, so that their users'
 * tokens are no longer renewed. When `rights_version` has changed, stores changed roles.
 */
void login_sessions_review(struct login_sessions *sessions, uint64_t rights_version,
			   int64_t now_ms);
