#include "broker/recovery.h"

#include <inttypes.h>

#include "broker/ingress/duplicate_detection.h"
#include "broker/partition/outbox.h"
#include "broker/partition/partition.h"
#include "broker/partition/two_phase_commit.h"
#include "broker/queue/catalog.h"
#include "broker/queue/departures/deleted_queue.h"
#include "broker/queue/departures/pruning.h"
#include "broker/queue/dispatch.h"
#include "broker/queue/policy.h"
#include "broker/queue/resources.h"
#include "broker/repair/job/job.h"
#include "broker/salvage.h"
#include "broker/session/branch.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "broker/session/pending_commit.h"
#include "broker/trace/trace.h"

struct recovery {
	struct store_read read;
	struct request durable;
	struct broker *broker;
	struct request *request; /* NULL for the first load */
	slot_set slots;
	uint64_t salvage_id; /* the id of the RECORD_SALVAGED, or 0 */
	uint64_t damaged_id; /* the id of a damaged entry, or 0 */
	id_set queue_ids;
	id_set deleted_ids;

	/* By id; their removal starts once their entries are loaded. */
	struct id_map deleted_queues;
};

static void finish(struct recovery *recovery, const struct status *failure)
{
	struct broker *broker = recovery->broker;
	struct request *request = recovery->request;

	broker->reads_outstanding--;
	if (failure)
		broker->phase = BROKER_FAILED;
	else if (!request)
		broker->phase = BROKER_SERVING;
	array_each(record, &recovery->read.records)
		blob_release(record->bytes);
	array_free(&recovery->read.records);
	array_free(&recovery->read.rows);
	array_free(&recovery->queue_ids);
	array_free(&recovery->deleted_ids);
	id_map_free(&recovery->deleted_queues);
	free(recovery);
	if (request)
		request->done(request, failure);
}

static void fail(struct recovery *recovery, const char *what, uint64_t id)
{
	status_set(&recovery->broker->failure, STATUS_DAMAGED,
		   "The store is damaged at %s %" PRIu64 "; " DAMAGE_REMEDY ".", what, id);
	finish(recovery, &recovery->broker->failure);
}

static void start_read(struct recovery *recovery, enum read_kind kind,
		       void (*done)(struct store_read *))
{
	struct store_port *store = recovery->broker->journal.store;

	recovery->read.kind = kind;
	recovery->read.done = done;
	store->read(store, &recovery->read);
}

static void note_deleted_queue(struct recovery *recovery, const struct record *record)
{
	struct queue *queue = deleted_queue_restore(recovery->broker, record, recovery->slots);

	if (!queue)
		return;
	id_set_add(&recovery->queue_ids, record->id);
	id_set_add(&recovery->deleted_ids, record->id);
	id_map_put(&recovery->deleted_queues, record->id, queue);
}

/* New entries must not get the positions of kept ones, which may return to them. */
static bool restore_archive(struct recovery *recovery, const struct record *record)
{
	if (!(recovery->slots & slot_bit(archive_slot(record->id))))
		return true;

	const struct archive *archive = archive_restore(recovery->broker, record);
	struct queue *queue =
		archive ? registry_queue(recovery->broker->registry, archive->state.queue_id)
			: NULL;

	if (queue)
		queue->last_position =
			MAX(queue->last_position,
			    archive->state.highest_position - archive->state.position_base);
	return archive;
}

static bool restore_before_entries(struct recovery *recovery, const struct record *record)
{
	struct broker *broker = recovery->broker;

	switch (record->kind) {
	case RECORD_IDS:
		return recovery->request ||
		       journal_restore_ids(&broker->journal, blob_slice(record->bytes));
	case RECORD_BROKER:
		return catalog_restore_broker(broker, record);
	case RECORD_DESTINATION:
		return catalog_restore_destination(broker, record);
	case RECORD_SUBSCRIPTION:
		return catalog_restore_subscription(broker, record);
	case RECORD_DELETED_QUEUE:
		note_deleted_queue(recovery, record);
		return true;
	case RECORD_ARCHIVE:
		return restore_archive(recovery, record);
	case RECORD_TRACE_WRITER:
		return recovery->request || trace_restore(broker, record);
	case RECORD_DEDUP:
		return dedup_restore(broker, record, recovery->slots);
	case RECORD_OUTBOX:
		return pending_records_put(&broker->partition->outbox_records, record, false);
	case RECORD_DECISION:
		return pending_records_put(&broker->partition->decisions, record, false);
	default:
		return record->kind < RECORD_USER || !record_is_shared(record->kind) ||
		       broker->options.restore_record(broker->options.context, record,
						      recovery->slots);
	}
}

