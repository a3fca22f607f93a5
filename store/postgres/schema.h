/*
 * The tables and SQL functions of a PostgreSQL store, and its requirements of the server. One
 * thread at a time. Errors are recorded in the client.
 */
#pragma once

#include "broker/ports/lease_port.h"
#include "store/postgres/client.h"

/* The single row of the table `store`, and whether the store exists and has records. */
struct store_metadata {
	bool exists;
	bool is_empty;
	bool lacks_commits;
	uint64_t identity;
	uint64_t history;
	uint64_t last_epoch;
	char secret[CLUSTER_SECRET_BYTES];
};

/* Fails the client if the schema holds foreign tables, or a store of a newer format. */
struct store_metadata pg_read_metadata(struct pg_client *client);

/* Creates the schema and its tables unless they exist. Safe if several nodes start at once. */
void pg_create_schema(struct pg_client *client);
void pg_drop_schema(struct pg_client *client);

/*
 * Gives the table `store` a replica identity if it lacks one and the login owns it. Call outside a
 * transaction.
 */
void pg_upgrade_schema(struct pg_client *client);

/* A store on which only brokers of format 1 have run lacks `commit_counts` and `pages`. */
bool pg_has_table(struct pg_client *client, const char *name);
void pg_create_pages(struct pg_client *client);

/* Adds the tables and functions that format 1 lacks, if missing. Call outside a transaction. */
void pg_add_tables(struct pg_client *client);

/*
 * Marks the store as being of this build's format; call before writing rows. Running nodes of an
 * older format go on, but cannot start again.
 */
void pg_raise_format(struct pg_client *client);

/*
 * Fails the client if the server is too old or does not sync commits. For a lesser risk, returns a
 * static warning; otherwise NULL.
 */
const char *pg_check_server(struct pg_client *client);
