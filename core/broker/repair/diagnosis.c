#include "broker/repair/diagnosis.h"

#include "broker/ingress/backlog.h"
#include "broker/ingress/eviction.h"
#include "broker/ingress/queue_limits.h"
#include "broker/queue/dispatch.h"
#include "broker/queue/queue_cursor.h"
#include "broker/queue/resources.h"
#include "broker/runtime/broker_state.h"
#include "broker/session/branch.h"
#include "broker/session/consumer.h"
#include "broker/session/delivery.h"
#include "broker/session/send.h"
#include "broker/session/tx_turns.h"

#define CAUSE_NAME(constant, code, remedy) code,
#define CAUSE_REMEDY(constant, code, remedy) remedy,
const char *const cause_names[] = {CAUSES(CAUSE_NAME) NULL};
const char *const cause_remedies[] = {CAUSES(CAUSE_REMEDY)};

static const struct finding nothing = {.cause = CAUSE_EMPTY};

static bool is_notable(const struct broker *broker, int64_t for_ms)
{
	return for_ms >= MIN(NOTABLE_WAIT_MS, broker->options.attention_after_ms);
}

static struct finding waiting(const struct queue *queue, enum cause cause, uint64_t messages,
			      int64_t for_ms)
{
	/* Devices sleep and roam, so an MQTT session that is away is not stuck. */
	bool is_usual = cause == CAUSE_NO_CONSUMER && queue->destination->is_session_topic;

	return (struct finding){
		.cause = cause,
		.needs_attention = !is_usual && for_ms >= queue->broker->options.attention_after_ms,
		.ref = queue_ref_of(queue),
		.messages = messages,
		.for_ms = for_ms};
}

static struct finding paused(const struct broker *broker, struct queue_ref ref,
			     const struct pause *pause)
{
	return (struct finding){.cause = CAUSE_PAUSED,
				.needs_attention = true,
				.ref = ref,
				.for_ms = broker_now_ms(broker) - pause->at_ms,
				.pause = pause};
}

/* The narrowest pause that stops that side. `queue` is NULL for a whole topic. */
static struct finding find_pause(const struct destination *destination, const struct queue *queue,
				 enum pause_scope side)
{
	const struct broker *broker = destination->broker;
	struct queue_ref ref = {.type = destination->type, .name = destination->name};

	if (destination->paused_by_move || (queue && queue->paused_by_move))
		return (struct finding){
			.cause = CAUSE_HELD_BY_MOVE, .ref = ref, .job_id = destination->job_id};
	if (queue && queue->pause.scope && side == PAUSE_CONSUMERS)
		return paused(broker, queue_ref_of(queue), &queue->pause);
	if (destination->pause.scope & side)
		return paused(broker, ref, &destination->pause);
	return broker->queues->pause.scope & side
		       ? paused(broker, (struct queue_ref){0}, &broker->queues->pause)
		       : nothing;
}

/* The load of the first parked send or, if there is none, of an average message of the queue. */
static struct load next_load(const struct queue *queue)
{
	const struct send *first =
		list_first(&queue->destination->parked_sends, struct send, in_line);
	uint64_t bytes = first ? enqueue_load(&first->enqueue).bytes
			       : queue->load.bytes / MAX(queue->load.messages, 1);

	return (struct load){.messages = 1, .bytes = MAX(bytes, 1)};
}

static struct finding find_inflow(const struct destination *destination, const struct queue *queue)
{
	const struct broker *broker = destination->broker;
	struct finding finding = find_pause(destination, queue, PAUSE_PRODUCERS);

	if (finding.cause != CAUSE_EMPTY || !queue)
		return finding;
	finding = (struct finding){.cause = CAUSE_FULL,
				   .needs_attention = true,
				   .ref = queue_ref_of(queue),
				   .messages = queue->load.messages};
	finding.excess =
		queue_check_limits(queue, eviction_protected_load(queue), next_load(queue));
	if (!finding.excess.attribute)
		finding.excess = backlog_check_limits(queue);
	if (finding.excess.attribute)
		return finding;

	/*
	 * Low disk or memory affects every destination, so it needs attention only where a send is
	 * parked.
	 */
	finding.needs_attention = !list_empty(&destination->parked_sends);
	if (resources_disk_is_full(broker, 0) ||
	    (finding.needs_attention && broker->queues->disk_was_full))
		finding.cause = CAUSE_DISK_LOW;
	else if (resources_memory_is_full(queue))
		finding.cause = CAUSE_MEMORY_LOW;
	else if (tx_turns_are_awaited(destination))
		return (struct finding){.cause = CAUSE_TAKING_TURNS, .ref = finding.ref};
	else
		return nothing;
	return finding;
}

