/*
 * The stored form of a job: its spec and its progress. Loop thread. The record joins the same batch
 * as the changes that it counts.
 */

#include "base/fields.h"
#include "broker/repair/job/job_targets.h"

enum spec_tag {
	SPEC_ACTION = 1,
	SPEC_FILTER,
	SPEC_DRY_RUN,
	SPEC_RELEASE,
	SPEC_RATE,
	SPEC_AUTO_PAUSE,
	SPEC_PRIORITY,
	SPEC_SOURCE,                   /* uses three tags */
	SPEC_TARGET = SPEC_SOURCE + 3, /* uses three tags */
	SPEC_MARK = SPEC_TARGET + 3,
	SPEC_PERMANENT,
	SPEC_TRASH_ID,
	SPEC_TAG_COUNT,
};

enum job_tag {
	TAG_SPEC = 1,
	TAG_USER,
	TAG_IDEMPOTENCY_KEY,
	TAG_STATE,
	TAG_FAILURE,
	TAG_STARTED,
	TAG_ENDED,
	TAG_MATCHED,
	TAG_DONE,
	TAG_SOURCE_QUEUE_ID,
	TAG_TARGET_DESTINATION_ID,
	TAG_TARGET_QUEUE_ID,
	TAG_LAST_POSITION,
	TAG_CURSOR,
	TAG_PEER,
	TAG_REASON,
	TAG_RESERVATIONS,
	TAG_TOKEN,
	TAG_ARCHIVE_ID,
	TAG_SKIPPED = 32, /* plus an enum job_skip */
	TAG_COUNT = TAG_SKIPPED + SKIP_COUNT,
};

/*
 * A RECORD_JOB_SKIPS holds pairs of an entry id and an enum job_skip. This value in place of an id
 * means that the rest is a match set.
 */
enum {
	MATCH_SET_FOLLOWS = 0
};

static void put_queue_ref(struct buffer *out, unsigned first_tag, struct queue_ref ref)
{
	fields_put_number(out, first_tag, ref.type);
	fields_put_bytes(out, first_tag + 1, ref.name);
	fields_put_bytes(out, first_tag + 2, ref.subscription);
}

static struct queue_ref read_queue_ref(const struct field *first)
{
	return (struct queue_ref){.type = first[0].number ? DESTINATION_TOPIC : DESTINATION_QUEUE,
				  .name = first[1].bytes,
				  .subscription = first[2].bytes};
}

void job_spec_encode(const struct job_spec *spec, struct buffer *out)
{
	struct buffer filter = {0};

	filter_spec_encode(&spec->filter, &filter);
	fields_put_number(out, SPEC_ACTION, spec->action);
	fields_put_bytes(out, SPEC_FILTER, buffer_slice(&filter));
	fields_put_number(out, SPEC_DRY_RUN, spec->dry_run);
	fields_put_number(out, SPEC_RELEASE, spec->release);
	fields_put_number(out, SPEC_RATE, spec->rate);
	fields_put_number(out, SPEC_AUTO_PAUSE, spec->auto_pause);
	fields_put_number(out, SPEC_PRIORITY, spec->priority);
	put_queue_ref(out, SPEC_SOURCE, spec->source);
	put_queue_ref(out, SPEC_TARGET, spec->target);
	fields_put_bytes(out, SPEC_MARK, spec->mark);
	fields_put_number(out, SPEC_PERMANENT, spec->permanent);
	fields_put_number(out, SPEC_TRASH_ID, spec->trash_id);
	buffer_free(&filter);
}

bool job_spec_decode(struct slice bytes, struct job_spec *spec)
{
	struct field field[SPEC_TAG_COUNT];

	if (!fields_read(bytes, field, SPEC_TAG_COUNT) ||
	    field[SPEC_ACTION].number >= JOB_ACTION_COUNT ||
	    field[SPEC_PRIORITY].number >= PRIORITY_COUNT)
		return false;
	*spec = (struct job_spec){
		.action = (enum job_action)field[SPEC_ACTION].number,
		.source = read_queue_ref(&field[SPEC_SOURCE]),
		.mark = field[SPEC_MARK].bytes,
		.dry_run = field[SPEC_DRY_RUN].number,
		.release = field[SPEC_RELEASE].number,
		.rate = (uint32_t)field[SPEC_RATE].number,
		.target = read_queue_ref(&field[SPEC_TARGET]),
		.auto_pause = field[SPEC_AUTO_PAUSE].number,
		.priority = (unsigned)field[SPEC_PRIORITY].number,
		.permanent = field[SPEC_PERMANENT].number,
		.trash_id = field[SPEC_TRASH_ID].number,
	};
	return filter_spec_decode(field[SPEC_FILTER].bytes, &spec->filter);
}

