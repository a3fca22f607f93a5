#include "broker/queue/dispatch.h"

#include "base/fields.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/fetch.h"

/*
 * Dispatch watermarks. After a crash, whatever may have been delivered must be flagged as
 * redelivered, yet a write for each delivery would double its cost. So each priority has a stored
 * position that runs a little ahead of dispatch. Nothing beyond it is delivered, and recovery flags
 * every entry up to it.
 */
enum {
	WATERMARK_LEAD = 1024
};

enum dispatch_result {
	DISPATCH_PROGRESS, /* an entry was delivered, skipped or found expired */
	DISPATCH_FETCHING,
	DISPATCH_NOTHING,
};

static void save_watermarks(struct queue *queue)
{
	struct buffer record = {0};

	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
		fields_put_number(&record, priority,
				  queue->dispatch.watermarks[priority].latest.level);
	journal_put_record(&queue->broker->journal, RECORD_DISPATCH_WATERMARKS, queue->id,
			   buffer_slice(&record));
	buffer_free(&record);
}

/* Whether the durable watermark covers the entry. Raises the watermark when the entry nears it. */
static bool is_within_watermark(struct queue *queue, const struct entry *entry)
{
	struct journal *journal = &queue->broker->journal;

	if (!(entry->flags & ENTRY_DURABLE))
		return true;
	if (!queue->dispatch.watermarks)
		queue->dispatch.watermarks =
			memory_zeroed(PRIORITY_COUNT, sizeof(struct watermark));

	struct watermark *watermark = &queue->dispatch.watermarks[entry->priority];
	uint64_t durable = watermark_durable(watermark, journal->durable_batch);

	if (entry->position + WATERMARK_LEAD / 2 > watermark->latest.level) {
		watermark_raise(watermark, entry->position + WATERMARK_LEAD,
				journal_open_batch(journal));
		save_watermarks(queue);
	}
	return entry->position <= durable;
}

/* With nothing in flight or held, each entry's own flag is accurate, and recovery need add none. */
void dispatch_drop_watermarks(struct queue *queue)
{
	if (!queue->dispatch.watermarks || queue->counts[ENTRY_IN_FLIGHT] ||
	    queue->counts[ENTRY_HELD])
		return;
	journal_delete_record(&queue->broker->journal, RECORD_DISPATCH_WATERMARKS, queue->id);
	free(queue->dispatch.watermarks);
	queue->dispatch.watermarks = NULL;
}

bool dispatch_recover(struct queue *queue, struct slice record)
{
	struct field levels[PRIORITY_COUNT];

	if (!fields_read(record, levels, PRIORITY_COUNT))
		return false;
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
		for (struct entry *entry =
			     entry_index_next(&queue->index, INDEX_PRIORITY + priority, 0);
		     entry && entry->position <= levels[priority].number;
		     entry = entry_index_next(&queue->index, INDEX_PRIORITY + priority,
					      entry->position + 1)) {
			if (entry->state != ENTRY_READY || entry->flags & ENTRY_SEEN)
				continue;
			entry->flags |= ENTRY_SEEN;
			queue_save(queue, entry);
		}
	}
	journal_delete_record(&queue->broker->journal, RECORD_DISPATCH_WATERMARKS, queue->id);
	return true;
}

/* A non-persistent message waits too, if it would overtake one that is not yet durable. */
static bool is_stored(struct queue *queue, const struct entry *entry)
{
	return entry->position < queue_first_unstored(queue);
}

/*
 * Whether the entry's new priority or due time is not durable yet. If it were delivered now, a
 * crash could undo the change and leave it outside the watermark, unflagged.
 */
static bool awaits_promotion(const struct queue *queue, const struct entry *entry)
{
	return queue->dispatch.promoted.batch > queue->broker->journal.durable_batch &&
	       entry->position >= queue->dispatch.promoted.first_position &&
	       entry->position <= queue->dispatch.promoted.last_position;
}

static struct entry *next_for(struct queue *queue, struct queue_cursor *cursor)
{
	for (unsigned priority = PRIORITY_COUNT; priority-- > 0;) {
		struct entry *entry = cursor_candidate(cursor, &queue->index, priority);

		if (!entry)
			continue;
		if (is_stored(queue, entry) && !awaits_promotion(queue, entry))
			return entry;
		/* Raising the watermark now lets it share a commit with the entry. */
		is_within_watermark(queue, entry);
		journal_wake_at_commit(&queue->broker->journal, &queue->dispatch.task);
	}
	return NULL;
}

