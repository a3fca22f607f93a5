#include "store/postgres/coalesce.h"

#include <stdlib.h>

#include "base/id_map.h"

/* A change, or the sum of all changes, to the references of one message. */
struct ref_delta {
	uint64_t id;
	const struct message *message;
	int64_t refs;
	int64_t transient;
	bool is_sole_drop; /* the only reference that the message ever had was dropped */
};

typedef ARRAY_OF(struct ref_delta) delta_list;
typedef ARRAY_OF(uint64_t) id_list;

static struct ref_delta delta_of(const struct change *change)
{
	const struct message_refs *refs = &change->refs;
	int64_t sign = change->kind == CHANGE_DROP_REFS ? -1 : 1;

	return (struct ref_delta){.id = refs->message_id,
				  .message = refs->message,
				  .refs = sign * ((int64_t)refs->durable + refs->transient),
				  .transient = sign * refs->transient,
				  .is_sole_drop = refs->sole};
}

static int compare_deltas(const void *a, const void *b)
{
	uint64_t one = ((const struct ref_delta *)a)->id;
	uint64_t other = ((const struct ref_delta *)b)->id;

	return (one > other) - (one < other);
}

static void put_message(struct bulk_writer *bulk, const struct ref_delta *net)
{
	const struct message *message = net->message;

	bulk_put_row(
		bulk,
		&(struct stored_row){.type = ROW_MESSAGE,
				     .id = net->id,
				     .number = net->refs,
				     .checksum = codec_checksum(net->id, message->head),
				     .bytes = message->head,
				     .body_checksum = codec_checksum(net->id, message->content),
				     .body = message->content},
		0);
}

static void add_delta(struct bulk_writer *bulk, const struct ref_delta *net, int64_t epoch,
		      id_list *deleted)
{
	int64_t id = (int64_t)net->id;

	if (net->is_sole_drop) {
		array_push(deleted, net->id);
	} else if (net->message && net->refs > 0) {
		put_message(bulk, net);
	} else if (net->refs) {
		bulk_add(bulk, BULK_CHANGE_REFS, (struct parameters){PG_NUMBERS(id, net->refs)});
		if (net->refs < 0)
			bulk_add(bulk, BULK_DELETE_UNREFERENCED,
				 (struct parameters){PG_NUMBERS(id)});
	}
	if (net->transient)
		bulk_add(bulk, BULK_CHANGE_TRANSIENT_REFS,
			 (struct parameters){PG_NUMBERS(epoch, id, net->transient)});
	if (net->transient < 0)
		bulk_add(bulk, BULK_DELETE_TRANSIENT_REFS,
			 (struct parameters){PG_NUMBERS(epoch, id)});
}

/* Sorts by id, so that nodes which share messages lock their rows in the same order. */
static void add_deltas(struct bulk_writer *bulk, delta_list *all, uint64_t epoch)
{
	id_list deleted = {0};

	if (all->count)
		qsort(all->items, all->count, sizeof(*all->items), compare_deltas);
	for (size_t i = 0; i < all->count;) {
		struct ref_delta net = {.id = all->items[i].id};

		for (; i < all->count && all->items[i].id == net.id; i++) {
			const struct ref_delta *next = &all->items[i];

			net.message = next->message ? next->message : net.message;
			net.refs += next->refs;
			net.transient += next->transient;
			net.is_sole_drop |= next->is_sole_drop;
		}
		add_delta(bulk, &net, (int64_t)epoch, &deleted);
	}
	bulk_delete(bulk, BULK_DELETE_MESSAGES, deleted.items, deleted.count);
	array_free(&deleted);
}

static void put_entry(struct bulk_writer *bulk, const struct change *change, struct buffer *fields)
{
	fields->length = 0;
	entry_row_encode(&change->row, fields);

	struct stored_row row = {
		.type = ROW_ENTRY, .id = change->row.entry.id, .bytes = buffer_slice(fields)};

	row.checksum = codec_checksum(row.id, row.bytes);
	bulk_put_row(bulk, &row, change->row.queue_id);
}

