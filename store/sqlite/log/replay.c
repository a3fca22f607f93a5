#include "store/sqlite/log/replay.h"

#include "store/common/codec.h"
#include "store/sqlite/log/commit_counter.h"
#include "store/sqlite/tables/schema.h"

static bool has_sound_bodies(struct commit_cursor *cursor)
{
	for (struct stored_change change; commit_cursor_next_change(cursor, &change);)
		if (change.kind == CHANGE_PUT_MESSAGE &&
		    (!commit_cursor_read_body(cursor, &change) ||
		     codec_checksum(change.id, change.body) != change.body_checksum))
			return false;
	return !cursor->failure.code;
}

/*
 * Returns the bytes of commits that continue from `*last`, and advances it. A bad body in a commit
 * above `commits_seen` may be a torn write, and ends the log. In an earlier commit, which is known
 * to have been synced, it is damage and costs only that message.
 */
static uint64_t follow_commits(const struct segment *segment, struct commit_key *last,
			       uint64_t commits_seen, struct status *failure)
{
	struct commit_cursor cursor = {
		.segment = segment, .limit = segment->file_bytes, .failure = *failure};
	uint64_t bytes = 0;

	while (commit_cursor_next(&cursor) == COMMIT_SOUND && cursor.key.salt == last->salt &&
	       cursor.key.number == last->number + 1 &&
	       (cursor.key.number <= commits_seen || has_sound_bodies(&cursor))) {
		*last = cursor.key;
		bytes = cursor.end;
	}
	*failure = cursor.failure;
	commit_cursor_free(&cursor);
	return bytes;
}

static void open_segments(struct replay *replay, const char *directory, struct status *failure)
{
	*replay = (struct replay){0};
	for (unsigned i = 0; i < COUNT_OF(replay->segments) && !failure->code; i++)
		segment_open(&replay->segments[i], segment_path(directory, i), false, failure);
}

void replay_find(struct replay *replay, struct database *database, const char *directory,
		 uint64_t commits_seen)
{
	struct commit_key last = schema_check(database);
	struct status *failure = &database->failure;

	open_segments(replay, directory, failure);
	replay->bytes[0] = follow_commits(&replay->segments[0], &last, commits_seen, failure);
	replay->first_index = !replay->bytes[0];
	replay->bytes[1] = follow_commits(&replay->segments[1], &last, commits_seen, failure);
	if (replay->first_index)
		replay->bytes[0] =
			follow_commits(&replay->segments[0], &last, commits_seen, failure);
	commit_counter_check(last.number, commits_seen, failure);
}

static uint64_t first_number(const struct segment *segment)
{
	struct commit_cursor cursor = {.segment = segment, .limit = segment->file_bytes};

	commit_cursor_next(&cursor);
	commit_cursor_free(&cursor);
	return cursor.key.number;
}

void replay_find_for_salvage(struct replay *replay, const char *directory, uint64_t after)
{
	const struct segment *segments = replay->segments;

	open_segments(replay, directory, &(struct status){0});
	replay->first_index = first_number(&segments[1]) < first_number(&segments[0]);
	for (unsigned i = 0; i < COUNT_OF(replay->segments); i++)
		replay->bytes[i] = first_number(&segments[i]) > after ? segments[i].file_bytes : 0;
}

bool replay_has_commits(const struct replay *replay)
{
	return replay->bytes[0] || replay->bytes[1];
}

void replay_each_change(const struct replay *replay,
			void (*visit)(void *context, const struct stored_change *change),
			void *context)
{
	for (unsigned order = 0; order < COUNT_OF(replay->segments); order++) {
		unsigned i = order ^ replay->first_index;
		struct commit_cursor cursor = {.segment = &replay->segments[i],
					       .limit = replay->bytes[i]};

		while (commit_cursor_next(&cursor))
			for (struct stored_change change;
			     commit_cursor_next_change(&cursor, &change) &&
			     commit_cursor_read_body(&cursor, &change);)
				visit(context, &change);
		commit_cursor_free(&cursor);
	}
}

void replay_close(struct replay *replay)
{
	for (unsigned i = 0; i < COUNT_OF(replay->segments); i++)
		segment_close(&replay->segments[i]);
}
