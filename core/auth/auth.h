/*
 * Users, and checking their passwords. Loop thread; hashing runs on a worker.
 *
 * Scripts send the password with every request, so a user's last accepted password is remembered,
 * as a digest under a key that lasts only as long as the process.
 */
#pragma once

#include "broker/journal.h"

struct auth *auth_create(int wake_fd, uint32_t iterations, struct status *status);

/* Every login must be done or abandoned. */
void auth_free(struct auth *auth);

/* Takes a RECORD_USER. False on damage. */
bool auth_restore_user(struct auth *auth, const struct record *record);

bool auth_has_users(const struct auth *auth);

/* Hashes on the calling thread, so it is for start-up. */
void auth_add_user(struct auth *auth, struct journal *journal, struct slice name,
		   struct slice password);

/* The asker owns it, and sets `done`, which may be called before auth_login() returns. */
struct login {
	void (*done)(struct login *login, const struct status *refusal);
	struct link link;
};

void auth_login(struct auth *auth, struct slice name, struct slice password, struct login *login);

/* Harmless if it is done or never began. */
static inline void login_abandon(struct login *login)
{
	link_remove(&login->link);
}

/* Answers the logins that the worker has finished. */
void auth_poll(struct auth *auth);
