#include "broker/queue/dispatch.h"

#include "base/fields.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/read_ahead.h"
#include "broker/queue/resources.h"

/*
 * Dispatch watermarks. After a crash, whatever may have been delivered must be flagged as
 * redelivered, yet a write for each delivery would double its cost. So each priority has a stored
 * position that runs a little ahead of dispatch. Nothing beyond it is delivered, and recovery flags
 * every entry up to it.
 */
enum {
	WATERMARK_LEAD = 1024
};

enum {
	/* A consumer that selects by id starts to index the queue after this many rejections. */
	REJECTIONS_BEFORE_INDEX = 32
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
		     entry = entry_index_step(&queue->index, INDEX_PRIORITY + priority, entry)) {
			if (entry->state != ENTRY_READY || entry->flags & ENTRY_SEEN)
				continue;
			entry->flags |= ENTRY_SEEN;
			queue_save(queue, entry);
		}
	}
	journal_delete_record(&queue->broker->journal, RECORD_DISPATCH_WATERMARKS, queue->id);
	return true;
}

/*
 * A non-persistent message waits too, if it would overtake one that is not yet durable, or not yet
 * published.
 */
static bool is_stored(struct queue *queue, const struct entry *entry)
{
	return entry->position < queue_first_unstored(queue) &&
	       entry->position < queue_first_reserved(queue);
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

static void await_commit(struct queue *queue, const struct entry *entry)
{
	/* Publishing the reserved range wakes dispatch. */
	if (entry->position >= queue_first_reserved(queue))
		return;
	/* Raising the watermark now lets it share a commit with the entry. */
	is_within_watermark(queue, entry);
	journal_wake_at_commit(&queue->broker->journal, &queue->dispatch.task);
}

/* Whether no consumer can get anything before the next commit. If so, dispatch waits for that. */
static bool awaits_arrivals(struct queue *queue)
{
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
		const struct entry *entry =
			entry_index_next(&queue->index, INDEX_OFFERED + priority, 0);

		if (entry && is_stored(queue, entry))
			return false;
		if (entry)
			await_commit(queue, entry);
	}
	return true;
}

