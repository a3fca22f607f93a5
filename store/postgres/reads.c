#include "store/postgres/reads.h"

#include "store/common/codec.h"

enum pg_read_statement {
	GET_RECORDS,
	GET_AUDIT_RISING,
	GET_AUDIT_FALLING,
	GET_PAGES_RISING,
	GET_PAGES_FALLING,
	GET_ENTRIES,
	GET_MESSAGES,
	STATEMENT_COUNT,
};

#define SELECT_OF_KIND "SELECT id, kind, checksum, bytes FROM records WHERE kind = $1 AND "
#define SELECT_PAGES "SELECT id, stream, checksum, bytes FROM pages WHERE stream = $1 AND "

static const char *const sql[] = {
	/* The outer join yields a row even with no records, for the changelog number. */
	[GET_RECORDS] =
		("SELECT id, kind, checksum, r.bytes, last_news FROM store LEFT JOIN records r"
		 " ON kind = ANY ($1::int8[]) ORDER BY kind, id"),
	[GET_AUDIT_RISING] = SELECT_OF_KIND "id > $2 ORDER BY id LIMIT $3",
	[GET_AUDIT_FALLING] = SELECT_OF_KIND "id < $2 ORDER BY id DESC LIMIT $3",
	[GET_PAGES_RISING] = SELECT_PAGES "id > $2 AND id <= $4 ORDER BY id LIMIT $3",
	[GET_PAGES_FALLING] = SELECT_PAGES "id < $2 AND id >= $4 ORDER BY id DESC LIMIT $3",
	[GET_ENTRIES] = ("SELECT id, checksum, fields FROM entries WHERE id > $1 AND"
			 " ($2::int8 <> 0 OR queue_id IN (SELECT unnest($3::int8[])))"
			 " ORDER BY id LIMIT 16384"),
	[GET_MESSAGES] = ("SELECT id, w.index - 1, head_checksum, head, body_checksum,"
			  " CASE WHEN $1::int8 <> 0 THEN body END"
			  " FROM unnest($2::int8[]) WITH ORDINALITY AS w (id, index)"
			  " JOIN messages USING (id)"),
};

static void prepare(struct pg_client *client)
{
	pg_prepare(client, sql, STATEMENT_COUNT);
}

struct pg_connection reads_connection(struct pg_shared *shared)
{
	return (struct pg_connection){.client.url = &shared->url,
				      .shared = shared,
				      .thread = THREAD_READER,
				      .prepare = prepare};
}

static struct stored_row row_at(const PGresult *rows, int at, enum row_type type)
{
	return (struct stored_row){.type = type,
				   .id = (uint64_t)result_number(rows, at, 0),
				   .number = result_number(rows, at, 1),
				   .checksum = result_number(rows, at, 2),
				   .bytes = result_bytes(rows, at, 3)};
}

static void read_records(struct pg_client *client, struct store_read *read)
{
	struct pg_array kinds = {0};

	for (enum record_kind kind = 0; kind < RECORD_KIND_END; kind++)
		if (kind != RECORD_AUDIT && !(read->unshared_only && record_is_shared(kind)))
			pg_array_add_number(&kinds, kind);

	PGresult *rows =
		pg_run(client, GET_RECORDS, (struct parameters){PG_BYTES(pg_array_slice(&kinds))});

	for (int at = 0; at < PQntuples(rows); at++) {
		struct stored_row row = row_at(rows, at, ROW_RECORD);

		read->changelog_number = (uint64_t)result_number(rows, at, 4);
		if (row.number)
			codec_take_record(read, &row, &client->failure);
	}
	PQclear(rows);
	pg_array_clear(&kinds);
}

static void take_paged(struct store_read *read, PGresult *rows, enum row_type type)
{
	for (int at = 0; at < PQntuples(rows); at++) {
		struct stored_row row = row_at(rows, at, type);

		codec_take_paged(read, &row);
	}
	PQclear(rows);
}

static void read_audit(struct pg_client *client, struct store_read *read)
{
	struct parameters range = {
		PG_NUMBERS(RECORD_AUDIT, (int64_t)read->beyond_id, AUDIT_PAGE_RECORDS)};

	take_paged(read,
		   pg_run(client, read->descending ? GET_AUDIT_FALLING : GET_AUDIT_RISING, range),
		   ROW_RECORD);
}

static void read_pages(struct pg_client *client, struct store_read *read)
{
	struct parameters range = {PG_NUMBERS((int64_t)read->stream, (int64_t)read->beyond_id,
					      (int64_t)read->max_pages, (int64_t)read->last_id)};

	take_paged(read,
		   pg_run(client, read->descending ? GET_PAGES_FALLING : GET_PAGES_RISING, range),
		   ROW_PAGE);
}

static void read_entries(struct pg_client *client, struct store_read *read)
{
	struct pg_array ids = {0};

	for (size_t i = 0; read->queue_ids && i < read->queue_ids->count; i++)
		pg_array_add_number(&ids, (int64_t)read->queue_ids->items[i]);

	PGresult *rows = pg_run(
		client, GET_ENTRIES,
		(struct parameters){PG_NUMBERS((int64_t)read->after_entry_id, !read->queue_ids),
				    PG_BYTES(pg_array_slice(&ids))});

	for (int at = 0; at < PQntuples(rows); at++) {
		struct stored_row row = {.type = ROW_ENTRY,
					 .id = (uint64_t)result_number(rows, at, 0),
					 .checksum = result_number(rows, at, 1),
					 .bytes = result_bytes(rows, at, 2)};

		codec_take_entry(read, &row, &client->failure);
	}
	PQclear(rows);
	pg_array_clear(&ids);
}

static void read_messages(struct pg_client *client, struct store_read *read)
{
	struct pg_array ids = {0};

	/* The id 0 matches no message, and keeps the indexes of the others in step. */
	for (size_t i = 0; i < read->wanted_count; i++)
		pg_array_add_number(&ids,
				    read->wanted[i].message ? 0 : (int64_t)read->wanted[i].id);

	PGresult *rows = pg_run(
		client, GET_MESSAGES,
		(struct parameters){PG_NUMBERS(read->with_bodies), PG_BYTES(pg_array_slice(&ids))});

	for (int at = 0; at < PQntuples(rows); at++) {
		struct stored_row row = row_at(rows, at, ROW_MESSAGE);

		row.body = result_bytes(rows, at, 5);
		row.body_checksum = read->with_bodies ? result_number(rows, at, 4)
						      : codec_checksum(row.id, row.body);
		if (row_is_sound(&row))
			read->wanted[row.number].message =
				message_restore(row.bytes, read->with_bodies ? &row.body : NULL);
	}
	PQclear(rows);
	pg_array_clear(&ids);
}

static void attempt(struct pg_connection *connection, void *context)
{
	struct store_read *read = context;

	if (read->kind == READ_RECORDS)
		read_records(&connection->client, read);
	else if (read->kind == READ_AUDIT)
		read_audit(&connection->client, read);
	else if (read->kind == READ_PAGES)
		read_pages(&connection->client, read);
	else if (read->kind == READ_ENTRIES)
		read_entries(&connection->client, read);
	else
		read_messages(&connection->client, read);
}

void reads_serve(struct pg_connection *connection, struct store_read *read)
{
	pg_connection_retry(connection, attempt, read);
}
