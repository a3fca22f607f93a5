#include "store/sqlite/fold.h"

#include "base/id_map.h"

enum {
	PROGRESS_CHANGES = 512
};

/* Of messages, or of entries. An id above the highest in its table is new, and has no row. */
struct survivors {
	uint64_t highest_stored;
	struct id_map counts; /* of those new ones that are still wanted at the end */
};

struct folding {
	struct survivors messages;
	struct survivors entries;
};

static struct survivors *survivors_for(struct folding *folding, const struct stored_change *change)
{
	struct survivors *survivors = change->kind <= CHANGE_DROP_REFS      ? &folding->messages
				      : change->kind <= CHANGE_DELETE_ENTRY ? &folding->entries
									    : NULL;

	return survivors && change->id > survivors->highest_stored ? survivors : NULL;
}

/* A count stops at 0, since the fold before may have left out the claims that are now dropped. */
static uintptr_t count_after(const struct stored_change *change, uintptr_t count)
{
	uintptr_t claims = (uintptr_t)change->kept + change->lent;

	if (change->kind == CHANGE_PUT_MESSAGE || change->kind == CHANGE_ADD_REFS)
		return count + claims;
	if (change->kind == CHANGE_DROP_REFS)
		return count - MIN(count, claims);
	return change->kind == CHANGE_PUT_ENTRY;
}

static void note_change(struct folding *folding, const struct stored_change *change)
{
	struct survivors *survivors = survivors_for(folding, change);

	if (!survivors)
		return;
	uintptr_t count =
		count_after(change, (uintptr_t)id_map_remove(&survivors->counts, change->id));

	if (count)
		// NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds it, and never follows it
		id_map_put(&survivors->counts, change->id, (void *)count);
}

/* All of the span was sound when it was synced. */
static bool next_change(struct cursor *cursor, struct stored_change *change)
{
	while (!cursor_next_change(cursor, change)) {
		if (cursor->end == cursor->limit || cursor->failure.code)
			return false;
		if (cursor_next_commit(cursor) != COMMIT_SOUND && !cursor->failure.code)
			status_set(&cursor->failure, STATUS_DAMAGED,
				   "%s has changed since it was written; " DAMAGE_REMEDY ".",
				   cursor->segment->path.text);
	}
	return true;
}

static bool finish(struct cursor *cursor, struct status *status)
{
	cursor_free(cursor);
	*status = cursor->failure;
	return !status->code;
}

static bool find_survivors(struct folding *folding, struct span span, struct status *status)
{
	struct cursor cursor = {span.segment, .limit = span.bytes};

	for (struct stored_change change; next_change(&cursor, &change);)
		note_change(folding, &change);
	return finish(&cursor, status);
}

static bool apply(struct folding *folding, const struct fold *fold, struct writer *writer,
		  struct status *status)
{
	struct cursor cursor = {fold->due.segment, .limit = fold->due.bytes};
	uint64_t count = 0;

	for (struct stored_change change; next_change(&cursor, &change);) {
		const struct survivors *survivors = survivors_for(folding, &change);

		if (survivors && !id_map_get(&survivors->counts, change.id))
			continue;
		if (change.kind != CHANGE_PUT_MESSAGE || cursor_read_body(&cursor, &change))
			writer_apply(writer, &change);
		count += 1 + change.body.length / 1024;
		if (count >= PROGRESS_CHANGES) {
			fold->progress(fold->context, cursor.body_offset);
			count = 0;
		}
	}
	fold->progress(fold->context, cursor.end);
	return finish(&cursor, status) && writer_commit(writer, cursor.key.number, status);
}

bool fold_run(const struct fold *fold, struct writer *writer, struct status *status)
{
	struct highest_ids highest = writer_begin(writer);
	struct folding folding = {.messages.highest_stored = highest.message,
				  .entries.highest_stored = highest.entry};
	bool folded = find_survivors(&folding, fold->due, status) &&
		      find_survivors(&folding, fold->later, status) &&
		      apply(&folding, fold, writer, status);

	id_map_free(&folding.messages.counts);
	id_map_free(&folding.entries.counts);
	return folded;
}
