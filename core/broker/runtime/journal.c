#include "broker/runtime/journal.h"

#include "base/fields.h"

enum {
	SKIPPED_STARTS = 1000,
	/*
	 * The stored ceiling runs this far ahead of the ids in use, so issuing one writes nothing.
	 * It is raised when half of the lead is left. Producers wait when a quarter is left, which
	 * is more than any one operation takes.
	 */
	ID_LEAD = 100 * 1000 * 1000,
	TAG_ID_CEILING = 1,
};

struct journal_batch {
	struct batch batch;
	struct journal *journal;
	uint64_t number;
	size_t bytes;
};

void journal_init(struct journal *journal, struct store_port *store, struct scheduler *scheduler,
		  size_t max_uncommitted_bytes)
{
	*journal = (struct journal){
		.store = store,
		.scheduler = scheduler,
		.max_uncommitted_bytes = max_uncommitted_bytes,
	};
	list_init(&journal->requests);
	list_init(&journal->sleepers);
}

void batch_clear(struct batch *batch)
{
	array_each(change, &batch->changes) {
		if (change->kind == CHANGE_PUT_MESSAGE)
			message_release(change->refs.message);
		else if (change->kind == CHANGE_PUT_ENTRY)
			blob_release(change->row.entry.provenance);
		else if (change->kind == CHANGE_PUT_RECORD)
			blob_release(change->record.bytes);
	}
	array_free(&batch->changes);
	array_free(&batch->fences);
}

static void on_durable(struct batch *batch)
{
	struct journal_batch *own = CONTAINER_OF(batch, struct journal_batch, batch);
	struct journal *journal = own->journal;

	assert(own->number == journal->durable_batch + 1);
	journal->durable_batch = own->number;
	journal->uncommitted_bytes -= own->bytes;
	batch_clear(batch);
	free(own);

	for (struct request *request;
	     (request = list_first(&journal->requests, struct request, link)) &&
	     request->batch <= journal->durable_batch;) {
		link_remove(&request->link);
		request->done(request, NULL);
	}
	scheduler_wake_all(journal->scheduler, &journal->sleepers);
}

static void add(struct journal *journal, const struct change *change, size_t payload_bytes)
{
	/* The id ceiling belongs to this node, so it is never captured for another. */
	if (journal->capture_batch && change->record.kind != RECORD_IDS) {
		assert(change->kind >= CHANGE_PUT_RECORD);
		array_push(&journal->capture_batch->changes, *change);
		return;
	}
	if (!journal->open) {
		journal->open = NEW(struct journal_batch);
		journal->open->batch.done = on_durable;
		journal->open->journal = journal;
		journal->open->number = ++journal->latest_batch;
	}
	array_push(&journal->open->batch.changes, *change);
	journal->open->bytes += sizeof(*change) + payload_bytes;
	journal->uncommitted_bytes += sizeof(*change) + payload_bytes;
	journal->change_count++;
}

void journal_change_refs(struct journal *journal, enum change_kind kind, struct message_refs refs)
{
	assert((kind == CHANGE_PUT_MESSAGE) == (refs.message != NULL));
	message_retain(refs.message);
	add(journal, &(struct change){.kind = kind, .refs = refs},
	    refs.message ? message_footprint_bytes(refs.message) : 0);
}

void journal_put_entry(struct journal *journal, uint64_t queue_id, const struct entry *entry)
{
	blob_retain(entry->provenance);
	add(journal, &(struct change){.kind = CHANGE_PUT_ENTRY, .row = {queue_id, *entry}}, 0);
}

void journal_delete_entry(struct journal *journal, const struct entry *entry)
{
	add(journal, &(struct change){.kind = CHANGE_DELETE_ENTRY, .entry_id = entry->id}, 0);
}

void journal_put_record(struct journal *journal, enum record_kind kind, uint64_t id,
			struct slice bytes)
{
	struct record record = {.kind = kind, .id = id, .bytes = blob_create(bytes)};

	add(journal, &(struct change){.kind = CHANGE_PUT_RECORD, .record = record}, bytes.length);
}

void journal_delete_record(struct journal *journal, enum record_kind kind, uint64_t id)
{
	struct record key = {.kind = kind, .id = id};

	add(journal, &(struct change){.kind = CHANGE_DELETE_RECORD, .record = key}, 0);
}

