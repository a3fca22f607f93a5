#include "broker/query/multi_scan.h"

#include "broker/runtime/broker_state.h"

/* A visitor that needs bodies writes them out, which takes far longer than examining an entry. */
enum {
	SLICE_BODIES = 16
};

static bool visit(struct scan *scan, struct queue *queue, struct entry *entry,
		  struct message *message)
{
	struct multi_scan *multi_scan = CONTAINER_OF(scan, struct multi_scan, scan);
	const struct filter_spec *spec = &multi_scan->filter->spec;
	struct envelope envelope;

	queue_envelope(queue, entry, message, &envelope);
	if ((spec->has_limit && multi_scan->visited == spec->limit) ||
	    !multi_scan->visit(multi_scan, queue, &envelope)) {
		multi_scan->next = (struct multi_scan_point){.queue_id = queue->id,
							     .position = entry->position};
		return false;
	}
	multi_scan->visited++;
	return true;
}

static void start_next_queue(struct multi_scan *multi_scan, struct broker *broker)
{
	uint64_t id = multi_scan->queue_ids.count
			      ? multi_scan->queue_ids.items[multi_scan->started_queues++]
			      : 0;
	const struct queue *queue = registry_queue(broker->registry, id);

	multi_scan->scan = (struct scan){
		.broker = broker,
		.task = &multi_scan->task,
		.queue_id = id,
		.filter = multi_scan->filter,
		.need = multi_scan->need,
		.first_position = id == multi_scan->from.queue_id ? multi_scan->from.position : 0,
		.last_position = queue ? queue->last_position : 0,
		.in_delivery_order = multi_scan->filter->spec.has_limit,
		.index_bit = INDEX_PRESENT,
		.visit = visit,
		.next.priority = PRIORITY_COUNT - 1,
	};
	scheduler_wake(&broker->scheduler, &multi_scan->task);
}

static size_t run(struct task *task)
{
	struct multi_scan *multi_scan = CONTAINER_OF(task, struct multi_scan, task);
	struct broker *broker = multi_scan->scan.broker;
	uint64_t visited_before = multi_scan->visited;

	if (multi_scan->paused)
		return 0;
	enum scan_result result = scan_step(
		&multi_scan->scan, multi_scan->need == NEED_BODY ? SLICE_BODIES : SLICE_UNITS);

	if (result == SCAN_GOING)
		scheduler_wake(&broker->scheduler, task);
	if (result != SCAN_ENDED)
		return SLICE_UNITS;

	multi_scan->lost_queue |=
		multi_scan->scan.queue_id && !queue_find_local(broker, multi_scan->scan.queue_id);
	if (!multi_scan->next.queue_id &&
	    multi_scan->started_queues < multi_scan->queue_ids.count) {
		start_next_queue(multi_scan, broker);
		return SLICE_UNITS / 16 + multi_scan->visited - visited_before;
	}
	multi_scan_cancel(multi_scan);
	multi_scan->done(multi_scan);
	return SLICE_UNITS;
}

static bool prepare(struct multi_scan *multi_scan, const struct filter_spec *filter,
		    struct status *status)
{
	multi_scan->task.run = run;
	multi_scan->filter = filter_create(filter, status);
	return multi_scan->filter;
}

bool multi_scan_one(struct multi_scan *multi_scan, const struct queue *queue,
		    const struct filter_spec *filter, struct status *status)
{
	if (!prepare(multi_scan, filter, status))
		return false;
	id_set_add(&multi_scan->queue_ids, queue->id);
	start_next_queue(multi_scan, queue->broker);
	return true;
}

bool multi_scan_all(struct multi_scan *multi_scan, struct broker *broker,
		    const struct principal *principal, bool (*wanted)(const struct queue *queue),
		    const struct filter_spec *filter, struct status *status)
{
	if (!prepare(multi_scan, filter, status))
		return false;
	array_each(destination, &broker->registry->all) {
		list_each(queue, &(*destination)->queues, struct queue, link)
			if (queue->id >= multi_scan->from.queue_id && !queue->destination->remote &&
			    wanted(queue) &&
			    principal_may(principal, RIGHT_BROWSE, queue_ref_of(queue)))
				array_push(&multi_scan->queue_ids, queue->id);
	}
	id_set_sort(&multi_scan->queue_ids);
	start_next_queue(multi_scan, broker);
	return true;
}

void multi_scan_set_paused(struct multi_scan *multi_scan, bool paused)
{
	if (multi_scan->filter && multi_scan->paused && !paused)
		scheduler_wake(&multi_scan->scan.broker->scheduler, &multi_scan->task);
	multi_scan->paused = paused;
}

void multi_scan_cancel(struct multi_scan *multi_scan)
{
	if (!multi_scan->filter)
		return;
	scheduler_cancel(&multi_scan->scan.broker->scheduler, &multi_scan->task);
	scan_stop(&multi_scan->scan);
	array_free(&multi_scan->queue_ids);
	filter_free(multi_scan->filter);
	multi_scan->filter = NULL;
}
