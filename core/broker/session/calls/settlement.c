/*
 * Applies a client's acknowledgements and other outcomes, to one delivery or to a range. Loop
 * thread. A delivery that the consumer no longer holds is skipped, but makes a transaction that
 * acknowledges it by range rollback-only.
 */
#include <inttypes.h>

#include "broker/session/calls/ack_order.h"
#include "broker/session/release_loop.h"
#include "broker/session/transaction.h"

static void apply(struct delivery *delivery, const struct range_settlement *settlement)
{
	struct broker *broker = delivery->consumer->session->broker;
	enum outcome outcome = settlement->outcome;

	if (outcome != OUTCOME_RELEASED && outcome != OUTCOME_UNSEEN)
		release_loop_note_settlement(delivery, outcome == OUTCOME_ACCEPTED &&
							       !settlement->transaction);
	if (settlement->transaction) {
		delivery->refused = outcome == OUTCOME_FAILED;
		delivery->provisional = outcome == OUTCOME_PROVISIONAL;
		transaction_hold(settlement->transaction, delivery);
		return;
	}
	if ((outcome == OUTCOME_FAILED || outcome == OUTCOME_REPLAYED ||
	     outcome == OUTCOME_EXHAUSTED) &&
	    !delivery->failure_counted)
		delivery_count_failure(broker, delivery, settlement->delivery_number,
				       settlement->cause);
	delivery->failure_counted = false;

	if (outcome == OUTCOME_ACCEPTED)
		delivery_acknowledge(broker, delivery);
	else if (outcome == OUTCOME_EXPIRED)
		delivery_expire(broker, delivery);
	else if (outcome == OUTCOME_REJECTED)
		delivery_reject(broker, delivery, settlement->cause);
	else if (outcome == OUTCOME_EXHAUSTED)
		delivery_give_up(broker, delivery, settlement->cause);
	else if (outcome == OUTCOME_UNSEEN)
		delivery_return_unseen(broker, delivery);
	else if (outcome == OUTCOME_RELEASED && !delivery->has_pending_failure)
		release_loop_settle(broker, delivery);
	else if (outcome == OUTCOME_REPLAYED)
		delivery_mark_seen(delivery);
	else
		delivery_return(broker, delivery, settlement->cause);
}

static struct delivery *next_of(const struct delivery *delivery)
{
	return list_after(&delivery->consumer->deliveries, delivery, struct delivery, link);
}

static void apply_to_run(struct delivery *first, uint64_t count,
			 const struct range_settlement *settlement)
{
	for (struct delivery *next; count--; first = next) {
		next = next_of(first);
		apply(first, settlement);
	}
}

static bool check_room(const struct range_settlement *settlement, struct status *status)
{
	return !settlement->transaction || transaction_has_room(settlement->transaction, 0, status);
}

static void refuse(struct session *session, struct transaction *transaction,
		   struct request *request, const struct status *reason)
{
	if (transaction)
		transaction_set_rollback_only(transaction, reason);
	session_refuse(session, request, reason);
}

static void settle_up_to(struct delivery *last, const struct range_settlement *settlement)
{
	struct consumer *consumer = last->consumer;

	if (consumer->ack_mode == ACK_CUMULATIVE) {
		list_each(delivery, &consumer->deliveries, struct delivery, link) {
			if (delivery == last)
				break;
			apply(delivery, settlement);
		}
	}
	apply(last, settlement);
	consumer_offer_room(consumer);
}

bool settlement_check_id(uint64_t entry_id, uint64_t highest_delivered_id, struct status *status)
{
	return (entry_id && entry_id <= highest_delivered_id) ||
	       status_fail(status, STATUS_INVALID,
			   "Message %" PRIu64 " was never delivered on this connection; "
			   "acknowledge with the id that came with the message.",
			   entry_id);
}

