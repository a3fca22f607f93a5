#include <inttypes.h>

#include "broker/ports/archive_page.h"
#include "broker/ports/outbox_record.h"
#include "sim/disk.h"
#include "sim/fail.h"
#include "store/common/codec.h"

enum {
	PAGE_ROWS = 7
};

struct table_row {
	int64_t kind; /* of a record, or the stream of a page */
	uint64_t id;
	struct blob *bytes;
	struct blob *body;
	int64_t durable;
	int64_t transient;
	int64_t entries;     /* only of a message: the stored entries that refer to it */
	uint64_t message_id; /* only of an entry */
};

typedef ARRAY_OF(struct table_row) table;

struct memory_disk {
	struct disk disk;
	table messages;
	table entries;
	table records;
	table pages;
};

static size_t index_of(const table *rows, int64_t kind, uint64_t id)
{
	size_t low = 0;

	for (size_t high = rows->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct table_row *row = &rows->items[middle];

		if (row->kind == kind ? row->id < id : row->kind < kind)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct table_row *find(const table *rows, int64_t kind, uint64_t id)
{
	size_t index = index_of(rows, kind, id);

	return index < rows->count && rows->items[index].kind == kind && rows->items[index].id == id
		       ? &rows->items[index]
		       : NULL;
}

static void erase(table *rows, struct table_row *row)
{
	if (!row)
		return;
	blob_release(row->bytes);
	blob_release(row->body);
	array_remove(rows, (size_t)(row - rows->items));
}

static void put(table *rows, struct table_row row)
{
	erase(rows, find(rows, row.kind, row.id));
	array_insert(rows, index_of(rows, row.kind, row.id), row);
}

static void change_refs(table *messages, const struct message_refs *refs, int sign)
{
	struct table_row *row = find(messages, 0, refs->message_id);

	expect(row, "a claim is changed on message %" PRIu64 ", which is not stored",
	       refs->message_id);
	expect(!refs->sole || (row->durable == 1 && !row->transient),
	       "message %" PRIu64 " has more claims than the one", row->id);
	row->durable += sign * (int64_t)refs->durable;
	row->transient += sign * (int64_t)refs->transient;
	expect(row->durable >= 0 && row->transient >= 0,
	       "message %" PRIu64 " loses a claim that it never had", row->id);
	if (!row->durable && !row->transient)
		erase(messages, row);
}

static void change_record(struct memory_disk *disk, const struct change *change)
{
	const struct record *record = &change->record;
	table *rows = record->kind == RECORD_PAGE ? &disk->pages : &disk->records;
	int64_t kind = record->kind == RECORD_PAGE ? (int64_t)record->stream : record->kind;

	if (change->kind == CHANGE_DELETE_RECORD)
		erase(rows, find(rows, kind, record->id));
	else
		put(rows, (struct table_row){kind, record->id,
					     .bytes = blob_create(blob_slice(record->bytes))});
}

static void apply(struct memory_disk *disk, const struct change *change)
{
	const struct message_refs *refs = &change->refs;
	struct buffer fields = {0};

	if (change->kind == CHANGE_PUT_MESSAGE && !find(&disk->messages, 0, refs->message_id))
		put(&disk->messages,
		    (struct table_row){0, refs->message_id, blob_create(refs->message->head),
				       .body = blob_create(refs->message->content)});
	if (change->kind <= CHANGE_DROP_REFS) {
		change_refs(&disk->messages, refs, change->kind == CHANGE_DROP_REFS ? -1 : 1);
	} else if (change->kind == CHANGE_PUT_ENTRY) {
		entry_row_encode(&change->row, &fields);
		put(&disk->entries,
		    (struct table_row){0, change->row.entry.id,
				       .message_id = change->row.entry.message_id,
				       .bytes = blob_create(buffer_slice(&fields))});
	} else if (change->kind == CHANGE_DELETE_ENTRY) {
		erase(&disk->entries, find(&disk->entries, 0, change->entry_id));
	} else {
		change_record(disk, change);
	}
	buffer_free(&fields);
}

static struct entry_row decode(const struct table_row *stored, struct slice *provenance)
{
	struct entry_row row = {.entry.id = stored->id};

	expect(entry_row_decode(blob_slice(stored->bytes), &row, provenance),
	       "an entry does not decode");
	return row;
}

static void count_reference(const table *messages, uint64_t entry_id, uint64_t message_id)
{
	struct table_row *message = find(messages, 0, message_id);

	expect(message, "entry %" PRIu64 " would outlast its message", entry_id);
	message->entries++;
}

static void count_outbox_reference(void *messages, struct entry *entry, struct slice provenance)
{
	(void)provenance;
	count_reference(messages, entry->id, entry->message_id);
}

static void count_kept_references(const table *messages, const struct table_row *page)
{
	struct archive_page_reader reader = archive_page_reader_of(blob_slice(page->bytes));

	while (archive_page_next(&reader))
		if (reader.kept.left_by != LEFT_BY_NOTHING)
			count_reference(messages, reader.kept.entry.id,
					reader.kept.entry.message_id);
	expect(!reader.in.failed && reader.kept.number == page->id, "a page does not decode");
}

/* With too few references a body would be deleted early, and with too many it would leak. */
static void check_references(struct memory_disk *disk)
{
	array_each(message, &disk->messages)
		message->entries = 0;
	array_each(entry, &disk->entries)
		count_reference(&disk->messages, entry->id, entry->message_id);
	array_each(record, &disk->records)
		expect(record->kind != RECORD_OUTBOX ||
			       outbox_record_each_entry(blob_slice(record->bytes),
							count_outbox_reference, &disk->messages),
		       "an outbox record does not decode");
	array_each(page, &disk->pages)
		if (page->kind >= STREAM_FIRST_ARCHIVE)
			count_kept_references(&disk->messages, page);
	array_each(message, &disk->messages)
		expect(message->durable == message->entries,
		       "message %" PRIu64 " has %" PRId64 " references, and %" PRId64 " entries",
		       message->id, message->durable, message->entries);
}

static bool commit(struct disk *port, struct list *batches)
{
	struct memory_disk *disk = CONTAINER_OF(port, struct memory_disk, disk);

	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes)
			apply(disk, change);
		check_references(disk);
	}
	return true;
}

