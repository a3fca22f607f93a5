/*
 * One connection to PostgreSQL. One thread at a time, and every call blocks.
 *
 * Its first error sticks, and later calls do nothing, so a transaction reads straight down and
 * checks once. Values go both ways in binary: each is a bigint or bytes, or an array of either.
 */
#pragma once

#include <libpq-fe.h>

#include "store/postgres/url.h"

#define SQLSTATE_LOCK_TIMEOUT "55P03"

enum {
	SQLSTATE_BYTES = 6,
	WARNING_BYTES = 256,
};

/* Start with only `site` set. */
struct pg_client {
	const struct pg_url *url;
	PGconn *handle;
	struct status failure; /* STATUS_UNAVAILABLE if trying again may help */
	char sqlstate[SQLSTATE_BYTES];
	char warning[WARNING_BYTES]; /* the server's latest, until the owner clears it */
	bool in_pipeline;
};

/* Drops any earlier connection and its error. The server then finds the schema's tables by name. */
bool pg_connect(struct pg_client *client);
void pg_close(struct pg_client *client);

static inline bool pg_failed(const struct pg_client *client)
{
	return client->failure.code;
}

/* After an error that has left the connection usable. */
void pg_clear_error(struct pg_client *client);

/* False, with its error as a sentence about the store, if it has failed. */
bool pg_report(const struct pg_client *client, struct status *status);

/* The numbers are the first parameters, and the bytes are the next. */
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

/* Any number of statements, without parameters. */
void pg_execute(struct pg_client *client, const char *sql);

/* For the caller to PQclear(). NULL, which has no rows, on failure. */
PGresult *pg_query(struct pg_client *client, const char *sql, struct parameters parameters);

/* The first column of the first row, or 0. */
int64_t pg_query_number(struct pg_client *client, const char *sql, struct parameters parameters);

/* Visits the rows one at a time, so any number fit in memory. `visit` returns false to fail. */
bool pg_stream(struct pg_client *client, const char *sql,
	       bool (*visit)(void *context, const PGresult *row), void *context);

/* Each is known by its index from then on. */
void pg_prepare(struct pg_client *client, const char *const *sql, size_t count);
PGresult *pg_run(struct pg_client *client, size_t statement, struct parameters parameters);

/*
 * Statements that are sent go together, in one round trip. Outside BEGIN they are one transaction.
 * Finishing waits for them, and adds the first two columns of each that gives a row to `sums`.
 */
void pg_send(struct pg_client *client, size_t statement, struct parameters parameters);
void pg_finish(struct pg_client *client, int64_t sums[2]);

/* Null is 0, or empty. */
int64_t result_number(const PGresult *result, int row, int column);
struct slice result_bytes(const PGresult *result, int row, int column);

/* An array as a parameter. The zero column is empty. */
struct pg_array {
	struct buffer encoded;
	uint32_t count;
};

void pg_array_add_number(struct pg_array *column, int64_t number);
void pg_array_add_bytes(struct pg_array *column, struct slice bytes);

/* Valid until the column next changes. One that is empty is an array of numbers. */
struct slice pg_array_slice(struct pg_array *column);
void pg_array_clear(struct pg_array *column);
