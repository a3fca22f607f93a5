#include "broker/queue/fetch.h"

#include <inttypes.h>

static void on_read(struct store_read *read)
{
	struct fetch *fetch = CONTAINER_OF(read, struct fetch, read);

	fetch->outstanding = false;
	fetch->broker->reads_outstanding--;
	memory_budget_remove(&fetch->broker->memory, MEMORY_OUTPUT, fetch->large_bytes);
	if (fetch->done)
		fetch->done(fetch->context);
	else
		fetch_free(fetch);
}

struct fetch *fetch_create(struct broker *broker, enum need need)
{
	struct fetch *fetch = NEW(struct fetch);

	fetch->broker = broker;
	fetch->read = (struct store_read){
		.kind = READ_MESSAGES,
		.done = on_read,
		.wanted = fetch->wanted,
		.with_bodies = need == NEED_BODY,
	};
	return fetch;
}

void fetch_add(struct fetch *fetch, const struct entry *entry)
{
	struct message *cached = cache_get(&fetch->broker->cache, entry->message_id,
					   fetch->read.with_bodies ? NEED_BODY : NEED_HEAD);

	assert(fetch->count < FETCH_MESSAGES);
	fetch->positions[fetch->count] = entry->position;
	fetch->wanted[fetch->count++] =
		(struct wanted_message){.id = entry->message_id, .message = message_retain(cached)};
	if (fetch->read.with_bodies)
		fetch->bytes += entry->body_bytes;
	if (fetch->read.with_bodies && !cached && entry->body_bytes > LARGE_MESSAGE_BYTES)
		fetch->large_bytes += entry->body_bytes;
}

bool fetch_is_full(const struct fetch *fetch)
{
	return fetch->count == FETCH_MESSAGES || fetch->bytes >= FETCH_BYTES;
}

void fetch_start(struct fetch *fetch, void (*done)(void *context), void *context)
{
	struct store_port *store = fetch->broker->journal.store;

	for (size_t i = 0; i < fetch->count; i++)
		fetch->outstanding |= !fetch->wanted[i].message;
	if (!fetch->outstanding)
		return;
	fetch->done = done;
	fetch->context = context;
	fetch->read.wanted_count = fetch->count;
	fetch->broker->reads_outstanding++;
	memory_budget_add(&fetch->broker->memory, MEMORY_OUTPUT, fetch->large_bytes);
	store->read(store, &fetch->read);
}

const struct entry *fetch_outdated(const struct fetch *fetch, size_t index,
				   const struct queue *queue)
{
	const struct entry *entry = entry_index_at(&queue->index, fetch->positions[index]);

	return entry && entry->message_id != fetch->wanted[index].id ? entry : NULL;
}

struct entry *fetch_result(const struct fetch *fetch, size_t index, struct queue *queue,
			   struct message **message)
{
	struct entry *entry = entry_index_at(&queue->index, fetch->positions[index]);

	*message = fetch->wanted[index].message;
	if (entry && entry->message_id != fetch->wanted[index].id)
		return NULL;
	if (entry && !*message && !(entry->flags & ENTRY_DAMAGED)) {
		log_event(fetch->broker->log, LOG_ERROR,
			  "%s: message %" PRIu64
			  " is damaged in the store, and will not be delivered. Restore a backup, "
			  "or purge it by its id.",
			  queue_label(queue).text, entry->id);
		entry->flags |= ENTRY_DAMAGED;
		queue_refresh(queue, entry);
	}
	return entry;
}

void fetch_free(struct fetch *fetch)
{
	if (!fetch)
		return;
	fetch->done = NULL;
	if (fetch->outstanding)
		return;
	for (size_t i = 0; i < fetch->count; i++)
		message_release(fetch->wanted[i].message);
	free(fetch);
}
