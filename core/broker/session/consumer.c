#include "broker/session/consumer.h"

#include <inttypes.h>

#include "broker/queue/dispatch.h"
#include "broker/queue/standby.h"
#include "broker/session/advisories/events.h"
#include "broker/session/mqtt/mqtt_sessions.h"
#include "format/timestamp.h"

enum {
	/*
	 * How long a pull waits beyond its deadline for messages that a pending commit holds back.
	 */
	PENDING_COMMIT_WAIT_MS = 1000
};

void consumer_attach(struct consumer *consumer, struct queue *queue)
{
	struct queue_cursor *cursor = NEW(struct queue_cursor);

	memory_budget_add(&queue->broker->memory, MEMORY_OBJECTS, sizeof(*cursor));
	cursor->recipient = &consumer->recipient;
	cursor->queue_id = queue->id;
	list_init(&cursor->groups);
	list_append(&consumer->cursors, &cursor->in_consumer);
	queue->destination->consumers++;
	destination_touch(queue->destination);
	dispatch_add_cursor(queue, cursor);
	standby_review(queue);
	known_selectors_review(queue);
	advise_consumer(consumer, queue, false);
}

static struct queue *queue_of(const struct queue_cursor *cursor)
{
	return registry_queue(cursor_consumer(cursor)->session->broker->registry, cursor->queue_id);
}

static void detach(struct queue_cursor *cursor, struct queue *queue)
{
	const struct consumer *consumer = cursor_consumer(cursor);

	link_remove(&cursor->in_consumer);
	dispatch_remove_cursor(queue, cursor);
	memory_budget_remove(&queue->broker->memory, MEMORY_OBJECTS, sizeof(*cursor));
	free(cursor);
	queue->destination->consumers--;
	destination_touch(queue->destination);
	standby_review(queue);
	known_selectors_review(queue);
	advise_consumer(consumer, queue, true);
	if (queue->subscription.lasting && consumer->session->client.is_mqtt)
		mqtt_note_detached(queue);
	dispatch_wake(queue);
}

void consumer_offer_room(struct consumer *consumer)
{
	if (consumer_has_room(consumer))
		list_each(cursor, &consumer->recipient.starved_cursors, struct queue_cursor,
			  in_rotation)
			dispatch_enable_cursor(queue_of(cursor), cursor);
}

bool consumer_competes(const struct consumer *consumer)
{
	list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer)
		list_each(other, &queue_of(cursor)->dispatch.cursors, struct queue_cursor, in_queue)
			if (other != cursor)
				return true;
	return false;
}

void consumer_resume(struct consumer *consumer)
{
	consumer->suspended = false;
	if (consumer->pull_is_overdue && (consumer->recipient.pulling || consumer->draining))
		scheduler_wake(&consumer->session->broker->scheduler, &consumer->pull_deadline);
	consumer_offer_room(consumer);
}

void consumer_end_pull(struct consumer *consumer)
{
	consumer->pull_is_overdue &= !consumer->recipient.pulling;
	if (consumer->recipient.pulling)
		scheduler_cancel(&consumer->session->broker->scheduler, &consumer->pull_deadline);
	consumer->recipient.pulling = false;
}

/*
 * Ends a pull or a drain. A message that is available must still be found, so this waits for any
 * read or search that dispatch has in progress.
 */
static size_t meet_pull_deadline(struct task *task)
{
	struct consumer *consumer = CONTAINER_OF(task, struct consumer, pull_deadline);
	struct scheduler *scheduler = &consumer->session->broker->scheduler;
	bool wants_more = consumer->credit || consumer_has_room(consumer);

	consumer->pull_is_overdue = consumer->suspended;
	if (consumer->suspended)
		return 0;
	list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer) {
		struct queue *queue = queue_of(cursor);
		bool awaits_commit =
			!list_empty(&queue->pending.ranges) &&
			scheduler->now_ms < consumer->pull_due_ms + PENDING_COMMIT_WAIT_MS;

		if (wants_more && (awaits_commit || !dispatch_has_nothing_for(queue, cursor))) {
			scheduler_wake_at(scheduler, task, scheduler->now_ms + 1);
			return 0;
		}
	}
	consumer->recipient.pulling = consumer->draining = false;
	consumer->credit = 0;
	consumer->session->events->exhausted(consumer->context);
	return 0;
}

static void set_pull_deadline(struct consumer *consumer, int64_t wait_ms)
{
	struct scheduler *scheduler = &consumer->session->broker->scheduler;

	consumer->pull_due_ms = scheduler->now_ms + MIN(wait_ms, YEAR_MS);
	scheduler_wake_at(scheduler, &consumer->pull_deadline, consumer->pull_due_ms);
}