/* The entry that an ordered queue must redeliver next, or NULL. `*halts` forbids any delivery. */
static struct entry *next_in_order(const struct queue *queue, const struct queue_cursor *cursor,
				   bool *halts)
{
	struct entry *entry = strict_order_applies(queue) ? strict_order_next(queue) : NULL;

	*halts = strict_order_applies(queue) &&
		 (strict_order_blocks(queue, cursor->recipient) ||
		  (entry &&
		   (entry->position == cursor->unselected_position ||
		    !entry_index_has_bit(&queue->index, entry, INDEX_OFFERED + entry->priority))));
	return entry;
}

static size_t run(struct task *task);

static void on_fetched(void *context)
{
	struct queue *queue = context;
	struct fetch *fetch = queue->dispatch.fetch;

	for (size_t i = 0; i < fetch->count; i++) {
		struct message *message;

		if (fetch_result(fetch, i, queue, &message) && message)
			cache_add_fetched(&queue->broker->cache, fetch->wanted[i].id, message);
	}
	fetch_free(fetch);
	queue->dispatch.fetch = NULL;
	/* Dispatch before the cache is trimmed, so that the queue advances however small it is. */
	run(&queue->dispatch.task);
}

static bool selects(const struct queue *queue, const struct recipient *recipient,
		    const struct entry *entry, struct message *message)
{
	struct envelope envelope;

	queue_envelope(queue, entry, message, &envelope);
	return selector_matches(recipient->selector, &envelope);
}

/* Reads the entry's message and, ahead of need, those that the consumer will want after it. */
static enum dispatch_result read_ahead(struct queue *queue, const struct queue_cursor *cursor,
				       const struct entry *entry, enum need need)
{
	const struct recipient *recipient = cursor->recipient;
	const struct cache *cache = &queue->broker->cache;
	unsigned bit = INDEX_OFFERED + entry->priority;

	if (queue->dispatch.fetch)
		return DISPATCH_NOTHING;
	queue->dispatch.fetch = fetch_create(queue->broker, need);
	for (size_t seen = 0;
	     entry && seen < FETCH_MESSAGES && !fetch_is_full(queue->dispatch.fetch); seen++) {
		struct message *head = cache_get(cache, entry->message_id, NEED_HEAD);
		bool wanted = need == NEED_HEAD || !recipient->selector ||
			      (head && selects(queue, recipient, entry, head));

		if (wanted && (!seen || groups_admit(queue, cursor, entry)) &&
		    !cache_get(cache, entry->message_id, need))
			fetch_add(queue->dispatch.fetch, entry);
		entry = entry_index_next(&queue->index, bit, entry->position + 1);
	}
	fetch_start(queue->dispatch.fetch, on_fetched, queue);
	assert(queue->dispatch.fetch->outstanding);
	return DISPATCH_FETCHING;
}

/* A wildcard subscription holds messages of many topics, and each topic's pause still counts. */
static bool is_from_paused_topic(const struct queue *queue, const struct entry *entry)
{
	struct provenance provenance;

	if (!queue->destination->wildcard || !provenance_decode(entry->provenance, &provenance))
		return false;
	const struct destination *topic =
		registry_find(queue->broker->registry, DESTINATION_TOPIC, provenance.via);

	return topic && pause_of_destination(topic) & PAUSE_CONSUMERS;
}

static enum dispatch_result serve(struct queue *queue, struct queue_cursor *cursor)
{
	struct recipient *recipient = cursor->recipient;
	bool halts;
	struct entry *due = next_in_order(queue, cursor, &halts);
	struct entry *entry = halts ? NULL : due ? due : next_for(queue, cursor);

	if (!entry)
		return DISPATCH_NOTHING;
	if (entry_has_expired(entry, broker_now_ms(queue->broker))) {
		dead_letter_expire(queue, entry);
		return DISPATCH_PROGRESS;
	}
	if (!strict_order_applies(queue) && !groups_admit(queue, cursor, entry)) {
		groups_note_skipped(queue, entry);
		cursor_skip(cursor, entry);
		return DISPATCH_PROGRESS;
	}
	struct message *message = cache_get(&queue->broker->cache, entry->message_id, NEED_HEAD);

	if (recipient->selector && !message)
		return read_ahead(queue, cursor, entry, NEED_HEAD);
	if (is_from_paused_topic(queue, entry) ||
	    (recipient->selector && !selects(queue, recipient, entry, message))) {
		if (due)
			cursor->unselected_position = entry->position;
		else
			cursor_skip(cursor, entry);
		return DISPATCH_PROGRESS;
	}
	if (!message || !message->has_body)
		return read_ahead(queue, cursor, entry, NEED_BODY);
	if (!is_within_watermark(queue, entry)) {
		journal_wake_at_commit(&queue->broker->journal, &queue->dispatch.task);
		return DISPATCH_NOTHING;
	}
	recipient->deliver(cursor, queue, entry, message);
	return DISPATCH_PROGRESS;
}

