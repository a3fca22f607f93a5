#include "store/postgres/client.h"

#include <assert.h>
#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "base/reader.h"

enum {
	MOST_PARAMETERS = 8,
	BINARY = 1,
	FIRST_WITH_TRANSACTION_TIMEOUT = 170000,
	BYTEA_OID = 17,
	BIGINT_OID = 20,
	/* An array's header has five words: dimensions, flags, type, length and first index. */
	WORD = 4,
	AT_LENGTH = 3 * WORD,
};

/* Defaults that turn a dead network into an error within seconds. The URL may override them. */
#define DEFAULT_KEYWORDS                                                                     \
	"target_session_attrs", "connect_timeout", "keepalives_idle", "keepalives_interval", \
		"keepalives_count", "tcp_user_timeout", "application_name"
#define DEFAULT_VALUES "read-write", "5", "5", "2", "3", "15000", "penstock"

/*
 * Session settings override those of the server, the database, the role and the URL, and survive a
 * reload of the server. default_transaction_read_only is left alone: operators use it to retire a
 * primary, so it counts as an outage.
 *
 * A commit waits for the disk and for synchronous standbys. Queues go from empty to huge faster
 * than statistics follow, so the planner is forced to use the indexes.
 */
static const char session_settings[] =
	"SET statement_timeout = 0; SET lock_timeout = 0; SET exit_on_error = off;"
	"SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0;"
	"SET default_transaction_isolation = 'read committed'; SET client_encoding = 'UTF8';"
	"SET client_min_messages = warning;"
	"SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2;"
	"SET tcp_keepalives_count = 3;"
	"SET plan_cache_mode = force_generic_plan; SET jit = off;"
	"SET enable_indexscan = on; SET enable_nestloop = on; SET enable_seqscan = off;"
	"SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off;"
	"SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')"
	" WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);";

/*
 * True for a lost connection, a conflict, a lack of resources, a shutdown, a read-only standby or a
 * timeout.
 */
static bool is_transient_error(const char *sqlstate)
{
	static const char *const starts[] = {"08", "40",    "53",    "55P03",
					     "57", "25006", "25P03", "25P04"};

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (strncmp(sqlstate, starts[i], strlen(starts[i])) == 0)
			return true;
	return !*sqlstate;
}

static void note_failure(struct pg_client *client, const PGresult *result)
{
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	struct slice lines = slice_of(primary ? primary : PQerrorMessage(client->handle));
	struct buffer sentence = {0};

	if (pg_failed(client))
		return;
	/* libpq writes a line for each host, and indented hints, which are dropped. */
	for (struct slice line; slice_next_part(&lines, '\n', &line);)
		if (line.length && line.data[0] != '\t')
			buffer_printf(&sentence, "%s%.*s", sentence.length ? "; " : "",
				      SLICE_ARGS(line));
	snprintf(client->sqlstate, sizeof(client->sqlstate), "%s", sqlstate ? sqlstate : "");
	status_set(&client->failure,
		   is_transient_error(client->sqlstate) ? STATUS_UNAVAILABLE : STATUS_SYSTEM, "%s",
		   buffer_string(&sentence));
	buffer_free(&sentence);
}

/* Returns the result if it is a success. Otherwise records the error, frees it and returns NULL. */
static PGresult *checked(struct pg_client *client, PGresult *result)
{
	ExecStatusType status = PQresultStatus(result);

	if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE)
		return result;
	note_failure(client, result);
	PQclear(result);
	return NULL;
}

static void on_notice(void *context, const PGresult *notice)
{
	struct pg_client *client = context;
	const char *primary = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

	snprintf(client->warning, sizeof(client->warning), "it warns: %s", primary ? primary : "");
}