static bool restore_of_queue(const struct recovery *recovery, const struct record *record)
{
	struct queue *queue = registry_queue(recovery->broker->registry, record->id);

	/*
	 * For a queue of another node, this record may have been read before the changelog has
	 * brought the queue.
	 */
	if (!queue || !(recovery->slots & slot_bit(queue->slot)))
		return recovery->slots != ALL_SLOTS;
	return (record->kind == RECORD_STRICT_ORDER ? strict_order_restore : dispatch_recover)(
		queue, blob_slice(record->bytes));
}

static bool restore_commit(struct recovery *recovery, const struct record *record)
{
	return record->kind != RECORD_COMMIT ||
	       pending_commit_restore(recovery->broker, record, recovery->slots);
}

static bool restore_after_entries(struct recovery *recovery, const struct record *record)
{
	struct broker *broker = recovery->broker;

	switch (record->kind) {
	case RECORD_JOB:
		return job_restore(broker, record);
	case RECORD_JOB_SKIPS:
		return job_restore_skips(broker, record, recovery->slots);
	case RECORD_BRANCH:
		return branch_restore(broker, record, recovery->slots, distributed_tx_restore);
	case RECORD_UNAPPLIED_SEND:
		return unapplied_send_restore(broker, record, recovery->slots);
	case RECORD_CHART:
	case RECORD_BROKER_CHART:
		chart_store_restore(broker, record, recovery->slots);
		return true;
	case RECORD_MQTT_BACKLOG:
	case RECORD_MQTT_FILTER:
	case RECORD_MQTT_RECEIVED:
	case RECORD_MQTT_WILL:
		return mqtt_sessions_restore(broker, record, recovery->slots);
	case RECORD_DISPATCH_WATERMARKS:
	case RECORD_STRICT_ORDER:
		return restore_of_queue(recovery, record);
	default:
		return record->kind < RECORD_USER || record_is_shared(record->kind) ||
		       broker->options.restore_record(broker->options.context, record,
						      recovery->slots);
	}
}

/*
 * A record that cannot be restored fails the recovery, except in a salvaged store, where it is
 * dropped.
 */
static bool restore_all(struct recovery *recovery,
			bool (*restore)(struct recovery *recovery, const struct record *record))
{
	array_each(record, &recovery->read.records) {
		if (restore(recovery, record))
			continue;
		if (!recovery->salvage_id) {
			fail(recovery, "record", record->id);
			return false;
		}
		salvage_drop_record(recovery->broker, record);
	}
	return true;
}

static void on_durable(struct request *request, const struct status *refusal)
{
	struct recovery *recovery = CONTAINER_OF(request, struct recovery, durable);

	(void)refusal;
	if (!recovery->request) {
		destinations_watch_idle(recovery->broker);
		resources_watch(recovery->broker);
		pruning_wake(recovery->broker);
		chart_store_start(recovery->broker);
	}
	finish(recovery, NULL);
}

