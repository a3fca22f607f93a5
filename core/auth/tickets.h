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
	TICKET_LIFE_SECONDS = 12 * 60 * 60
};

struct tickets *tickets_create(void);
void tickets_free(struct tickets *tickets);

/* Holds a RECORD_SESSION, of any node, until tickets_resume(). */
void tickets_keep_record(struct tickets *tickets, const struct record *record);

/* The records come from a backup, so they may be of tickets that have ended since. */
void tickets_distrust_records(struct tickets *tickets);

/* Deletes the records that are held. */
void tickets_discard_records(struct tickets *tickets, struct journal *journal);

/* Borrows all of it. */
struct ticket_home {
	struct auth *auth;
	const struct settings *settings;
	struct journal *journal;
	const char *node_name; /* NULL outside a cluster */
};

/* Makes tickets of this node's records that are still good, and deletes its others. */
void tickets_resume(struct tickets *tickets, const struct ticket_home *home, int64_t now_ms);

/* Adds the new ticket's secret to `secret`. Past a bound, that user's oldest is revoked. */
void tickets_issue(struct tickets *tickets, struct principal *principal, bool by_password,
		   int64_t now_ms, struct buffer *secret);

/* Whose it is, or NULL if it is unknown or has expired, or its user has been removed. */
struct principal *tickets_principal(const struct tickets *tickets, struct slice secret,
				    int64_t now_ms);

void tickets_revoke(struct tickets *tickets, struct slice secret);
void tickets_revoke_all(struct tickets *tickets, const struct principal *principal);

/* For each turn. Once anyone's rights have changed, it brings the records up to date. */
void tickets_review(struct tickets *tickets, uint64_t rights_version, int64_t now_ms);