static void add_record(struct bulk_writer *bulk, const struct change *change)
{
	const struct record *record = &change->record;

	if (record->kind == RECORD_PAGE)
		bulk_add(bulk, BULK_DELETE_PAGES,
			 (struct parameters){
				 PG_NUMBERS((int64_t)record->stream, (int64_t)record->id)});
	else if (change->kind == CHANGE_DELETE_RECORD)
		bulk_add(bulk, BULK_DELETE_RECORDS,
			 (struct parameters){PG_NUMBERS(record->kind, (int64_t)record->id)});
	if (change->kind == CHANGE_PUT_RECORD) {
		struct stored_row row = row_of_record(record, blob_slice(record->bytes));

		bulk_put_row(bulk, &row, 0);
	}
}

struct page_change {
	const struct change *change;
	size_t order;
};

typedef ARRAY_OF(struct page_change) page_changes;

static bool is_page(const struct change *change)
{
	return change->kind >= CHANGE_PUT_RECORD && change->record.kind == RECORD_PAGE;
}

static int compare_pages(const struct record *one, const struct record *other)
{
	if (one->stream != other->stream)
		return one->stream < other->stream ? -1 : 1;
	return (one->id > other->id) - (one->id < other->id);
}

static int compare_page_changes(const void *a, const void *b)
{
	const struct page_change *one = a;
	const struct page_change *other = b;
	int by_page = compare_pages(&one->change->record, &other->change->record);

	return by_page ? by_page : (one->order > other->order) - (one->order < other->order);
}

/* Adds the last change to each page. */
static void add_pages(struct bulk_writer *bulk, page_changes *all)
{
	if (all->count)
		qsort(all->items, all->count, sizeof(*all->items), compare_page_changes);
	for (size_t i = 0; i < all->count; i++)
		if (i + 1 == all->count ||
		    compare_pages(&all->items[i].change->record, &all->items[i + 1].change->record))
			add_record(bulk, all->items[i].change);
}

/*
 * Identifies the changed row: an entry's id, or a record's id with its kind in the top byte.
 * Returns 0 for a change to a message or a page.
 */
static uint64_t key_of(const struct change *change)
{
	if (change->kind == CHANGE_PUT_ENTRY)
		return change->row.entry.id;
	if (change->kind == CHANGE_DELETE_ENTRY)
		return change->entry_id;
	if (change->kind <= CHANGE_DROP_REFS || is_page(change))
		return 0;
	return change->record.id | (uint64_t)change->record.kind << 56;
}

void coalesce_batches(struct bulk_writer *bulk, struct list *batches, uint64_t epoch)
{
	delta_list deltas = {0};
	page_changes pages = {0};
	id_list deleted_entries = {0};
	struct id_map last = {0};
	struct buffer fields = {0};

	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes) {
			if (is_page(change)) {
				array_push(&pages, (struct page_change){change, pages.count});
			} else if (!key_of(change)) {
				array_push(&deltas, delta_of(change));
			} else {
				id_map_remove(&last, key_of(change));
				id_map_put(&last, key_of(change), change);
			}
		}
	}
	add_deltas(bulk, &deltas, epoch);
	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes) {
			if (!key_of(change) || id_map_get(&last, key_of(change)) != change)
				continue;
			if (change->kind == CHANGE_PUT_ENTRY)
				put_entry(bulk, change, &fields);
			else if (change->kind == CHANGE_DELETE_ENTRY)
				array_push(&deleted_entries, change->entry_id);
			else
				add_record(bulk, change);
		}
	}
	bulk_delete(bulk, BULK_DELETE_ENTRIES, deleted_entries.items, deleted_entries.count);
	add_pages(bulk, &pages);
	array_free(&deleted_entries);
	array_free(&pages);
	array_free(&deltas);
	id_map_free(&last);
	buffer_free(&fields);
}
