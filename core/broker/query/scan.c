#include "broker/query/scan.h"

static enum need need_of(const struct scan *scan)
{
	enum need for_filter = scan->filter ? filter_need(scan->filter) : NEED_NOTHING;

	return MAX(scan->need, for_filter);
}

static struct entry *take_next(struct scan *scan, const struct queue *queue)
{
	const id_set *ids = scan->filter && scan->filter->spec.has_ids ? &scan->filter->ids : NULL;

	for (;;
	     scan->next = (struct scan_point){.priority = scan->next.priority - 1, .position = 0}) {
		unsigned bit = scan->in_delivery_order ? INDEX_PRIORITY + scan->next.priority
						       : scan->index_bit;
		struct entry *entry = entry_index_next_near(
			&queue->index, bit, MAX(scan->next.position, scan->first_position), ids);

		if (entry && entry->position <= scan->last_position) {
			scan->next.position = entry->position + 1;
			return entry;
		}
		if (!scan->in_delivery_order || !scan->next.priority)
			return NULL;
	}
}

static bool matches_entry(const struct scan *scan, const struct entry *entry)
{
	return !scan->filter || filter_matches_entry(scan->filter, entry);
}

static bool matches_message(const struct scan *scan, const struct queue *queue,
			    const struct entry *entry, struct message *message)
{
	struct envelope envelope;

	if (!scan->filter)
		return true;
	queue_envelope(queue, entry, message, &envelope);
	return filter_matches_message(scan->filter, &envelope);
}

static void on_fetched(void *context)
{
	struct scan *scan = context;

	scheduler_wake(&scan->broker->scheduler, scan->task);
}

static enum scan_result visit_directly(struct scan *scan, struct queue *queue, size_t units)
{
	for (; units; units--) {
		struct entry *entry = take_next(scan, queue);

		if (!entry ||
		    (matches_entry(scan, entry) && !scan->visit(scan, queue, entry, NULL)))
			return SCAN_ENDED;
	}
	return SCAN_GOING;
}

static enum scan_result visit_fetched(struct scan *scan, struct queue *queue, size_t units)
{
	for (; scan->next_result < scan->fetch->count; scan->next_result++) {
		struct message *message;

		if (!units--)
			return SCAN_GOING;
		struct entry *entry = fetch_result(scan->fetch, scan->next_result, queue, &message);
		const struct entry *outdated =
			entry ? NULL : fetch_outdated(scan->fetch, scan->next_result, queue);

		if (outdated) {
			scan->next = (struct scan_point){.priority = outdated->priority,
							 .position = outdated->position};
			break;
		}
		/* The entry may have changed while its message was read. */
		if (entry && matches_entry(scan, entry) &&
		    matches_message(scan, queue, entry, message) &&
		    !scan->visit(scan, queue, entry, message))
			return SCAN_ENDED;
	}
	scan_stop(scan);
	return SCAN_GOING;
}

/* Starts reading the messages of the next candidates. False if the queue has no more entries. */
static bool start_fetch(struct scan *scan, const struct queue *queue)
{
	struct entry *entry = take_next(scan, queue);

	if (!entry)
		return false;
	scan->fetch = fetch_create(scan->broker, need_of(scan));
	scan->next_result = 0;
	for (size_t seen = 1; entry; entry = take_next(scan, queue)) {
		if (matches_entry(scan, entry))
			fetch_add(scan->fetch, entry);
		if (fetch_is_full(scan->fetch) || ++seen > SLICE_UNITS)
			break;
	}
	fetch_start(scan->fetch, on_fetched, scan);
	return true;
}

static enum scan_result advance(struct scan *scan, size_t units)
{
	struct queue *queue = queue_find_local(scan->broker, scan->queue_id);

	if (!queue)
		return SCAN_ENDED;
	if (queue_first_reserved(queue) <= scan->last_position) {
		scheduler_sleep_in(&queue->pending.waiters, scan->task);
		return SCAN_WAITING;
	}
	if (need_of(scan) == NEED_NOTHING)
		return visit_directly(scan, queue, units);
	if (!scan->fetch && !start_fetch(scan, queue))
		return SCAN_ENDED;
	return scan->fetch->outstanding ? SCAN_WAITING : visit_fetched(scan, queue, units);
}

enum scan_result scan_step(struct scan *scan, size_t units)
{
	enum scan_result result = advance(scan, units);

	if (result == SCAN_ENDED)
		scan_stop(scan);
	return result;
}

void scan_stop(struct scan *scan)
{
	fetch_free(scan->fetch);
	scan->fetch = NULL;
}