static struct entry *next_for(struct queue *queue, struct queue_cursor *cursor)
{
	for (unsigned priority = PRIORITY_COUNT; priority-- > 0;) {
		struct entry *entry = cursor_candidate(cursor, &queue->index, priority);

		if (!entry)
			continue;
		if (is_stored(queue, entry) && !awaits_promotion(queue, entry))
			return entry;
		await_commit(queue, entry);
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

static bool selects(const struct queue *queue, const struct recipient *recipient,
		    const struct entry *entry, struct message *message)
{
	struct envelope envelope;

	queue_envelope(queue, entry, message, &envelope);
	return selector_matches(recipient->selector, &envelope);
}

/* The index in which the cursor can look up the id that its selector wants, or NULL. */
static struct id_index *id_index_for(const struct queue *queue, const struct queue_cursor *cursor)
{
	return cursor->wanted_id.exists ? queue->dispatch.id_indexes[cursor->wanted_id.header]
					: NULL;
}

static void free_id_indexes(struct queue *queue)
{
	for (enum id_header header = 0; header < ID_HEADER_COUNT; header++)
		id_index_free(queue->dispatch.id_indexes[header]);
}

/* An entry that an id index has found is nearly sure to match, so it is read with its body. */
static enum dispatch_result fetch_for(struct queue *queue, const struct queue_cursor *cursor,
				      const struct entry *entry, enum need need)
{
	struct id_index *index = id_index_for(queue, cursor);

	if (queue->dispatch.fetch)
		return DISPATCH_NOTHING;
	if (index && entry->position < index->end_position)
		read_ahead_hits(queue, cursor, entry, index);
	else
		read_ahead(queue, cursor, entry, need);
	return DISPATCH_FETCHING;
}

static bool is_from_paused_topic(const struct queue *queue, const struct entry *entry)
{
	if (!queue->destination->wildcard || !pause_topic_holding(queue, entry))
		return false;
	id_set_add(&queue->broker->queues->skipping_ids, queue->id);
	return true;
}

/* A retained message is copied to a new subscription unread, so its selector applies only now. */
static bool is_unselected_copy(const struct queue *queue, const struct entry *entry,
			       struct message *message)
{
	struct envelope envelope;

	if (!queue->subscription.selector || !entry->provenance)
		return false;
	queue_envelope(queue, entry, message, &envelope);
	return envelope.provenance.is_retained && !envelope.provenance.hop_count &&
	       !selector_matches(queue->subscription.selector, &envelope);
}

static void mark_used(struct queue *queue, const struct entry *entry)
{
	cache_mark_used(&queue->broker->cache, &queue->dispatch.share, entry->message_id);
}

/* Takes a head out of the read-ahead. A body stays, since it was read for a consumer to take. */
static void mark_examined(struct queue *queue, const struct entry *entry,
			  const struct message *message)
{
	if (message && !message->has_body)
		mark_used(queue, entry);
}

static enum dispatch_result note_skip(struct queue *queue, struct queue_cursor *cursor)
{
	list_append_once(&queue->dispatch.skipping, &cursor->in_skipping);
	return DISPATCH_PROGRESS;
}

static bool should_extend_id_index(const struct queue *queue, const struct queue_cursor *cursor,
				   const struct entry *entry)
{
	const struct id_index *index = id_index_for(queue, cursor);

	return cursor->wanted_id.exists && cursor->rejections >= REJECTIONS_BEFORE_INDEX &&
	       (!index || entry->position >= index->end_position) &&
	       resources_have_room(queue->broker, 1);
}

/* Adds one entry to the index that the cursor uses. */
static enum dispatch_result extend_id_index(struct queue *queue, const struct queue_cursor *cursor)
{
	struct id_index **index = &queue->dispatch.id_indexes[cursor->wanted_id.header];
	struct envelope envelope;

	if (!*index)
		id_index_create(index, queue->broker, cursor->wanted_id.header);

	const struct entry *entry =
		entry_index_next(&queue->index, INDEX_PRESENT, (*index)->end_position);
	struct message *message = cache_get(&queue->broker->cache, entry->message_id, NEED_HEAD);

	if (!message && !(entry->flags & ENTRY_DAMAGED)) {
		if (queue->dispatch.fetch)
			return DISPATCH_NOTHING;
		read_ahead_for_index(queue, cursor, entry);
		return DISPATCH_FETCHING;
	}
	queue_envelope(queue, entry, message, &envelope);
	id_index_add(*index, &envelope);
	id_index_prune(*index, &queue->index, queue->load.messages);
	mark_examined(queue, entry, message);
	return DISPATCH_PROGRESS;
}

/* The first position, from the entry's on, at which the id that the cursor wants may be. */
static uint64_t seek_wanted_id(struct queue *queue, const struct queue_cursor *cursor,
			       const struct entry *entry)
{
	struct id_index *index = id_index_for(queue, cursor);

	if (!index)
		return entry->position;
	id_index_prune(index, &queue->index, queue->load.messages);
	return id_index_seek(index, cursor->wanted_id.hash, entry->position);
}

/* Delivers the entry, or skips it. `is_due` means that an ordered queue must deliver it next. */
static enum dispatch_result examine(struct queue *queue, struct queue_cursor *cursor,
				    struct entry *entry, bool is_due)
{
	struct recipient *recipient = cursor->recipient;
	struct message *message = cache_get(&queue->broker->cache, entry->message_id, NEED_HEAD);

	if (recipient->selector && !message)
		return fetch_for(queue, cursor, entry, NEED_HEAD);
	if (is_from_paused_topic(queue, entry) ||
	    (recipient->selector && !selects(queue, recipient, entry, message))) {
		mark_examined(queue, entry, message);
		cursor->rejections++;
		if (is_due)
			cursor->unselected_position = entry->position;
		else
			cursor_skip(cursor, entry);
		return note_skip(queue, cursor);
	}
	if (!resources_may_deliver(queue, entry))
		return DISPATCH_NOTHING;
	if (!message || !message->has_body)
		return fetch_for(queue, cursor, entry, NEED_BODY);
	if (!is_within_watermark(queue, entry)) {
		journal_wake_at_commit(&queue->broker->journal, &queue->dispatch.task);
		return DISPATCH_NOTHING;
	}
	mark_used(queue, entry);
	if (is_unselected_copy(queue, entry, message))
		queue_discard(queue, entry, NULL, "The subscription's selector did not match it.");
	else
		recipient->deliver(cursor, queue, entry, message);
	return DISPATCH_PROGRESS;
}

static enum dispatch_result serve(struct queue *queue, struct queue_cursor *cursor)
{
	bool halts;
	struct entry *due = next_in_order(queue, cursor, &halts);
	struct entry *entry = halts ? NULL : due ? due : next_for(queue, cursor);

	if (!entry)
		return DISPATCH_NOTHING;
	if (entry_has_expired(entry, broker_now_ms(queue->broker))) {
		dead_letter_expire(queue, entry);
		return DISPATCH_PROGRESS;
	}
	if (last_value_discard_if_stale(queue, entry))
		return DISPATCH_PROGRESS;
	if (due)
		return examine(queue, cursor, entry, true);
	if (should_extend_id_index(queue, cursor, entry))
		return extend_id_index(queue, cursor);

	uint64_t wanted_position = seek_wanted_id(queue, cursor, entry);

	if (wanted_position > entry->position) {
		cursor_skip_until(cursor, entry, wanted_position);
		return note_skip(queue, cursor);
	}
	if (!strict_order_applies(queue) && !groups_admit(queue, cursor, entry)) {
		groups_note_skipped(queue, cursor, entry);
		cursor_skip_group(cursor, entry);
		return note_skip(queue, cursor);
	}
	return examine(queue, cursor, entry, false);
}

bool dispatch_is_held(const struct queue *queue)
{
	return pause_of_queue(queue) & PAUSE_CONSUMERS ||
	       (queue->broker->ownership.suspended & slot_bit(queue->slot) &&
		!queue->destination->is_unlisted);
}

static bool is_stopped(const struct queue *queue)
{
	return list_empty(&queue->dispatch.cursors) || dispatch_is_held(queue);
}

/*
 * Whether dispatch waits for a read or a commit, and no consumer has skipped an entry. All of them
 * then need the same entry, so none of the others is worth asking.
 */
static bool all_await_store(const struct queue *queue)
{
	return (queue->dispatch.fetch || link_listed(&queue->dispatch.task.link)) &&
	       list_empty(&queue->dispatch.skipping);
}

/* Serves the cursor or, if it would get a new group, a peer that owns fewer. */
static enum dispatch_result take_turn(struct queue *queue, struct queue_cursor *first)
{
	struct queue_cursor *peer = groups_lighter_peer(first);
	const struct entry *next = peer ? next_for(queue, first) : NULL;
	struct queue_cursor *cursor = next && groups_is_opened_by(queue, next) ? peer : first;
	enum dispatch_result result = serve(queue, cursor);

	if (cursor != first && result != DISPATCH_PROGRESS)
		rotation_set_load_aside(cursor->rank, &cursor->load);
	/* A cursor that starts a read goes to the back, so that the next is another's. */
	list_move_last(result == DISPATCH_NOTHING    ? &cursor->rank->unserved
		       : result == DISPATCH_FETCHING ? &cursor->rank->deferred
						     : &cursor->rank->waiting,
		       &cursor->in_rotation);
	return result;
}

static size_t run(struct task *task)
{
	struct queue *queue = CONTAINER_OF(task, struct queue, dispatch.task);
	struct rotation *rotation = &queue->dispatch.rotation;
	size_t used = 0;

	if (is_stopped(queue)) {
		dispatch_drop_watermarks(queue);
		if (!queue->dispatch.fetch)
			read_ahead_stop(queue);
		return 0;
	}
	for (struct link *turn; queue->counts[ENTRY_READY] && (turn = rotation_first(rotation));) {
		struct queue_cursor *cursor = CONTAINER_OF(turn, struct queue_cursor, in_rotation);

		if (!cursor->recipient->room(cursor->recipient)) {
			list_move_last(&cursor->recipient->starved_cursors, turn);
			continue;
		}
		enum dispatch_result result = take_turn(queue, cursor);

		if (result == DISPATCH_NOTHING &&
		    (all_await_store(queue) || awaits_arrivals(queue)))
			break;
		if (result == DISPATCH_PROGRESS && ++used == SLICE_UNITS) {
			dispatch_wake(queue);
			break;
		}
	}
	rotation_end_round(rotation);
	return used;
}

void dispatch_init(struct queue *queue)
{
	list_init(&queue->dispatch.cursors);
	list_init(&queue->dispatch.skipping);
	rotation_init(&queue->dispatch.rotation);
	read_share_init(&queue->dispatch.share);
	queue->dispatch.task.run =
		queue->destination && destination_holds_schedules(queue->destination)
			? queue->broker->queues->observer->fire_schedules
			: run;
}

void dispatch_free(struct queue *queue)
{
	assert(list_empty(&queue->dispatch.cursors));
	scheduler_cancel(&queue->broker->scheduler, &queue->dispatch.task);
	read_ahead_stop(queue);
	free_id_indexes(queue);
	free(queue->dispatch.watermarks);
	queue->dispatch.watermarks = NULL;
}

void dispatch_wake(struct queue *queue)
{
	scheduler_wake(&queue->broker->scheduler, &queue->dispatch.task);
}

static void offer_again(struct queue *queue, const struct entry *entry)
{
	if (list_empty(&queue->dispatch.skipping) ||
	    (!strict_order_applies(queue) && groups_offer_to_owner(queue, entry)))
		return;
	list_each(cursor, &queue->dispatch.skipping, struct queue_cursor, in_skipping)
		cursor_offer(cursor, entry);
}

void dispatch_offer(struct queue *queue, const struct entry *entry)
{
	/* No cursor has passed an entry that is only now arriving. */
	if (entry->position <= queue->last_position)
		offer_again(queue, entry);
	if (rotation_first(&queue->dispatch.rotation) || queue->dispatch.task.run != run)
		dispatch_wake(queue);
}

void dispatch_settled(struct queue *queue)
{
	if (strict_order_applies(queue) || (queue->dispatch.watermarks && is_stopped(queue)))
		dispatch_wake(queue);
}

void dispatch_add_cursor(struct queue *queue, struct queue_cursor *cursor)
{
	list_append(&queue->dispatch.cursors, &cursor->in_queue);
	cursor->rank = rotation_join(&queue->dispatch.rotation, cursor->recipient->priority);
	cursor->wanted_id = wanted_id_of(cursor->recipient->selector);
	queue->dispatch.exclusive_count += cursor->recipient->exclusive;
	dispatch_enable_cursor(queue, cursor);
}

void dispatch_remove_cursor(struct queue *queue, struct queue_cursor *cursor)
{
	link_remove(&cursor->in_queue);
	link_remove(&cursor->in_rotation);
	link_remove(&cursor->in_skipping);
	rotation_withdraw_load(cursor->rank, &cursor->load);
	groups_unassign(queue, cursor);
	rotation_leave(cursor->rank);
	queue->dispatch.exclusive_count -= cursor->recipient->exclusive;
	queue->dispatch.standby_count -= cursor->stands_by;
	cursor_rewind(cursor);
}

void dispatch_enable_cursor(struct queue *queue, struct queue_cursor *cursor)
{
	list_move_last(&cursor->rank->waiting, &cursor->in_rotation);
	rotation_enter_load(cursor->rank, &cursor->load);
	dispatch_wake(queue);
}

void dispatch_rewind(struct queue *queue)
{
	free_id_indexes(queue);
	list_each(cursor, &queue->dispatch.skipping, struct queue_cursor, in_skipping) {
		cursor_rewind(cursor);
		link_remove(&cursor->in_skipping);
	}
	dispatch_wake(queue);
}

void dispatch_unindex_from(struct queue *queue, uint64_t position)
{
	for (enum id_header header = 0; header < ID_HEADER_COUNT; header++) {
		struct id_index *index = queue->dispatch.id_indexes[header];

		if (index && position < index->end_position)
			id_index_free(index);
	}
}

void dispatch_rewind_to(struct queue *queue, uint64_t position)
{
	list_each(cursor, &queue->dispatch.skipping, struct queue_cursor, in_skipping)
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
	for (unsigned priority = PRIORITY_COUNT; priority-- > 0;) {
		const struct entry *entry = cursor_candidate(cursor, &queue->index, priority);

		if (entry && entry->position < queue_first_reserved(queue))
			return false;
	}
	return true;
}
