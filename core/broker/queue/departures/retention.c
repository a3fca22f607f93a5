#include "broker/queue/departures/retention.h"

#include "broker/queue/resources.h"

int64_t retention_ms_of(const struct queue *queue)
{
	int64_t retain_ms = queue->destination->attributes.retain_ms;

	return retain_ms != NO_LIMIT && queue->durable &&
			       queue->broker->options.history.retention_bytes
		       ? retain_ms
		       : 0;
}

struct archive *retention_find(const struct queue *queue)
{
	struct archive *archive = archive_find(queue->broker, queue->retention_id);

	if (archive || !queue->durable)
		return archive;
	return archive_find_retention(queue->broker, queue_ref_of(queue));
}

int64_t retention_keep_ms(struct broker *broker, struct archive *archive)
{
	const struct queue *queue = registry_queue(broker->registry, archive->state.queue_id);

	if (queue && retention_ms_of(queue) && archive->state.keep_ms != retention_ms_of(queue)) {
		archive->state.keep_ms = retention_ms_of(queue);
		archive_touch(broker, archive);
	}
	return broker->options.history.retention_bytes ? archive->state.keep_ms : 0;
}

static struct archive *obtain_archive(struct queue *queue)
{
	struct archive *archive = retention_find(queue);

	if (!archive)
		archive = archive_create(queue->broker, ARCHIVE_RETENTION, queue_ref_of(queue),
					 queue->id);
	if (archive->state.queue_id != queue->id) {
		archive->state.queue_id = queue->id;
		archive->state.position_base = archive->state.highest_position;
	}
	archive->state.keep_ms = retention_ms_of(queue);
	queue->retention_id = archive->id;
	return archive;
}

/* A full disk holds up only persistent sends, so the others must not be written to it. */
static bool retains(struct queue *queue, const struct entry *entry)
{
	if (!retention_ms_of(queue))
		return false;
	if (entry->flags & ENTRY_DURABLE ||
	    !resources_disk_is_full(queue->broker, entry->body_bytes))
		return true;

	struct archive *archive = obtain_archive(queue);

	archive->state.dropped++;
	archive->state.gave_way_ms = broker_now_ms(queue->broker);
	return false;
}

static void keep(struct queue *queue, struct entry *entry, enum departure departure,
		 struct blob *consumer)
{
	static const enum left_by ways[] = {
		[DEPARTURE_ACKNOWLEDGED] = LEFT_BY_ACKNOWLEDGED,
		[DEPARTURE_EXPIRED] = LEFT_BY_EXPIRED,
		[DEPARTURE_UNDELIVERABLE] = LEFT_BY_FAILED,
		[DEPARTURE_EVICTED] = LEFT_BY_EVICTED,
	};

	assert(departure < COUNT_OF(ways));
	cache_export(&queue->broker->cache, entry);
	archive_add(queue->broker, obtain_archive(queue), entry, ways[departure], consumer);
}

void retention_remove(struct queue *queue, struct entry *entry, enum departure departure,
		      struct blob *consumer)
{
	if (!retains(queue, entry)) {
		queue_remove(queue, entry, departure);
		return;
	}
	queue_extract(queue, entry, departure);
	if (entry->flags & ENTRY_DURABLE)
		journal_delete_entry(&queue->broker->journal, entry);
	keep(queue, entry, departure, consumer);
	entry_free(entry);
}

void retention_keep_copy(struct queue *queue, struct entry *entry, enum departure departure)
{
	bool is_durable = entry->flags & ENTRY_DURABLE;

	if (!retains(queue, entry))
		return;
	entry->flags |= ENTRY_SHARED;

	struct entry copy = *entry;

	cache_share(&queue->broker->cache, entry->message_id, is_durable, !is_durable);
	keep(queue, &copy, departure, NULL);
}