bool pg_connect(struct pg_client *client)
{
	const char *const keywords[] = {DEFAULT_KEYWORDS, "dbname", NULL};
	const char *const values[] = {DEFAULT_VALUES, client->url->conninfo, NULL};
	struct buffer sql = {0};

	pg_close(client);
	pg_clear_error(client);
	client->handle = memory_require(PQconnectdbParams(keywords, values, true));
	if (PQstatus(client->handle) != CONNECTION_OK)
		note_failure(client, NULL);
	PQsetNoticeReceiver(client->handle, on_notice, client);
	if (PQserverVersion(client->handle) >= FIRST_WITH_TRANSACTION_TIMEOUT)
		buffer_add_string(&sql, "SET transaction_timeout = 0;");
	buffer_printf(&sql, "SET search_path = \"%s\"; %s", client->url->schema, session_settings);
	pg_execute(client, buffer_string(&sql));
	buffer_free(&sql);
	return !pg_failed(client);
}

void pg_close(struct pg_client *client)
{
	PQfinish(client->handle);
	client->handle = NULL;
	client->in_pipeline = false;
}

void pg_clear_error(struct pg_client *client)
{
	client->failure.code = STATUS_OK;
	*client->sqlstate = '\0';
}

bool pg_report(const struct pg_client *client, struct status *status)
{
	if (!pg_failed(client))
		return true;
	/* Errors from the server name no remedy. All others are complete sentences already. */
	if (client->failure.code != STATUS_UNAVAILABLE && client->failure.code != STATUS_SYSTEM) {
		*status = client->failure;
		return false;
	}
	return status_fail(status, client->failure.code,
			   "Cannot use the store %s: %s; check the server, the URL and the user's "
			   "rights.",
			   client->url->label, client->failure.detail);
}

struct encoded {
	int count;
	uint64_t numbers[MOST_PARAMETERS];
	const char *values[MOST_PARAMETERS];
	int lengths[MOST_PARAMETERS];
	int formats[MOST_PARAMETERS];
};

static void add_value(struct encoded *out, struct slice bytes)
{
	assert(out->count < MOST_PARAMETERS);
	out->values[out->count] = bytes.length ? bytes.data : "";
	out->lengths[out->count] = (int)bytes.length;
	out->formats[out->count++] = BINARY;
}

static void encode(struct encoded *out, struct parameters parameters)
{
	out->count = 0;
	for (size_t i = 0; i < parameters.number_count; i++) {
		out->numbers[i] = htobe64((uint64_t)parameters.numbers[i]);
		add_value(out, (struct slice){(const char *)&out->numbers[i], sizeof(uint64_t)});
	}
	for (size_t i = 0; i < parameters.bytes_count; i++)
		add_value(out, parameters.bytes[i]);
}

void pg_execute(struct pg_client *client, const char *sql)
{
	if (!pg_failed(client))
		PQclear(checked(client, PQexec(client->handle, sql)));
}

PGresult *pg_query(struct pg_client *client, const char *sql, struct parameters parameters)
{
	struct encoded in;

	if (pg_failed(client))
		return NULL;
	encode(&in, parameters);
	return checked(client, PQexecParams(client->handle, sql, in.count, NULL, in.values,
					    in.lengths, in.formats, BINARY));
}

int64_t pg_query_number(struct pg_client *client, const char *sql, struct parameters parameters)
{
	PGresult *result = pg_query(client, sql, parameters);
	int64_t number = PQntuples(result) ? result_number(result, 0, 0) : 0;

	PQclear(result);
	return number;
}

bool pg_stream(struct pg_client *client, const char *sql,
	       bool (*visit)(void *context, const PGresult *row), void *context)
{
	if (pg_failed(client))
		return true;
	if (!PQsendQueryParams(client->handle, sql, 0, NULL, NULL, NULL, NULL, BINARY) ||
	    !PQsetSingleRowMode(client->handle))
		note_failure(client, NULL);
	for (PGresult *result; (result = PQgetResult(client->handle));) {
		result = checked(client, result);

		bool taken = !PQntuples(result) || visit(context, result);

		PQclear(result);
		if (!taken) {
			pg_close(client);
			return false;
		}
	}
	return true;
}

struct statement_name {
	char text[sizeof("s18446744073709551615")];
};

