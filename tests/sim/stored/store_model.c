/* Applies each batch's changes to the model of the store, and then has the batch checked. */
#include <inttypes.h>

#include "base/fields.h"
#include "broker/archive/archive_record.h"
#include "broker/ports/outbox_record.h"
#include "broker/repair/job/state.h"
#include "broker/trace/trace.h"
#include "message/provenance.h"
#include "sim/stored/batch_check.h"

struct outbox_reading {
	struct store_model *store;
	uint64_t record_id;
	enum sim_place target;
};

void store_model_free(struct store_model *store)
{
	array_each(entry, &store->entries)
		free(*entry);
	array_each(page, &store->pages)
		blob_release(page->bytes);
	array_each(page, &store->trace_pages)
		buffer_free(&page->bytes);
	array_each(archive, &store->archives)
		array_free(&archive->kept);
	array_each(job, &store->jobs)
		array_free(&job->replayed_numbers);
	array_free(&store->queues);
	id_map_free(&store->bodies);
	id_map_free(&store->entries_by_id);
	array_free(&store->entries);
	array_free(&store->pages);
	array_free(&store->trace_pages);
	array_free(&store->events);
	array_free(&store->new_events);
	array_free(&store->archives);
	array_free(&store->jobs);
	array_free(&store->touched);
}

enum sim_place store_model_place_of_queue(const struct store_model *store, uint64_t queue_id)
{
	array_each(queue, &store->queues)
		if (queue->queue_id == queue_id)
			return queue->place;
	return NOWHERE;
}

void store_model_learn_queue(struct store_model *store, uint64_t queue_id, enum sim_place place)
{
	array_each(queue, &store->queues) {
		/* A crash may have freed the id of a queue that was never stored. */
		if (queue->queue_id == queue_id) {
			queue->place = place;
			return;
		}
	}
	array_push(&store->queues, (struct queue_place){queue_id, place});
}

const struct stored_entry *store_model_entry(const struct store_model *store, uint64_t id)
{
	return id_map_get(&store->entries_by_id, id);
}

unsigned store_model_number(const struct store_model *store, uint64_t message_id)
{
	const struct send_model *send = id_map_get(&store->bodies, message_id);

	return send ? (unsigned)(send - store->sends) : 0;
}

const struct stored_row *stored_entry_row(const struct stored_entry *entry)
{
	return entry->outbox_id ? &entry->in_outbox : &entry->row;
}

struct stored_entry *store_model_touch(struct store_model *store, uint64_t entry_id)
{
	struct stored_entry *entry = id_map_get(&store->entries_by_id, entry_id);

	if (!entry) {
		entry = NEW(struct stored_entry);
		*entry = (struct stored_entry){
			.id = entry_id, .row.place = NOWHERE, .consumer = NOBODY};
		id_map_put(&store->entries_by_id, entry_id, entry);
		array_push(&store->entries, entry);
	}
	if (!entry->is_touched) {
		entry->is_touched = true;
		entry->before = *stored_entry_row(entry);
		entry->visited = 0;
		array_push(&store->touched, entry);
	}
	return entry;
}

static struct stored_row note_row(struct stored_entry *stored, const struct entry *entry,
				  enum sim_place place, uint64_t queue_id)
{
	struct provenance provenance;

	expect(place != NOWHERE, "message %u is stored in an unknown queue", entry->body_bytes);
	provenance_decode(entry->provenance, &provenance);
	stored->is_persistent |= !(entry->flags & ENTRY_EXPORTED) && !place_is_topic(place);
	stored->is_trashed = false;
	stored->visited |= place_bit(place);
	return (struct stored_row){
		.place = place,
		.queue_id = queue_id,
		.position = entry->position,
		.message_id = entry->message_id,
		.priority = entry->priority,
		.failures = entry->failures,
		.cause_hash = provenance.cause.length ? slice_hash(provenance.cause) : 0};
}

