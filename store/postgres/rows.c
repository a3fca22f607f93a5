#include "store/postgres/rows.h"

#include "store/postgres/bulk.h"
#include "store/postgres/schema.h"

/* Each query returns the members of `struct stored_row` that follow `type`, in order. */
static const char *const queries[] = {
	[ROW_RECORD] =
		"SELECT id, kind, checksum, bytes, NULL, NULL FROM records ORDER BY kind, id",
	[ROW_MESSAGE] =
		("SELECT * FROM (SELECT id, claims - (SELECT coalesce(sum(l.claims), 0)::int8"
		 " FROM beats b JOIN loans l ON l.epoch = b.epoch AND message_id = id) AS kept,"
		 " head_checksum, head, body_checksum, body FROM messages ORDER BY id) m"
		 " WHERE kept > 0"),
	[ROW_ENTRY] = "SELECT id, NULL, checksum, fields, NULL, NULL FROM entries ORDER BY id",
	[ROW_PAGE] =
		"SELECT id, stream, checksum, bytes, NULL, NULL FROM pages ORDER BY stream, id",
};

struct row_stream {
	enum row_type type;
	struct row_sink *sink;
	struct status *status;
};

static bool forward_row(void *context, const PGresult *at)
{
	struct row_stream *stream = context;

	return stream->sink->put(stream->sink,
				 &(struct stored_row){.type = stream->type,
						      .id = (uint64_t)result_number(at, 0, 0),
						      .number = result_number(at, 0, 1),
						      .checksum = result_number(at, 0, 2),
						      .bytes = result_bytes(at, 0, 3),
						      .body_checksum = result_number(at, 0, 4),
						      .body = result_bytes(at, 0, 5)},
				 stream->status);
}

static bool read_rows(struct row_source *source, struct row_sink *sink, struct status *status)
{
	struct pg_client *client = CONTAINER_OF(source, struct pg_source, source)->client;

	enum row_type end = pg_has_table(client, "pages") ? ROW_TYPE_COUNT : ROW_PAGE;

	for (enum row_type type = 0; type < end; type++)
		if (!pg_stream(client, queries[type], forward_row,
			       &(struct row_stream){.type = type, .sink = sink, .status = status}))
			return false;
	return pg_report(client, status);
}

struct pg_source pg_source_of(struct pg_client *client)
{
	return (struct pg_source){.source.read = read_rows, .client = client};
}

struct pg_loader {
	struct row_sink sink;
	struct bulk_writer bulk;
	int64_t sums[2];
};

static bool put_row(struct row_sink *sink, const struct stored_row *row, struct status *status)
{
	struct pg_loader *loader = CONTAINER_OF(sink, struct pg_loader, sink);
	struct entry_row entry = {.entry.id = row->id};
	struct slice provenance;

	if (row->type == ROW_ENTRY)
		entry_row_decode(row->bytes, &entry, &provenance);
	bulk_put_row(&loader->bulk, row, entry.queue_id);
	pg_finish(loader->bulk.client, loader->sums);
	return pg_report(loader->bulk.client, status);
}

bool pg_fill(struct pg_client *client, struct row_source *source, struct status *status)
{
	struct pg_loader loader = {.sink.put = put_row,
				   .bulk = {.client = client, .stored = NO_ID_BOUNDS}};

	if (!pg_has_table(client, "pages"))
		pg_create_pages(client);
	pg_execute(client, "TRUNCATE records, entries, messages, pages, loans, news");
	bulk_prepare(client);

	bool read = pg_report(client, status) && source->read(source, &loader.sink, status);

	bulk_flush(&loader.bulk);
	pg_finish(client, loader.sums);
	PQclear(pg_query(client, "UPDATE store SET bytes = $1",
			 (struct parameters){PG_NUMBERS(loader.sums[SUM_GROWTH_BYTES])}));
	return read && pg_report(client, status);
}