static struct finding find_prepared(const struct queue *queue)
{
	const struct branch *branch =
		queue->prepared_ids.count
			? branch_by_id(queue->broker, queue->prepared_ids.items[0])
			: NULL;

	if (!branch)
		return nothing;
	struct finding finding =
		waiting(queue, CAUSE_PREPARED, queue->counts[ENTRY_HELD] + queue->uncommitted,
			broker_now_ms(queue->broker) - branch->prepared_ms);

	finding.branch_id = branch_public_id(branch);
	return is_notable(queue->broker, finding.for_ms) ? finding : nothing;
}

static struct finding attribute_to(struct finding finding, const struct consumer *consumer)
{
	/* A bridge holds or leaves messages only because its target broker does not take them. */
	if (consumer->session->client.bridge) {
		finding.cause = CAUSE_TARGET_FULL;
		finding.bridge = consumer->session->client.bridge;
		return finding;
	}
	finding.session_id = consumer->session->id;
	finding.peer = consumer->session->client.peer;
	return finding;
}

/*
 * How long the first of `deliveries` has been unsettled, counting from no earlier than
 * `at_least_since_ms`. 0 unless it came from this queue.
 */
static int64_t out_for_ms(const struct queue *queue, const struct list *deliveries,
			  int64_t at_least_since_ms)
{
	const struct delivery *oldest = list_first(deliveries, struct delivery, link);

	if (!oldest || oldest->entry.queue_id != queue->id)
		return 0;
	return broker_steady_ms(queue->broker) - MAX(oldest->sent_ms, at_least_since_ms);
}

/*
 * Finds the consumer that has held a message longest without progress. One that works through a
 * long prefetch is slow, not stuck.
 */
static struct finding find_holder(const struct queue *queue)
{
	struct finding worst = nothing;

	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue) {
		const struct consumer *consumer = cursor_consumer(cursor);
		int64_t unsettled_ms =
			out_for_ms(queue, &consumer->deliveries, consumer->progress_ms);
		int64_t held_ms = out_for_ms(queue, &consumer->held, consumer->progress_ms);

		if (unsettled_ms > worst.for_ms)
			worst = attribute_to(
				waiting(queue, CAUSE_UNACKNOWLEDGED,
					MIN(consumer->unsettled, queue->counts[ENTRY_IN_FLIGHT]),
					unsettled_ms),
				consumer);
		if (held_ms > worst.for_ms)
			worst = attribute_to(waiting(queue, CAUSE_UNCOMMITTED,
						     queue->counts[ENTRY_HELD], held_ms),
					     consumer);
	}
	return is_notable(queue->broker, worst.for_ms) ? worst : nothing;
}

/* How long the oldest offered entry has waited, or -1 if none is offered. */
static int64_t offered_for_ms(const struct queue *queue)
{
	int64_t longest_ms = -1;

	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
		const struct entry *entry =
			entry_index_next(&queue->index, INDEX_OFFERED + priority, 0);

		if (entry)
			longest_ms = MAX(MAX(longest_ms, 0),
					 broker_now_ms(queue->broker) - entry_due_since_ms(entry));
	}
	return longest_ms;
}

static bool no_selector_matches(struct queue *queue)
{
	/* In strict order, a consumer that gets nothing may only be waiting for its turn. */
	if (strict_order_applies(queue) && queue->out.messages)
		return false;
	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue)
		if (!cursor->stands_by &&
		    (!cursor->recipient->selector || !list_empty(&queue->pending.ranges) ||
		     !dispatch_has_nothing_for(queue, cursor)))
			return false;
	return true;
}

/*
 * The position below which every consumer's selector has rejected the offered entries of that
 * priority.
 */
static uint64_t unmatched_until(const struct queue *queue, unsigned priority)
{
	uint64_t until = UINT64_MAX;

	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue) {
		if (cursor->stands_by)
			continue;
		if (!cursor->recipient->selector)
			return 0;
		until = MIN(until, cursor_skipped_until(cursor, &queue->index, priority));
	}
	return until == UINT64_MAX ? 0 : until;
}

/* Finds the messages that no selector matches, even while consumers are busy with others. */
static struct finding find_unmatched(const struct queue *queue)
{
	uint64_t messages = 0;
	int64_t for_ms = 0;

