#include "admin/backups/backup_state.h"

#include "base/fields.h"

enum backup_state_tag {
	TAG_SERIES = 1,
	TAG_SCHEDULE,
	TAG_DUE,
	TAG_OWED,
	TAG_RUNNING_SINCE,
	TAG_STARTS,
	TAG_LAST_STARTED,
	TAG_LAST_ENDED,
	TAG_LAST_BYTES,
	TAG_LAST_NODE,
	TAG_LAST_ERROR,
	TAG_FAILURES,
	TAG_SUCCEEDED,
	TAG_DIRECTORY,
	TAG_NODE,
	TAG_DIRECTORY_FAULT,
	TAG_KEPT, /* for each: its time and its size */
	TAG_KNOWN_IDENTITY,
	TAG_KNOWN_NEWEST,
	TAG_SURVEYED,
	TAG_COUNT,
};

void backup_state_encode(const struct backup_state *state, struct buffer *out)
{
	struct buffer kept = {0};

	array_each(backup, &state->kept) {
		fields_add_varint(&kept, (uint64_t)backup->taken_ms);
		fields_add_varint(&kept, backup->bytes);
	}
	fields_put_bytes(out, TAG_SERIES, buffer_slice(&state->series));
	fields_put_bytes(out, TAG_SCHEDULE, buffer_slice(&state->schedule));
	fields_put_number(out, TAG_DUE, (uint64_t)state->due_ms);
	fields_put_number(out, TAG_OWED, (uint64_t)state->owed_ms);
	fields_put_number(out, TAG_RUNNING_SINCE, (uint64_t)state->running_since_ms);
	fields_put_number(out, TAG_STARTS, state->starts);
	fields_put_number(out, TAG_LAST_STARTED, (uint64_t)state->last.started_ms);
	fields_put_number(out, TAG_LAST_ENDED, (uint64_t)state->last.ended_ms);
	fields_put_number(out, TAG_LAST_BYTES, state->last.bytes);
	fields_put_bytes(out, TAG_LAST_NODE, buffer_slice(&state->last.node));
	fields_put_bytes(out, TAG_LAST_ERROR, buffer_slice(&state->last.error));
	fields_put_number(out, TAG_FAILURES, state->failures);
	fields_put_number(out, TAG_SUCCEEDED, (uint64_t)state->succeeded_ms);
	fields_put_bytes(out, TAG_DIRECTORY, buffer_slice(&state->directory));
	fields_put_bytes(out, TAG_NODE, buffer_slice(&state->node));
	fields_put_bytes(out, TAG_DIRECTORY_FAULT, buffer_slice(&state->directory_fault));
	fields_put_bytes(out, TAG_KEPT, buffer_slice(&kept));
	fields_put_number(out, TAG_KNOWN_IDENTITY, state->known.identity);
	fields_put_number(out, TAG_KNOWN_NEWEST, (uint64_t)state->known.newest_ms);
	fields_put_number(out, TAG_SURVEYED, state->is_surveyed);
	buffer_free(&kept);
}

bool backup_state_decode(struct backup_state *state, struct slice record)
{
	struct field field[TAG_COUNT];

	backup_state_clear(state);
	if (!fields_read(record, field, TAG_COUNT))
		return false;
	struct reader kept = reader_of(field[TAG_KEPT].bytes);

	buffer_add(&state->series, field[TAG_SERIES].bytes);
	buffer_add(&state->schedule, field[TAG_SCHEDULE].bytes);
	state->due_ms = (int64_t)field[TAG_DUE].number;
	state->owed_ms = (int64_t)field[TAG_OWED].number;
	state->running_since_ms = (int64_t)field[TAG_RUNNING_SINCE].number;
	state->starts = field[TAG_STARTS].number;
	state->last.started_ms = (int64_t)field[TAG_LAST_STARTED].number;
	state->last.ended_ms = (int64_t)field[TAG_LAST_ENDED].number;
	state->last.bytes = field[TAG_LAST_BYTES].number;
	buffer_add(&state->last.node, field[TAG_LAST_NODE].bytes);
	buffer_add(&state->last.error, field[TAG_LAST_ERROR].bytes);
	state->failures = field[TAG_FAILURES].number;
	state->succeeded_ms = (int64_t)field[TAG_SUCCEEDED].number;
	buffer_add(&state->directory, field[TAG_DIRECTORY].bytes);
	buffer_add(&state->node, field[TAG_NODE].bytes);
	buffer_add(&state->directory_fault, field[TAG_DIRECTORY_FAULT].bytes);
	state->known.identity = field[TAG_KNOWN_IDENTITY].number;
	state->known.newest_ms = (int64_t)field[TAG_KNOWN_NEWEST].number;
	state->is_surveyed = field[TAG_SURVEYED].number;
	while (reader_has_more(&kept)) {
		struct kept_backup backup = {.taken_ms = (int64_t)reader_varint(&kept)};

		backup.bytes = reader_varint(&kept);
		array_push(&state->kept, backup);
	}
	return !kept.failed;
}

void backup_state_clear(struct backup_state *state)
{
	buffer_free(&state->series);
	buffer_free(&state->schedule);
	buffer_free(&state->last.node);
	buffer_free(&state->last.error);
	buffer_free(&state->directory);
	buffer_free(&state->node);
	buffer_free(&state->directory_fault);
	array_free(&state->kept);
	*state = (struct backup_state){0};
}