void consumer_pull(struct consumer *consumer, int64_t wait_ms)
{
	if (consumer->prefetch)
		return;
	consumer_end_pull(consumer);
	consumer->recipient.pulling = true;
	if (wait_ms != NEVER_MS)
		set_pull_deadline(consumer, wait_ms);
	consumer_offer_room(consumer);
}

void consumer_set_credit(struct consumer *consumer, uint32_t credit, bool drain)
{
	struct scheduler *scheduler = &consumer->session->broker->scheduler;

	if (drain && !consumer->draining)
		set_pull_deadline(consumer, 0);
	if (!drain && consumer->draining)
		scheduler_cancel(scheduler, &consumer->pull_deadline);
	consumer->credit = credit;
	consumer->draining = drain;
	consumer_offer_room(consumer);
}

void consumer_set_prefetch(struct consumer *consumer, uint32_t prefetch)
{
	consumer->prefetch = MIN(prefetch, LIMIT_PREFETCH);
	consumer_offer_room(consumer);
}

static void set_ack_deadline(struct consumer *consumer, int64_t at_ms)
{
	if (at_ms >= consumer->ack_deadline_ms)
		return;
	consumer->ack_deadline_ms = at_ms;
	scheduler_wake_at(&consumer->session->broker->scheduler, &consumer->ack_deadline, at_ms);
}

void consumer_expect_ack(struct consumer *consumer, const struct queue *queue)
{
	int64_t timeout_ms = queue->destination->attributes.ack_timeout_ms;

	if (timeout_ms != NO_LIMIT)
		set_ack_deadline(consumer, broker_steady_ms(queue->broker) + timeout_ms);
}

void consumers_recheck_ack_deadlines(struct queue *queue)
{
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		set_ack_deadline(cursor_consumer(cursor), broker_steady_ms(queue->broker));
}

static void close_as_too_slow(struct consumer *consumer, const struct queue *queue)
{
	struct status reason;

	status_set(&reason, STATUS_WRONG_STATE,
		   "%s has ack_timeout_ms = %" PRId64
		   ", and this consumer held a message for longer; acknowledge sooner, lower the "
		   "prefetch, or raise the limit.",
		   queue_label(queue).text, queue->destination->attributes.ack_timeout_ms);
	log_event(queue->broker->log, LOG_WARNING, "Closing a consumer of %s: %s",
		  consumer->session->client.peer, reason.detail);
	consumer->session->events->cancelled(consumer->context, &reason);
	consumer_close(consumer, CLOSING_TOO_SLOW);
}

static size_t meet_ack_deadline(struct task *task)
{
	struct consumer *consumer = CONTAINER_OF(task, struct consumer, ack_deadline);
	const struct broker *broker = consumer->session->broker;
	int64_t next_ms = NEVER_MS;

	list_each(delivery, &consumer->deliveries, struct delivery, link) {
		const struct queue *queue =
			registry_queue(broker->registry, delivery->entry.queue_id);

		if (!queue || queue->destination->attributes.ack_timeout_ms == NO_LIMIT)
			continue;
		next_ms = MIN(next_ms,
			      delivery->sent_ms + queue->destination->attributes.ack_timeout_ms);
		if (next_ms <= broker_steady_ms(broker)) {
			close_as_too_slow(consumer, queue);
			return 0;
		}
	}
	consumer->ack_deadline_ms = NEVER_MS;
	set_ack_deadline(consumer, next_ms);
	return consumer->unsettled / 8;
}

static size_t room(const struct recipient *recipient)
{
	const struct consumer *consumer = CONTAINER_OF(recipient, struct consumer, recipient);
	uint32_t prefetched = consumer->unsettled - consumer->seen;

	if (!consumer_has_room(consumer))
		return 0;
	return prefetched < consumer->prefetch ? consumer->prefetch - prefetched
					       : MAX(consumer->credit, 1);
}

struct consumer *consumer_create(struct session *session, const struct consumer_spec *spec)
{
	struct consumer *consumer = NEW(struct consumer);

	consumer->recipient.room = room;
	consumer->recipient.deliver = delivery_start;
	consumer->recipient.remote = session->cluster.remote;
	consumer->session = session;
	consumer->context = spec->context;
	consumer->number = ++session->consumers.last_number;
	consumer->retroactive = spec->retroactive;
	consumer->type = spec->address.type;
	consumer->name = slice_to_string(spec->address.name);
	consumer->ack_mode = spec->ack_mode;
	consumer->prefetch = MIN(spec->prefetch, LIMIT_PREFETCH);
	consumer->redelivery_delay_ms = spec->redelivery_delay_ms;
	consumer->recipient.exclusive = spec->exclusive;
	consumer->shares_subscription = spec->durable_is_shared || session->client.shares_id;
	consumer->recipient.priority = spec->priority;
	consumer->unseen_after = UINT64_MAX;
	consumer->progress_ms = broker_steady_ms(session->broker);
	consumer->pull_deadline.run = meet_pull_deadline;
	consumer->ack_deadline.run = meet_ack_deadline;
	consumer->ack_deadline_ms = NEVER_MS;
	list_init(&consumer->cursors);
	list_init(&consumer->recipient.starved_cursors);
	list_init(&consumer->deliveries);
	list_init(&consumer->held);
	list_append(&session->consumers.all, &consumer->link);
	session->consumers.count++;
	return consumer;
}

