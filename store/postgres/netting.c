#include "store/postgres/netting.h"

#include <stdlib.h>

#include "base/id_map.h"

/* Of all changes to the claims on one message. */
struct balance {
	uint64_t id;
	const struct message *message;
	int64_t claims;
	int64_t lent;
	bool ends; /* its only claim was dropped */
};

typedef ARRAY_OF(struct balance) balance_list;

static struct balance balance_of(const struct change *change)
{
	const struct message_refs *claims = &change->refs;
	int64_t sign = change->kind == CHANGE_DROP_REFS ? -1 : 1;

	return (struct balance){claims->message_id, claims->message,
				sign * ((int64_t)claims->durable + claims->transient),
				sign * claims->transient, claims->sole};
}

static int compare_balances(const void *a, const void *b)
{
	uint64_t one = ((const struct balance *)a)->id;
	uint64_t other = ((const struct balance *)b)->id;

	return (one > other) - (one < other);
}

static void put_message(struct sheets *sheets, const struct balance *net)
{
	const struct message *message = net->message;

	sheets_put(sheets,
		   &(struct row){ROW_MESSAGE, net->id, net->claims,
				 codec_checksum(net->id, message->head), message->head,
				 codec_checksum(net->id, message->content), message->content},
		   0);
}

static void add_balance(struct sheets *sheets, const struct balance *net, int64_t epoch)
{
	int64_t id = (int64_t)net->id;

	if (net->ends) {
		sheets_add(sheets, SHEET_DELETE_MESSAGES, (struct parameters){PG_NUMBERS(id)});
	} else if (net->message && net->claims > 0) {
		put_message(sheets, net);
	} else if (net->claims) {
		sheets_add(sheets, SHEET_CHANGE_CLAIMS,
			   (struct parameters){PG_NUMBERS(id, net->claims)});
		if (net->claims < 0)
			sheets_add(sheets, SHEET_DROP_MESSAGES,
				   (struct parameters){PG_NUMBERS(id)});
	}
	if (net->lent)
		sheets_add(sheets, SHEET_CHANGE_LOANS,
			   (struct parameters){PG_NUMBERS(epoch, id, net->lent)});
	if (net->lent < 0)
		sheets_add(sheets, SHEET_DROP_LOANS, (struct parameters){PG_NUMBERS(epoch, id)});
}

/* By id, so that nodes which share messages lock them in the same order. */
static void add_balances(struct sheets *sheets, balance_list *all, uint64_t epoch)
{
	if (all->count)
		qsort(all->items, all->count, sizeof(*all->items), compare_balances);
	for (size_t i = 0; i < all->count;) {
		struct balance net = {.id = all->items[i].id};

		for (; i < all->count && all->items[i].id == net.id; i++) {
			const struct balance *next = &all->items[i];

			net.message = next->message ? next->message : net.message;
			net.claims += next->claims;
			net.lent += next->lent;
			net.ends |= next->ends;
		}
		add_balance(sheets, &net, (int64_t)epoch);
	}
}

static void add_entry(struct sheets *sheets, const struct change *change, struct buffer *fields)
{
	if (change->kind == CHANGE_DELETE_ENTRY) {
		sheets_add(sheets, SHEET_DELETE_ENTRIES,
			   (struct parameters){PG_NUMBERS((int64_t)change->entry_id)});
		return;
	}
	fields->length = 0;
	entry_row_encode(&change->row, fields);

	struct row row = {ROW_ENTRY, change->row.entry.id, .bytes = buffer_slice(fields)};

	row.checksum = codec_checksum(row.id, row.bytes);
	sheets_put(sheets, &row, change->row.queue_id);
}

static void add_record(struct sheets *sheets, const struct change *change)
{
	const struct record *record = &change->record;
	struct slice bytes = blob_slice(record->bytes);

	if (change->kind == CHANGE_DELETE_RECORD)
		sheets_add(sheets, SHEET_DELETE_RECORDS,
			   (struct parameters){PG_NUMBERS(record->kind, (int64_t)record->id)});
	else
		sheets_put(sheets,
			   &(struct row){ROW_RECORD, record->id, record->kind,
					 codec_record_checksum(record, bytes), .bytes = bytes},
			   0);
}

/* An entry's id, or a record's with its kind above every id. 0 for claims. */
static uint64_t key_of(const struct change *change)
{
	if (change->kind == CHANGE_PUT_ENTRY)
		return change->row.entry.id;
	if (change->kind == CHANGE_DELETE_ENTRY)
		return change->entry_id;
	if (change->kind <= CHANGE_DROP_REFS)
		return 0;
	return change->record.id | (uint64_t)change->record.kind << 56;
}

void netting_add(struct sheets *sheets, struct list *batches, uint64_t epoch)
{
	balance_list balances = {0};
	struct id_map last = {0};
	struct buffer fields = {0};

	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes) {
			if (!key_of(change)) {
				array_push(&balances, balance_of(change));
				continue;
			}
			id_map_remove(&last, key_of(change));
			id_map_put(&last, key_of(change), change);
		}
	}
	add_balances(sheets, &balances, epoch);
	list_each(batch, batches, struct batch, link) {
		array_each(change, &batch->changes) {
			if (!key_of(change) || id_map_get(&last, key_of(change)) != change)
				continue;
			if (change->kind <= CHANGE_DELETE_ENTRY)
				add_entry(sheets, change, &fields);
			else
				add_record(sheets, change);
		}
	}
	array_free(&balances);
	id_map_free(&last);
	buffer_free(&fields);
}
