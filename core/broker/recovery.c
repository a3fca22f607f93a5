#include "broker/recovery.h"

#include <inttypes.h>

#include "broker/branch.h"
#include "broker/catalog.h"
#include "broker/dispatch.h"
#include "broker/job.h"
#include "broker/policy.h"
#include "broker/resources.h"
#include "broker/salvage.h"

struct recovery {
	struct store_read read;
	struct request durable;
	struct broker *broker;
	struct slice ids_record;
	uint64_t salvage_id; /* of the RECORD_SALVAGED, or 0 */
	uint64_t damaged_id; /* of an entry, or 0 */
	id_set queue_ids;
	struct id_map deleted_queues;
};

static void finish(struct recovery *recovery, enum broker_phase phase)
{
	recovery->broker->phase = phase;
	array_each(record, &recovery->read.records)
		blob_release(record->bytes);
	array_free(&recovery->read.records);
	array_free(&recovery->read.rows);
	array_free(&recovery->queue_ids);
	id_map_free(&recovery->deleted_queues);
	free(recovery);
}

static void fail(struct recovery *recovery, const char *what, uint64_t id)
{
	status_set(&recovery->broker->failure, STATUS_DAMAGED,
		   "The store is damaged at %s %" PRIu64 "; " DAMAGE_REMEDY ".", what, id);
	finish(recovery, BROKER_FAILED);
}

static void ask(struct recovery *recovery, enum read_kind kind, void (*done)(struct store_read *))
{
	struct store_port *store = recovery->broker->journal.store;

	recovery->read.kind = kind;
	recovery->read.done = done;
	store->read(store, &recovery->read);
}

static bool restore_before_entries(struct recovery *recovery, const struct record *record)
{
	struct broker *broker = recovery->broker;

	switch (record->kind) {
	case RECORD_IDS:
		recovery->ids_record = blob_slice(record->bytes);
		return true;
	case RECORD_BROKER:
		return catalog_restore_broker(broker, record);
	case RECORD_DESTINATION:
		id_set_add(&recovery->queue_ids, record->id);
		return catalog_restore_destination(broker, record);
	case RECORD_SUBSCRIPTION:
		id_set_add(&recovery->queue_ids, record->id);
		return catalog_restore_subscription(broker, record);
	case RECORD_DELETED_QUEUE:
		id_set_add(&recovery->queue_ids, record->id);
		id_map_put(&recovery->deleted_queues, record->id,
			   queue_create(broker, NULL, record->id, true));
		return true;
	case RECORD_SEQUENCES:
		return sequences_restore(broker, record);
	case RECORD_DISPATCH_MARKS:
	case RECORD_JOB:
	case RECORD_JOB_SKIPS:
	case RECORD_SALVAGED:
	case RECORD_BRANCH:
	case RECORD_BRANCH_SEND:
	case RECORD_POLICY:
	case RECORD_FRONT:
		return true;
	default:
		return broker->options.restore_record(broker->options.context, record);
	}
}

static bool restore_after_entries(struct broker *broker, const struct record *record)
{
	if (record->kind == RECORD_JOB)
		return job_restore(broker, record);
	if (record->kind == RECORD_JOB_SKIPS)
		return job_restore_skips(broker, record);
	if (record->kind == RECORD_BRANCH)
		return branch_restore(broker, record);
	if (record->kind == RECORD_BRANCH_SEND)
		return branch_restore_send(broker, record);
	if (record->kind != RECORD_DISPATCH_MARKS && record->kind != RECORD_FRONT)
		return true;
	struct queue *queue = registry_queue(&broker->registry, record->id);

	return queue && (record->kind == RECORD_FRONT ? front_restore : dispatch_recover)(
				queue, blob_slice(record->bytes));
}

/* In a salvaged store, a record goes if what it belongs to has gone. */
static bool forgive(const struct recovery *recovery, const struct record *record)
{
	if (recovery->salvage_id)
		salvage_drop_record(recovery->broker, record);
	return recovery->salvage_id;
}

