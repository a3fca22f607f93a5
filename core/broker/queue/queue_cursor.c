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

static void rewind_to_top(struct queue_cursor *cursor)
{
	int64_t key = heap_top(&cursor->offered_again)->key;
	uint64_t *position = &cursor->positions[priority_of(key)];

	*position = MIN(*position, position_of(key));
	heap_pop(&cursor->offered_again);
}

void cursor_offer(struct queue_cursor *cursor, const struct entry *entry)
{
	if (entry->position >= cursor->positions[entry->priority])
		return;
	heap_push(&cursor->offered_again, key_of(entry->priority, entry->position), NULL);
	if (heap_count(&cursor->offered_again) > MAX_OFFERED_AGAIN)
		while (heap_count(&cursor->offered_again))
			rewind_to_top(cursor);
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

void cursor_skip(struct queue_cursor *cursor, const struct entry *entry)
{
	if (entry->position < cursor->positions[entry->priority])
		heap_pop(&cursor->offered_again);
	else
		cursor->positions[entry->priority] = entry->position + 1;
}

void cursor_rewind(struct queue_cursor *cursor)
{
	memset(cursor->positions, 0, sizeof(cursor->positions));
	cursor->unselected_position = 0;
	heap_free(&cursor->offered_again);
}

void cursor_rewind_to(struct queue_cursor *cursor, uint64_t position)
{
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
		cursor->positions[priority] = MIN(cursor->positions[priority], position);
}