	/*
	 * Consumers also skip the messages of a group that waits for a redelivery, and those cannot
	 * be told apart.
	 */
	if (queue->counts[ENTRY_RETRYING] && queue->groups.by_hash.count)
		return nothing;
	for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
		const struct entry *first =
			entry_index_next(&queue->index, INDEX_OFFERED + priority, 0);
		uint64_t until = first ? unmatched_until(queue, priority) : 0;

		if (!first || first->position >= until)
			continue;
		messages += entry_index_count_offered(&queue->index, priority, until);
		for_ms = MAX(for_ms, broker_now_ms(queue->broker) - entry_due_since_ms(first));
	}
	return messages ? waiting(queue, CAUSE_NO_MATCH, messages, for_ms) : nothing;
}

/* If every consumer lacks prefetch and has not asked for a message lately, names one of them. */
static struct finding find_idle_consumer(const struct queue *queue, struct finding ready)
{
	const struct consumer *idle = NULL;

	list_each(cursor, &queue->dispatch.cursors, struct queue_cursor, in_queue) {
		if (cursor->stands_by)
			continue;
		idle = cursor_consumer(cursor);
		ready.for_ms =
			MIN(ready.for_ms, broker_steady_ms(queue->broker) - idle->progress_ms);
		if (idle->prefetch || idle->recipient.pulling || idle->credit || idle->unsettled)
			return nothing;
	}
	if (!idle || !is_notable(queue->broker, ready.for_ms))
		return nothing;
	return attribute_to(waiting(queue, CAUSE_NOT_ASKING, ready.messages, ready.for_ms), idle);
}

/* A wildcard subscription or an MQTT session holds back the messages of a topic that is paused. */
static struct finding find_paused_topic(const struct queue *queue)
{
	for (unsigned priority = 0; queue->destination->wildcard && priority < PRIORITY_COUNT;
	     priority++) {
		const struct entry *first =
			entry_index_next(&queue->index, INDEX_OFFERED + priority, 0);
		const struct destination *topic = first ? pause_topic_holding(queue, first) : NULL;

		if (topic)
			return find_pause(topic, NULL, PAUSE_CONSUMERS);
	}
	return nothing;
}

static struct finding find_undispatched(struct queue *queue)
{
	struct finding finding = waiting(queue, CAUSE_NO_CONSUMER, queue->counts[ENTRY_READY],
					 offered_for_ms(queue));

	if (finding.for_ms < 0)
		return queue->destination->job_id ? nothing
						  : (struct finding){.cause = CAUSE_DAMAGED,
								     .needs_attention = true,
								     .ref = finding.ref,
								     .messages = finding.messages};
	if (list_empty(&queue->dispatch.cursors) && queue->dead_letters)
		return (struct finding){.cause = CAUSE_DEAD_LETTERS,
					.needs_attention = true,
					.ref = finding.ref,
					.messages = queue->dead_letters};
	if (queue->destination->is_session_topic)
		finding.cause = CAUSE_CLIENT_AWAY;
	if (list_empty(&queue->dispatch.cursors))
		return finding;
	finding.cause = CAUSE_NO_MATCH;
	return no_selector_matches(queue) ? finding : find_idle_consumer(queue, finding);
}

static struct finding find_delay(const struct queue *queue)
{
	enum entry_state state = queue->counts[ENTRY_RETRYING] ? ENTRY_RETRYING : ENTRY_SCHEDULED;
	struct entry_deadline earliest = entry_index_earliest(&queue->index);
	struct finding finding = {.cause = state == ENTRY_RETRYING ? CAUSE_REDELIVERY_DELAY
								   : CAUSE_SCHEDULED,
				  .ref = queue_ref_of(queue),
				  .messages = queue->counts[state]};

	if (!finding.messages || earliest.at_ms == NEVER_MS)
		return nothing;
	const struct entry *next = entry_index_at(&queue->index, earliest.position);

	if (next->state == state)
		finding.until_ms = next->due_ms;
	finding.needs_attention =
		state == ENTRY_RETRYING &&
		MAX(next->due_ms, broker_now_ms(queue->broker)) - next->arrived_ms >=
			queue->broker->options.attention_after_ms;
	return finding;
}

/* The queue of schedules has no consumer. A schedule is ready only just before it fires. */
static struct finding find_schedules(struct queue *queue)
{
	struct finding finding = find_delay(queue);

