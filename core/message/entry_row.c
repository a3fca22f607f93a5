#include "message/entry_row.h"

#include "base/fields.h"

enum entry_tag {
	TAG_QUEUE_ID = 1,
	TAG_POSITION,
	TAG_MESSAGE_ID, /* stored as the entry's id minus the message's, which is mostly 0 */
	TAG_ARRIVED,
	TAG_DUE,
	TAG_EXPIRES,
	TAG_BODY_BYTES,
	TAG_GROUP,
	TAG_FAILURES,
	TAG_PRIORITY,
	TAG_FLAGS,
	TAG_PROVENANCE,
	TAG_COUNT,
};

void entry_row_encode(const struct entry_row *row, struct buffer *out)
{
	const struct entry *entry = &row->entry;

	fields_put_number(out, TAG_QUEUE_ID, row->queue_id);
	fields_put_number(out, TAG_POSITION, entry->position);
	fields_put_number(out, TAG_MESSAGE_ID, entry->id - entry->message_id);
	fields_put_number(out, TAG_ARRIVED, (uint64_t)entry->arrived_ms);
	fields_put_number(out, TAG_DUE, (uint64_t)entry->due_ms);
	fields_put_number(out, TAG_EXPIRES, (uint64_t)entry->expires_ms);
	fields_put_number(out, TAG_BODY_BYTES, entry->body_bytes);
	fields_put_number(out, TAG_GROUP, entry->group);
	fields_put_number(out, TAG_FAILURES, entry->failures);
	fields_put_number(out, TAG_PRIORITY, entry->priority);
	fields_put_number(out, TAG_FLAGS, entry->flags & ENTRY_STORED_FLAGS);
	fields_put_bytes(out, TAG_PROVENANCE, blob_slice(entry->provenance));
}

bool entry_row_decode(struct slice bytes, struct entry_row *row, struct slice *provenance)
{
	struct entry *entry = &row->entry;
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT))
		return false;
	row->queue_id = field[TAG_QUEUE_ID].number;
	entry->position = field[TAG_POSITION].number;
	entry->message_id = entry->id - field[TAG_MESSAGE_ID].number;
	entry->arrived_ms = (int64_t)field[TAG_ARRIVED].number;
	entry->due_ms = (int64_t)field[TAG_DUE].number;
	entry->expires_ms = (int64_t)field[TAG_EXPIRES].number;
	entry->body_bytes = (uint32_t)field[TAG_BODY_BYTES].number;
	entry->group = (uint32_t)field[TAG_GROUP].number;
	entry->failures = (uint16_t)field[TAG_FAILURES].number;
	entry->priority = field[TAG_PRIORITY].number & 0xf;
	entry->flags = (uint8_t)(field[TAG_FLAGS].number & ENTRY_STORED_FLAGS);
	*provenance = field[TAG_PROVENANCE].bytes;
	return true;
}
