#include "broker/queue/read_ahead.h"

#include "broker/queue/fetch.h"

enum {
	/* An estimate of what a cached message takes besides its body. */
	HEAD_BYTES = sizeof(struct message) + 208,
	/* About what a connection accepts in one turn, however large its consumer's prefetch is. */
	BURST_BYTES = 128 * KIB,
	/* A selector usually examines many heads for each message that it takes. */
	BURST_HEADS = 32,
};

/* How far a read may reach. Messages that are cached already count too. */
struct read_window {
	size_t share_bytes;
	size_t burst_messages; /* these are used before the cache is trimmed, so need no share */
	size_t bytes;
	size_t messages;
};

static struct read_window start_read(struct queue *queue, const struct recipient *recipient,
				     enum need need)
{
	assert(!queue->dispatch.fetch);
	queue->dispatch.fetch = fetch_create(queue->broker, need);
	return (struct read_window){
		.share_bytes = cache_begin_read(&queue->broker->cache, &queue->dispatch.share),
		.burst_messages = need == NEED_HEAD ? BURST_HEADS : recipient->room(recipient),
	};
}

/* Adds the entry to the read, unless it is cached. False if it lies beyond the window. */
static bool include(struct queue *queue, struct read_window *window, const struct entry *entry,
		    enum need need)
{
	window->messages++;
	window->bytes += HEAD_BYTES + (need == NEED_BODY ? entry->body_bytes : 0);

	bool is_in_burst =
		window->messages <= window->burst_messages && window->bytes <= BURST_BYTES;

	if (window->messages > 1 && window->bytes > window->share_bytes && !is_in_burst)
		return false;
	if (!cache_get(&queue->broker->cache, entry->message_id, need))
		fetch_add(queue->dispatch.fetch, entry);
	return !fetch_is_full(queue->dispatch.fetch);
}

static void on_fetched(void *context)
{
	struct queue *queue = context;
	struct queue_dispatch *dispatch = &queue->dispatch;
	struct cache *cache = &queue->broker->cache;
	struct fetch *fetch = dispatch->fetch;

	for (size_t i = 0; i < fetch->count; i++) {
		struct message *message;

		if (fetch_result(fetch, i, queue, &message) && message)
			cache_add_fetched(cache, &dispatch->share, fetch->wanted[i].id, message);
	}
	cache_end_read(cache, &dispatch->share);
	fetch_free(fetch);
	dispatch->fetch = NULL;
	/* Dispatch before the cache is trimmed, so that the queue advances however small it is. */
	dispatch->task.run(&dispatch->task);
}

static void submit_read(struct queue *queue)
{
	fetch_start(queue->dispatch.fetch, on_fetched, queue);
	assert(queue->dispatch.fetch->outstanding);
}

/* Whether the cursor is expected to need that part of the entry's message. */
static bool will_need(const struct queue *queue, const struct queue_cursor *cursor,
		      const struct entry *entry, enum need need)
{
	const struct selector *selector = cursor->recipient->selector;
	struct envelope envelope;

	if (!groups_admit(queue, cursor, entry))
		return false;
	if (need == NEED_HEAD || !selector)
		return true;
	struct message *head = cache_get(&queue->broker->cache, entry->message_id, NEED_HEAD);

	if (!head)
		return false;
	queue_envelope(queue, entry, head, &envelope);
	return selector_matches(selector, &envelope);
}

void read_ahead(struct queue *queue, const struct queue_cursor *cursor, const struct entry *entry,
		enum need need)
{
	struct read_window window = start_read(queue, cursor->recipient, need);
	unsigned bit = INDEX_OFFERED + entry->priority;

	for (size_t seen = 0; entry && seen < FETCH_MESSAGES; seen++) {
		if ((!seen || will_need(queue, cursor, entry, need)) &&
		    !include(queue, &window, entry, need))
			break;
		entry = entry_index_next(&queue->index, bit, entry->position + 1);
	}
	submit_read(queue);
}

void read_ahead_hits(struct queue *queue, const struct queue_cursor *cursor,
		     const struct entry *entry, struct id_index *index)
{
	struct read_window window = start_read(queue, cursor->recipient, NEED_BODY);
	unsigned bit = INDEX_OFFERED + entry->priority;
	uint64_t position = entry->position;

	for (size_t seen = 0; position < index->end_position && seen < FETCH_MESSAGES; seen++) {
		entry = entry_index_at(&queue->index, position);
		if (entry && entry_index_has_bit(&queue->index, entry, bit) &&
		    !include(queue, &window, entry, NEED_BODY))
			break;
		position = id_index_seek(index, cursor->wanted_id.hash, position + 1);
	}
	submit_read(queue);
}

void read_ahead_for_index(struct queue *queue, const struct queue_cursor *cursor,
			  const struct entry *entry)
{
	struct read_window window = start_read(queue, cursor->recipient, NEED_HEAD);

	for (size_t seen = 0; entry && seen < FETCH_MESSAGES; seen++) {
		if (!(entry->flags & ENTRY_DAMAGED) && !include(queue, &window, entry, NEED_HEAD))
			break;
		entry = entry_index_next(&queue->index, INDEX_PRESENT, entry->position + 1);
	}
	submit_read(queue);
}

void read_ahead_stop(struct queue *queue)
{
	fetch_free(queue->dispatch.fetch);
	queue->dispatch.fetch = NULL;
	cache_give_up_share(&queue->broker->cache, &queue->dispatch.share);
}
