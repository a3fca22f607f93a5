#include "auth/tickets.h"

#include "auth/verifier.h"
#include "base/array.h"

enum {
	MAX_TICKETS = 10000,
	/* So that one user cannot log all others out. */
	MAX_TICKETS_OF_USER = 100,
	SECRET_CHARACTERS = 40, /* over 230 bits */
};

struct ticket {
	struct digest digest;
	struct principal *principal;
	int64_t expires_ms;
};

struct tickets {
	struct digest key;
	ARRAY_OF(struct ticket) issued; /* oldest first */
};

struct tickets *tickets_create(void)
{
	struct tickets *tickets = NEW(struct tickets);

	random_fill(&tickets->key, sizeof(tickets->key));
	return tickets;
}

void tickets_free(struct tickets *tickets)
{
	if (!tickets)
		return;
	array_each(ticket, &tickets->issued)
		principal_release(ticket->principal);
	array_free(&tickets->issued);
	free(tickets);
}

static void remove_ticket(struct tickets *tickets, struct ticket *ticket)
{
	principal_release(ticket->principal);
	array_remove(&tickets->issued, (size_t)(ticket - tickets->issued.items));
}

void tickets_issue(struct tickets *tickets, struct principal *principal, int64_t now_ms,
		   struct buffer *secret)
{
	size_t start = secret->length;
	struct ticket *oldest = NULL;
	size_t count = 0;

	array_each(ticket, &tickets->issued)
		if (ticket->principal == principal && !count++)
			oldest = ticket;
	if (count == MAX_TICKETS_OF_USER)
		remove_ticket(tickets, oldest);
	if (tickets->issued.count == MAX_TICKETS)
		remove_ticket(tickets, tickets->issued.items);
	random_add_text(secret, SECRET_CHARACTERS);

	struct ticket ticket = {digest_of(&tickets->key, slice_skip(buffer_slice(secret), start)),
				principal_retain(principal),
				now_ms + TICKET_LIFE_SECONDS * INT64_C(1000)};

	array_push(&tickets->issued, ticket);
}

static struct ticket *find(const struct tickets *tickets, struct slice secret)
{
	struct digest digest = digest_of(&tickets->key, secret);

	array_each(ticket, &tickets->issued)
		if (digest_equal(&ticket->digest, &digest))
			return ticket;
	return NULL;
}

struct principal *tickets_principal(const struct tickets *tickets, struct slice secret,
				    int64_t now_ms)
{
	const struct ticket *ticket = find(tickets, secret);

	return ticket && now_ms < ticket->expires_ms && !principal_is_revoked(ticket->principal)
		       ? ticket->principal
		       : NULL;
}

void tickets_revoke(struct tickets *tickets, struct slice secret)
{
	struct ticket *ticket = find(tickets, secret);

	if (ticket)
		remove_ticket(tickets, ticket);
}

void tickets_revoke_all(struct tickets *tickets, const struct principal *principal)
{
	for (size_t i = tickets->issued.count; i-- > 0;)
		if (tickets->issued.items[i].principal == principal)
			remove_ticket(tickets, &tickets->issued.items[i]);
}
