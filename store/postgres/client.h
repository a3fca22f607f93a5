/*
 * A thin layer over one libpq connection. One thread at a time, and every call blocks.
 *
 * The first error sticks and makes later calls do nothing, so a transaction is written straight
 * down and checked once. Parameters and results are binary: bigints, bytes, or arrays of either.
 */
#pragma once

#include <libpq-fe.h>

#include "store/postgres/url.h"

#define SQLSTATE_LOCK_TIMEOUT "55P03"

enum {
	SQLSTATE_BYTES = 6,
	WARNING_BYTES = 256,
};

/* Initialise `url`, and zero the rest. */
struct pg_client {
	const struct pg_url *url;
	PGconn *handle;
	struct status failure; /* STATUS_UNAVAILABLE means that a retry may succeed */
	char sqlstate[SQLSTATE_BYTES];
	char warning[WARNING_BYTES]; /* the server's latest notice, until the owner clears it */
	bool in_pipeline;
};

/*
 * Closes any earlier connection, clears the error, and connects with the store's schema as the
 * search path.
 */
bool pg_connect(struct pg_client *client);
void pg_close(struct pg_client *client);

static inline bool pg_failed(const struct pg_client *client)
{
	return client->failure.code;
}

/* Call only after an error that has left the connection usable. */
void pg_clear_error(struct pg_client *client);

/* Returns true unless the client has failed. Otherwise words the error for an operator. */
bool pg_report(const struct pg_client *client, struct status *status);

/* A statement's parameters: first all the numbers, then all the byte strings. */
struct parameters {
	const int64_t *numbers;
	size_t number_count;
	const struct slice *bytes;
	size_t bytes_count;
};

#define PG_NUMBERS(...)                            \
	.numbers = (const int64_t[]){__VA_ARGS__}, \
	.number_count = COUNT_OF(((int64_t[]){__VA_ARGS__}))
#define PG_BYTES(...)                                 \
	.bytes = (const struct slice[]){__VA_ARGS__}, \
	.bytes_count = COUNT_OF(((struct slice[]){__VA_ARGS__}))
#define PG_NONE ((struct parameters){0})

/* Runs one or more statements that have no parameters. */
void pg_execute(struct pg_client *client, const char *sql);

/* The caller must PQclear() the result. On failure it is NULL, which libpq treats as no rows. */
PGresult *pg_query(struct pg_client *client, const char *sql, struct parameters parameters);

/* Returns the first column of the first row, or 0 if there is none. */
int64_t pg_query_number(struct pg_client *client, const char *sql, struct parameters parameters);

/*
 * Visits the rows one at a time, in constant memory. If `visit` returns false, closes the
 * connection and returns false. An error from the server only fails the client.
 */
bool pg_stream(struct pg_client *client, const char *sql,
	       bool (*visit)(void *context, const PGresult *row), void *context);

/* Prepares the statements. pg_run() and pg_send() refer to each by its index in `sql`. */
void pg_prepare(struct pg_client *client, const char *const *sql, size_t count);
PGresult *pg_run(struct pg_client *client, size_t statement, struct parameters parameters);

/*
 * pg_send() queues a prepared statement in a pipeline, and pg_finish() runs them all in one round
 * trip. Outside BEGIN they form one transaction. A statement may return one row of at most two
 * numbers, which are added to `sums`.
 */
void pg_send(struct pg_client *client, size_t statement, struct parameters parameters);
void pg_finish(struct pg_client *client, int64_t sums[2]);

/* An SQL null reads as 0, or as an empty slice. */
int64_t result_number(const PGresult *result, int row, int column);
struct slice result_bytes(const PGresult *result, int row, int column);

/* Builds an array parameter in PostgreSQL's binary format. The zero value is an empty array. */
struct pg_array {
	struct buffer encoded;
	uint32_t count;
};

void pg_array_add_number(struct pg_array *array, int64_t number);
void pg_array_add_bytes(struct pg_array *array, struct slice bytes);

/* The bytes are valid until the array changes. An empty array has the type bigint[]. */
struct slice pg_array_slice(struct pg_array *array);
void pg_array_clear(struct pg_array *array);