static void read_entries(const struct memory_disk *disk, struct store_read *read)
{
	array_each(stored, &disk->entries) {
		struct slice provenance;
		struct entry_row row = decode(stored, &provenance);

		if (stored->id <= read->after_entry_id || read->rows.count == PAGE_ROWS ||
		    !id_set_has(read->queue_ids, row.queue_id))
			continue;
		row.entry.provenance = provenance.length ? blob_create(provenance) : NULL;
		array_push(&read->rows, row);
	}
}

static void read_pages(const table *pages, struct store_read *read)
{
	int64_t stream = (int64_t)read->stream;
	size_t step = read->descending ? SIZE_MAX : 1;
	size_t index = read->descending ? index_of(pages, stream, read->beyond_id) - 1
					: index_of(pages, stream, read->beyond_id + 1);

	for (; index < pages->count && read->records.count < read->max_pages; index += step) {
		const struct table_row *row = &pages->items[index];

		if (row->kind != stream ||
		    (read->descending ? row->id < read->last_id : row->id > read->last_id))
			return;
		array_push(&read->records,
			   (struct record){RECORD_PAGE, row->id,
					   blob_create(blob_slice(row->bytes)), read->stream});
	}
}

static bool serve(struct disk *port, struct store_read *read)
{
	const struct memory_disk *disk = CONTAINER_OF(port, struct memory_disk, disk);

	if (read->kind == READ_ENTRIES)
		read_entries(disk, read);
	if (read->kind == READ_PAGES)
		read_pages(&disk->pages, read);
	for (size_t i = 0; read->kind == READ_RECORDS && i < disk->records.count; i++) {
		const struct table_row *row = &disk->records.items[i];

		if (read->unshared_only && record_is_shared((enum record_kind)row->kind))
			continue;
		array_push(&read->records,
			   (struct record){(enum record_kind)row->kind, row->id,
					   .bytes = blob_create(blob_slice(row->bytes))});
	}
	for (size_t i = 0; read->kind == READ_MESSAGES && i < read->wanted_count; i++) {
		const struct table_row *row = find(&disk->messages, 0, read->wanted[i].id);
		struct slice body = blob_slice(row ? row->body : NULL);

		if (row && !read->wanted[i].message)
			read->wanted[i].message = message_restore(blob_slice(row->bytes),
								  read->with_bodies ? &body : NULL);
	}
	return true;
}

static void reopen(struct disk *port)
{
	table *messages = &CONTAINER_OF(port, struct memory_disk, disk)->messages;

	for (size_t i = messages->count; i-- > 0;) {
		messages->items[i].transient = 0;
		if (!messages->items[i].durable)
			erase(messages, &messages->items[i]);
	}
}

static size_t count_messages(struct disk *port)
{
	return CONTAINER_OF(port, struct memory_disk, disk)->messages.count;
}

static void free_table(table *rows)
{
	while (rows->count)
		erase(rows, &rows->items[rows->count - 1]);
	array_free(rows);
}

static void free_disk(struct disk *port)
{
	struct memory_disk *disk = CONTAINER_OF(port, struct memory_disk, disk);

	free_table(&disk->messages);
	free_table(&disk->entries);
	free_table(&disk->records);
	free_table(&disk->pages);
	free(disk);
}

struct disk *memory_disk_create(void)
{
	struct memory_disk *disk = NEW(struct memory_disk);

	disk->disk = (struct disk){commit, serve, reopen, reopen, count_messages, free_disk};
	return &disk->disk;
}
