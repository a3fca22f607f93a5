#include "auth/tickets.h"

#include "auth/verifier.h"
#include "base/array.h"

enum {
	MAX_TICKETS = 1000,
	SECRET_CHARACTERS = 40, /* over 230 bits */
};

struct ticket {
	struct digest digest;
	char *user;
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
		free(ticket->user);
	array_free(&tickets->issued);
	free(tickets);
}

static void remove_ticket(struct tickets *tickets, struct ticket *ticket)
{
	free(ticket->user);
	array_remove(&tickets->issued, (size_t)(ticket - tickets->issued.items));
}

void tickets_issue(struct tickets *tickets, struct slice user, int64_t now_ms,
		   struct buffer *secret)
{
	size_t start = secret->length;

	if (tickets->issued.count == MAX_TICKETS)
		remove_ticket(tickets, tickets->issued.items);
	random_add_text(secret, SECRET_CHARACTERS);

	struct ticket ticket = {digest_of(&tickets->key, slice_skip(buffer_slice(secret), start)),
				slice_to_string(user),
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

const char *tickets_user(const struct tickets *tickets, struct slice secret, int64_t now_ms)
{
	const struct ticket *ticket = find(tickets, secret);

	return ticket && now_ms < ticket->expires_ms ? ticket->user : NULL;
}

void tickets_revoke(struct tickets *tickets, struct slice secret)
{
	struct ticket *ticket = find(tickets, secret);

	if (ticket)
		remove_ticket(tickets, ticket);
}
