#include "auth/tickets.h"

#include "auth/ticket_record.h"
#include "base/array.h"

enum {
	MAX_TICKETS = 10000,
	/* So that one user cannot log all others out. */
	MAX_TICKETS_OF_USER = 100,
	SECRET_CHARACTERS = 40, /* over 230 bits */
};

struct ticket {
	struct digest hash;
	struct principal *principal;
	int64_t expires_ms;
	uint64_t record_id;    /* 0 unless it is stored */
	enum role stored_role; /* as it was when the record was written */
};

struct tickets {
	struct ticket_home home;        /* zero until they are resumed */
	ARRAY_OF(struct ticket) issued; /* oldest first */
	ARRAY_OF(struct record) loaded;
	bool distrusts_loaded;
	uint64_t rights_version; /* at the last review */
};

struct tickets *tickets_create(void)
{
	return NEW(struct tickets);
}

static void release_records(struct tickets *tickets)
{
	array_each(record, &tickets->loaded)
		blob_release(record->bytes);
	array_free(&tickets->loaded);
}

void tickets_free(struct tickets *tickets)
{
	if (!tickets)
		return;
	array_each(ticket, &tickets->issued)
		principal_release(ticket->principal);
	array_free(&tickets->issued);
	release_records(tickets);
	free(tickets);
}

void tickets_keep_record(struct tickets *tickets, const struct record *record)
{
	array_push(&tickets->loaded,
		   (struct record){record->kind, record->id, blob_retain(record->bytes)});
}

void tickets_distrust_records(struct tickets *tickets)
{
	tickets->distrusts_loaded = true;
}

void tickets_discard_records(struct tickets *tickets, struct journal *journal)
{
	array_each(record, &tickets->loaded)
		journal_delete_record(journal, RECORD_SESSION, record->id);
	release_records(tickets);
}

/* False if the record is of no more use to any node. */
static bool resume(struct tickets *tickets, const struct record *stored, int64_t now_ms)
{
	const struct ticket_home *home = &tickets->home;
	struct ticket_record record;

	if (!ticket_record_decode(&record, blob_slice(stored->bytes)) ||
	    now_ms >= record.expires_ms)
		return false;
	/* Outside a cluster no node is left to honour, or to end, a node's ticket. */
	if (!slice_equal(record.node_name, slice_of(home->node_name)))
		return home->node_name && record.node_name.length;

	struct principal *principal = ticket_record_admit(&record, home);

	if (principal)
		array_push(&tickets->issued,
			   (struct ticket){.hash = record.hash,
					   .principal = principal_retain(principal),
					   .expires_ms = record.expires_ms,
					   .record_id = stored->id,
					   .stored_role = record.account.role});
	return principal;
}

void tickets_resume(struct tickets *tickets, const struct ticket_home *home, int64_t now_ms)
{
	tickets->home = *home;
	if (tickets->distrusts_loaded)
		tickets_discard_records(tickets, home->journal);
	array_each(record, &tickets->loaded)
		if (!resume(tickets, record, now_ms))
			journal_delete_record(home->journal, RECORD_SESSION, record->id);
	release_records(tickets);
}

static void save(struct tickets *tickets, struct ticket *ticket)
{
	struct ticket_record record = {.hash = ticket->hash, .expires_ms = ticket->expires_ms};
	struct journal *journal = tickets->home.journal;
	struct buffer bytes = {0};

	if (!journal || !ticket_record_describe(&record, &tickets->home, ticket->principal))
		return;
	if (!ticket->record_id)
		ticket->record_id = journal_take_id(journal);
	ticket->stored_role = ticket->principal->rights.role;
	ticket_record_encode(&record, &bytes);
	journal_put_record(journal, RECORD_SESSION, ticket->record_id, buffer_slice(&bytes));
	buffer_free(&bytes);
}

static void remove_ticket(struct tickets *tickets, struct ticket *ticket)
{
	if (ticket->record_id)
		journal_delete_record(tickets->home.journal, RECORD_SESSION, ticket->record_id);
	principal_release(ticket->principal);
	array_remove(&tickets->issued, (size_t)(ticket - tickets->issued.items));
}

static bool is_good(const struct ticket *ticket, int64_t now_ms)
{
	return now_ms < ticket->expires_ms && !principal_is_revoked(ticket->principal);
}

static void update_records(struct tickets *tickets, int64_t now_ms)
{
	for (size_t i = tickets->issued.count; i-- > 0;) {
		struct ticket *ticket = &tickets->issued.items[i];

		if (!is_good(ticket, now_ms))
			remove_ticket(tickets, ticket);
		else if (ticket->record_id && ticket->stored_role != ticket->principal->rights.role)
			save(tickets, ticket);
	}
}

void tickets_review(struct tickets *tickets, uint64_t rights_version, int64_t now_ms)
{
	if (tickets->rights_version != rights_version)
		update_records(tickets, now_ms);
	tickets->rights_version = rights_version;
}

/* A secret is long and random, so a fast hash with no salt is enough. */
static struct digest hash_of(struct slice secret)
{
	return digest_of(&(struct digest){0}, secret);
}

void tickets_issue(struct tickets *tickets, struct principal *principal, bool by_password,
		   int64_t now_ms, struct buffer *secret)
{
	size_t start = secret->length;
	struct ticket *oldest = NULL;
	size_t count = 0;

	update_records(tickets, now_ms);
	array_each(ticket, &tickets->issued)
		if (ticket->principal == principal && !count++)
			oldest = ticket;
	if (count >= MAX_TICKETS_OF_USER)
		remove_ticket(tickets, oldest);
	if (tickets->issued.count >= MAX_TICKETS)
		remove_ticket(tickets, tickets->issued.items);
	random_add_text(secret, SECRET_CHARACTERS);

	struct ticket ticket = {.hash = hash_of(slice_skip(buffer_slice(secret), start)),
				.principal = principal_retain(principal),
				.expires_ms = now_ms + TICKET_LIFE_SECONDS * INT64_C(1000)};

	if (by_password)
		save(tickets, &ticket);
	array_push(&tickets->issued, ticket);
}

static struct ticket *find(const struct tickets *tickets, struct slice secret)
{
	struct digest hash = hash_of(secret);

	array_each(ticket, &tickets->issued)
		if (digest_equal(&ticket->hash, &hash))
			return ticket;
	return NULL;
}

struct principal *tickets_principal(const struct tickets *tickets, struct slice secret,
				    int64_t now_ms)
{
	const struct ticket *ticket = find(tickets, secret);

	return ticket && is_good(ticket, now_ms) ? ticket->principal : NULL;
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