static void on_all_entries(struct recovery *recovery)
{
	struct broker *broker = recovery->broker;

	if (!recovery->request)
		journal_resume_ids(&broker->journal);
	partition_serve(broker, recovery->slots);
	array_each(id, &recovery->deleted_ids)
		deleted_queue_start_removing(id_map_get(&recovery->deleted_queues, *id));

	bool intact = jobs_take_over(broker);

	if (intact && !(restore_all(recovery, restore_commit) &&
			restore_all(recovery, restore_after_entries)))
		return;
	mqtt_sessions_resume(broker, recovery->slots);
	pending_commits_resume(broker, recovery->slots);
	list_each(branch, &broker->branches->all, struct branch, link)
		branch_pin_queues(branch);
	/* The outbox comes first: a decision may forward copies that are newer than those in it. */
	if (!intact || !outbox_receive_pending(broker) || !decisions_apply_pending(broker)) {
		fail(recovery, "a record from another node, in slot",
		     (uint64_t)__builtin_ctzll(recovery->slots | slot_bit(SLOT_COUNT - 1)));
		return;
	}
	if (!broker->identity && ownership_serves(&broker->ownership, MAIN_SLOT)) {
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
	struct queue *queue = registry_queue(recovery->broker->registry, row->queue_id);
	struct provenance provenance;

	if (!queue)
		queue = id_map_get(&recovery->deleted_queues, row->queue_id);
	if (!queue && recovery->salvage_id)
		queue = salvage_queue(recovery->broker, row->queue_id);
	if (!queue || !row->entry.position || row->entry.priority >= PRIORITY_COUNT ||
	    entry_index_at(&queue->index, row->entry.position) ||
	    (row->entry.provenance && !provenance_decode(row->entry.provenance, &provenance)))
		return false;
	row->entry.flags |= ENTRY_DURABLE;
	queue_restore(queue, entry_copy(&row->entry));
	return true;
}

/* Restores one page of entries, while the store reads the next. */
static void on_entries(struct store_read *read)
{
	struct recovery *recovery = CONTAINER_OF(read, struct recovery, read);
	__typeof__(read->rows) page = read->rows;

	if (recovery->damaged_id) {
		array_each(row, &page)
			blob_release(row->entry.provenance);
		fail(recovery, "message", recovery->damaged_id);
		return;
	}
	if (!page.count) {
		on_all_entries(recovery);
		return;
	}
	read->after_entry_id = page.items[page.count - 1].entry.id;
	memset(&read->rows, 0, sizeof(read->rows));
	start_read(recovery, READ_ENTRIES, on_entries);
	array_each(row, &page) {
		if (!restore_entry(recovery, row))
			recovery->damaged_id = row->entry.id;
		blob_release(row->entry.provenance);
	}
	array_free(&page);
	entry_pool_trim(&recovery->broker->queues->entry_pool);
}

static void list_queues(struct recovery *recovery)
{
	id_set *ids = &recovery->queue_ids;

	array_each(destination, &recovery->broker->registry->all) {
		list_each(queue, &(*destination)->queues, struct queue, link)
			if (queue->durable && recovery->slots & slot_bit(queue->slot))
				array_push(ids, queue->id);
	}
	id_set_sort(ids);
}

static bool restore_first(struct recovery *recovery, const struct record *record)
{
	return record->kind != RECORD_POLICY || policy_restore(recovery->broker, record);
}

static void on_records(struct store_read *read)
{
	struct recovery *recovery = CONTAINER_OF(read, struct recovery, read);
	struct broker *broker = recovery->broker;

	if (!recovery->request)
		broker->ownership.changelog_number = read->changelog_number;
	/* Policies come first, since each destination takes its attributes from them. */
	if (!restore_all(recovery, restore_first))
		return;
	array_each(record, &read->records)
		if (record->kind == RECORD_SALVAGED)
			recovery->salvage_id = record->id;
	if (recovery->salvage_id && broker->ownership.cluster) {
		status_set(&broker->failure, STATUS_WRONG_STATE,
			   "The store has been salvaged; start one broker on it without "
			   "cluster.listen first.");
		finish(recovery, &broker->failure);
		return;
	}
	if (!restore_all(recovery, restore_before_entries))
		return;
	list_queues(recovery);
	read->queue_ids = recovery->salvage_id ? NULL : &recovery->queue_ids;
	if (recovery->queue_ids.count || recovery->salvage_id)
		start_read(recovery, READ_ENTRIES, on_entries);
	else
		on_all_entries(recovery);
}

void recovery_load_slots(struct broker *broker, slot_set slots, struct request *request)
{
	struct recovery *recovery = NEW(struct recovery);

	*recovery = (struct recovery){.read.unshared_only = request,
				      .broker = broker,
				      .request = request,
				      .slots = slots};
	broker->reads_outstanding++;
	start_read(recovery, READ_RECORDS, on_records);
}

void recovery_start(struct broker *broker)
{
	recovery_load_slots(broker, broker->ownership.served, NULL);
}
