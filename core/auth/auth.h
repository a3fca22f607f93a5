/*
 * Logins: checks a password with each source in turn, or makes the verifier for a new one. Loop
 * thread; hashing and directories have workers. Wherever a password is remembered, it is as a
 * digest under a key that lasts only as long as the process.
 */
#pragma once

#include "auth/crypto/scram.h"
#include "auth/users/users.h"
#include "config/settings.h"

/* Borrows the settings. */
struct auth *auth_create(int wake_fd, const struct settings *settings, struct log *log,
			 struct status *status);

/* Every login must be done or abandoned. */
void auth_free(struct auth *auth);

struct users *auth_users(struct auth *auth);
struct directory_users *auth_directory_users(struct auth *auth);

/* Hashes on the calling thread, so it is for start-up. */
void auth_add_admin(struct auth *auth, struct journal *journal, struct slice name,
		    struct slice password, int64_t now_ms);

/* The asker owns it, and sets `done`, which may be called before the asking call returns. */
struct login {
	void (*done)(struct login *login, const struct status *refusal);
	struct link link;

	/* Results, which last for the call of `done`. */
	struct principal *principal;              /* of auth_login() */
	const struct password_verifier *verifier; /* of auth_hash() */
};

/* How a login has ended, for the audit trail. Borrows all of it. */
struct login_outcome {
	struct slice name; /* as the peer gave it, so it may be anything */
	const char *peer;
	const char *service;          /* such as "messaging" */
	const struct status *refusal; /* or NULL */
};

/* `peer` is its address and port. */
void auth_login(struct auth *auth, const char *peer, struct slice name, struct slice password,
		struct login *login);

/* Answers at once. */
void auth_login_certified(struct auth *auth, const struct client_certificate *certificate,
			  struct login *login);

/* After `tls.client_crl` was read again. It may end logins, so review the sessions afterwards. */
void auth_set_revocations(struct auth *auth, const struct pem *revocations);

/* Whether SCRAM-SHA-256 is to be offered. It needs the stored verifier, so no directory can do it.
 */
bool auth_offers_scram(const struct auth *auth);

/*
 * Takes a client's next message of SCRAM, and adds the reply. `*scram` starts as NULL, and is the
 * caller's to free. The second message, or one that is wrong, answers the login at once.
 */
void auth_step_scram(struct auth *auth, const char *peer, struct scram **scram,
		     struct slice message, struct buffer *reply, struct login *login);

/* Tries the directories that those settings name. */
void auth_test(struct auth *auth, const struct settings *settings, struct login *login);

/*
 * Refuses a password that is too short or too long. If it is the password of `present`, which may
 * be NULL, the result is that same verifier.
 */
void auth_hash(struct auth *auth, const char *peer, struct slice password,
	       const struct password_verifier *present, struct login *login);

/* Harmless if it is done or never began. */
static inline void login_abandon(struct login *login)
{
	link_remove(&login->link);
}

/* After a setting on sources or directories has changed. */
void auth_settings_changed(struct auth *auth);

/* After the stored user of that name was made, changed or deleted. */
void auth_user_changed(struct auth *auth, struct slice name);

/* Answers the logins that the workers have finished. */
void auth_poll(struct auth *auth);

/* Once in each turn. True if a directory has changed someone's rights since the last call. */
bool auth_run(struct auth *auth);
