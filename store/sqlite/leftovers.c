#include "store/sqlite/leftovers.h"

#include "store/codec.h"
#include "store/sqlite/high_water.h"
#include "store/sqlite/schema.h"

static bool has_sound_bodies(struct cursor *cursor)
{
	for (struct stored_change change; cursor_next_change(cursor, &change);)
		if (change.kind == CHANGE_PUT_MESSAGE &&
		    (!cursor_read_body(cursor, &change) ||
		     codec_checksum(change.id, change.body) != change.body_checksum))
			return false;
	return !cursor->failure.code;
}

/* A wrong body in a commit that was synced is damage, not tearing, and costs only that message. */
static uint64_t follow(const struct segment *segment, struct commit_key *last,
		       uint64_t commits_seen, struct status *failure)
{
	struct cursor cursor = {segment, segment->file_bytes, .failure = *failure};
	uint64_t bytes = 0;

	while (cursor_next_commit(&cursor) == COMMIT_SOUND && cursor.key.salt == last->salt &&
	       cursor.key.number == last->number + 1 &&
	       (cursor.key.number <= commits_seen || has_sound_bodies(&cursor))) {
		*last = cursor.key;
		bytes = cursor.end;
	}
	*failure = cursor.failure;
	cursor_free(&cursor);
	return bytes;
}

static void open_segments(struct leftovers *leftovers, const char *directory,
			  struct status *failure)
{
	*leftovers = (struct leftovers){0};
	for (unsigned i = 0; i < COUNT_OF(leftovers->segments) && !failure->code; i++)
		segment_open(&leftovers->segments[i], segment_path(directory, i), false, failure);
}

void leftovers_find(struct leftovers *leftovers, struct database *database, const char *directory,
		    uint64_t commits_seen)
{
	struct commit_key last = schema_check(database);
	struct status *failure = &database->failure;

	open_segments(leftovers, directory, failure);
	leftovers->bytes[0] = follow(&leftovers->segments[0], &last, commits_seen, failure);
	leftovers->first = !leftovers->bytes[0];
	leftovers->bytes[1] = follow(&leftovers->segments[1], &last, commits_seen, failure);
	if (leftovers->first)
		leftovers->bytes[0] = follow(&leftovers->segments[0], &last, commits_seen, failure);
	high_water_check(last.number, commits_seen, failure);
}

static uint64_t first_number(const struct segment *segment)
{
	struct cursor cursor = {segment, .limit = segment->file_bytes};

	cursor_next_commit(&cursor);
	cursor_free(&cursor);
	return cursor.key.number;
}

void leftovers_scavenge(struct leftovers *leftovers, const char *directory, uint64_t after)
{
	const struct segment *segments = leftovers->segments;

	open_segments(leftovers, directory, &(struct status){0});
	leftovers->first = first_number(&segments[1]) < first_number(&segments[0]);
	for (unsigned i = 0; i < COUNT_OF(leftovers->segments); i++)
		leftovers->bytes[i] =
			first_number(&segments[i]) > after ? segments[i].file_bytes : 0;
}

bool leftovers_exist(const struct leftovers *leftovers)
{
	return leftovers->bytes[0] || leftovers->bytes[1];
}

void leftovers_each(const struct leftovers *leftovers,
		    void (*show)(void *context, const struct stored_change *change), void *context)
{
	for (unsigned turn = 0; turn < COUNT_OF(leftovers->segments); turn++) {
		unsigned i = turn ^ leftovers->first;
		struct cursor cursor = {&leftovers->segments[i], .limit = leftovers->bytes[i]};

		while (cursor_next_commit(&cursor))
			for (struct stored_change change; cursor_next_change(&cursor, &change) &&
							  cursor_read_body(&cursor, &change);)
				show(context, &change);
		cursor_free(&cursor);
	}
}

void leftovers_close(struct leftovers *leftovers)
{
	for (unsigned i = 0; i < COUNT_OF(leftovers->segments); i++)
		segment_close(&leftovers->segments[i]);
}