static void put_row(struct store_model *store, const struct entry_row *row)
{
	struct stored_entry *stored = store_model_touch(store, row->entry.id);

	stored->row = note_row(stored, &row->entry,
			       store_model_place_of_queue(store, row->queue_id), row->queue_id);
}

static void put_in_outbox(void *context, struct entry *entry, struct slice provenance)
{
	const struct outbox_reading *reading = context;
	struct stored_entry *stored = store_model_touch(reading->store, entry->id);

	entry->provenance = provenance.length ? blob_create(provenance) : NULL;
	stored->in_outbox = note_row(stored, entry, reading->target, 0);
	stored->outbox_id = reading->record_id;
	blob_release(entry->provenance);
}

static void change_outbox(struct store_model *store, const struct record *record, bool is_put)
{
	struct field field[OUTBOX_TAG_COUNT];

	if (!is_put) {
		array_each(entry, &store->entries)
			if ((*entry)->outbox_id == record->id)
				store_model_touch(store, (*entry)->id)->outbox_id = 0;
		return;
	}
	fields_read(blob_slice(record->bytes), field, OUTBOX_TAG_COUNT);

	struct queue_ref target = {.name = field[OUTBOX_NAME].bytes,
				   .subscription = field[OUTBOX_SUBSCRIPTION].bytes};

	outbox_record_each_entry(blob_slice(record->bytes), put_in_outbox,
				 &(struct outbox_reading){store, record->id, place_find(target)});
}

