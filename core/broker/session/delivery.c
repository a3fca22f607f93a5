#include "broker/session/delivery.h"

#include "broker/ingress/backlog.h"
#include "broker/queue/dead_letter.h"
#include "broker/queue/departures/retention.h"
#include "broker/queue/departures/tracing.h"
#include "broker/session/consumer.h"
#include "message/mqtt/qos.h"

enum {
	DELIVERY_BYTES = sizeof(struct delivery) + DELIVERY_OVERHEAD_BYTES,
	/* The trace may forget the send of a message that has waited this long before its delivery.
	 */
	LONG_WAIT_MS = 60 * 1000,
};

static const char *cause_or_general(const char *cause)
{
	return cause ? cause : "The consumer rolled it back or recovered it.";
}

static void acknowledge(struct queue *queue, struct entry *entry, struct blob *consumer)
{
	tracing_note(queue, entry, (struct event){TRACE_ACKNOWLEDGED, .actor = consumer});
	retention_remove(queue, entry, DEPARTURE_ACKNOWLEDGED, consumer);
}

static void count_failure(struct queue *queue, struct entry *entry, const struct delivery *delivery,
			  uint32_t at_least, const char *cause)
{
	redelivery_count_failure(queue, entry, at_least);
	tracing_note(queue, entry,
		     (struct event){TRACE_FAILED, .actor = delivery->actor,
				    .cause = cause_or_general(cause)});
}

/* Repeats the message's ids if the event that has them may be missing. */
static void trace_delivery(const struct queue *queue, const struct entry *entry,
			   const struct message *message, const struct session *session)
{
	int64_t sent_ms = MIN(entry->arrived_ms, message->headers.timestamp_ms);
	bool repeats_ids =
		entry->provenance || sent_ms <= broker_now_ms(queue->broker) - LONG_WAIT_MS;

	tracing_note(queue, entry,
		     (struct event){TRACE_DELIVERED, .actor = session->actor,
				    .message = repeats_ids ? message : NULL});
}

static void give_to(struct consumer *consumer, struct delivery *delivery, struct link *before)
{
	link_insert_before(before, &delivery->link);
	id_map_put(&consumer->session->consumers.deliveries, delivery->tag, delivery);
	memory_budget_add(&consumer->session->broker->memory, MEMORY_ENTRIES, DELIVERY_BYTES);
	consumer->unsettled++;
	consumer->seen += delivery->seen;
}

static void take_from_consumer(struct delivery *delivery)
{
	if (!delivery->held && delivery->consumer->deliveries.ends.next == &delivery->link)
		delivery->consumer->progress_ms =
			broker_steady_ms(delivery->consumer->session->broker);
	link_remove(&delivery->link);
	if (delivery->held)
		return;
	id_map_remove(&delivery->consumer->session->consumers.deliveries, delivery->tag);
	memory_budget_remove(&delivery->consumer->session->broker->memory, MEMORY_ENTRIES,
			     DELIVERY_BYTES);
	delivery->consumer->unsettled--;
	delivery->consumer->seen -= delivery->seen;
}

static void track(struct consumer *consumer, const struct queue *queue, const struct entry *entry,
		  struct delivery_info info)
{
	struct delivery *delivery = memory_allocate(sizeof(*delivery));

	*delivery = (struct delivery){
		.consumer = consumer,
		.tag = info.tag,
		.actor = blob_retain(consumer->session->actor),
		.entry_id = entry->id,
		.entry = {.queue_id = info.settled ? 0 : queue->id, .position = entry->position},
		.redelivery_delay_ms = consumer->redelivery_delay_ms,
		.sent_ms = broker_steady_ms(queue->broker),
		.flagged_without_failure = entry_is_redelivered(entry) && !entry->failures,
	};
	give_to(consumer, delivery, &consumer->deliveries.ends);
	consumer_expect_ack(consumer, queue);
}

/* A retry with no delay is left out, since nothing records when its message returned. */
static void time_wait(struct queue *queue, const struct entry *entry)
{
	if (!entry->failures || entry->flags & ENTRY_RETRY_DUE)
		meter_time(&queue->meter, STAGE_WAITING,
			   broker_now_ms(queue->broker) - entry_due_since_ms(entry),
			   broker_steady_ms(queue->broker));
}

/*
 * A consumer by wildcard keeps its deliveries from a queue that is deleted. If such a message is
 * restored, its new delivery may have the same tag, and then takes the place of the old one.
 */
