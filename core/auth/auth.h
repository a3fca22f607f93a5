/*
 * Logins: checks a password, or makes the verifier for a new one. Loop thread; hashing runs on a
 * worker. Wherever a password is remembered, it is as a digest under a key that lasts only as long
 * as the process.
 */
#pragma once

#include "auth/users.h"

struct auth *auth_create(int wake_fd, uint32_t iterations, struct status *status);

/* Every login must be done or abandoned. */
void auth_free(struct auth *auth);

struct users *auth_users(struct auth *auth);

/* Hashes on the calling thread, so it is for start-up. */
void auth_add_admin(struct auth *auth, struct journal *journal, struct slice name,
		    struct slice password, int64_t now_ms);

/* The asker owns it, and sets `done`, which may be called before the asking call returns. */
struct login {
	void (*done)(struct login *login, const struct status *refusal);
	struct link link;

	/* Results, which last for the call of `done`. */
	struct principal *principal;     /* of auth_login() */
	const struct verifier *verifier; /* of auth_hash() */
};

/* `peer` is its address and port. */
void auth_login(struct auth *auth, const char *peer, struct slice name, struct slice password,
		struct login *login);

/* Refuses a password that is too short or too long. */
void auth_hash(struct auth *auth, const char *peer, struct slice password, struct login *login);

/* Harmless if it is done or never began. */
static inline void login_abandon(struct login *login)
{
	link_remove(&login->link);
}

/* Answers the logins that the worker has finished. */
void auth_poll(struct auth *auth);
