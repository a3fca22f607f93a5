#include "store/postgres/changelog.h"

#include "base/fields.h"

void changelog_encode(const struct batch *batch, struct buffer *out)
{
	array_each(change, &batch->changes) {
		if (change->kind < CHANGE_PUT_RECORD || !record_is_shared(change->record.kind))
			continue;
		fields_add_varint(out, change->record.kind);
		fields_add_varint(out, change->record.id);
		buffer_add_byte(out, change->kind == CHANGE_DELETE_RECORD);
		fields_add_sized(out, blob_slice(change->record.bytes));
	}
}

bool changelog_decode(struct slice bytes, uint64_t epoch, struct lease_poll *poll)
{
	struct reader reader = reader_of(bytes);

	while (reader_has_more(&reader)) {
		struct changelog_entry entry = {.epoch = epoch};

		entry.record.kind = (enum record_kind)reader_varint(&reader);
		entry.record.id = reader_varint(&reader);
		entry.deleted = reader_byte(&reader);
		entry.record.bytes = blob_create(reader_sized(&reader));
		array_push(&poll->changelog, entry);
	}
	return !reader.failed;
}
