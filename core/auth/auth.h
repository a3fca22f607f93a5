/*
 * Authentication: checks credentials against each source in `auth.source` in turn, and hashes new
 * passwords. Loop thread; password hashing and directory queries run on worker threads.
 *
 * A password is cached only as an HMAC under a random key that lives as long as the process.
 */
#pragma once

#include "auth/crypto/scram.h"
#include "auth/users/stored_groups.h"
#include "auth/users/users.h"
#include "config/settings.h"
#include "os/outbound.h"

/* Borrows `outbound`, `settings` and `log`. The workers signal `wake_fd` when auth_poll() has work.
 */
struct auth *auth_create(int wake_fd, struct outbound *outbound, const struct settings *settings,
			 struct log *log, struct status *status);

/* Every pending login must have completed or been abandoned. */
void auth_free(struct auth *auth);

struct users *auth_users(struct auth *auth);
struct stored_groups *auth_groups(struct auth *auth);
struct directory_users *auth_directory_users(struct auth *auth);

/* Stores an admin user. Hashes on the calling thread, so call it only at start-up. */
void auth_add_admin(struct auth *auth, struct journal *journal, struct slice name,
		    struct slice password, int64_t now_ms);

/*
 * A pending request to this module. The caller owns it and sets `done`, which may run before the
 * function that took the request returns.
 */
struct login {
	void (*done)(struct login *login, const struct status *refusal);
	struct link link;

	/* Results, valid only during `done`. */
	struct principal *principal;              /* set by a successful login */
	const struct password_verifier *verifier; /* set by auth_hash_password() */
	struct slice verified_name;               /* see login_take_refused_name() */
};

/*
 * The name of a refused user: the one that the identity provider has vouched for, or else `given`.
 * Call it in `done` for each refusal.
 */
static inline struct slice login_take_refused_name(struct login *login, struct slice given)
{
	struct slice verified = login->verified_name;

	login->verified_name = (struct slice){0};
	return verified.length ? verified : given;
}

/* The result of a login attempt, for the audit trail. All members are borrowed. */
struct login_outcome {
	struct slice name; /* as the peer sent it, not validated */
	const char *peer;
	const char *service;          /* such as "messaging" */
	const struct status *refusal; /* NULL on success */
};

/*
 * Checks a name and password. `peer` is the client's address and port, used for throttling. The
 * password may be an access token of the identity provider, which names the user itself.
 */
void auth_login(struct auth *auth, const char *peer, struct slice name, struct slice password,
		struct login *login);

/* The refusal as a messaging client should get it, which may have sent a token that is no JWT. */
const struct status *auth_refusal_for_messaging(const struct auth *auth,
						const struct status *refusal);

/* Logs in the user whom a verified client certificate names. Completes before it returns. */
void auth_login_by_certificate(struct auth *auth, const struct client_certificate *certificate,
			       struct login *login);

/*
 * Call after `tls.client_crl` was reloaded. It may revoke principals, so the caller then has to
 * review the broker's sessions.
 */
void auth_set_revocations(struct auth *auth, const struct pem *revocations);

/*
 * Whether to offer SCRAM-SHA-256. SCRAM needs a stored verifier, so directory users and access
 * tokens cannot log in with it.
 */
bool auth_offers_scram(const struct auth *auth);

/*
 * Takes the client's next SCRAM message and appends the server's to `reply`. `*scram` starts as
 * NULL, and the caller frees it. The client's second message, or a malformed first one, completes
 * `login` before this returns.
 */
void auth_step_scram(struct auth *auth, const char *peer, struct scram **scram,
		     struct slice message, struct buffer *reply, struct login *login);

/*
 * Tests the directories that `settings` name, and their identity provider unless it is the one in
 * force. Reports the result through `login`.
 */
void auth_test_sources(struct auth *auth, const struct settings *settings, struct login *login);

/* Refuses a password that is too short or too long to be set. Any thread. */
bool auth_check_new_password(struct slice password, struct status *status);

/*
 * Makes the verifier for a new password, and refuses one that is too short or too long. If the
 * password matches `present` (which may be NULL) and the iteration count has not changed, the
 * result equals `present`.
 */
void auth_hash_password(struct auth *auth, const char *peer, struct slice password,
			const struct password_verifier *present, struct login *login);

/* Cancels `done`. Harmless if the login has completed or never began. */
static inline void login_abandon(struct login *login)
{
	link_remove(&login->link);
}

/* Call after a change to `auth.source` or to the settings of a source. */
void auth_settings_changed(struct auth *auth);

/* Call after the stored user `name` was created, changed or deleted. */
void auth_user_changed(struct auth *auth, struct slice name);

/* Call after a stored group was created, changed or deleted. The caller reviews the sessions. */
void auth_groups_changed(struct auth *auth);

/* Completes the logins that the workers have finished. Call it after outbound_poll(). */
void auth_poll(struct auth *auth);

/*
 * Starts the rechecks and fetches that are due, and ends the logins whose token has; call once in
 * each turn of the loop. True if anyone's rights have changed since the last call.
 */
bool auth_run(struct auth *auth);
