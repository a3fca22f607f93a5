/*
 * Keeps each stored user that has no password in step with the directory account of the same name.
 * Loop thread. Times are from the steady clock.
 *
 * The stored user supplies the rights, and the directory decides whether they may be used. A user
 * that no directory has ever known is not linked, and logs in only by certificate or API token.
 */
#pragma once

#include "auth/directory/directory.h"
#include "auth/users/users.h"

struct account_sync {
	struct directory_worker *directory_worker;
	const struct settings *settings;
	struct users *users;
	int64_t scan_at_ms;
	bool query_pending;
	bool logins_ended; /* cleared by auth_run() */
};

/* Applies the result of a login whose password was right. May replace the user's principal. */
void account_sync_note_login(struct account_sync *sync, struct user *user,
			     const struct directory_query *query, int64_t now_ms);

/*
 * Call after the settings have changed. Makes every user due for a recheck, and ends the logins of
 * those whose directory is not in `auth.source`.
 */
void account_sync_invalidate(struct account_sync *sync);

/* Rechecks the user that is longest overdue, if any. */
void account_sync_run(struct account_sync *sync, int64_t now_ms);
