#include "broker/session/deadlock.h"

#include "broker/ingress/eviction.h"
#include "broker/session/flow_control.h"
#include "broker/session/session_state.h"
#include "broker/session/transaction.h"
#include "broker/session/tx_turns.h"

enum {
	/* Most waits end by themselves, and a check visits every parked send. */
	CHECK_EVERY_MS = 1000
};

typedef ARRAY_OF(struct transaction *) transaction_list;

/* The room that a set of transactions holds, by queue. */
struct holdings {
	struct load_map by_queue;

	/* Ordered queues that deliver nothing until one of the transactions ends. */
	id_set halted_ids;
};

static void add_transaction(struct holdings *holdings, const struct transaction *transaction)
{
	array_each(item, &transaction->reservation.queues.items)
		load_map_add(&holdings->by_queue, (*item)->id, (*item)->load);
	array_each(item, &transaction->held_load.items) {
		const struct queue *queue =
			registry_queue(transaction->broker->registry, (*item)->id);

		load_map_add(&holdings->by_queue, (*item)->id, (*item)->load);
		if (queue && strict_order_applies(queue))
			id_set_add(&holdings->halted_ids, queue->id);
	}
}

/* The load that waits in the queue and cannot be evicted. */
static struct load waiting_load(const struct queue *queue)
{
	struct load protected = eviction_protected_load(queue);
	struct load load = {.messages = MIN(protected.messages, queue->load.messages),
			    .bytes = MIN(protected.bytes, queue->load.bytes)};

	load_subtract(&load, queue->out);
	return load;
}

static struct load holding_in(const void *context, const struct queue *queue)
{
	const struct holdings *holdings = context;
	struct load load = load_map_get(&holdings->by_queue, queue->id);

	if (id_set_has(&holdings->halted_ids, queue->id))
		load_add(&load, waiting_load(queue));
	return load;
}

static void holdings_free(struct holdings *holdings)
{
	array_free(&holdings->halted_ids);
	load_map_free(&holdings->by_queue);
}

static struct send *first_parked(const struct transaction *transaction)
{
	return list_first(&transaction->parked, struct send, in_transaction);
}

static void collect_blocked(const struct broker *broker, transaction_list *waiting)
{
	list_each(session, &broker->sessions->all, struct session, link) {
		list_each(send, &session->flow.parked_sends, struct send, in_session)
			if (send->transaction && send == first_parked(send->transaction))
				array_push(waiting, send->transaction);
	}
}

/*
 * Removes the transactions that hold no room, or that could get room even if none of the list ever
 * released any. Repeated until it returns false, this leaves only deadlocked transactions.
 */
static bool drop_those_that_can_proceed(transaction_list *waiting)
{
	struct holdings holdings = {0};
	size_t count = waiting->count;
	size_t kept = 0;

	array_each(transaction, waiting)
		add_transaction(&holdings, *transaction);
	array_each(transaction, waiting)
		if (transaction_holds_room(*transaction) &&
		    flow_control_can_never_admit(first_parked(*transaction), holding_in, &holdings))
			waiting->items[kept++] = *transaction;
	waiting->count = kept;
	holdings_free(&holdings);
	return kept < count;
}

static void add_session(struct holdings *holdings, const struct session *session)
{
	list_each(transaction, &session->transactions.local, struct transaction, link)
		add_transaction(holdings, transaction);
}

static struct transaction *blocked_by(const struct session *session,
				      const struct holdings *holdings)
{
	list_each(send, &session->flow.parked_sends, struct send, in_session)
		if (send->transaction && send == first_parked(send->transaction) &&
		    flow_control_can_never_admit(send, holding_in, holdings))
			return send->transaction;
	return NULL;
}

static void note_stuck(struct broker *broker)
{
	struct holdings holdings = {0};

	list_each(session, &broker->sessions->all, struct session, link)
		add_session(&holdings, session);
	list_each(session, &broker->sessions->all, struct session, link)
		if (blocked_by(session, &holdings))
			id_set_add(&broker->ownership.stuck_session_ids, session->id);
	holdings_free(&holdings);
}

/*
 * In any cycle of waits, some session waits for an older one. The first such session's transaction
 * is the victim.
 */
static struct transaction *find_stuck_across_nodes(const struct broker *broker)
{
	struct transaction *found = NULL;
	struct holdings older = {0};

	list_each(session, &broker->sessions->all, struct session, link) {
		if (older.by_queue.items.count && !found)
			found = blocked_by(session, &older);
		if (broker_steady_ms(broker) < session->cluster.stuck_elsewhere_until_ms)
			add_session(&older, session);
	}
	holdings_free(&older);
	return found;
}

static size_t detect(struct task *task)
{
	struct broker *broker = CONTAINER_OF(task, struct sessions, break_deadlocks)->broker;
	transaction_list waiting = {0};
	struct status reason;

	tx_turns_review(broker);
	collect_blocked(broker, &waiting);

	bool spans_nodes = waiting.count && broker->ownership.cluster;

	if (waiting.count)
		deadlock_watch(broker);
	array_each(transaction, &waiting)
		if (transaction_holds_room(*transaction))
			flow_control_admit_out_of_turn(*transaction);
	waiting.count = 0;
	collect_blocked(broker, &waiting);
	while (drop_those_that_can_proceed(&waiting))
		continue;
	status_set(&reason, STATUS_FULL,
		   "The room that this send needs is held by transactions that are waiting for "
		   "each other; "
		   "roll back and try again, or raise the destination's limit.");

	struct transaction *victim = waiting.count ? waiting.items[waiting.count - 1] : NULL;

	if (!victim && spans_nodes)
		victim = find_stuck_across_nodes(broker);
	if (victim)
		flow_control_refuse_transaction(victim, &reason);
	array_free(&broker->ownership.stuck_session_ids);
	if (spans_nodes)
		note_stuck(broker);
	array_free(&waiting);
	return SLICE_UNITS;
}

void deadlock_watch(struct broker *broker)
{
	broker->sessions->break_deadlocks.run = detect;
	if (!broker->sessions->break_deadlocks.timer)
		scheduler_wake_at(&broker->scheduler, &broker->sessions->break_deadlocks,
				  broker_steady_ms(broker) + CHECK_EVERY_MS);
}
