#include "broker/ingress/retained_copies.h"

#include "broker/ingress/backlog.h"
#include "broker/ingress/eviction.h"
#include "broker/ingress/queue_limits.h"
#include "broker/queue/departures/tracing.h"
#include "broker/queue/resources.h"
#include "message/mqtt/names.h"

enum {
	/* This many are copied at once, and so come before any message that is sent later. */
	FIRST_COPIES = 4096,
	POLL_ROOM_MS = 10,
	POLL_ABSENT_MS = 250, /* while the subscriber is away, or on another node */
};

struct retained_copies {
	struct link link;
	struct task task;
	struct broker *broker;
	uint64_t queue_id;
	uint64_t retained_queue_id;
	id_set positions;
	size_t next;
	size_t counted_bytes; /* in MEMORY_OBJECTS */
	struct blob *request; /* as provenance: the pattern in `via`, and the filter's match */
};

static void copies_free(struct retained_copies *copies)
{
	scheduler_cancel(&copies->broker->scheduler, &copies->task);
	link_remove(&copies->link);
	memory_budget_update(&copies->broker->memory, MEMORY_OBJECTS, &copies->counted_bytes, 0);
	array_free(&copies->positions);
	blob_release(copies->request);
	free(copies);
}

static void copy(const struct queue *retained, struct queue *subscription,
		 const struct entry *original, const struct provenance *request)
{
	struct broker *broker = subscription->broker;
	struct provenance provenance;

	provenance_decode(original->provenance, &provenance);
	if (request->match.exists && mqtt_hides_topic(request->via, provenance.via))
		return;

	uint8_t qos = request->match.exists ? MIN(request->match.qos, provenance.match.qos)
					    : provenance.match.qos;
	bool is_durable = qos && subscription->durable;
	struct entry *entry = entry_copy(original);

	provenance = (struct provenance){
		.via = provenance.via, .match = request->match, .is_retained = true};
	provenance.match.qos = qos;
	blob_release(entry->provenance);
	entry->provenance = provenance_encode(&provenance);
	entry->id = journal_take_id(&broker->journal);
	entry->flags = ENTRY_SHARED | (is_durable ? ENTRY_DURABLE : qos ? ENTRY_PERSISTENT : 0);
	cache_share(&broker->cache, entry->message_id, is_durable, !is_durable);
	tracing_note(retained, entry,
		     (struct event){TRACE_COPIED, .to = subscription, .source_id = original->id});
	backlog_note_arrival(subscription);
	eviction_make_room(subscription, load_of(entry), NULL);
	subscription->destination->totals.received++;
	queue_append(subscription, entry);
}

/* One message always fits an empty queue, so that a low limit cannot stop the copying for good. */
static bool fits(const struct queue *subscription, const struct entry *original)
{
	struct load load = queue_load_with_reserved(subscription);

	return !load.messages ||
	       !queue_check_limits(subscription, load, load_of(original)).attribute;
}

static void wait_for_room(struct retained_copies *copies, const struct queue *subscription)
{
	int64_t delay_ms =
		list_empty(&subscription->dispatch.cursors) ? POLL_ABSENT_MS : POLL_ROOM_MS;

	scheduler_wake_at(&copies->broker->scheduler, &copies->task,
			  broker_steady_ms(copies->broker) + delay_ms);
}

static void copy_some(struct retained_copies *copies, struct queue *subscription, size_t count)
{
	const struct queue *retained = retained_queue(copies->broker);
	struct provenance request;

	provenance_decode(copies->request, &request);
	for (; count && copies->next < copies->positions.count; count--, copies->next++) {
		const struct entry *original =
			retained_at(copies->broker, copies->positions.items[copies->next]);

		if (!original || entry_has_expired(original, broker_now_ms(copies->broker)))
			continue;
		if (retained->destination->pause.scope & PAUSE_CONSUMERS ||
		    !fits(subscription, original)) {
			wait_for_room(copies, subscription);
			return;
		}
		copy(retained, subscription, original, &request);
	}
	if (copies->next < copies->positions.count)
		scheduler_wake(&copies->broker->scheduler, &copies->task);
	else
		copies_free(copies);
}

/* The copies must not bring a subscription to the limit at which it holds up producers. */
static bool has_room(const struct queue *subscription)
{
	struct broker *broker = subscription->broker;

	return (!backlog_is_limited(subscription) ||
		backlog_of(subscription).messages < FIRST_COPIES) &&
	       (!subscription->load.messages || resources_have_room(broker, SLICE_UNITS)) &&
	       !journal_is_congested(&broker->journal);
}

static size_t run(struct task *task)
{
	struct retained_copies *copies = CONTAINER_OF(task, struct retained_copies, task);
	struct broker *broker = copies->broker;
	struct queue *subscription = registry_queue(broker->registry, copies->queue_id);

	if (!subscription || !queue_find_local(broker, copies->retained_queue_id) ||
	    broker->phase != BROKER_SERVING)
		copies_free(copies);
	else if (has_room(subscription))
		copy_some(copies, subscription, SLICE_UNITS);
	else
		wait_for_room(copies, subscription);
	return SLICE_UNITS;
}

void retained_copies_cancel(struct list *pending, const struct queue *subscription,
			    struct slice pattern)
{
	struct provenance request;

	list_each(copies, pending, struct retained_copies, link)
		if (copies->queue_id == subscription->id &&
		    provenance_decode(copies->request, &request) &&
		    slice_equal(request.via, pattern))
			copies_free(copies);
}

void retained_copies_start(struct list *pending, struct queue *subscription, struct slice pattern,
			   const struct filter_match *match)
{
	const struct queue *retained = retained_queue(subscription->broker);

	if (!retained)
		return;

	struct retained_copies *copies = NEW(struct retained_copies);
	struct provenance request = {.via = pattern};

	if (match)
		request.match = *match;
	*copies = (struct retained_copies){.task.run = run,
					   .broker = subscription->broker,
					   .queue_id = subscription->id,
					   .retained_queue_id = retained->id,
					   .request = provenance_encode(&request)};
	/* A client that repeats a filter starts over, so it cannot pile up lists of positions. */
	retained_copies_cancel(pending, subscription, pattern);
	list_append(pending, &copies->link);
	retained_match(copies->broker, pattern, &copies->positions);
	memory_budget_update(&copies->broker->memory, MEMORY_OBJECTS, &copies->counted_bytes,
			     sizeof(*copies) + copies->positions.count * sizeof(uint64_t));
	copy_some(copies, subscription, has_room(subscription) ? FIRST_COPIES : 1);
}

void retained_copies_cancel_all(struct list *pending)
{
	list_each(copies, pending, struct retained_copies, link)
		copies_free(copies);
}
