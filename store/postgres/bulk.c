#include "store/postgres/bulk.h"

#include "base/limits.h"

enum {
	BULK_FLUSH_BYTES = 4 * MIB
};

#define SIZE "octet_length(head) + octet_length(body)"
#define DELETE_MESSAGES(which)                                                      \
	"WITH gone AS (DELETE FROM messages " which " RETURNING " SIZE " AS bytes)" \
	" SELECT -sum(bytes)::int8 FROM gone"
#define IN_RANGES \
	"USING unnest($1::int8[], $2::int8[]) AS r (low, high) WHERE id BETWEEN low AND high"

/* In the FROM clause, unnest() would first copy all rows to a temporary store. */
#define INSERT_MESSAGES                                                                           \
	"INSERT INTO messages SELECT unnest($1::int8[]), unnest($2::int8[]), unnest($3::int8[])," \
	" unnest($4::int8[]), unnest($5::bytea[]), unnest($6::bytea[])"
#define INSERT_ENTRIES                                                                           \
	"INSERT INTO entries SELECT unnest($1::int8[]), unnest($2::int8[]), unnest($3::int8[])," \
	" unnest($4::bytea[])"

/*
 * A count of references is updated first, which locks its row, and tested by a later statement. So
 * when two nodes each drop one, the second sees that none is left.
 */
static const char *const sql[] = {
	[BULK_ADD_MESSAGES] = ("WITH put AS (" INSERT_MESSAGES " RETURNING " SIZE " AS bytes)"
			       " SELECT sum(bytes)::int8 FROM put"),
	[BULK_PUT_MESSAGES] = ("WITH put AS (" INSERT_MESSAGES " ON CONFLICT (id) DO UPDATE"
			       " SET claims = messages.claims + excluded.claims"
			       " RETURNING CASE WHEN xmax = 0 THEN " SIZE " END AS bytes)"
			       " SELECT sum(bytes)::int8 FROM put"),
	[BULK_CHANGE_REFS] = ("UPDATE messages m SET claims = m.claims + c.step"
			      " FROM unnest($1::int8[], $2::int8[]) AS c (id, step)"
			      " WHERE m.id = c.id"),
	[BULK_DELETE_UNREFERENCED] = DELETE_MESSAGES("WHERE id = ANY ($1::int8[]) AND claims <= 0"),
	[BULK_DELETE_MESSAGES] = DELETE_MESSAGES(IN_RANGES),
	[BULK_CHANGE_TRANSIENT_REFS] =
		("INSERT INTO loans SELECT * FROM unnest($1::int8[], $2::int8[], $3::int8[])"
		 " ON CONFLICT (epoch, message_id) DO UPDATE"
		 " SET claims = loans.claims + excluded.claims"),
	[BULK_DELETE_TRANSIENT_REFS] =
		("DELETE FROM loans l USING unnest($1::int8[], $2::int8[]) AS d (epoch, id)"
		 " WHERE l.epoch = d.epoch AND message_id = d.id AND claims <= 0"),
	[BULK_ADD_ENTRIES] = INSERT_ENTRIES,
	[BULK_PUT_ENTRIES] =
		(INSERT_ENTRIES " ON CONFLICT (id) DO UPDATE SET queue_id = excluded.queue_id,"
				" checksum = excluded.checksum, fields = excluded.fields"),
	[BULK_DELETE_ENTRIES] = "DELETE FROM entries " IN_RANGES,
	[BULK_PUT_RECORDS] =
		("INSERT INTO records SELECT * FROM unnest($1::int8[], $2::int8[], $3::int8[],"
		 " $4::bytea[]) ON CONFLICT (kind, id) DO UPDATE"
		 " SET checksum = excluded.checksum, bytes = excluded.bytes"),
	[BULK_DELETE_RECORDS] =
		("DELETE FROM records r USING unnest($1::int8[], $2::int8[]) AS d (kind, id)"
		 " WHERE r.kind = d.kind AND r.id = d.id"),
	[BULK_DELETE_PAGES] =
		("WITH gone AS (DELETE FROM pages p"
		 " USING unnest($1::int8[], $2::int8[]) AS d (stream, id)"
		 " WHERE p.stream = d.stream AND p.id = d.id RETURNING octet_length(bytes) AS size)"
		 " SELECT -sum(size)::int8 FROM gone"),
	[BULK_ADD_PAGES] =
		("WITH put AS (INSERT INTO pages SELECT * FROM unnest($1::int8[], $2::int8[],"
		 " $3::int8[], $4::bytea[]) RETURNING octet_length(bytes) AS size)"
		 " SELECT sum(size)::int8 FROM put"),
	[STATEMENT_BEGIN_COMMIT] = "SELECT open_commit($1, $2, $3, $4, $5)",
	[STATEMENT_PUBLISH] = "SELECT 0::int8, publish_commit($1, $2, $3, $4, $5)",
};