static void on_durable(struct request *request, const struct status *refusal)
{
	struct recovery *recovery = CONTAINER_OF(request, struct recovery, durable);

	(void)refusal;
	destinations_watch_idle(recovery->broker);
	resources_watch(recovery->broker);
	finish(recovery, BROKER_SERVING);
}

static void on_all_entries(struct recovery *recovery)
{
	struct broker *broker = recovery->broker;

	if (!journal_resume_ids(&broker->journal, recovery->ids_record)) {
		fail(recovery, "record", 0);
		return;
	}
	array_each(record, &recovery->read.records) {
		if (!restore_after_entries(broker, record) && !forgive(recovery, record)) {
			fail(recovery, "record", record->id);
			return;
		}
	}

	list_each(branch, &broker->branches, struct branch, link)
		branch_claim_queues(branch);
	if (!broker->identity) {
		broker->identity = slice_to_string(slice_of(broker->options.fresh_identity));
		catalog_save_broker(broker);
	}
	if (recovery->salvage_id)
		salvage_finish(broker, recovery->salvage_id);
	recovery->durable.done = on_durable;
	journal_await(&broker->journal, &recovery->durable);
}

static bool restore_entry(struct recovery *recovery, struct entry_row *row)
{
	struct queue *queue = registry_queue(&recovery->broker->registry, row->queue_id);
	struct trail trail;

	if (!queue)
		queue = id_map_get(&recovery->deleted_queues, row->queue_id);
	if (!queue && recovery->salvage_id)
		queue = salvage_queue(recovery->broker, row->queue_id);
	if (!queue || !row->entry.position || row->entry.priority >= PRIORITY_COUNT ||
	    entry_index_at(&queue->index, row->entry.position) ||
	    !trail_decode(row->entry.trail, &trail))
		return false;
	row->entry.flags |= ENTRY_DURABLE;
	queue_restore(queue, entry_copy(&row->entry));
	return true;
}

/* The store reads the next page while this one is taken in. */
static void on_entries(struct store_read *read)
{
	struct recovery *recovery = CONTAINER_OF(read, struct recovery, read);
	__typeof__(read->rows) page = read->rows;

	if (recovery->damaged_id) {
		array_each(row, &page)
			blob_release(row->entry.trail);
		fail(recovery, "message", recovery->damaged_id);
		return;
	}
	if (!page.count) {
		on_all_entries(recovery);
		return;
	}
	read->after_entry_id = page.items[page.count - 1].entry.id;
	memset(&read->rows, 0, sizeof(read->rows));
	ask(recovery, READ_ENTRIES, on_entries);
	array_each(row, &page) {
		if (!restore_entry(recovery, row))
			recovery->damaged_id = row->entry.id;
		blob_release(row->entry.trail);
	}
	array_free(&page);
}

static void on_records(struct store_read *read)
{
	struct recovery *recovery = CONTAINER_OF(read, struct recovery, read);

	/* Policies come first, since each destination takes its attributes from them. */
	array_each(record, &read->records) {
		if (record->kind == RECORD_SALVAGED)
			recovery->salvage_id = record->id;
		if (record->kind == RECORD_POLICY && !policy_restore(recovery->broker, record)) {
			fail(recovery, "record", record->id);
			return;
		}
	}
	array_each(record, &read->records) {
		if (!restore_before_entries(recovery, record) && !forgive(recovery, record)) {
			fail(recovery, "record", record->id);
			return;
		}
	}
	read->queue_ids = recovery->salvage_id ? NULL : &recovery->queue_ids;
	ask(recovery, READ_ENTRIES, on_entries);
}

void recovery_start(struct broker *broker)
{
	struct recovery *recovery = NEW(struct recovery);

	recovery->broker = broker;
	ask(recovery, READ_RECORDS, on_records);
}