void session_settle(struct session *session, struct settlement settlement, struct request *request)
{
	struct delivery *delivery = id_map_get(&session->consumers.deliveries, settlement.entry_id);
	struct range_settlement each = {
		.outcome = settlement.outcome,
		.cause = settlement.cause,
		.transaction = settlement.transaction,
	};
	uint64_t changes_before = session_change_count(session);
	struct status refusal;

	if (!settlement_check_id(settlement.entry_id, session->consumers.highest_delivered_id,
				 &refusal)) {
		session_refuse(session, request, &refusal);
	} else if (!check_room(&each, &refusal)) {
		refuse(session, settlement.transaction, request, &refusal);
	} else {
		if (delivery && settlement.delay_ms)
			delivery->redelivery_delay_ms = *settlement.delay_ms;
		if (delivery)
			settle_up_to(delivery, &each);
		session_answer(session, changes_before, request);
	}
}

static bool is_of_this_connection(const struct session *session, uint64_t tag)
{
	return tag >= session->consumers.first_tag && tag <= session->broker->sessions->last_tag;
}

static struct delivery *first_from(const struct consumer *consumer, uint64_t tag)
{
	struct delivery *found = consumer_delivery(consumer, tag);

	if (found)
		return found;
	list_each(delivery, &consumer->deliveries, struct delivery, link)
		if (delivery->tag >= tag)
			return delivery;
	return NULL;
}

/*
 * Settles only the first and last tag. A client that reorders its buffer names ranges that also
 * contain messages which it has not consumed.
 */
static bool settle_ends(struct consumer *consumer, const struct range_settlement *settlement,
			struct status *status)
{
	const uint64_t ends[] = {settlement->last_tag, settlement->first_tag};

	if (settlement->count > COUNT_OF(ends))
		return status_fail(status, STATUS_UNSUPPORTED,
				   "Penstock does not support acknowledging a batch out of order; "
				   "turn off messagePrioritySupported and nonBlockingRedelivery, "
				   "or acknowledge each message.");
	for (size_t i = 0; i < settlement->count; i++) {
		struct delivery *delivery = consumer_delivery(consumer, ends[i]);

		if (delivery)
			apply(delivery, settlement);
	}
	return true;
}

static bool settle_range(struct consumer *consumer, const struct range_settlement *settlement,
			 struct status *status)
{
	const struct session *session = consumer->session;
	uint64_t first_tag =
		is_of_this_connection(session, settlement->first_tag) ? settlement->first_tag : 0;
	uint64_t count = 0;

	if (!is_of_this_connection(session, settlement->last_tag))
		return true;
	if (first_tag > settlement->last_tag || settlement->count == 1)
		return settle_ends(consumer, settlement, status);

	struct delivery *first = first_from(consumer, first_tag);

	for (const struct delivery *at = first; at && at->tag <= settlement->last_tag;
	     at = next_of(at))
		count++;
	if (count > settlement->count || ack_order_is_ambiguous(first, count, settlement))
		return settle_ends(consumer, settlement, status);
	apply_to_run(first, count, settlement);
	return true;
}

const struct status *settlement_stale_refusal(struct status *status)
{
	status_set(status, STATUS_ROLLED_BACK,
		   "It acknowledged a message that had returned to its queue; receive that again.");
	return status;
}

/* A commit would keep the client's work on a message that has already returned to its queue. */
static void set_rollback_only_if_stale(const struct consumer *consumer,
				       const struct range_settlement *settlement)
{
	struct status reason;

	if (consumer_delivery(consumer, settlement->last_tag) &&
	    (!settlement->first_tag ||
	     is_of_this_connection(consumer->session, settlement->first_tag)))
		return;
	transaction_set_rollback_only(settlement->transaction, settlement_stale_refusal(&reason));
}

void consumer_settle(struct consumer *consumer, const struct range_settlement *settlement,
		     struct request *request)
{
	struct session *session = consumer->session;
	uint64_t changes_before = session_change_count(session);
	struct status refusal;

	assert(consumer->ack_mode == ACK_RANGES);
	if (settlement->transaction)
		set_rollback_only_if_stale(consumer, settlement);
	if (settlement->outcome == OUTCOME_SEEN) {
		if (is_of_this_connection(session, settlement->last_tag))
			consumer_mark_seen(consumer, settlement->last_tag);
	} else if (!check_room(settlement, &refusal) ||
		   !settle_range(consumer, settlement, &refusal)) {
		refuse(session, settlement->transaction, request, &refusal);
		return;
	}
	consumer_offer_room(consumer);
	session_answer(session, changes_before, request);
}
