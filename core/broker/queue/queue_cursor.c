#include "broker/queue/queue_cursor.h"

enum {
	/* Beyond this many entries, rescanning the queue is cheaper than remembering each. */
	MAX_OFFERED_AGAIN = 4096,
	POSITION_BITS = 59,
};

static int64_t key_of(unsigned priority, uint64_t position)
{
	return (int64_t)((uint64_t)(PRIORITY_COUNT - 1 - priority) << POSITION_BITS | position);
}

static unsigned priority_of(int64_t key)
{
	return PRIORITY_COUNT - 1 - (unsigned)(key >> POSITION_BITS);
}

static uint64_t position_of(int64_t key)
{
	return (uint64_t)key & ((UINT64_C(1) << POSITION_BITS) - 1);
}

static void rewind_priority(struct queue_cursor *cursor, unsigned priority, uint64_t position)
{
	cursor->positions[priority] = MIN(cursor->positions[priority], position);
	cursor->revisit.until[priority] = MIN(cursor->revisit.until[priority], position);
}

static void rewind_to_offered_again(struct queue_cursor *cursor)
{
	for (const struct heap_item *top; (top = heap_top(&cursor->offered_again));) {
		rewind_priority(cursor, priority_of(top->key), position_of(top->key));
		heap_pop(&cursor->offered_again);
	}
}

void cursor_offer(struct queue_cursor *cursor, const struct entry *entry)
{
	if (entry->position >= cursor->positions[entry->priority]) {
		if (entry->group != cursor->revisit.group)
			rewind_priority(cursor, entry->priority, entry->position);
		return;
	}
	heap_push(&cursor->offered_again, key_of(entry->priority, entry->position), NULL);
	if (heap_count(&cursor->offered_again) > MAX_OFFERED_AGAIN)
		rewind_to_offered_again(cursor);
}

static struct entry *first_offered_again(struct queue_cursor *cursor,
					 const struct entry_index *index)
{
	for (const struct heap_item *top; (top = heap_top(&cursor->offered_again));) {
		struct entry *entry = entry_index_at(index, position_of(top->key));
		unsigned priority = priority_of(top->key);

		if (entry && entry->position < cursor->positions[priority] &&
		    entry_index_has_bit(index, entry, INDEX_OFFERED + priority))
			return entry;
		heap_pop(&cursor->offered_again);
	}
	return NULL;
}

struct entry *cursor_candidate(struct queue_cursor *cursor, const struct entry_index *index,
			       unsigned priority)
{
	if (!entry_index_any(index, INDEX_OFFERED + priority))
		return NULL;
	struct entry *again = first_offered_again(cursor, index);

	/* A higher-priority entry awaits a commit, and may hide others in the heap. */
	if (again && again->priority > priority)
		return NULL;
	if (again && again->priority == priority)
		return again;
	return entry_index_next(index, INDEX_OFFERED + priority, cursor->positions[priority]);
}

uint64_t cursor_skipped_until(struct queue_cursor *cursor, const struct entry_index *index,
			      unsigned priority)
{
	const struct entry *again = first_offered_again(cursor, index);

	if (!again || again->priority < priority)
		return cursor->positions[priority];
	/* An entry of a higher priority may hide others that were offered again. */
	return again->priority == priority ? again->position : 0;
}

void cursor_skip_until(struct queue_cursor *cursor, const struct entry *entry, uint64_t position)
{
	if (entry->position < cursor->positions[entry->priority])
		heap_pop(&cursor->offered_again);
	else
		cursor->positions[entry->priority] = MAX(entry->position + 1, position);
}

void cursor_skip(struct queue_cursor *cursor, const struct entry *entry)
{
	cursor_skip_until(cursor, entry, 0);
}

void cursor_skip_group(struct queue_cursor *cursor, const struct entry *entry)
{
	bool is_revisited = entry->group == cursor->revisit.group;

	cursor_skip_until(cursor, entry, is_revisited ? cursor->revisit.until[entry->priority] : 0);
}

void cursor_revisit_group(struct queue_cursor *cursor, uint32_t group, uint64_t position)
{
	rewind_to_offered_again(cursor);
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
		uint64_t *until = &cursor->revisit.until[priority];

		*until = MAX(group == cursor->revisit.group ? *until : 0,
			     cursor->positions[priority]);
		cursor->positions[priority] = MIN(cursor->positions[priority], position);
	}
	cursor->revisit.group = group;
}

void cursor_rewind(struct queue_cursor *cursor)
{
	cursor_rewind_to(cursor, 0);
	cursor->unselected_position = 0;
	heap_free(&cursor->offered_again);
}

void cursor_rewind_to(struct queue_cursor *cursor, uint64_t position)
{
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
		rewind_priority(cursor, priority, position);
}