static bool is_stopped(const struct queue *queue)
{
	return list_empty(&queue->dispatch.cursors) || pause_of_queue(queue) & PAUSE_CONSUMERS ||
	       queue->broker->ownership.suspended & slot_bit(queue->slot);
}

/* Takes from the rotation the first cursor whose consumer has the highest priority. */
static struct queue_cursor *take_next_cursor(struct queue *queue)
{
	struct queue_cursor *best =
		list_first(&queue->dispatch.rotation, struct queue_cursor, in_rotation);

	if (!best)
		return NULL;
	if (queue->dispatch.ranked_count)
		list_each(cursor, &queue->dispatch.rotation, struct queue_cursor, in_rotation)
			if (cursor->recipient->priority > best->recipient->priority)
				best = cursor;
	link_remove(&best->in_rotation);
	return best;
}

static size_t run(struct task *task)
{
	struct queue *queue = CONTAINER_OF(task, struct queue, dispatch.task);
	struct list unserved; /* cursors that keep their place at the front of the rotation */
	struct list fetching; /* cursors that go to the back, so that the next read is another's */
	size_t used = 0;

	if (is_stopped(queue)) {
		dispatch_drop_watermarks(queue);
		return 0;
	}
	list_init(&unserved);
	list_init(&fetching);
	for (struct queue_cursor *cursor;
	     queue->counts[ENTRY_READY] && (cursor = take_next_cursor(queue));) {
		if (!cursor->recipient->has_room(cursor->recipient)) {
			list_append(&cursor->recipient->starved_cursors, &cursor->in_rotation);
			continue;
		}
		enum dispatch_result result = serve(queue, cursor);

		list_append(result == DISPATCH_NOTHING    ? &unserved
			    : result == DISPATCH_FETCHING ? &fetching
							  : &queue->dispatch.rotation,
			    &cursor->in_rotation);
		if (result == DISPATCH_PROGRESS && ++used == SLICE_UNITS) {
			dispatch_wake(queue);
			break;
		}
	}
	list_append_all(&unserved, &queue->dispatch.rotation);
	list_append_all(&unserved, &fetching);
	list_append_all(&queue->dispatch.rotation, &unserved);
	return used;
}

void dispatch_init(struct queue *queue)
{
	list_init(&queue->dispatch.cursors);
	list_init(&queue->dispatch.rotation);
	queue->dispatch.task.run = run;
}

void dispatch_free(struct queue *queue)
{
	assert(list_empty(&queue->dispatch.cursors));
	scheduler_cancel(&queue->broker->scheduler, &queue->dispatch.task);
	fetch_free(queue->dispatch.fetch);
	queue->dispatch.fetch = NULL;
	free(queue->dispatch.watermarks);
	queue->dispatch.watermarks = NULL;
}

void dispatch_wake(struct queue *queue)
{
	scheduler_wake(&queue->broker->scheduler, &queue->dispatch.task);
}

void dispatch_offer(struct queue *queue, const struct entry *entry)
{
	/* No cursor has passed an entry that is only now arriving. */
	if (entry->position <= queue->last_position)
		list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
			cursor_offer(cursor, entry);
	if (!list_empty(&queue->dispatch.rotation))
		dispatch_wake(queue);
}

void dispatch_settled(struct queue *queue)
{
	if (strict_order_applies(queue) || (queue->dispatch.watermarks && is_stopped(queue)))
		dispatch_wake(queue);
}

void dispatch_enable_cursor(struct queue *queue, struct queue_cursor *cursor)
{
	list_move_last(&queue->dispatch.rotation, &cursor->in_rotation);
	dispatch_wake(queue);
}

void dispatch_rewind(struct queue *queue)
{
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		cursor_rewind(cursor);
	dispatch_wake(queue);
}

void dispatch_rewind_to(struct queue *queue, uint64_t position)
{
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		cursor_rewind_to(cursor, position);
	dispatch_wake(queue);
}

bool dispatch_has_nothing_for(struct queue *queue, struct queue_cursor *cursor)
{
	bool halts;
	const struct entry *due = next_in_order(queue, cursor, &halts);

	if (pause_of_queue(queue) & PAUSE_CONSUMERS || cursor->stands_by || halts)
		return true;
	if (due)
		return false;
	for (unsigned priority = PRIORITY_COUNT; priority-- > 0;)
		if (cursor_candidate(cursor, &queue->index, priority))
			return false;
	return true;
}
