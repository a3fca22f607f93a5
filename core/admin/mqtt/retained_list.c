/*
 * The list takes two scans, both in slices. The first picks the page's topics from the entries,
 * which are in memory, and the second reads only the messages of those topics.
 */
#include "admin/mqtt/retained_list.h"

#include "broker/queue/routing/retained.h"

enum {
	MAX_EXTENSIONS = 4
};

static struct retained_list *owner_of(struct scan *scan)
{
	return CONTAINER_OF(scan, struct retained_list, scan);
}

static bool pick(struct scan *scan, struct queue *queue, struct entry *entry,
		 struct message *message)
{
	struct retained_list *list = owner_of(scan);
	struct provenance provenance;

	(void)queue;
	(void)message;
	provenance_decode(entry->provenance, &provenance);
	if (principal_may(list->op->principal, RIGHT_BROWSE,
			  (struct queue_ref){.type = DESTINATION_TOPIC, .name = provenance.via}))
		name_page_offer(&list->page, provenance.via);
	return true;
}

/* A message that is replaced during the scan moves to the queue's end, so the scan follows. */
static bool extend(struct retained_list *list)
{
	struct scan *scan = &list->scan;
	const struct queue *queue = queue_find_local(scan->broker, scan->queue_id);

	if (!queue || queue->last_position == scan->last_position || !list->extensions_left)
		return false;
	list->extensions_left--;
	scan->first_position = scan->last_position + 1;
	scan->last_position = queue->last_position;
	scan->next = (struct scan_point){0};
	return true;
}

static bool give(struct scan *scan, struct queue *queue, struct entry *entry,
		 struct message *message)
{
	struct retained_list *list = owner_of(scan);
	struct envelope envelope;
	size_t index = 0;

	while (list->page.items.items[index].id != entry->id)
		index++;
	queue_envelope(queue, entry, message, &envelope);
	list->item(list->op, index, &envelope);
	return true;
}

/* Each topic gets its newest message, which may not be the one that it was picked for. */
static void start_reading(struct retained_list *list)
{
	struct scan *scan = &list->scan;
	struct filter *wanted = NEW(struct filter);

	name_page_finish(&list->page);
	wanted->spec.has_ids = true;
	scan->first_position = UINT64_MAX;
	scan->last_position = 0;
	array_each(item, &list->page.items) {
		const struct entry *entry = retained_find(scan->broker, blob_slice(item->name));

		if (!entry)
			continue;
		item->id = entry->id;
		id_set_add(&wanted->ids, entry->id);
		scan->first_position = MIN(scan->first_position, entry->position);
		scan->last_position = MAX(scan->last_position, entry->position);
	}
	filter_free(list->filter);
	scan->filter = list->filter = wanted;
	scan->first_position = MIN(scan->first_position, scan->last_position);
	scan->next = (struct scan_point){0};
	scan->need = NEED_BODY;
	scan->visit = give;
}

/* A list changes nothing, so it does not wait for a commit. */
static void finish(struct retained_list *list, const struct status *refusal)
{
	list->op->request.done(&list->op->request, refusal);
}

static size_t step(struct task *task)
{
	struct retained_list *list = CONTAINER_OF(task, struct retained_list, task);
	struct broker *broker = list->scan.broker;
	enum scan_result result = scan_step(&list->scan, SLICE_UNITS);
	struct status moved;

	while (result == SCAN_ENDED && list->scan.visit == pick) {
		if (!extend(list))
			start_reading(list);
		/* Goes on in this turn, before a newer message can replace one that was picked. */
		result = scan_step(&list->scan, SLICE_UNITS);
	}
	if (result == SCAN_GOING)
		scheduler_wake(&broker->scheduler, task);
	if (result != SCAN_ENDED)
		return SLICE_UNITS;
	status_set(&moved, STATUS_UNAVAILABLE,
		   "The retained messages have moved to another node, or were deleted; try again.");
	scheduler_cancel(&broker->scheduler, task);
	finish(list, queue_find_local(broker, list->scan.queue_id) ? NULL : &moved);
	return SLICE_UNITS;
}

/* Spares a scan of the whole queue if the filter names one topic. */
static void pick_named_topic(struct retained_list *list)
{
	struct slice topic = buffer_slice(&list->filter->topic_pattern);

	if (!topic.length || name_is_pattern(topic))
		return;

	struct entry *entry = retained_find(list->scan.broker, topic);

	if (entry && filter_matches_entry(list->filter, entry))
		pick(&list->scan, NULL, entry, NULL);
	start_reading(list);
}

void admin_list_topics_retained(struct admin_op *op, const struct filter_spec *filter,
				struct retained_list *list)
{
	struct broker *broker = op->admin->broker;
	const struct queue *queue = retained_queue(broker);
	struct status refusal;

	list->op = op;
	list->filter = filter_create(filter, &refusal);
	/* The queue does not exist until the first message is retained. */
	if (!list->filter || !queue) {
		finish(list, list->filter ? NULL : &refusal);
		return;
	}
	list->task.run = step;
	list->scan = (struct scan){
		.broker = broker,
		.task = &list->task,
		.queue_id = queue->id,
		.filter = list->filter,
		.last_position = queue->last_position,
		.index_bit = INDEX_PRESENT,
		.visit = pick,
	};
	list->extensions_left = MAX_EXTENSIONS;
	pick_named_topic(list);
	scheduler_wake(&broker->scheduler, &list->task);
}

void retained_list_stop(struct retained_list *list)
{
	if (list->scan.broker)
		scheduler_cancel(&list->scan.broker->scheduler, &list->task);
	scan_stop(&list->scan);
	filter_free(list->filter);
	name_page_free(&list->page);
}
