/*
 * A whole PostgreSQL store as rows, in either direction. One thread at a time.
 * Both borrow a client, which is in a transaction that sees one instant.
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

/* Replaces all that the store holds. Once for each connection. */
bool pg_fill(struct pg_client *client, struct row_source *source, struct status *status);