void journal_put_page(struct journal *journal, uint64_t stream, uint64_t id, struct slice bytes)
{
	struct record page = {
		.kind = RECORD_PAGE, .id = id, .bytes = blob_create(bytes), .stream = stream};

	add(journal, &(struct change){.kind = CHANGE_PUT_RECORD, .record = page}, bytes.length);
}

void journal_delete_page(struct journal *journal, uint64_t stream, uint64_t id)
{
	struct record key = {.kind = RECORD_PAGE, .id = id, .stream = stream};

	add(journal, &(struct change){.kind = CHANGE_DELETE_RECORD, .record = key}, 0);
}

uint64_t journal_open_batch(const struct journal *journal)
{
	return journal->latest_batch + !journal->open;
}

void journal_flush(struct journal *journal)
{
	struct journal_batch *closed = journal->open;

	journal->open = NULL;
	if (closed)
		journal->ownership->ops->commit(journal, &closed->batch);
}

bool journal_is_durable(const struct journal *journal)
{
	return journal->durable_batch == journal->latest_batch;
}

void journal_await(struct journal *journal, struct request *request)
{
	request->batch = journal->latest_batch;
	if (journal_is_durable(journal) && list_empty(&journal->requests))
		request->done(request, NULL);
	else
		list_append(&journal->requests, &request->link);
}

void journal_wake_at_commit(struct journal *journal, struct task *task)
{
	assert(!journal_is_durable(journal));
	scheduler_sleep_in(&journal->sleepers, task);
}

/* A node of a cluster issues only one id in MAX_NODES, so its lead is that much longer. */
static uint64_t id_lead(const struct journal *journal)
{
	return (uint64_t)ID_LEAD * (journal->ownership->cluster ? MAX_NODES : 1);
}

bool journal_is_congested(struct journal *journal)
{
	return journal->uncommitted_bytes > journal->max_uncommitted_bytes ||
	       journal->next_id + id_lead(journal) / 4 >
		       watermark_durable(&journal->id_ceiling, journal->durable_batch);
}

static void put_id_ceiling(struct journal *journal, uint64_t ceiling)
{
	const struct ownership *ownership = journal->ownership;
	struct buffer record = {0};

	fields_put_number(&record, TAG_ID_CEILING, ceiling);
	journal_put_record(journal, RECORD_IDS, ownership->cluster ? ownership->node_index + 1 : 0,
			   buffer_slice(&record));
	buffer_free(&record);
}

static void raise_id_ceiling(struct journal *journal)
{
	put_id_ceiling(journal, journal->next_id + id_lead(journal));
	watermark_raise(&journal->id_ceiling, journal->next_id + id_lead(journal),
			journal->latest_batch);
}

static void keep_id_lead(struct journal *journal)
{
	if (journal->next_id + id_lead(journal) / 2 > journal->id_ceiling.latest.level)
		raise_id_ceiling(journal);
}

uint64_t journal_take_id(struct journal *journal)
{
	keep_id_lead(journal);

	uint64_t id = ownership_next_id(journal->ownership, journal->next_id - 1);

	journal->next_id = id + 1;
	return id;
}

void journal_advance_past_id(struct journal *journal, uint64_t id)
{
	if (id < journal->next_id)
		return;
	journal->next_id = id + 1;
	keep_id_lead(journal);
}

void journal_skip_ids(struct journal *journal, uint64_t count)
{
	/* Each start of a node jumps past all nodes' ceilings, so allow for many starts. */
	journal->next_id += (count + (uint64_t)SKIPPED_STARTS * ID_LEAD) * MAX_NODES;
	raise_id_ceiling(journal);
}

bool journal_restore_ids(struct journal *journal, struct slice record)
{
	struct field field[TAG_ID_CEILING + 1];

	if (!fields_read(record, field, COUNT_OF(field)))
		return false;
	journal->next_id = MAX(field[TAG_ID_CEILING].number, journal->next_id);
	return true;
}

void journal_resume_ids(struct journal *journal)
{
	journal->next_id = MAX(journal->next_id, 1);
	raise_id_ceiling(journal);
}

void journal_close_ids(struct journal *journal)
{
	put_id_ceiling(journal, journal->next_id);
	journal->id_ceiling = (struct watermark){0};
}
