/*
 * Tickets: what a login gives the console, so that it need not keep the password. Loop thread.
 * They are kept in memory and only as digests, so a restart logs everyone out.
 */
#pragma once

#include "base/buffer.h"
#include "broker/rights.h"

enum {
	TICKET_LIFE_SECONDS = 12 * 60 * 60
};

struct tickets *tickets_create(void);
void tickets_free(struct tickets *tickets);

/* Adds the new ticket's secret to `secret`. Past a bound, that user's oldest is revoked. */
void tickets_issue(struct tickets *tickets, struct principal *principal, int64_t now_ms,
		   struct buffer *secret);

/* Whose it is, or NULL if it is unknown or has expired, or its user has been removed. */
struct principal *tickets_principal(const struct tickets *tickets, struct slice secret,
				    int64_t now_ms);

void tickets_revoke(struct tickets *tickets, struct slice secret);
void tickets_revoke_all(struct tickets *tickets, const struct principal *principal);