	if (finding.cause == CAUSE_REDELIVERY_DELAY)
		return (struct finding){.cause = CAUSE_SCHEDULE_BLOCKED,
					.needs_attention = true,
					.ref = finding.ref,
					.messages = finding.messages};
	if (queue->counts[ENTRY_READY] && offered_for_ms(queue) < 0)
		return find_undispatched(queue);
	return (struct finding){.cause = CAUSE_SCHEDULES,
				.ref = queue_ref_of(queue),
				.messages = queue->load.messages,
				.until_ms = finding.until_ms};
}

static struct finding find_outflow(struct queue *queue)
{
	struct finding finding = find_pause(queue->destination, queue, PAUSE_CONSUMERS);
	bool halted = queue->counts[ENTRY_RETRYING] && strict_order_applies(queue);

	if (finding.cause == CAUSE_EMPTY)
		finding = find_paused_topic(queue);
	if (finding.cause == CAUSE_EMPTY)
		finding = find_prepared(queue);
	if (finding.cause == CAUSE_EMPTY && queue->load.messages &&
	    destination_holds_schedules(queue->destination))
		finding = find_schedules(queue);
	if (finding.cause == CAUSE_EMPTY && queue->load.messages &&
	    queue->destination->holds_retained)
		finding = (struct finding){.cause = CAUSE_RETAINED,
					   .ref = queue_ref_of(queue),
					   .messages = queue->load.messages};
	if (finding.cause == CAUSE_EMPTY)
		finding = find_holder(queue);
	if (finding.cause == CAUSE_EMPTY)
		finding = queue->counts[ENTRY_READY] && !halted ? find_undispatched(queue)
								: find_delay(queue);
	if (finding.cause == CAUSE_EMPTY)
		finding = find_unmatched(queue);
	if (finding.cause == CAUSE_TARGET_FULL)
		finding.messages = queue->counts[ENTRY_READY] + queue->counts[ENTRY_IN_FLIGHT] -
				   find_unmatched(queue).messages;
	if (finding.cause == CAUSE_EMPTY && !list_empty(&queue->pending.ranges))
		finding = (struct finding){.cause = CAUSE_COMMITTING,
					   .ref = queue_ref_of(queue),
					   .messages = queue->uncommitted};
	if (finding.cause == CAUSE_EMPTY && queue->load.messages)
		finding = (struct finding){.cause = CAUSE_MOVING,
					   .ref = queue_ref_of(queue),
					   .messages = queue->load.messages};
	return finding;
}

static bool is_worse(const struct finding *a, const struct finding *b)
{
	return a->needs_attention == b->needs_attention ? a->cause < b->cause : a->needs_attention;
}

static struct diagnosis combine(struct finding inflow, struct finding outflow)
{
	bool same = inflow.cause == outflow.cause && inflow.pause == outflow.pause;
	struct diagnosis diagnosis = is_worse(&inflow, &outflow)
					     ? (struct diagnosis){.main = inflow, .also = outflow}
					     : (struct diagnosis){.main = outflow, .also = inflow};

	if (same || diagnosis.also.cause == CAUSE_MOVING)
		diagnosis.also = nothing;
	return diagnosis;
}

struct diagnosis diagnose_queue(struct queue *queue)
{
	struct finding other = find_inflow(queue->destination, queue);
	struct finding outflow = find_outflow(queue);

	/* Unmatched messages would outlast the other cause, so report them as well. */
	if (other.cause == CAUSE_EMPTY && outflow.cause != CAUSE_NO_MATCH)
		other = find_unmatched(queue);
	return combine(other, outflow);
}

struct diagnosis diagnose_topic_pause(const struct destination *topic)
{
	return combine(find_inflow(topic, NULL), find_pause(topic, NULL, PAUSE_CONSUMERS));
}

struct diagnosis diagnose_destination(const struct destination *destination)
{
	if (destination->type == DESTINATION_QUEUE)
		return diagnose_queue(destination_own_queue(destination));
	struct diagnosis worst = diagnose_topic_pause(destination);

	/* A pause of consumers alone does not explain why sends are parked. */
	if (worst.main.cause != CAUSE_EMPTY &&
	    (list_empty(&destination->parked_sends) ||
	     pause_of_destination(destination) & PAUSE_PRODUCERS))
		return worst;
	list_each(queue, &destination->queues, struct queue, link) {
		struct diagnosis diagnosis = diagnose_queue(queue);

		if (is_worse(&diagnosis.main, &worst.main))
			worst = diagnosis;
	}
	if (worst.main.cause == CAUSE_MOVING)
		worst.main = (struct finding){.cause = CAUSE_MOVING,
					      .messages = destination_depth(destination)};
	return worst;
}
