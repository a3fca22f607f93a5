/*
 * The stored form of a ticket, and whether its account is still the one that logged in. Loop
 * thread. Private to tickets.c.
 */
#pragma once

#include "auth/members.h"
#include "auth/tickets.h"

struct ticket_record {
	struct digest hash;
	int64_t expires_ms;
	struct slice node_name;
	uint64_t user_id;  /* 0 for one whom only a directory knows */
	struct slice salt; /* of a stored user's password, which differs for each new one */
	struct member_state account;
};

/* Fills in the account. False if no password stands behind the principal. */
bool ticket_record_describe(struct ticket_record *record, const struct ticket_home *home,
			    const struct principal *principal);

void ticket_record_encode(const struct ticket_record *record, struct buffer *out);

/* It borrows from the bytes. False on damage. */
bool ticket_record_decode(struct ticket_record *record, struct slice bytes);

/* NULL if the account has gone, is suspended or has another password, or its source is off. */
struct principal *ticket_record_admit(const struct ticket_record *record,
				      const struct ticket_home *home);