static void drop_stale_delivery(struct session *session, uint64_t tag)
{
	struct delivery *stale = id_map_get(&session->consumers.deliveries, tag);

	if (!stale)
		return;

	struct consumer *consumer = stale->consumer;

	delivery_free(stale);
	consumer_offer_room(consumer);
}

static bool needs_no_acknowledgement(const struct consumer *consumer, const struct queue *queue,
				     const struct envelope *envelope)
{
	if (consumer->ack_mode == ACK_BY_QOS)
		return queue->destination->is_session_topic
			       ? !envelope_backlog_qos(envelope)
			       : !envelope->message->headers.persistent;
	return consumer->ack_mode == ACK_NONE || (queue->destination->attributes.no_acknowledge &&
						  consumer->ack_mode != ACK_REQUIRED);
}

/* An MQTT session's filters go on feeding its backlog while it is away, whatever its rights. */
static bool is_forbidden(const struct session *session, const struct envelope *envelope)
{
	struct status unused;

	return session->client.is_mqtt && envelope->provenance.match.exists &&
	       !session_require(session, RIGHT_CONSUME, envelope->destination, &unused);
}

void delivery_start(struct queue_cursor *cursor, struct queue *queue, struct entry *entry,
		    struct message *message)
{
	struct consumer *consumer = cursor_consumer(cursor);
	struct session *session = consumer->session;
	struct envelope envelope;

	queue_envelope(queue, entry, message, &envelope);
	if (is_forbidden(session, &envelope)) {
		dead_letter_send(queue, entry, MESSAGE_KIND_UNDELIVERABLE,
				 "The session's user may no longer consume from its topic.");
		return;
	}

	struct delivery_info info = {
		.tag = consumer->ack_mode == ACK_RANGES ? ++session->broker->sessions->last_tag
							: entry->id,
		.settled = needs_no_acknowledgement(consumer, queue, &envelope),
		.first_of_group = groups_assign(queue, cursor, entry, message),
	};

	backlog_note_progress(queue);
	time_wait(queue, entry);
	session->stats.delivered++;
	if (entry_is_redelivered(entry))
		drop_stale_delivery(session, info.tag);
	consumer->delivered++;
	queue->destination->totals.dispatched++;
	session->consumers.highest_delivered_id =
		MAX(session->consumers.highest_delivered_id, entry->id);
	consumer_end_pull(consumer);
	if (consumer->credit)
		consumer->credit--;
	trace_delivery(queue, entry, message, session);
	session->events->deliver(consumer->context, &envelope, info);

	/*
	 * A client that acknowledges ranges reads all that it is sent, so even pre-settled messages
	 * must count as its prefetch.
	 */
	if (!info.settled || consumer->ack_mode == ACK_RANGES)
		track(consumer, queue, entry, info);
	consumer->acknowledged += info.settled;
	if (info.settled)
		acknowledge(queue, entry, session->actor);
	else
		queue_set_state(queue, entry, ENTRY_IN_FLIGHT);
}

struct entry *delivery_entry(const struct broker *broker, const struct delivery *delivery,
			     struct queue **queue)
{
	*queue = registry_queue(broker->registry, delivery->entry.queue_id);
	return *queue ? entry_index_at(&(*queue)->index, delivery->entry.position) : NULL;
}

void delivery_mark_seen(struct delivery *delivery)
{
	delivery->consumer->seen += !delivery->seen;
	delivery->seen = true;
}

static void set_state(const struct delivery *delivery, enum entry_state state)
{
	struct queue *queue;
	struct entry *entry = delivery_entry(delivery->consumer->session->broker, delivery, &queue);

	if (!entry)
		return;
	backlog_note_progress(queue);
	queue_set_state(queue, entry, state);
}

void delivery_hold(struct delivery *delivery)
{
	take_from_consumer(delivery);
	delivery->held = true;
	list_append(&delivery->consumer->held, &delivery->link);
	set_state(delivery, ENTRY_HELD);
}

struct delivery *delivery_restore_held(struct queue *queue, struct entry *entry, struct blob *actor)
{
	struct delivery *delivery = NEW(struct delivery);

	*delivery = (struct delivery){
		.actor = blob_retain(actor),
		.entry_id = entry->id,
		.entry = {.queue_id = queue->id, .position = entry->position},
		.redelivery_delay_ms = NO_LIMIT,
		.held = true,
	};
	/* The entry is not ready if the clock has been set back to before its delivery time. */
	if (entry->state != ENTRY_READY)
		queue_set_state(queue, entry, ENTRY_READY);
	queue_set_state(queue, entry, ENTRY_IN_FLIGHT);
	queue_set_state(queue, entry, ENTRY_HELD);
	return delivery;
}