struct delivery *consumer_delivery(const struct consumer *consumer, uint64_t tag)
{
	struct delivery *delivery = id_map_get(&consumer->session->consumers.deliveries, tag);

	return delivery && delivery->consumer == consumer ? delivery : NULL;
}

void consumer_mark_seen(struct consumer *consumer, uint64_t tag)
{
	const struct link *end = &consumer->deliveries.ends;
	struct delivery *last = consumer_delivery(consumer, tag);

	for (struct link *link = last ? &last->link : end->previous; link != end;
	     link = link->previous) {
		struct delivery *delivery = CONTAINER_OF(link, struct delivery, link);

		if (delivery->seen)
			return;
		if (delivery->tag <= tag)
			delivery_mark_seen(delivery);
	}
}

void consumer_note_last_seen(struct consumer *consumer, uint64_t tag, bool exact)
{
	consumer->unseen_after = tag;
	if (exact || consumer_delivery(consumer, tag))
		consumer_mark_seen(consumer, tag);
}

static void return_all(struct consumer *consumer, enum closing closing)
{
	static const char *const causes[] = {
		[CLOSING_ASKED] = "The consumer closed without acknowledging it.",
		[CLOSING_LOST] = "The consumer's connection was lost while it held the message.",
		[CLOSING_TOO_SLOW] = "The consumer held it for longer than it may.",
	};
	struct broker *broker = consumer->session->broker;

	/*
	 * With no word from the client, assume that only the oldest delivery reached the
	 * application, and that the rest were in its prefetch.
	 */
	if (closing >= CLOSING_LOST && consumer->unsettled && !consumer->seen)
		delivery_mark_seen(
			CONTAINER_OF(consumer->deliveries.ends.next, struct delivery, link));

	list_each(delivery, &consumer->deliveries, struct delivery, link) {
		bool fails = closing != CLOSING_FORCED && delivery->seen &&
			     !delivery->has_pending_failure && !delivery->failure_counted;

		if (fails)
			delivery_count_failure(broker, delivery, 0, causes[closing]);
		if (!delivery->seen && delivery->tag > consumer->unseen_after)
			delivery_return_unseen(broker, delivery);
		else
			delivery_return(broker, delivery, fails ? causes[closing] : NULL);
	}
}

void consumer_close(struct consumer *consumer, enum closing closing)
{
	advisories_stop_listening(consumer);
	consumer_end_wildcard(consumer);
	list_each(cursor, &consumer->cursors, struct queue_cursor, in_consumer) {
		struct queue *queue = queue_of(cursor);

		detach(cursor, queue);
		if (queue->subscription.id && !queue->durable &&
		    list_empty(&queue->dispatch.cursors))
			queue_delete(queue);
	}
	return_all(consumer, closing);
	for (struct delivery *held; (held = list_take(&consumer->held, struct delivery, link));)
		held->consumer = NULL;

	scheduler_cancel(&consumer->session->broker->scheduler, &consumer->pull_deadline);
	scheduler_cancel(&consumer->session->broker->scheduler, &consumer->ack_deadline);
	consumer->session->consumers.count--;
	link_remove(&consumer->link);
	id_map_free(&consumer->release_counts);
	selector_free(consumer->recipient.selector);
	free(consumer->name);
	memory_budget_remove(&consumer->session->broker->memory, MEMORY_OBJECTS,
			     consumer->counted_bytes);
	free(consumer);
}

void consumers_cancel(struct queue *queue, const struct status *reason)
{
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue) {
		struct consumer *consumer = cursor_consumer(cursor);

		detach(cursor, queue);
		if (consumer->recipient.by_wildcard)
			continue;
		/*
		 * The queue's entries go with it, so none of them may be dead-lettered into another
		 * queue.
		 */
		list_each(delivery, &consumer->deliveries, struct delivery, link)
			if (delivery->entry.queue_id == queue->id)
				delivery_free(delivery);
		consumer->session->events->cancelled(consumer->context, reason);
		consumer_close(consumer, CLOSING_FORCED);
	}
}
