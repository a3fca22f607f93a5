#include "broker/session/release_loop.h"

enum {
	FREE_RELEASES = 3,
	/*
	 * Without a configured redelivery delay, the delay starts here and doubles with each
	 * failure.
	 */
	FIRST_DELAY_MS = 100,
	MAX_DOUBLINGS = 7,
	/*
	 * Bounds a consumer's map. Nothing else removes the count of a message that another
	 * consumer took.
	 */
	MAX_COUNTED_MESSAGES = 2 * LIMIT_PREFETCH,
};

/* Returns how often the consumer has released the message, including this time. */
static uintptr_t count_release(const struct delivery *delivery)
{
	struct id_map *release_counts = &delivery->consumer->release_counts;
	uintptr_t count = (uintptr_t)id_map_remove(release_counts, delivery->entry_id) + 1;

	if (release_counts->count >= MAX_COUNTED_MESSAGES)
		id_map_free(release_counts);
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the map's values are counts
	id_map_put(release_counts, delivery->entry_id, (void *)count);
	return count;
}

void release_loop_settle(struct broker *broker, struct delivery *delivery)
{
	struct queue *queue;
	const struct entry *entry = delivery_entry(broker, delivery, &queue);

	if (!entry || count_release(delivery) <= FREE_RELEASES) {
		delivery_return_unseen(broker, delivery);
		return;
	}
	log_throttled(broker, &broker->sessions->release_log, queue->id, LOG_WARNING,
		      "%s has a message that the consumer at %s releases again and again, so "
		      "that counts as a failure; look for an exception in its listener.",
		      queue_label(queue).text, delivery->consumer->session->client.peer);
	if (delivery->redelivery_delay_ms == NO_LIMIT &&
	    !queue->destination->attributes.redelivery_delay_ms)
		delivery->redelivery_delay_ms =
			MIN(FIRST_DELAY_MS << MIN(entry->failures, MAX_DOUBLINGS),
			    queue->destination->attributes.redelivery_max_delay_ms);

	const char *cause = "The consumer released it again and again.";

	delivery_count_failure(broker, delivery, 0, cause);
	delivery_return(broker, delivery, cause);
}

/*
 * Resets the counts when releases have an innocent explanation. A consumer that reports failures
 * does not hide them in releases, and one that acknowledges a message it had released is working
 * through its prefetch.
 */
void release_loop_note_settlement(const struct delivery *delivery, bool is_plain_ack)
{
	struct id_map *release_counts = &delivery->consumer->release_counts;

	if (release_counts->count &&
	    (!is_plain_ack || id_map_get(release_counts, delivery->entry_id)))
		id_map_free(release_counts);
}

void release_loop_note_rollback(struct session *session)
{
	list_each(consumer, &session->consumers.all, struct consumer, link)
		id_map_free(&consumer->release_counts);
}
