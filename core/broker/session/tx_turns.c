#include "broker/session/tx_turns.h"

#include "broker/ingress/backlog.h"
#include "broker/session/transaction.h"

enum {
	/* Not every review counts; see review_counts(). */
	REVIEWS_PER_TURN = 2
};

struct tx_turn {
	struct link link; /* in `sessions->tx_turns` */
	struct transaction *transaction;
	uint64_t destination_id;
	unsigned reviews_left; /* 0 once the turn is waived */
	uint64_t removed;      /* removed_from() the destination at the last review */
};

static struct tx_turn *turn_at(const struct destination *destination)
{
	return id_map_get(&destination->broker->sessions->tx_turns_by_destination, destination->id);
}

static uint64_t removed_from(const struct destination *destination)
{
	uint64_t count = 0;

	list_each(queue, &destination->queues, struct queue, link)
		count += queue->meter.total.out;
	return count;
}

/* An implicit transaction is one send, and a transaction without a session is being restored. */
static bool takes_turns(const struct transaction *transaction)
{
	return transaction && transaction->quota_session && !transaction->is_implicit;
}

static bool passes_half(int64_t limit, uint64_t amount)
{
	return limit != NO_LIMIT && amount > (uint64_t)limit / 2;
}

static bool needs_turn(const struct queue *queue, const struct message *message)
{
	const struct attributes *limits = &queue->destination->attributes;

	return backlog_limit_behavior(queue) == LIMIT_FLOW_CONTROL && !queue->destination->remote &&
	       (passes_half(limits->max_messages, queue->reserved.messages + 1) ||
		passes_half(limits->max_bytes, queue->reserved.bytes + message->body.length));
}

struct destination *tx_turns_blocker(const struct send *send)
{
	const struct broker *broker = send->session->broker;

	if (!takes_turns(send->transaction) || list_empty(&broker->sessions->tx_turns))
		return NULL;
	array_each(target, &broker->route->targets) {
		struct destination *destination = target->queue->destination;
		const struct tx_turn *turn = needs_turn(target->queue, send->enqueue.message)
						     ? turn_at(destination)
						     : NULL;

		if (turn && turn->reviews_left && turn->transaction != send->transaction)
			return destination;
	}
	return NULL;
}

void tx_turns_take(struct transaction *transaction, const struct message *message)
{
	struct sessions *sessions = transaction->broker->sessions;

	if (!takes_turns(transaction))
		return;
	array_each(target, &transaction->broker->route->targets) {
		const struct destination *destination = target->queue->destination;

		if (!needs_turn(target->queue, message) || turn_at(destination))
			continue;

		struct tx_turn *turn = NEW(struct tx_turn);

		*turn = (struct tx_turn){.transaction = transaction,
					 .destination_id = destination->id,
					 .reviews_left = REVIEWS_PER_TURN,
					 .removed = removed_from(destination)};
		list_append(&sessions->tx_turns, &turn->link);
		id_map_put(&sessions->tx_turns_by_destination, destination->id, turn);
		array_push(&transaction->turns, turn);
	}
}

void tx_turns_release(struct transaction *transaction)
{
	struct broker *broker = transaction->broker;

	array_each(turn, &transaction->turns) {
		struct destination *destination =
			registry_destination(broker->registry, (*turn)->destination_id);

		if (destination)
			destination_wake_producers(destination);
		id_map_remove(&broker->sessions->tx_turns_by_destination, (*turn)->destination_id);
		link_remove(&(*turn)->link);
		free(*turn);
	}
	array_free(&transaction->turns);
}

struct send *tx_turns_first_send(const struct destination *destination)
{
	const struct tx_turn *turn = turn_at(destination);
	struct send *send = turn && turn->reviews_left ? list_first(&turn->transaction->parked,
								    struct send, in_transaction)
						       : NULL;

	return send && send->waits_for_id == destination->id ? send : NULL;
}

bool tx_turns_are_awaited(const struct destination *destination)
{
	const struct tx_turn *turn = turn_at(destination);

	return turn && turn->reviews_left && !list_empty(&destination->parked_sends);
}

bool tx_turns_waive(struct destination *destination)
{
	struct tx_turn *turn = turn_at(destination);

	if (!turn || !turn->reviews_left)
		return false;
	turn->reviews_left = 0;
	destination_wake_producers(destination);
	return true;
}

/* Whether the turn's transaction waits for room that consumers can free without any transaction. */
static bool waits_for_consumers(const struct destination *destination)
{
	bool has_messages = false;

	if (!tx_turns_first_send(destination))
		return false;
	list_each(queue, &destination->queues, struct queue, link)
		has_messages |= queue->load.messages > queue->counts[ENTRY_HELD] &&
				!(queue->counts[ENTRY_HELD] && strict_order_applies(queue));
	return has_messages;
}

/* Whether another transaction's next send would fit, which a smaller one can under `max_bytes`. */
static bool holds_up_send_that_fits(const struct tx_turn *turn, struct destination *destination)
{
	struct status unused;

	list_each(send, &destination->parked_sends, struct send, in_line) {
		struct transaction *other = send->transaction;
		struct admission admission = {0};

		if (takes_turns(other) && other != turn->transaction &&
		    send == list_first(&other->parked, struct send, in_transaction) &&
		    enqueue_admit(&send->enqueue, destination->broker, &admission, &unused))
			return true;
	}
	return false;
}

/* Consumers that stand still may themselves be waiting for a send that the turn holds up. */
static bool review_counts(struct tx_turn *turn, struct destination *destination)
{
	uint64_t removed_before = turn->removed;

	turn->removed = removed_from(destination);
	return !waits_for_consumers(destination) ||
	       (turn->removed == removed_before && holds_up_send_that_fits(turn, destination));
}

void tx_turns_review(struct broker *broker)
{
	list_each(turn, &broker->sessions->tx_turns, struct tx_turn, link) {
		struct destination *destination =
			registry_destination(broker->registry, turn->destination_id);

		if (!destination || !review_counts(turn, destination))
			continue;
		if (turn->reviews_left > 1)
			turn->reviews_left--;
		else
			tx_turns_waive(destination);
	}
}
