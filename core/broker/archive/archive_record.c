#include "broker/archive/archive_record.h"

#include "base/fields.h"

enum archive_tag {
	TAG_KIND = 1,
	TAG_REF,
	TAG_ACTOR,
	TAG_DEFINITION,
	TAG_QUEUE_ID,
	TAG_JOB_ID,
	TAG_FIRST_NUMBER,
	TAG_END_NUMBER,
	TAG_EMPTIED_BEFORE,
	TAG_SHARED_BEFORE,
	TAG_BODY_BYTES,
	TAG_OLDEST,
	TAG_NEWEST,
	TAG_KEEP,
	TAG_POSITION_BASE,
	TAG_HIGHEST_POSITION,
	TAG_DROPPED,
	TAG_GAVE_WAY,
	TAG_UNORDERED_BEFORE,
	TAG_COUNT,
};

void archive_record_encode(const struct archive_record *record, struct buffer *out)
{
	const struct archive_state *state = &record->state;

	fields_put_number(out, TAG_KIND, state->kind);
	fields_put_bytes(out, TAG_REF, record->ref);
	fields_put_bytes(out, TAG_ACTOR, record->actor);
	fields_put_bytes(out, TAG_DEFINITION, record->definition);
	fields_put_number(out, TAG_QUEUE_ID, state->queue_id);
	fields_put_number(out, TAG_JOB_ID, state->job_id);
	fields_put_number(out, TAG_FIRST_NUMBER, state->first_number);
	fields_put_number(out, TAG_END_NUMBER, state->end_number);
	fields_put_number(out, TAG_EMPTIED_BEFORE, state->emptied_before);
	fields_put_number(out, TAG_SHARED_BEFORE, state->shared_before);
	fields_put_number(out, TAG_BODY_BYTES, state->body_bytes);
	fields_put_number(out, TAG_OLDEST, (uint64_t)state->oldest_ms);
	fields_put_number(out, TAG_NEWEST, (uint64_t)state->newest_ms);
	fields_put_number(out, TAG_KEEP, (uint64_t)state->keep_ms);
	fields_put_number(out, TAG_POSITION_BASE, state->position_base);
	fields_put_number(out, TAG_HIGHEST_POSITION, state->highest_position);
	fields_put_number(out, TAG_DROPPED, state->dropped);
	fields_put_number(out, TAG_GAVE_WAY, (uint64_t)state->gave_way_ms);
	fields_put_number(out, TAG_UNORDERED_BEFORE, state->unordered_before);
}

bool archive_record_decode(struct slice bytes, struct archive_record *record)
{
	struct field field[TAG_COUNT];

	if (!fields_read(bytes, field, TAG_COUNT) || field[TAG_KIND].number >= ARCHIVE_KIND_COUNT)
		return false;
	record->ref = field[TAG_REF].bytes;
	record->actor = field[TAG_ACTOR].bytes;
	record->definition = field[TAG_DEFINITION].bytes;
	record->state = (struct archive_state){
		.kind = (enum archive_kind)field[TAG_KIND].number,
		.queue_id = field[TAG_QUEUE_ID].number,
		.job_id = field[TAG_JOB_ID].number,
		.first_number = field[TAG_FIRST_NUMBER].number,
		.end_number = field[TAG_END_NUMBER].number,
		.emptied_before = field[TAG_EMPTIED_BEFORE].number,
		.shared_before = field[TAG_SHARED_BEFORE].number,
		.body_bytes = field[TAG_BODY_BYTES].number,
		.oldest_ms = (int64_t)field[TAG_OLDEST].number,
		.newest_ms = (int64_t)field[TAG_NEWEST].number,
		.keep_ms = (int64_t)field[TAG_KEEP].number,
		.position_base = field[TAG_POSITION_BASE].number,
		.highest_position = field[TAG_HIGHEST_POSITION].number,
		.dropped = field[TAG_DROPPED].number,
		.gave_way_ms = (int64_t)field[TAG_GAVE_WAY].number,
		.unordered_before = field[TAG_UNORDERED_BEFORE].number,
	};
	return record->state.first_number && record->state.first_number <= record->state.end_number;
}
