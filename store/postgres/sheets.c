#include "store/postgres/sheets.h"

#include "base/limits.h"

enum {
	SHEET_BYTES = 4 * MIB
};

#define SIZE "octet_length(head) + octet_length(body)"
#define DELETE_MESSAGES(which)                                                                    \
	"WITH gone AS (DELETE FROM messages WHERE id = ANY ($1::int8[])" which " RETURNING " SIZE \
	" AS bytes) SELECT -sum(bytes)::int8 FROM gone"

/* Claims are changed and then looked at, so two nodes that each drop one cannot both miss the last.
 */
static const char *const sql[] = {
	[SHEET_PUT_MESSAGES] =
		("WITH put AS (INSERT INTO messages SELECT * FROM unnest($1::int8[], $2::int8[],"
		 " $3::int8[], $4::int8[], $5::bytea[], $6::bytea[]) ON CONFLICT (id) DO UPDATE"
		 " SET claims = messages.claims + excluded.claims"
		 " RETURNING CASE WHEN xmax = 0 THEN " SIZE " END AS bytes)"
		 " SELECT sum(bytes)::int8 FROM put"),
	[SHEET_CHANGE_CLAIMS] = ("UPDATE messages m SET claims = m.claims + c.step"
				 " FROM unnest($1::int8[], $2::int8[]) AS c (id, step)"
				 " WHERE m.id = c.id"),
	[SHEET_DROP_MESSAGES] = DELETE_MESSAGES(" AND claims <= 0"),
	[SHEET_DELETE_MESSAGES] = DELETE_MESSAGES(""),
	[SHEET_CHANGE_LOANS] =
		("INSERT INTO loans SELECT * FROM unnest($1::int8[], $2::int8[], $3::int8[])"
		 " ON CONFLICT (epoch, message_id) DO UPDATE"
		 " SET claims = loans.claims + excluded.claims"),
	[SHEET_DROP_LOANS] =
		("DELETE FROM loans l USING unnest($1::int8[], $2::int8[]) AS d (epoch, id)"
		 " WHERE l.epoch = d.epoch AND message_id = d.id AND claims <= 0"),
	[SHEET_PUT_ENTRIES] =
		("INSERT INTO entries SELECT * FROM unnest($1::int8[], $2::int8[], $3::int8[],"
		 " $4::bytea[]) ON CONFLICT (id) DO UPDATE SET queue_id = excluded.queue_id,"
		 " checksum = excluded.checksum, fields = excluded.fields"),
	[SHEET_DELETE_ENTRIES] = "DELETE FROM entries WHERE id = ANY ($1::int8[])",
	[SHEET_PUT_RECORDS] =
		("INSERT INTO records SELECT * FROM unnest($1::int8[], $2::int8[], $3::int8[],"
		 " $4::bytea[]) ON CONFLICT (kind, id) DO UPDATE"
		 " SET checksum = excluded.checksum, bytes = excluded.bytes"),
	[SHEET_DELETE_RECORDS] =
		("DELETE FROM records r USING unnest($1::int8[], $2::int8[]) AS d (kind, id)"
		 " WHERE r.kind = d.kind AND r.id = d.id"),
	[STATEMENT_BEGIN_COMMIT] = "SELECT begin_commit($1, $2, $3, $4, $5)",
	[STATEMENT_PUBLISH] = "SELECT 0::int8, publish($1, $2, $3, $4)",
};

void sheets_prepare(struct pg_client *client)
{
	pg_prepare(client, sql, COUNT_OF(sql));
}

static void send_up_to(struct sheets *sheets, enum sheet_kind last)
{
	for (enum sheet_kind kind = 0; kind <= last; kind++) {
		struct sheet *sheet = &sheets->sheets[kind];
		struct slice arrays[SHEET_COLUMNS];

		for (size_t i = 0; i < sheet->width; i++)
			arrays[i] = column_slice(&sheet->columns[i]);
		if (sheet->width)
			pg_send(sheets->client, kind,
				(struct parameters){.bytes = arrays, .bytes_count = sheet->width});
		for (size_t i = 0; i < sheet->width; i++)
			column_clear(&sheet->columns[i]);
		sheet->width = sheet->bytes = 0;
	}
}

void sheets_add(struct sheets *sheets, enum sheet_kind kind, struct parameters row)
{
	struct sheet *sheet = &sheets->sheets[kind];
	struct column *column = sheet->columns;

	for (size_t i = 0; i < row.number_count; i++)
		column_add_number(column++, row.numbers[i]);
	sheet->bytes += row.number_count * sizeof(*row.numbers);
	for (size_t i = 0; i < row.bytes_count; i++) {
		column_add_bytes(column++, row.bytes[i]);
		sheet->bytes += row.bytes[i].length;
	}
	sheet->width = row.number_count + row.bytes_count;
	if (sheet->bytes > SHEET_BYTES)
		send_up_to(sheets, kind);
}

void sheets_put(struct sheets *sheets, const struct row *row, uint64_t queue_id)
{
	int64_t id = (int64_t)row->id;

	if (row->type == ROW_RECORD)
		sheets_add(sheets, SHEET_PUT_RECORDS,
			   (struct parameters){PG_NUMBERS(row->number, id, row->checksum),
					       PG_BYTES(row->bytes)});
	else if (row->type == ROW_ENTRY)
		sheets_add(sheets, SHEET_PUT_ENTRIES,
			   (struct parameters){PG_NUMBERS(id, (int64_t)queue_id, row->checksum),
					       PG_BYTES(row->bytes)});
	else
		sheets_add(sheets, SHEET_PUT_MESSAGES,
			   (struct parameters){
				   PG_NUMBERS(id, row->number, row->checksum, row->body_checksum),
				   PG_BYTES(row->bytes, row->body)});
}

void sheets_send(struct sheets *sheets)
{
	send_up_to(sheets, SHEET_COUNT - 1);
}
