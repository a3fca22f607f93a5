/*
 * Stored users without a password, each linked to the account of its name in a directory. Loop
 * thread. Times are steady.
 *
 * The stored user has the rights, and the directory says whether they may be used. One that no
 * directory has ever had is not linked, and lives on its certificate or its tokens alone.
 */
#pragma once

#include "auth/directory/directory.h"
#include "auth/users/users.h"

struct account_sync {
	struct directory_worker *directories;
	const struct settings *settings;
	struct users *users;
	int64_t scan_at_ms;
	bool asking;
	bool logins_ended; /* the owner clears it */
};

/* Takes the answer to a login with the right password. It may replace the user's principal. */
void account_sync_note_login(struct account_sync *linked, struct user *user,
			     const struct directory_query *query, int64_t now_ms);

/* After the settings have changed. Logins end if their directory is out of use. */
void account_sync_invalidate(struct account_sync *linked);

/* Asks again about the one that is longest overdue. */
void account_sync_run(struct account_sync *linked, int64_t now_ms);
