/*
 * The state behind auth.h, and the steps that all methods of login share. Private to this folder.
 * Loop thread.
 */
#pragma once

#include "auth/auth.h"
#include "auth/check_queue.h"
#include "auth/oidc/provider_test.h"
#include "auth/oidc/provider_users.h"
#include "auth/throttle.h"
#include "auth/users/account_sync.h"
#include "auth/users/certificate_logins.h"
#include "auth/users/directory_users.h"

struct single_sign_on {
	bool is_on;
	struct digest trust; /* of the settings under which `users` were admitted */
	struct provider provider;
	struct provider_users users;
	struct list waiting; /* the logins that wait for the provider */
	size_t waiting_count;
	size_t waiting_token_bytes;
	size_t code_request_count;
};

struct auth {
	struct worker *worker;
	struct directory_worker *directory_worker;
	const struct settings *settings;
	struct users users;
	struct stored_groups groups;
	uint64_t groups_version; /* rises with each change of `groups` */
	struct single_sign_on single_sign_on;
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
	struct list source_tests;
};

/* The one refusal for an unknown name and a wrong password, so that a peer cannot tell which. */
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

/* password_checks.c */

void password_checks_log_in(struct auth *auth, const char *peer, struct slice name,
			    struct slice password, struct login *login);

/* Hashes the passwords of the checks. Runs on the worker. */
void password_checks_work(void *context, struct list *checks);

/* Goes on with the checks that either worker has finished, and starts those that were queued. */
void password_checks_poll(struct auth *auth);

/* Call once both workers have stopped. */
void password_checks_free(struct auth *auth);

/* single_sign_on.c */

void single_sign_on_init(struct auth *auth, struct outbound *outbound, struct log *log);
void single_sign_on_free(struct single_sign_on *state);
void single_sign_on_settings_changed(struct single_sign_on *state);
void single_sign_on_run(struct single_sign_on *state);

/* source_tests.c */

/* Completes the tests whose provider and directories have all answered. */
void source_tests_poll(struct auth *auth);

/* Call once the directory worker has stopped. */
void source_tests_free(struct auth *auth);
