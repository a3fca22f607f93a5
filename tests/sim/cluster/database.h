/*
 * The store that the simulated nodes share. Each call is one database transaction.
 *
 * It has the semantics of the PostgreSQL store's functions: a commit checks its lease and its
 * fences, the changelog is in the order of commits, and only an unrenewed lease can be revoked.
 * The messages, entries and records are on a memory disk, which checks every reference count.
 */
#pragma once

#include "broker/ports/lease_port.h"
#include "sim/disk.h"

struct stored_lease {
	struct lease_row row;
	uint64_t fence_counter;
	ARRAY_OF(struct message_refs) transient_refs; /* dropped when the lease ends */
};

struct logged_change {
	uint64_t changelog_number;
	struct changelog_entry entry;
};

struct database {
	struct disk *disk;
	ARRAY_OF(struct stored_lease) leases; /* sorted by name */
	ARRAY_OF(struct logged_change) changelog;
	uint64_t last_epoch;
	uint64_t last_changelog_number;
};

void database_init(struct database *database);
void database_free(struct database *database);

/* NULL unless the lease of that epoch is live. Valid until a lease is taken or forgotten. */
struct stored_lease *database_live_lease(const struct database *database, uint64_t epoch);

/* Ends any earlier lease of that name, as a node that starts on its old data directory does. */
const struct lease_row *database_take_lease(struct database *database, const char *name,
					    struct slice node_info);

/* Does nothing unless the lease is live. */
void database_end_lease(struct database *database, uint64_t epoch);

/* Stores all of the batches or, if a fence does not hold, marks them as refused. */
void database_commit(struct database *database, struct stored_lease *author, struct list *batches);
void database_read(const struct database *database, struct store_read *read);

/*
 * A lease poll is two transactions: its action, and then a renewal that reads the results.
 * database_act() returns whether it has revoked a lease.
 */
bool database_act(struct database *database, uint64_t own_epoch, const struct lease_poll *poll);
void database_renew(const struct database *database, struct stored_lease *own,
		    struct lease_poll *poll);

size_t database_count_records(const struct database *database, enum record_kind kind);
