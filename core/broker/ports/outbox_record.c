#include "broker/ports/outbox_record.h"

#include "base/fields.h"

bool outbox_record_each_entry(struct slice record,
			      void (*visit)(void *context, struct entry *entry,
					    struct slice provenance),
			      void *context)
{
	struct field field[OUTBOX_TAG_COUNT];

	if (!fields_read(record, field, OUTBOX_TAG_COUNT))
		return false;
	for (struct reader reader = reader_of(field[OUTBOX_ENTRIES].bytes);
	     reader_has_more(&reader);) {
		struct entry_row row = {.entry.id = reader_varint(&reader)};
		struct slice provenance;

		if (!entry_row_decode(reader_sized(&reader), &row, &provenance) || reader.failed)
			return false;
		visit(context, &row.entry, provenance);
	}
	return true;
}
