/*
 * Reads or writes a whole PostgreSQL store as a stream of rows. One thread at a time. The client is
 * borrowed, and must be inside a transaction begun with BEGIN_SNAPSHOT.
 */
#pragma once

#include "store/common/codec.h"
#include "store/postgres/client.h"

#define BEGIN_SNAPSHOT "BEGIN ISOLATION LEVEL REPEATABLE READ"

struct pg_source {
	struct row_source source;
	struct pg_client *client;
};

struct pg_source pg_source_of(struct pg_client *client);

/*
 * Replaces every row, without committing. It prepares statements, so call it only once on a
 * connection.
 */
bool pg_fill(struct pg_client *client, struct row_source *source, struct status *status);