void delivery_resume(struct delivery *delivery)
{
	struct consumer *consumer = delivery->consumer;
	struct link *before = consumer->deliveries.ends.next;

	while (before != &consumer->deliveries.ends &&
	       CONTAINER_OF(before, struct delivery, link)->tag < delivery->tag)
		before = before->next;
	link_remove(&delivery->link);
	delivery->held = false;
	delivery->seen = delivery->failure_counted = true;
	give_to(consumer, delivery, before);
	set_state(delivery, ENTRY_IN_FLIGHT);

	const struct queue *queue =
		registry_queue(consumer->session->broker->registry, delivery->entry.queue_id);

	/* The acknowledgement timeout starts again. */
	delivery->sent_ms = broker_steady_ms(consumer->session->broker);
	if (queue)
		consumer_expect_ack(consumer, queue);
}

void delivery_count_failure(struct broker *broker, struct delivery *delivery, uint32_t number,
			    const char *cause)
{
	struct queue *queue;
	struct entry *entry = delivery_entry(broker, delivery, &queue);

	delivery->has_pending_failure = true;
	if (entry)
		count_failure(queue, entry, delivery,
			      number ? number - delivery->flagged_without_failure : 0, cause);
}

void delivery_free(struct delivery *delivery)
{
	const struct consumer *consumer = delivery->consumer;

	assert(consumer || delivery->held);
	if (consumer && consumer->session->events->released)
		consumer->session->events->released(consumer->context, delivery->tag);
	take_from_consumer(delivery);
	blob_release(delivery->actor);
	free(delivery);
}

void delivery_acknowledge(struct broker *broker, struct delivery *delivery)
{
	struct queue *queue;
	struct entry *entry = delivery_entry(broker, delivery, &queue);

	/* A delivery that was restored for a prepared branch has no time of sending. */
	if (entry && delivery->sent_ms)
		meter_time(&queue->meter, STAGE_WITH_CONSUMER,
			   broker_steady_ms(broker) - delivery->sent_ms, broker_steady_ms(broker));
	if (entry) {
		backlog_note_progress(queue);
		acknowledge(queue, entry, delivery->actor);
	}
	if (entry && delivery->consumer)
		delivery->consumer->acknowledged++;
	delivery_free(delivery);
}

/* The client's clock decides: if it is ahead of ours, it would only refuse a redelivery. */
void delivery_expire(struct broker *broker, struct delivery *delivery)
{
	struct queue *queue;
	struct entry *entry = delivery_entry(broker, delivery, &queue);

	if (entry && entry->expires_ms)
		dead_letter_expire(queue, entry);
	else if (entry)
		redelivery_return(queue, entry);
	delivery_free(delivery);
}

static void give_back(struct broker *broker, struct delivery *delivery, const char *cause,
		      bool is_exhausted)
{
	struct failure failure = {.cause = cause_or_general(cause),
				  .delay_ms = delivery->redelivery_delay_ms};
	struct queue *queue;
	struct entry *entry = delivery_entry(broker, delivery, &queue);

	failure.last = is_exhausted && entry &&
		       !attributes_limit_redeliveries(&queue->destination->attributes);
	if (entry && delivery->has_pending_failure)
		redelivery_retry_or_dead_letter(queue, entry, failure);
	else if (entry)
		redelivery_return(queue, entry);
	delivery_free(delivery);
}

void delivery_return(struct broker *broker, struct delivery *delivery, const char *cause)
{
	give_back(broker, delivery, cause, false);
}

void delivery_give_up(struct broker *broker, struct delivery *delivery, const char *cause)
{
	give_back(broker, delivery, cause, true);
}

void delivery_reject(struct broker *broker, struct delivery *delivery, const char *cause)
{
	struct queue *queue;
	struct entry *entry = delivery_entry(broker, delivery, &queue);

	if (entry && entry_has_expired(entry, broker_now_ms(broker))) {
		dead_letter_expire(queue, entry);
	} else if (entry) {
		count_failure(queue, entry, delivery, 0, cause);
		redelivery_retry_or_dead_letter(
			queue, entry,
			(struct failure){.cause = cause,
					 .delay_ms = delivery->redelivery_delay_ms,
					 .last = true});
	}
	delivery_free(delivery);
}

void delivery_return_unseen(struct broker *broker, struct delivery *delivery)
{
	struct queue *queue;
	struct entry *entry = delivery_entry(broker, delivery, &queue);

	if (entry)
		queue_set_state(queue, entry, ENTRY_READY);
	delivery_free(delivery);
}