void bulk_prepare(struct pg_client *client)
{
	pg_prepare(client, sql, COUNT_OF(sql));
}

static void send_up_to(struct bulk_writer *bulk, enum bulk_kind last)
{
	for (enum bulk_kind kind = 0; kind <= last; kind++) {
		struct bulk_statement *statement = &bulk->statements[kind];
		struct slice arrays[BULK_COLUMNS];

		for (size_t i = 0; i < statement->width; i++)
			arrays[i] = pg_array_slice(&statement->columns[i]);
		if (statement->width)
			pg_send(bulk->client, kind,
				(struct parameters){.bytes = arrays,
						    .bytes_count = statement->width});
		for (size_t i = 0; i < statement->width; i++)
			pg_array_clear(&statement->columns[i]);
		statement->width = statement->bytes = 0;
	}
}

void bulk_add(struct bulk_writer *bulk, enum bulk_kind kind, struct parameters row)
{
	struct bulk_statement *statement = &bulk->statements[kind];
	struct pg_array *column = statement->columns;

	for (size_t i = 0; i < row.number_count; i++)
		pg_array_add_number(column++, row.numbers[i]);
	statement->bytes += row.number_count * sizeof(*row.numbers);
	for (size_t i = 0; i < row.bytes_count; i++) {
		pg_array_add_bytes(column++, row.bytes[i]);
		statement->bytes += row.bytes[i].length;
	}
	statement->width = row.number_count + row.bytes_count;
	if (statement->bytes > BULK_FLUSH_BYTES)
		send_up_to(bulk, kind);
}

void bulk_put_row(struct bulk_writer *bulk, const struct stored_row *row, uint64_t queue_id)
{
	int64_t id = (int64_t)row->id;

	if (row->type == ROW_RECORD || row->type == ROW_PAGE) {
		bulk_add(bulk, row->type == ROW_PAGE ? BULK_ADD_PAGES : BULK_PUT_RECORDS,
			 (struct parameters){PG_NUMBERS(row->number, id, row->checksum),
					     PG_BYTES(row->bytes)});
	} else if (row->type == ROW_ENTRY) {
		bulk->added.entry = MAX(bulk->added.entry, row->id);
		bulk_add(bulk, row->id > bulk->stored.entry ? BULK_ADD_ENTRIES : BULK_PUT_ENTRIES,
			 (struct parameters){PG_NUMBERS(id, (int64_t)queue_id, row->checksum),
					     PG_BYTES(row->bytes)});
	} else {
		bulk->added.message = MAX(bulk->added.message, row->id);
		bulk_add(bulk,
			 row->id > bulk->stored.message ? BULK_ADD_MESSAGES : BULK_PUT_MESSAGES,
			 (struct parameters){
				 PG_NUMBERS(id, row->number, row->checksum, row->body_checksum),
				 PG_BYTES(row->bytes, row->body)});
	}
}

void bulk_delete(struct bulk_writer *bulk, enum bulk_kind kind, const uint64_t *ids, size_t count)
{
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		while (last + 1 < count && ids[last + 1] == ids[last] + 1)
			last++;
		bulk_add(bulk, kind,
			 (struct parameters){PG_NUMBERS((int64_t)ids[first], (int64_t)ids[last])});
	}
}

void bulk_flush(struct bulk_writer *bulk)
{
	send_up_to(bulk, BULK_COUNT - 1);
}
