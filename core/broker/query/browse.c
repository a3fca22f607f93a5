#include "broker/query/browse.h"

enum {
	PAGE_BODY_BYTES = 16 * MIB
};

static bool end_page_at(struct browse *browse, const struct entry *entry)
{
	browse->has_next = true;
	browse->next = (struct scan_point){entry->priority, entry->position};
	return false;
}

static bool find(struct scan *scan, struct queue *queue, struct entry *entry,
		 struct message *message)
{
	struct browse *browse = CONTAINER_OF(scan, struct browse, scan);

	(void)queue;
	(void)message;
	if (browse->page.ids.count == browse->limit || browse->listed_bytes >= PAGE_BODY_BYTES)
		return end_page_at(browse, entry);
	id_set_add(&browse->page.ids, entry->id);
	browse->listed_bytes += entry->body_bytes;
	return true;
}

static bool list(struct scan *scan, struct queue *queue, struct entry *entry,
		 struct message *message)
{
	struct browse *browse = CONTAINER_OF(scan, struct browse, scan);
	struct envelope envelope;

	queue_envelope(queue, entry, message, &envelope);
	browse->item(browse, &envelope);
	id_set_remove(&browse->page.ids, entry->id);
	return browse->page.ids.count;
}

static size_t run(struct task *task)
{
	struct browse *browse = CONTAINER_OF(task, struct browse, task);
	struct scan *scan = &browse->scan;
	enum scan_result result = scan_step(scan, SLICE_UNITS);

	if (result == SCAN_ENDED && scan->visit == find) {
		scan->visit = list;
		scan->filter = &browse->page;
		scan->need = NEED_BODY;
		scan->next = browse->from;
		result = SCAN_GOING;
	}
	if (result == SCAN_GOING)
		scheduler_wake(&scan->broker->scheduler, task);
	if (result == SCAN_ENDED) {
		browse_cancel(browse);
		browse->done(browse, browse->has_next ? &browse->next : NULL);
	}
	return SLICE_UNITS;
}

bool browse_start(struct browse *browse, struct queue *queue, const struct filter_spec *filter,
		  struct status *status)
{
	assert(browse->limit && browse->from.priority < PRIORITY_COUNT);
	browse->filter = filter_create(filter, status);
	if (!browse->filter)
		return false;
	if (!browse->last_position)
		browse->last_position = queue->last_position;
	browse->page.spec.has_ids = true;
	browse->task.run = run;
	browse->scan = (struct scan){
		.broker = queue->broker,
		.task = &browse->task,
		.queue_id = queue->id,
		.filter = browse->filter,
		.last_position = browse->last_position,
		.in_delivery_order = true,
		.visit = find,
		.next = browse->from,
	};
	scheduler_wake(&queue->broker->scheduler, &browse->task);
	return true;
}

void browse_cancel(struct browse *browse)
{
	if (!browse->filter)
		return;
	scheduler_cancel(&browse->scan.broker->scheduler, &browse->task);
	scan_stop(&browse->scan);
	array_free(&browse->page.ids);
	filter_free(browse->filter);
	browse->filter = NULL;
}
