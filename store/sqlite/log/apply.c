#include "store/sqlite/log/apply.h"

#include "base/id_map.h"
#include "base/limits.h"

enum {
	/* Progress is reported after this many changes. Each KiB of a body counts as one more. */
	PROGRESS_CHANGES = 512,
	/*
	 * A larger body passes from the segment to its row in pieces, and is never whole in memory.
	 */
	WHOLE_BODY_BYTES = 2 * MIB,
	PAGE_IDS = 64,
};

/* For each of a run of ids: a message's references, or 1 for an entry. */
struct survivor_page {
	uint32_t counts[PAGE_IDS];
};

/*
 * The new messages, or the new entries, that still exist after the last commit. An id is new if it
 * is above the highest in its table. Changes to older ids are always applied.
 */
struct survivors {
	uint64_t highest_stored;
	struct id_map pages_by_number; /* an id divided by PAGE_IDS */
	ARRAY_OF(struct survivor_page *) pages;
};

struct survivor_sets {
	struct survivors messages;
	struct survivors entries;
};

static uint32_t *count_of(struct survivors *survivors, uint64_t id)
{
	struct survivor_page *page = id_map_get(&survivors->pages_by_number, id / PAGE_IDS);

	if (!page) {
		page = NEW(struct survivor_page);
		id_map_put(&survivors->pages_by_number, id / PAGE_IDS, page);
		array_push(&survivors->pages, page);
	}
	return &page->counts[id % PAGE_IDS];
}

static void survivors_free(struct survivors *survivors)
{
	array_each(page, &survivors->pages)
		free(*page);
	array_free(&survivors->pages);
	id_map_free(&survivors->pages_by_number);
}

/* Returns NULL if the change concerns a record or an id that is not new. */
static struct survivors *survivors_for(struct survivor_sets *sets,
				       const struct stored_change *change)
{
	struct survivors *survivors = change->kind <= CHANGE_DROP_REFS      ? &sets->messages
				      : change->kind <= CHANGE_DELETE_ENTRY ? &sets->entries
									    : NULL;

	return survivors && change->id > survivors->highest_stored ? survivors : NULL;
}

/* The count stops at 0: the previous lookahead may have skipped the references dropped here. */
static uint32_t count_after(const struct stored_change *change, uint32_t count)
{
	uint32_t refs = change->durable + change->transient;

	if (change->kind == CHANGE_PUT_MESSAGE || change->kind == CHANGE_ADD_REFS)
		return count + refs;
	if (change->kind == CHANGE_DROP_REFS)
		return count - MIN(count, refs);
	return change->kind == CHANGE_PUT_ENTRY;
}

static void note_change(struct survivor_sets *sets, const struct stored_change *change)
{
	struct survivors *survivors = survivors_for(sets, change);

	if (!survivors)
		return;
	uint32_t *count = count_of(survivors, change->id);

	*count = count_after(change, *count);
}

/* Every commit in the range was synced intact, so a bad one means damage, not a torn write. */
static bool next_change(struct commit_cursor *cursor, struct stored_change *change)
{
	while (!commit_cursor_next_change(cursor, change)) {
		if (cursor->end == cursor->limit || cursor->failure.code)
			return false;
		if (commit_cursor_next(cursor) != COMMIT_SOUND && !cursor->failure.code)
			status_set(&cursor->failure, STATUS_DAMAGED,
				   "%s has changed since it was written; " DAMAGE_REMEDY ".",
				   cursor->segment->path.text);
	}
	return true;
}

static bool finish(struct commit_cursor *cursor, struct status *status)
{
	commit_cursor_free(cursor);
	*status = cursor->failure;
	return !status->code;
}

static bool find_survivors(struct survivor_sets *sets, struct segment_range range,
			   struct status *status)
{
	struct commit_cursor cursor = {.segment = range.segment, .limit = range.bytes};

	for (struct stored_change change; next_change(&cursor, &change);)
		note_change(sets, &change);
	return finish(&cursor, status);
}

static struct slice read_body_piece(void *cursor, const struct stored_change *change, size_t offset)
{
	return commit_cursor_read_piece(cursor, change, offset);
}

static void write_change(struct table_writer *writer, struct commit_cursor *cursor,
			 struct stored_change *change)
{
	if (change->body.length > WHOLE_BODY_BYTES)
		table_writer_put_large_message(writer, change, read_body_piece, cursor);
	else if (commit_cursor_read_body(cursor, change))
		table_writer_apply(writer, change);
}

static bool write_survivors(struct survivor_sets *sets, const struct apply_spec *spec,
			    struct table_writer *writer, struct status *status)
{
	struct commit_cursor cursor = {.segment = spec->sealed.segment,
				       .limit = spec->sealed.bytes};
	uint64_t count = 0;

	for (struct stored_change change; next_change(&cursor, &change);) {
		struct survivors *survivors = survivors_for(sets, &change);

		if (survivors && !*count_of(survivors, change.id))
			continue;
		write_change(writer, &cursor, &change);
		count += 1 + change.body.length / 1024;
		if (count >= PROGRESS_CHANGES) {
			spec->progress(spec->context, cursor.body_offset);
			count = 0;
		}
	}
	spec->progress(spec->context, cursor.end);
	return finish(&cursor, status) && table_writer_commit(writer, cursor.key.number, status);
}

bool apply_segment(const struct apply_spec *spec, struct table_writer *writer,
		   struct status *status)
{
	struct highest_ids highest = table_writer_begin(writer);
	struct survivor_sets sets = {.messages.highest_stored = highest.message,
				     .entries.highest_stored = highest.entry};
	bool applied = find_survivors(&sets, spec->sealed, status) &&
		       find_survivors(&sets, spec->lookahead, status) &&
		       write_survivors(&sets, spec, writer, status);

	survivors_free(&sets.messages);
	survivors_free(&sets.entries);
	return applied;
}