void job_encode(const struct job *job, struct buffer *out)
{
	const struct job_report *report = &job->report;
	struct buffer reservations = {0};

	job_targets_encode_reservations(job, &reservations);
	fields_put_bytes(out, TAG_RESERVATIONS, buffer_slice(&reservations));
	buffer_free(&reservations);
	fields_put_bytes(out, TAG_SPEC, blob_slice(job->encoded_spec));
	fields_put_bytes(out, TAG_USER, slice_of(report->user));
	fields_put_bytes(out, TAG_PEER, slice_of(report->peer));
	fields_put_bytes(out, TAG_REASON, slice_of(report->reason));
	fields_put_bytes(out, TAG_TOKEN, slice_of(report->token));
	fields_put_bytes(out, TAG_IDEMPOTENCY_KEY, slice_of(job->idempotency_key));
	fields_put_number(out, TAG_STATE, job->outcome);
	fields_put_bytes(out, TAG_FAILURE, slice_of(report->failure));
	fields_put_number(out, TAG_STARTED, (uint64_t)report->started_ms);
	fields_put_number(out, TAG_ENDED, (uint64_t)report->ended_ms);
	fields_put_number(out, TAG_MATCHED, report->matched);
	fields_put_number(out, TAG_DONE, report->done);
	fields_put_number(out, TAG_ARCHIVE_ID, report->archive_id);
	fields_put_number(out, TAG_SOURCE_QUEUE_ID, job->source_queue_id);
	fields_put_number(out, TAG_TARGET_DESTINATION_ID, job->target_destination_id);
	fields_put_number(out, TAG_TARGET_QUEUE_ID, job->target_queue_id);
	fields_put_number(out, TAG_LAST_POSITION, job->last_position);
	fields_put_number(out, TAG_CURSOR, job->cursor);
	for (unsigned skip = 0; skip < SKIP_COUNT; skip++)
		fields_put_number(out, TAG_SKIPPED + skip, report->skipped[skip]);
}

void job_save(struct job *job)
{
	struct buffer out = {0};

	job_encode(job, &out);
	journal_put_record(&job->broker->journal, RECORD_JOB, job->report.id, buffer_slice(&out));
	buffer_free(&out);
	job->stored = true;
	job->batch = job->broker->journal.latest_batch;
}

bool job_decode(struct job *job, struct slice record, struct slice *reservations)
{
	struct job_report *report = &job->report;
	struct field field[TAG_COUNT];

	if (!fields_read(record, field, TAG_COUNT) || field[TAG_STATE].number > JOB_FAILED)
		return false;
	job->encoded_spec = blob_create(field[TAG_SPEC].bytes);
	report->user = slice_to_string(field[TAG_USER].bytes);
	report->peer = slice_to_string(field[TAG_PEER].bytes);
	report->reason = slice_to_string(field[TAG_REASON].bytes);
	report->token = slice_to_string(field[TAG_TOKEN].bytes);
	job->idempotency_key = slice_to_string(field[TAG_IDEMPOTENCY_KEY].bytes);
	report->state = job->outcome = (enum job_state)field[TAG_STATE].number;
	if (report->state == JOB_FAILED)
		report->failure = slice_to_string(field[TAG_FAILURE].bytes);
	report->started_ms = (int64_t)field[TAG_STARTED].number;
	report->ended_ms = (int64_t)field[TAG_ENDED].number;
	report->matched = field[TAG_MATCHED].number;
	report->done = field[TAG_DONE].number;
	report->archive_id = field[TAG_ARCHIVE_ID].number;
	job->source_queue_id = field[TAG_SOURCE_QUEUE_ID].number;
	job->target_destination_id = field[TAG_TARGET_DESTINATION_ID].number;
	job->target_queue_id = field[TAG_TARGET_QUEUE_ID].number;
	job->last_position = field[TAG_LAST_POSITION].number;
	job->cursor = field[TAG_CURSOR].number;
	for (unsigned skip = 0; skip < SKIP_COUNT; skip++)
		report->skipped[skip] = field[TAG_SKIPPED + skip].number;
	*reservations = field[TAG_RESERVATIONS].bytes;
	job->stored = job->accepted = true;
	return job_spec_decode(blob_slice(job->encoded_spec), &report->spec);
}

void job_remember_skip(struct job *job, uint64_t entry_id, enum job_skip why)
{
	if (id_map_get(&job->remembered_skips, entry_id))
		return;
	id_map_put(&job->remembered_skips, entry_id, (void *)&job_skip_names[why]);
	fields_add_varint(&job->skips, entry_id);
	fields_add_varint(&job->skips, why);
}

void job_save_skips(const struct job *job)
{
	struct journal *journal = &job->broker->journal;
	struct buffer out = {0};

	if (!job->skips.length && !job->report.spec.mark.length)
		return;
	if (job->outcome != JOB_RUNNING) {
		journal_delete_record(journal, RECORD_JOB_SKIPS, job->report.id);
		return;
	}
	buffer_add(&out, buffer_slice(&job->skips));
	if (job->report.spec.mark.length) {
		fields_add_varint(&out, MATCH_SET_FOLLOWS);
		match_set_encode(&job->allowed, &out);
	}
	journal_put_record(journal, RECORD_JOB_SKIPS, job->report.id, buffer_slice(&out));
	buffer_free(&out);
}

bool job_restore_skips(struct broker *broker, const struct record *record, slot_set slots)
{
	struct reader reader = reader_of(blob_slice(record->bytes));
	struct job *job = job_by_id(broker, record->id);

	/*
	 * For a job on another node, this record may have been read before the changelog has
	 * brought the job.
	 */
	if (!job || !(slots & slot_bit(job_slot(job))))
		return slots != ALL_SLOTS || job;
	while (reader_has_more(&reader)) {
		uint64_t entry_id = reader_varint(&reader);

		if (entry_id == MATCH_SET_FOLLOWS)
			return match_set_decode(&job->allowed, reader.rest);
		job_remember_skip(job, entry_id,
				  (enum job_skip)(reader_varint(&reader) % SKIP_COUNT));
	}
	return !reader.failed;
}
