/*
 * The tables and functions of a PostgreSQL store, and what it asks of the server.
 * One thread at a time.
 */
#pragma once

#include "broker/ports/lease_port.h"
#include "store/postgres/client.h"

/* The one row of the table `store`, and what goes with it. */
struct store_metadata {
	bool exists;
	bool is_empty;
	bool lacks_commits;
	uint64_t identity;
	uint64_t history;
	uint64_t last_epoch;
	char secret[CLUSTER_SECRET_BYTES];
};

/* Fails the client if the schema is somebody else's, or has a newer format. */
struct store_metadata pg_read_metadata(struct pg_client *client);

/* Creates the schema and its tables, unless they are there. */
void pg_create_schema(struct pg_client *client);
void pg_drop_schema(struct pg_client *client);

/* Adds what an older store of this format lacks, if the user owns it. Outside a transaction. */
void pg_upgrade_schema(struct pg_client *client);

/* Before writing rows. Nodes of an older format that are running go on, but cannot start again. */
void pg_raise_format(struct pg_client *client);

/* Fails the client if the server cannot keep a commit. Gives a lesser worry as a sentence, or NULL.
 */
const char *pg_check_server(struct pg_client *client);
