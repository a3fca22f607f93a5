#include "broker/query/browse.h"

struct browse_run {
	struct browse *browse;
	struct task task;
	struct scan scan;
	struct filter *filter;
	struct filter page; /* matches the entries that were found and are not yet listed */
	size_t listed_bytes;
	bool has_next;
	struct scan_point next;
};

static bool end_page_at(struct browse_run *run, const struct entry *entry)
{
	run->has_next = true;
	run->next = (struct scan_point){.priority = entry->priority, .position = entry->position};
	return false;
}

static bool find(struct scan *scan, struct queue *queue, struct entry *entry,
		 struct message *message)
{
	struct browse_run *run = CONTAINER_OF(scan, struct browse_run, scan);

	(void)queue;
	(void)message;
	if (run->page.ids.count == run->browse->limit ||
	    run->listed_bytes >= memory_budget_page_bytes(&scan->broker->memory))
		return end_page_at(run, entry);
	id_set_add(&run->page.ids, entry->id);
	run->listed_bytes += entry->body_bytes;
	return true;
}

static bool list(struct scan *scan, struct queue *queue, struct entry *entry,
		 struct message *message)
{
	struct browse_run *run = CONTAINER_OF(scan, struct browse_run, scan);
	struct envelope envelope;

	queue_envelope(queue, entry, message, &envelope);
	run->browse->item(run->browse, &envelope);
	id_set_remove(&run->page.ids, entry->id);
	return run->page.ids.count;
}

static size_t step(struct task *task)
{
	struct browse_run *run = CONTAINER_OF(task, struct browse_run, task);
	struct scan *scan = &run->scan;
	enum scan_result result = scan_step(scan, SLICE_UNITS);

	if (result == SCAN_ENDED && scan->visit == find) {
		scan->visit = list;
		scan->filter = &run->page;
		scan->need = NEED_BODY;
		scan->next = run->browse->from;
		result = SCAN_GOING;
	}
	if (result == SCAN_GOING)
		scheduler_wake(&scan->broker->scheduler, task);
	if (result == SCAN_ENDED) {
		struct browse *browse = run->browse;
		struct scan_point next = run->next;
		bool has_next = run->has_next;

		browse_cancel(browse);
		browse->done(browse, has_next ? &next : NULL);
	}
	return SLICE_UNITS;
}

bool browse_start(struct browse *browse, struct queue *queue, const struct filter_spec *filter,
		  struct status *status)
{
	assert(browse->limit && browse->from.priority < PRIORITY_COUNT);

	struct filter *compiled = filter_create(filter, status);

	if (!compiled)
		return false;

	struct browse_run *run = browse->running = NEW(struct browse_run);

	run->browse = browse;
	run->filter = compiled;
	if (!browse->last_position)
		browse->last_position = queue->last_position;
	run->page.spec.has_ids = true;
	run->task.run = step;
	run->scan = (struct scan){
		.broker = queue->broker,
		.task = &run->task,
		.queue_id = queue->id,
		.filter = run->filter,
		.last_position = browse->last_position,
		.in_delivery_order = true,
		.visit = find,
		.next = browse->from,
	};
	scheduler_wake(&queue->broker->scheduler, &run->task);
	return true;
}

void browse_cancel(struct browse *browse)
{
	struct browse_run *run = browse->running;

	if (!run)
		return;
	scheduler_cancel(&run->scan.broker->scheduler, &run->task);
	scan_stop(&run->scan);
	array_free(&run->page.ids);
	filter_free(run->filter);
	free(run);
	browse->running = NULL;
}
