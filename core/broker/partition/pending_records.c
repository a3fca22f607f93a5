#include "broker/partition/pending_records.h"

void pending_records_init(struct pending_records *records)
{
	*records = (struct pending_records){0};
	list_init(&records->all);
}

void pending_records_drop(struct pending_records *records, struct pending_record *pending)
{
	id_map_remove(&records->by_id, pending->record.id);
	link_remove(&pending->link);
	blob_release(pending->record.bytes);
	free(pending);
}

struct pending_record *pending_records_put(struct pending_records *records,
					   const struct record *record, bool deleted)
{
	struct pending_record *pending = id_map_get(&records->by_id, record->id);

	if (pending)
		pending_records_drop(records, pending);
	if (deleted)
		return NULL;
	pending = NEW(struct pending_record);
	pending->record = (struct record){
		.kind = record->kind, .id = record->id, .bytes = blob_retain(record->bytes)};
	list_append(&records->all, &pending->link);
	id_map_put(&records->by_id, record->id, pending);
	return pending;
}

void pending_records_free(struct pending_records *records)
{
	list_each(pending, &records->all, struct pending_record, link)
		pending_records_drop(records, pending);
	id_map_free(&records->by_id);
}
