#include "broker/walk.h"

#include "broker/broker.h"

/* Whoever needs bodies writes them out, which takes far longer than looking at an entry. */
enum {
	SLICE_BODIES = 16
};

static bool visit(struct scan *scan, struct queue *queue, struct entry *entry,
		  struct message *message)
{
	struct walk *walk = CONTAINER_OF(scan, struct walk, scan);
	const struct filter_spec *spec = &walk->filter->spec;
	struct envelope envelope;

	queue_envelope(queue, entry, message, &envelope);
	if ((spec->has_limit && walk->visited == spec->limit) ||
	    !walk->visit(walk, queue, &envelope)) {
		walk->next = (struct walk_point){queue->id, entry->position};
		return false;
	}
	walk->visited++;
	return true;
}

static void start_next_queue(struct walk *walk, struct broker *broker)
{
	uint64_t id = walk->queue_ids.count ? walk->queue_ids.items[walk->started_queues++] : 0;
	const struct queue *queue = registry_queue(&broker->registry, id);

	walk->scan = (struct scan){
		.broker = broker,
		.task = &walk->task,
		.queue_id = id,
		.filter = walk->filter,
		.need = walk->need,
		.first_position = id == walk->from.queue_id ? walk->from.position : 0,
		.last_position = queue ? queue->last_position : 0,
		.in_delivery_order = walk->filter->spec.has_limit,
		.mark = MARK_PRESENT,
		.visit = visit,
		.next.priority = PRIORITY_COUNT - 1,
	};
	scheduler_wake(&broker->scheduler, &walk->task);
}

static size_t run(struct task *task)
{
	struct walk *walk = CONTAINER_OF(task, struct walk, task);
	struct broker *broker = walk->scan.broker;
	uint64_t visited_before = walk->visited;

	if (walk->held)
		return 0;
	enum scan_result result =
		scan_step(&walk->scan, walk->need == NEED_BODY ? SLICE_BODIES : SLICE_UNITS);

	if (result == SCAN_GOING)
		scheduler_wake(&broker->scheduler, task);
	if (result != SCAN_ENDED)
		return SLICE_UNITS;

	walk->lost_queue |= walk->scan.queue_id && !queue_served(broker, walk->scan.queue_id);
	if (!walk->next.queue_id && walk->started_queues < walk->queue_ids.count) {
		start_next_queue(walk, broker);
		return SLICE_UNITS / 16 + walk->visited - visited_before;
	}
	walk_cancel(walk);
	walk->done(walk);
	return SLICE_UNITS;
}

static bool prepare(struct walk *walk, const struct filter_spec *filter, struct status *status)
{
	walk->task.run = run;
	walk->filter = filter_create(filter, status);
	return walk->filter;
}

bool walk_queue(struct walk *walk, const struct queue *queue, const struct filter_spec *filter,
		struct status *status)
{
	if (!prepare(walk, filter, status))
		return false;
	id_set_add(&walk->queue_ids, queue->id);
	start_next_queue(walk, queue->broker);
	return true;
}

bool walk_queues(struct walk *walk, struct broker *broker, const struct principal *asker,
		 bool (*wanted)(const struct queue *queue), const struct filter_spec *filter,
		 struct status *status)
{
	if (!prepare(walk, filter, status))
		return false;
	array_each(destination, &broker->registry.by_name) {
		list_each(queue, &(*destination)->queues, struct queue, link)
			if (queue->id >= walk->from.queue_id && !queue->destination->remote &&
			    wanted(queue) &&
			    principal_may(asker, RIGHT_BROWSE, queue_ref_of(queue)))
				array_push(&walk->queue_ids, queue->id);
	}
	id_set_sort(&walk->queue_ids);
	start_next_queue(walk, broker);
	return true;
}

void walk_hold(struct walk *walk, bool held)
{
	if (walk->filter && walk->held && !held)
		scheduler_wake(&walk->scan.broker->scheduler, &walk->task);
	walk->held = held;
}

void walk_cancel(struct walk *walk)
{
	if (!walk->filter)
		return;
	scheduler_cancel(&walk->scan.broker->scheduler, &walk->task);
	scan_stop(&walk->scan);
	array_free(&walk->queue_ids);
	filter_free(walk->filter);
	walk->filter = NULL;
}
