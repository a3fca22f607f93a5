#include "store/postgres/commit_counts.h"

/* Reads the catalog with a query, which sees a table that was added while it waited for a lock. */
bool commit_counts_exist(struct pg_client *client)
{
	return pg_query_number(client,
			       "SELECT count(*) FROM pg_class WHERE relname = 'commit_counts'"
			       " AND relnamespace = (SELECT relnamespace FROM pg_class"
			       " WHERE oid = 'leases'::regclass)",
			       PG_NONE);
}