size_t store_model_page_index(const struct store_model *store, uint64_t stream, uint64_t id)
{
	size_t low = 0;

	for (size_t high = store->pages.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct record *page = &store->pages.items[middle];

		if (page->stream == stream ? page->id < id : page->stream < stream)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void change_page(struct store_model *store, struct record page, bool is_put)
{
	size_t index = store_model_page_index(store, page.stream, page.id);
	struct record *old = index < store->pages.count ? &store->pages.items[index] : NULL;

	if (old && old->stream == page.stream && old->id == page.id) {
		blob_release(old->bytes);
		array_remove(&store->pages, index);
	}
	if (is_put) {
		blob_retain(page.bytes);
		array_insert(&store->pages, index, page);
	}
	if (page.stream == STREAM_TRACE_EVENTS)
		events_note_page(store, page.id / TRACE_PAGE_PARTS, is_put);
	else if (page.stream >= STREAM_FIRST_ARCHIVE)
		archives_touch(store, page.stream);
}

static void change_archive(struct store_model *store, const struct record *record, bool is_put)
{
	struct stored_archive *archive = archives_touch(store, record->id);
	struct archive_record decoded;

	archive->is_deleted = !is_put;
	if (!is_put)
		return;
	expect(archive_record_decode(blob_slice(record->bytes), &decoded),
	       "an archive does not decode");

	struct reader ref = reader_of(decoded.ref);

	archive->place = place_find(queue_ref_read(&ref));
	archive->state = decoded.state;
}

struct stored_job *store_model_job(const struct store_model *store, uint64_t id)
{
	array_each(job, &store->jobs)
		if (job->id == id && job->is_stored)
			return job;
	return NULL;
}

struct stored_job *store_model_obtain_job(struct store_model *store, uint64_t id)
{
	array_each(job, &store->jobs)
		if (job->id == id)
			return job;
	array_push(&store->jobs, (struct stored_job){.id = id});
	return &store->jobs.items[store->jobs.count - 1];
}

uint64_t stored_job_skipped(const struct stored_job *job)
{
	uint64_t skipped = 0;

	for (enum job_skip skip = 0; skip < SKIP_COUNT; skip++)
		skipped += skip == SKIP_DROPPED ? 0 : job->skipped[skip];
	return skipped;
}

static void copy_report(struct stored_job *job, const struct job_report *report)
{
	const struct job_spec *spec = &report->spec;

	job->is_stored = true;
	job->action = spec->action;
	job->state = report->state;
	job->source = place_find(spec->source);
	job->target = spec->target.name.length ? place_find(spec->target) : job->source;
	job->priority = spec->priority;
	job->archive_id = report->archive_id;
	job->started_ms = report->started_ms;
	job->matched = report->matched;
	job->done = report->done;
	memcpy(job->skipped, report->skipped, sizeof(job->skipped));
}

static void put_job(struct store_model *store, const struct record *record)
{
	struct stored_job *job = store_model_obtain_job(store, record->id);
	struct job decoded = {0};
	struct slice reservations;

	expect(job_decode(&decoded, blob_slice(record->bytes), &reservations),
	       "a job does not decode");
	if (!job->is_touched) {
		job->is_touched = true;
		job->done_before = job->done;
		job->skipped_before = stored_job_skipped(job);
		job->replayed_before = job->replayed_numbers.count;
	}
	copy_report(job, &decoded.report);
	blob_release(decoded.encoded_spec);
	free(decoded.idempotency_key);
	free(decoded.report.user);
	free(decoded.report.peer);
	free(decoded.report.reason);
	free(decoded.report.token);
	free(decoded.report.failure);
}

static void apply(struct store_model *store, const struct change *change)
{
	bool is_put = change->kind == CHANGE_PUT_RECORD;

	if (change->kind == CHANGE_PUT_MESSAGE) {
		id_map_remove(&store->bodies, change->refs.message_id);
		id_map_put(&store->bodies, change->refs.message_id,
			   (void *)&store->sends[change->refs.message->body.length]);
	} else if (change->kind == CHANGE_PUT_ENTRY) {
		put_row(store, &change->row);
	} else if (change->kind == CHANGE_DELETE_ENTRY) {
		store_model_touch(store, change->entry_id)->row.place = NOWHERE;
	} else if (change->kind < CHANGE_PUT_RECORD) {
		return;
	} else if (change->record.kind == RECORD_PAGE) {
		change_page(store, change->record, is_put);
	} else if (change->record.kind == RECORD_ARCHIVE) {
		change_archive(store, &change->record, is_put);
	} else if (change->record.kind == RECORD_OUTBOX) {
		change_outbox(store, &change->record, is_put);
	} else if (change->record.kind == RECORD_JOB && is_put) {
		put_job(store, &change->record);
	}
}

void store_model_commit(struct store_model *store, const struct batch *batch, int64_t now_ms)
{
	store->now_ms = now_ms;
	array_each(change, &batch->changes)
		apply(store, change);
	events_read_new(store);
	archives_read_new(store);
	restores_check_events(store);
	replays_check(store);
	rows_check(store);
	archives_check_arrivals(store);
	archives_check_removals(store);
	array_each(entry, &store->touched)
		(*entry)->is_touched = false;
	store->touched.count = 0;
	array_each(job, &store->jobs)
		job->is_touched = false;
}

static void compare_stream(const struct store_model *store, struct disk *disk, uint64_t stream)
{
	size_t index = store_model_page_index(store, stream, 0);
	size_t end = store_model_page_index(store, stream + 1, 0);
	struct store_read read = {.kind = READ_PAGES,
				  .stream = stream,
				  .last_id = INT64_MAX,
				  .max_pages = end - index + 1};

	expect(disk->read(disk, &read) && read.records.count == end - index,
	       "stream %" PRIu64 " has %zu pages, and not %zu", stream, read.records.count,
	       end - index);
	array_each(page, &read.records) {
		const struct record *expected = &store->pages.items[index++];

		expect(page->id == expected->id &&
			       slice_equal(blob_slice(page->bytes), blob_slice(expected->bytes)),
		       "page %" PRIu64 " of stream %" PRIu64 " is not as it was stored",
		       expected->id, stream);
		blob_release(page->bytes);
	}
	array_free(&read.records);
}

void store_model_compare_pages(const struct store_model *store, struct disk *disk)
{
	for (uint64_t stream = STREAM_TRACE_EVENTS; stream <= STREAM_TRACE_FILTERS; stream++)
		compare_stream(store, disk, stream);
	array_each(archive, &store->archives)
		compare_stream(store, disk, archive->id);
}
