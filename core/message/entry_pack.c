#include "message/entry_pack.h"

#include <assert.h>

#include "base/fields.h"
#include "base/reader.h"

/*
 * An entry is a varint with a bit for each column that differs from the previous entry's, and then
 * those differences. The columns that differ most often come first, so that varint is one byte.
 */
enum column {
	COLUMN_ID,
	COLUMN_MESSAGE_ID, /* as its distance from the entry's id */
	COLUMN_ARRIVED,
	COLUMN_EXPIRES,
	COLUMN_BODY_BYTES,
	COLUMN_STATUS, /* priority, state, flags and failures */
	COLUMN_DUE,
	COLUMN_GROUP,
	COLUMN_COUNT,

	/* A further bit, for a provenance that differs. Its pointer follows the differences. */
	NEW_PROVENANCE = 1 << COLUMN_COUNT,
};

struct row {
	uint64_t columns[COLUMN_COUNT];
	struct blob *provenance;
};

static struct row row_of(const struct entry *entry)
{
	return (struct row){
		.columns = {[COLUMN_ID] = entry->id,
			    [COLUMN_MESSAGE_ID] = entry->id - entry->message_id,
			    [COLUMN_ARRIVED] = (uint64_t)entry->arrived_ms,
			    [COLUMN_EXPIRES] = (uint64_t)entry->expires_ms,
			    [COLUMN_BODY_BYTES] = entry->body_bytes,
			    [COLUMN_STATUS] = entry->priority | (uint64_t)entry->state << 4 |
					      (uint64_t)entry->flags << 8 |
					      (uint64_t)entry->failures << 16,
			    [COLUMN_DUE] = (uint64_t)entry->due_ms,
			    [COLUMN_GROUP] = entry->group},
		.provenance = entry->provenance,
	};
}

static struct entry entry_of(const struct row *row, uint64_t position)
{
	const uint64_t *columns = row->columns;

	return (struct entry){
		.id = columns[COLUMN_ID],
		.position = position,
		.message_id = columns[COLUMN_ID] - columns[COLUMN_MESSAGE_ID],
		.arrived_ms = (int64_t)columns[COLUMN_ARRIVED],
		.due_ms = (int64_t)columns[COLUMN_DUE],
		.expires_ms = (int64_t)columns[COLUMN_EXPIRES],
		.provenance = row->provenance,
		.body_bytes = (uint32_t)columns[COLUMN_BODY_BYTES],
		.group = (uint32_t)columns[COLUMN_GROUP],
		.priority = columns[COLUMN_STATUS] & 0xf,
		.state = columns[COLUMN_STATUS] >> 4 & 0xf,
		.flags = (uint8_t)(columns[COLUMN_STATUS] >> 8),
		.failures = (uint16_t)(columns[COLUMN_STATUS] >> 16),
	};
}

/* Zigzag encoding moves the sign to the lowest bit, so that a small decrease is a short varint. */
static uint64_t to_zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static uint64_t from_zigzag(uint64_t number)
{
	return number >> 1 ^ -(number & 1);
}

static void write_row(struct buffer *pack, const struct row *row, const struct row *previous)
{
	unsigned changed = 0;
	bool new_provenance = row->provenance != previous->provenance;

	for (unsigned column = 0; column < COLUMN_COUNT; column++)
		changed |= (unsigned)(row->columns[column] != previous->columns[column]) << column;
	fields_add_varint(pack, new_provenance ? changed | NEW_PROVENANCE : changed);
	for (; changed; changed &= changed - 1) {
		int column = __builtin_ctz(changed);

		fields_add_varint(pack,
				  to_zigzag(row->columns[column] - previous->columns[column]));
	}
	if (new_provenance)
		buffer_add(pack, (struct slice){(const char *)&row->provenance, sizeof(void *)});
}

/* Turns the previous entry's row into the next one's. */
static void read_row(struct reader *reader, struct row *row)
{
	uint64_t changed = reader_varint(reader);

	for (uint64_t left = changed % NEW_PROVENANCE; left; left &= left - 1)
		row->columns[__builtin_ctzll(left)] += from_zigzag(reader_varint(reader));
	if (changed & NEW_PROVENANCE)
		slice_copy((char *)&row->provenance, reader_bytes(reader, sizeof(void *)));
}

void entries_pack(struct entry *const *entries, uint64_t present, struct buffer *pack)
{
	struct row previous = {0};

	/* The leaf has long been unused, so its entries have left the processor's cache. */
	for (uint64_t left = present; left; left &= left - 1)
		__builtin_prefetch(&entries[__builtin_ctzll(left)]->provenance);
	for (; present; present &= present - 1) {
		struct entry *entry = entries[__builtin_ctzll(present)];
		struct row row = row_of(entry);

		write_row(pack, &row, &previous);
		previous = row;
		free(entry);
	}
}

void entries_unpack(struct slice pack, uint64_t present, uint64_t first_position,
		    struct entry **entries)
{
	struct reader reader = reader_of(pack);
	struct row row = {0};

	for (; present; present &= present - 1) {
		unsigned i = (unsigned)__builtin_ctzll(present);

		read_row(&reader, &row);
		entries[i] = memory_allocate(sizeof(struct entry));
		*entries[i] = entry_of(&row, first_position + i);
	}
	assert(!reader.failed && !reader_has_more(&reader));
}
