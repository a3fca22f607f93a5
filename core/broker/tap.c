#include "broker/tap.h"

enum {
	/* Past this many, going over the queue again is cheaper than remembering each one. */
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

static void rewind_to_top(struct tap *tap)
{
	int64_t key = heap_top(&tap->offered_again)->key;
	uint64_t *cursor = &tap->cursors[priority_of(key)];

	*cursor = MIN(*cursor, position_of(key));
	heap_pop(&tap->offered_again);
}

void tap_offer(struct tap *tap, const struct entry *entry)
{
	if (entry->position >= tap->cursors[entry->priority])
		return;
	heap_push(&tap->offered_again, key_of(entry->priority, entry->position), NULL);
	if (heap_count(&tap->offered_again) > MAX_OFFERED_AGAIN)
		while (heap_count(&tap->offered_again))
			rewind_to_top(tap);
}

static struct entry *first_offered_again(struct tap *tap, const struct entry_index *index)
{
	for (const struct heap_item *top; (top = heap_top(&tap->offered_again));) {
		struct entry *entry = entry_index_at(index, position_of(top->key));
		unsigned priority = priority_of(top->key);

		if (entry && entry->position < tap->cursors[priority] &&
		    entry_index_is_marked(index, entry, MARK_OFFERED + priority))
			return entry;
		heap_pop(&tap->offered_again);
	}
	return NULL;
}

struct entry *tap_candidate(struct tap *tap, const struct entry_index *index, unsigned priority)
{
	if (!entry_index_any(index, MARK_OFFERED + priority))
		return NULL;
	struct entry *again = first_offered_again(tap, index);

	/* One of a higher priority is waiting for a commit, and may hide some of this one. */
	if (again && again->priority > priority)
		return NULL;
	if (again && again->priority == priority)
		return again;
	return entry_index_next(index, MARK_OFFERED + priority, tap->cursors[priority]);
}

uint64_t tap_turned_down_until(struct tap *tap, const struct entry_index *index, unsigned priority)
{
	const struct entry *again = first_offered_again(tap, index);

	if (!again || again->priority < priority)
		return tap->cursors[priority];
	/* An entry of a higher priority may hide others that were offered again. */
	return again->priority == priority ? again->position : 0;
}

void tap_turn_down(struct tap *tap, const struct entry *entry)
{
	if (entry->position < tap->cursors[entry->priority])
		heap_pop(&tap->offered_again);
	else
		tap->cursors[entry->priority] = entry->position + 1;
}

void tap_rewind(struct tap *tap)
{
	memset(tap->cursors, 0, sizeof(tap->cursors));
	tap->balked_at = 0;
	heap_free(&tap->offered_again);
}

void tap_rewind_to(struct tap *tap, uint64_t position)
{
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
		tap->cursors[priority] = MIN(tap->cursors[priority], position);
}
