#include "admin/audit/audit_retention.h"

#include "admin/audit/audit.h"
#include "admin/state/admin.h"
#include "format/timestamp.h"

enum {
	/* Roughly what a store spends on a row besides its contents. */
	ROW_BYTES = 40
};

enum retention_stage {
	RETENTION_OFF,
	RETENTION_MEASURING,
	RETENTION_ENFORCING,
};

struct audit_retention {
	struct admin *admin;
	enum retention_stage stage;
	struct task task;

	uint64_t entries;
	uint64_t bytes;
	uint64_t first_new_id; /* entries from this id on are counted as they are added */
	uint64_t read_to_id;

	struct request durable;
	struct store_read read;
	bool reading;
	bool read_is_stale; /* the read began before the main slot changed owner */
	size_t used;        /* how many of the page's records have been deleted */
};

static uint64_t bytes_of(const struct record *record)
{
	return ROW_BYTES + blob_slice(record->bytes).length;
}

static void wake(struct audit_retention *retention)
{
	scheduler_wake(&retention->admin->broker->scheduler, &retention->task);
}

static void drop_page(struct audit_retention *retention)
{
	array_each(record, &retention->read.records)
		blob_release(record->bytes);
	array_free(&retention->read.records);
	retention->used = 0;
}

static void add(struct audit_retention *retention, const struct record *record)
{
	retention->entries++;
	retention->bytes += bytes_of(record);
}

static void measure_page(struct audit_retention *retention)
{
	bool is_last = retention->read.records.count < AUDIT_PAGE_RECORDS;

	array_each(record, &retention->read.records) {
		retention->read_to_id = record->id;
		if (record->id < retention->first_new_id)
			add(retention, record);
	}
	drop_page(retention);
	if (!is_last)
		return;
	retention->stage = RETENTION_ENFORCING;
	retention->read_to_id = 0;
}

static void on_page(struct store_read *read)
{
	struct audit_retention *retention = CONTAINER_OF(read, struct audit_retention, read);

	retention->admin->broker->reads_outstanding--;
	retention->reading = false;
	if (read->truncated)
		log_event(retention->admin->log, LOG_ERROR,
			  "A part of the audit trail cannot be read; " DAMAGE_REMEDY ".");
	if (retention->read_is_stale)
		drop_page(retention);
	else if (retention->stage == RETENTION_MEASURING)
		measure_page(retention);
	else if (!read->records.count)
		retention->entries = retention->bytes = 0;
	retention->read_is_stale = false;
	wake(retention);
}

static void on_durable(struct request *request, const struct status *refusal)
{
	struct audit_retention *retention = CONTAINER_OF(request, struct audit_retention, durable);
	struct store_port *store = retention->admin->broker->journal.store;

	(void)refusal;
	store->read(store, &retention->read);
}

static void read_next_page(struct audit_retention *retention)
{
	struct broker *broker = retention->admin->broker;

	drop_page(retention);
	retention->read = (struct store_read){
		.kind = READ_AUDIT,
		.done = on_page,
		.beyond_id = retention->read_to_id,
		.is_later_page = retention->stage == RETENTION_MEASURING && retention->read_to_id,
	};
	retention->reading = true;
	broker->reads_outstanding++;
	journal_await(&broker->journal, &retention->durable);
}

static bool is_too_large(const struct audit_retention *retention)
{
	const struct settings *settings = retention->admin->settings;

	return retention->bytes > (uint64_t)settings->audit_max_bytes ||
	       (settings->audit_max_entries &&
		retention->entries > (uint64_t)settings->audit_max_entries);
}

/* Deletes the page's entries that are beyond a limit. Returns whether the page is used up. */
static bool delete_oldest(struct audit_retention *retention)
{
	const struct admin *admin = retention->admin;

	for (; retention->used < retention->read.records.count; retention->used++) {
		const struct record *record = &retention->read.records.items[retention->used];
		int64_t left_ms = audit_entry_decode(record).at_ms +
				  admin->settings->audit_max_age_ms - admin_now_ms(admin);

		if (left_ms >= 0 && !is_too_large(retention)) {
			/* Wake within a day at most, since the wall clock may be changed. */
			scheduler_wake_at(&admin->broker->scheduler, &retention->task,
					  admin_steady_ms(admin) + MIN(left_ms + 1, DAY_MS));
			return false;
		}
		journal_delete_record(&admin->broker->journal, RECORD_AUDIT, record->id);
		retention->read_to_id = record->id;
		retention->entries -= MIN(retention->entries, 1);
		retention->bytes -= MIN(retention->bytes, bytes_of(record));
	}
	return true;
}

static size_t run(struct task *task)
{
	struct audit_retention *retention = CONTAINER_OF(task, struct audit_retention, task);
	size_t units = retention->reading ? 0 : retention->read.records.count - retention->used;

	if (retention->stage == RETENTION_OFF || retention->reading)
		return 0;

	bool wants_page = retention->stage == RETENTION_MEASURING ||
			  (delete_oldest(retention) && retention->entries);

	if (wants_page && admin_is_serving(retention->admin))
		read_next_page(retention);
	return units;
}

struct audit_retention *audit_retention_create(struct admin *admin)
{
	struct audit_retention *retention = NEW(struct audit_retention);

	retention->admin = admin;
	retention->task.run = run;
	retention->durable.done = on_durable;
	return retention;
}

void audit_retention_free(struct audit_retention *retention)
{
	assert(!retention->reading);
	if (retention->admin->broker)
		scheduler_cancel(&retention->admin->broker->scheduler, &retention->task);
	drop_page(retention);
	free(retention);
}

void audit_retention_review(struct audit_retention *retention)
{
	const struct broker *broker = retention->admin->broker;
	bool is_ours = retention->admin->slots & slot_bit(MAIN_SLOT);

	if (is_ours == (retention->stage != RETENTION_OFF))
		return;
	retention->stage = is_ours ? RETENTION_MEASURING : RETENTION_OFF;
	retention->entries = retention->bytes = retention->read_to_id = 0;
	retention->first_new_id = broker->journal.next_id;
	retention->read_is_stale = retention->reading;
	if (!retention->reading)
		drop_page(retention);
	wake(retention);
}

void audit_retention_count(struct audit_retention *retention, const struct record *record)
{
	if (retention->stage == RETENTION_OFF ||
	    (retention->stage == RETENTION_MEASURING && record->id < retention->first_new_id))
		return;
	add(retention, record);
	wake(retention);
}
