/*
 * The state behind auth.h, and the steps that all methods of login share. Private to this folder.
 * Loop thread.
 */
#pragma once

#include "auth/auth.h"
#include "auth/check_queue.h"
#include "auth/throttle.h"
#include "auth/users/account_sync.h"
#include "auth/users/certificate_logins.h"
#include "auth/users/directory_users.h"

struct auth {
	struct worker *worker;
	struct directory_worker *directory_worker;
	const struct settings *settings;
	struct users users;
	struct directory_users directory_users;
	struct account_sync account_sync;
	struct certificate_logins certificate_logins;
	struct throttle throttle;
	struct digest key;
	struct digest epoch; /* random; replaced when the settings change */
	char *sources;
	struct list checks;
	struct name_map checks_by_guess; /* identical attempts, as from a pool, share one check */
	struct check_queue check_queue;
};

/* The one refusal for an unknown name and for a wrong password, so that a peer cannot tell which.
 */
extern const struct status auth_wrong_credentials;

/* Identifies the host in `peer`, without its port. */
struct digest auth_host_digest(const struct auth *auth, const char *peer);

/*
 * The throttle's key. Directories ignore letter case, so a change of case must not earn more tries.
 */
struct digest auth_throttle_key(const struct digest *host, struct slice name);

/*
 * Refuses the login if its name and host must wait. Call before consulting the password cache,
 * which would otherwise answer guesses at full speed.
 */
bool auth_refuse_if_throttled(const struct auth *auth, const struct guess *guess,
			      struct login *login);

void login_accept(struct login *login, struct principal *principal);