static struct statement_name name_of(size_t statement)
{
	struct statement_name name;

	snprintf(name.text, sizeof(name.text), "s%zu", statement);
	return name;
}

void pg_prepare(struct pg_client *client, const char *const *sql, size_t count)
{
	for (size_t i = 0; i < count && !pg_failed(client); i++)
		PQclear(checked(client,
				PQprepare(client->handle, name_of(i).text, sql[i], 0, NULL)));
}

PGresult *pg_run(struct pg_client *client, size_t statement, struct parameters parameters)
{
	struct encoded in;

	if (pg_failed(client))
		return NULL;
	encode(&in, parameters);
	return checked(client, PQexecPrepared(client->handle, name_of(statement).text, in.count,
					      in.values, in.lengths, in.formats, BINARY));
}

void pg_send(struct pg_client *client, size_t statement, struct parameters parameters)
{
	struct encoded in;

	if (pg_failed(client))
		return;
	encode(&in, parameters);
	client->in_pipeline = client->in_pipeline || PQenterPipelineMode(client->handle);
	if (!PQsendQueryPrepared(client->handle, name_of(statement).text, in.count, in.values,
				 in.lengths, in.formats, BINARY))
		note_failure(client, NULL);
}

void pg_finish(struct pg_client *client, int64_t sums[2])
{
	if (!client->in_pipeline)
		return;
	/* If a statement could not be sent, a sync would commit the others without it. */
	if (pg_failed(client) || !PQpipelineSync(client->handle)) {
		note_failure(client, NULL);
		pg_close(client);
		return;
	}
	/* Each statement's results end with a NULL, so two in a row mean the end of input. */
	for (unsigned nulls = 0; nulls < 2;) {
		PGresult *result = PQgetResult(client->handle);

		if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
			PQclear(result);
			client->in_pipeline = !PQexitPipelineMode(client->handle);
			return;
		}
		nulls = result ? 0 : nulls + 1;
		result = result ? checked(client, result) : NULL;
		for (int column = 0; PQntuples(result) && column < PQnfields(result); column++)
			sums[column] += result_number(result, 0, column);
		PQclear(result);
		if (PQstatus(client->handle) != CONNECTION_OK)
			break;
	}
	note_failure(client, NULL);
	pg_close(client);
}

struct slice result_bytes(const PGresult *result, int row, int column)
{
	return (struct slice){PQgetvalue(result, row, column),
			      (size_t)PQgetlength(result, row, column)};
}

int64_t result_number(const PGresult *result, int row, int column)
{
	struct reader reader = reader_of(result_bytes(result, row, column));

	return (int64_t)reader_big_endian(&reader, reader.rest.length);
}

static void begin_array(struct pg_array *array, uint32_t type)
{
	const uint32_t header[] = {1, 0, type, 0, 1};

	for (size_t i = 0; !array->count && i < COUNT_OF(header); i++)
		buffer_add_big_endian(&array->encoded, header[i], WORD);
}

void pg_array_add_number(struct pg_array *array, int64_t number)
{
	begin_array(array, BIGINT_OID);
	buffer_add_big_endian(&array->encoded, sizeof(number), WORD);
	buffer_add_big_endian(&array->encoded, (uint64_t)number, sizeof(number));
	array->count++;
}

void pg_array_add_bytes(struct pg_array *array, struct slice bytes)
{
	begin_array(array, BYTEA_OID);
	buffer_add_big_endian(&array->encoded, bytes.length, WORD);
	buffer_add(&array->encoded, bytes);
	array->count++;
}

struct slice pg_array_slice(struct pg_array *array)
{
	if (!array->encoded.length)
		begin_array(array, BIGINT_OID);
	buffer_set_big_endian(&array->encoded, AT_LENGTH, array->count, WORD);
	return buffer_slice(&array->encoded);
}

void pg_array_clear(struct pg_array *array)
{
	buffer_free(&array->encoded);
	array->count = 0;
}
