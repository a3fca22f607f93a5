#include "broker/session/transaction.h"

#include "broker/session/flow_control.h"
#include "broker/session/pending_commit.h"
#include "broker/session/release_loop.h"
#include "broker/session/tx_turns.h"

enum {
	/* A send's own state, in an array that may be half empty, and its list of destinations. */
	SEND_STATE_BYTES = 2 * sizeof(struct enqueue) + 48,
};

bool transaction_check_count(size_t open, struct status *status)
{
	return open < LIMIT_CONNECTION_TRANSACTIONS ||
	       status_fail(status, STATUS_TOO_LARGE,
			   "The connection has %d open transactions, which is the limit; end one.",
			   LIMIT_CONNECTION_TRANSACTIONS);
}

struct transaction *transaction_create(struct broker *broker, struct session *quota_session,
				       struct status *status)
{
	if (quota_session && !transaction_check_count(quota_session->transactions.count, status))
		return NULL;

	struct transaction *transaction = NEW(struct transaction);

	transaction->broker = broker;
	transaction->quota_session = quota_session;
	list_init(&transaction->parked);
	if (quota_session)
		quota_session->transactions.count++;
	return transaction;
}

static size_t *quota_of(const struct transaction *transaction)
{
	if (transaction->is_committed)
		return &transaction->broker->sessions->committed_bytes;
	return transaction->quota_session ? &transaction->quota_session->transactions.bytes
					  : &transaction->broker->sessions->prepared_bytes;
}

void transaction_leave_session_quota(struct transaction *transaction)
{
	if (!transaction->quota_session)
		return;
	tx_turns_release(transaction);
	*quota_of(transaction) -= transaction->bytes;
	transaction->quota_session->transactions.count--;
	transaction->quota_session = NULL;
	*quota_of(transaction) += transaction->bytes;
}

void transaction_mark_committed(struct transaction *transaction)
{
	transaction_leave_session_quota(transaction);
	*quota_of(transaction) -= transaction->bytes;
	transaction->is_committed = true;
	*quota_of(transaction) += transaction->bytes;
	transaction->branch = NULL;
	transaction->completion = (struct tx_completion){0};
	link_remove(&transaction->link);
}

void transaction_free_send(struct transaction *transaction, struct enqueue *enqueue)
{
	size_t bytes = message_footprint_bytes(enqueue->message);

	transaction->bytes -= bytes;
	*quota_of(transaction) -= bytes;
	transaction->broker->transaction_bytes -= bytes;
	enqueue_free(enqueue);
	*enqueue = (struct enqueue){0};
}

size_t transactions_free_sends(struct task *task)
{
	struct sessions *sessions = CONTAINER_OF(task, struct sessions, free_sends);
	size_t used = 0;

	while (sessions->unfreed_sends.count && used < TURN_UNITS) {
		enqueue_array *sends =
			&sessions->unfreed_sends.items[sessions->unfreed_sends.count - 1];

		for (; sends->count && used < TURN_UNITS; used++)
			enqueue_free(&sends->items[--sends->count]);
		if (sends->count)
			break;
		array_free(sends);
		sessions->unfreed_sends.count--;
	}
	if (sessions->unfreed_sends.count)
		scheduler_wake(&sessions->broker->scheduler, task);
	return used;
}

static void free_sends(struct broker *broker, enqueue_array sends)
{
	if (sends.count > TURN_UNITS) {
		array_push(&broker->sessions->unfreed_sends, sends);
		scheduler_wake(&broker->scheduler, &broker->sessions->free_sends);
		return;
	}
	array_each(enqueue, &sends)
		enqueue_free(enqueue);
	array_free(&sends);
}

void transaction_free(struct transaction *transaction)
{
	assert(list_empty(&transaction->parked));
	reservation_release(&transaction->reservation, transaction->broker);
	free_sends(transaction->broker, transaction->enqueues);
	array_each(held, &transaction->held)
		delivery_free(*held);
	transaction_leave_session_quota(transaction);
	*quota_of(transaction) -= transaction->bytes;
	transaction->broker->transaction_bytes -= transaction->bytes;
	memory_budget_remove(&transaction->broker->memory, MEMORY_TRANSACTIONS,
			     transaction->entry_bytes);
	link_remove(&transaction->link);
	load_map_free(&transaction->held_load);
	array_free(&transaction->held);
	if (transaction->extension)
		transaction->extension->ops->free(transaction->extension);
	free(transaction->rollback_only);
	free(transaction);
}

bool transaction_has_room(const struct transaction *transaction, size_t bytes,
			  struct status *status)
{
	const struct broker_options *options = &transaction->broker->options;
	size_t max_bytes = options->transaction_bytes;

	if (transaction->enqueues.count + transaction->held.count >= LIMIT_TRANSACTION_STEPS)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The transaction has %d sends and acknowledgements, which is "
				   "the limit; commit more often.",
				   LIMIT_TRANSACTION_STEPS);
	if (*quota_of(transaction) + bytes > max_bytes)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The connection's uncommitted sends would pass %zu bytes; "
				   "commit more often, or raise limits.transaction_bytes.",
				   max_bytes);
	/* Refuse and do not park: the other transactions may be waiting for this one to end. */
	if (bytes && options->memory_bytes &&
	    transaction->broker->transaction_bytes + bytes > options->memory_bytes / 2)
		return status_fail(status, STATUS_TOO_LARGE,
				   "All uncommitted sends together would pass half of "
				   "limits.memory_bytes; commit more often, or raise the limit.");
	return true;
}

static bool has_room_for_entries(const struct transaction *transaction, size_t more_bytes,
				 struct status *status)
{
	const struct broker *broker = transaction->broker;
	size_t used_bytes = broker->transaction_bytes + broker->memory.bytes[MEMORY_TRANSACTIONS];

	return !broker->options.memory_bytes ||
	       used_bytes + more_bytes <= broker->options.memory_bytes / 2 ||
	       status_fail(
		       status, STATUS_TOO_LARGE,
		       "All uncommitted sends together, counted for each queue and subscription "
		       "that they reach, would pass half of limits.memory_bytes; commit more "
		       "often, or raise the limit.");
}

/*
 * The memory that the send in `broker->route` needs until its commit ends, besides its message. A
 * commit that reaches another node's queue is never sliced.
 */
static size_t entry_bytes_of_route(const struct route *route)
{
	size_t target_bytes = PACKED_ENTRY_BYTES;

	array_each(target, &route->targets)
		if (target->queue->destination->remote)
			target_bytes = UNSLICED_COPY_BYTES;
	return SEND_STATE_BYTES + route->targets.count * target_bytes;
}

bool transaction_add(struct transaction *transaction, struct enqueue *enqueue,
		     struct status *status)
{
	size_t bytes = message_footprint_bytes(enqueue->message);
	size_t entry_bytes = entry_bytes_of_route(transaction->broker->route);

	/* A prepared transaction that is being restored is past the limits. */
	if (transaction->quota_session &&
	    !(transaction_has_room(transaction, bytes, status) &&
	      has_room_for_entries(transaction, bytes + entry_bytes, status)))
		return false;
	/* The send may come to be stored, with the ids of its destinations. */
	array_each(id, &enqueue->destination_ids)
		destination_ensure_stored(registry_destination(transaction->broker->registry, *id));
	tx_turns_take(transaction, enqueue->message);
	memory_budget_add(&transaction->broker->memory, MEMORY_TRANSACTIONS, entry_bytes);
	transaction->entry_bytes += entry_bytes;
	reservation_add(&transaction->reservation, transaction->broker, enqueue);
	array_push(&transaction->enqueues, *enqueue);
	*enqueue = (struct enqueue){0};
	transaction->bytes += bytes;
	*quota_of(transaction) += bytes;
	transaction->broker->transaction_bytes += bytes;
	return true;
}

void transaction_hold(struct transaction *transaction, struct delivery *delivery)
{
	delivery_hold(delivery);
	transaction_add_held(transaction, delivery);
}

void transaction_add_held(struct transaction *transaction, struct delivery *delivery)
{
	struct queue *queue;
	const struct entry *entry = delivery_entry(transaction->broker, delivery, &queue);

	if (entry)
		load_map_add(&transaction->held_load, queue->id, load_of(entry));
	memory_budget_add(&transaction->broker->memory, MEMORY_TRANSACTIONS, sizeof(*delivery));
	transaction->entry_bytes += sizeof(*delivery);
	array_push(&transaction->held, delivery);
}

void transaction_set_rollback_only(struct transaction *transaction, const struct status *reason)
{
	if (transaction->rollback_only)
		return;
	transaction->rollback_only = NEW(struct status);
	*transaction->rollback_only = *reason;
}

struct load transaction_load(const void *context, const struct queue *queue)
{
	const struct transaction *transaction = context;
	struct load load = load_map_get(&transaction->reservation.queues, queue->id);

	load_add(&load, load_map_get(&transaction->held_load, queue->id));
	return load;
}

void transaction_rollback(struct transaction *transaction, const char *cause,
			  enum return_to return_to)
{
	id_set replaying = {0}; /* consumers, keyed by pointer */

	if (transaction->extension)
		transaction->extension->ops->roll_back(transaction, cause, return_to);
	flow_control_withdraw(transaction);
	/*
	 * Newest first, so that each delivery goes to the front of its consumer's list without a
	 * search.
	 */
	for (size_t i = transaction->held.count; i-- > 0;) {
		struct delivery *delivery = transaction->held.items[i];
		const struct consumer *consumer = delivery->consumer;

		if (cause)
			delivery_count_failure(transaction->broker, delivery, 0, cause);
		if (return_to == RETURN_TO_CLIENT && consumer && consumer->ack_mode == ACK_RANGES &&
		    i >= transaction->replayed_from)
			id_set_add(&replaying, (uintptr_t)consumer);
		if (id_set_has(&replaying, (uintptr_t)consumer) ||
		    (return_to == RETURN_TO_CLIENT && consumer && cause && delivery->provisional)) {
			delivery_resume(delivery);
			transaction->held.items[i] = NULL;
		}
	}
	array_each(held, &transaction->held) {
		broker_note_progress(transaction->broker, 1);
		if (*held)
			delivery_return(transaction->broker, *held, cause);
	}
	array_free(&transaction->held);
	array_free(&replaying);
	transaction_free(transaction);
}

bool transaction_can_commit(const struct transaction *transaction, struct status *status)
{
	if (transaction->rollback_only) {
		*status = *transaction->rollback_only;
		return false;
	}
	return reservation_check(&transaction->reservation, transaction->broker, status);
}

void transaction_apply_held(struct transaction *transaction, struct delivery *delivery)
{
	if (!delivery->refused) {
		delivery_acknowledge(transaction->broker, delivery);
		return;
	}

	const char *cause = "The consumer refused it.";

	delivery_count_failure(transaction->broker, delivery, 0, cause);
	delivery_return(transaction->broker, delivery, cause);
}

bool transaction_route_send(struct transaction *transaction, struct enqueue *enqueue)
{
	struct broker *broker = transaction->broker;
	struct status unused;

	if (enqueue_is_duplicate(enqueue, broker)) {
		discards_add_send(broker, DISCARD_DUPLICATE, &enqueue->destination_ids);
		return false;
	}
	enqueue_drop_deleted(enqueue, broker);
	return enqueue_route(enqueue, broker, &unused);
}

void transaction_commit(struct transaction *transaction, struct session *session)
{
	struct broker *broker = transaction->broker;

	if (transaction->extension)
		transaction->extension->ops->commit(transaction);
	if (pending_commit_start(transaction, session))
		return;
	array_each(held, &transaction->held) {
		broker_note_progress(broker, 1);
		transaction_apply_held(transaction, *held);
	}
	array_free(&transaction->held);
	array_each(enqueue, &transaction->enqueues) {
		if (!transaction_route_send(transaction, enqueue))
			continue;
		broker->send_budget.used += broker->route->targets.count;
		broker_note_progress(broker, 1 + broker->route->targets.count);
		enqueue_apply(enqueue, broker);
	}
	transaction_free(transaction);
}

void transaction_complete_if_ready(struct transaction *transaction)
{
	const struct tx_extension *extension = transaction->extension;

	if (!transaction->completion.run || !list_empty(&transaction->parked))
		return;
	if (!extension || transaction->rollback_only || extension->ops->prepare(transaction))
		transaction->completion.run(transaction);
}

struct transaction *session_begin(struct session *session, struct request *request)
{
	struct status refusal;
	struct transaction *transaction = transaction_create(session->broker, session, &refusal);

	if (!transaction) {
		session_refuse(session, request, &refusal);
		return NULL;
	}
	list_append(&session->transactions.local, &transaction->link);
	session_answer(session, session_change_count(session), request);
	return transaction;
}

static void commit_local(struct transaction *transaction)
{
	struct tx_completion completion = transaction->completion;
	uint64_t changes_before = session_change_count(completion.session);
	struct status refusal;

	if (transaction_can_commit(transaction, &refusal)) {
		transaction_commit(transaction, completion.session);
		session_answer(completion.session, changes_before, completion.request);
	} else {
		/* The application processed the held messages successfully, so count no failure. */
		transaction_rollback(transaction, NULL, RETURN_TO_CLIENT);
		status_prefix(&refusal, "The transaction was rolled back. ");
		session_refuse(completion.session, completion.request, &refusal);
	}
}

void session_commit(struct session *session, struct transaction *transaction,
		    struct request *request)
{
	assert(transaction->quota_session == session && !transaction->branch);
	transaction->completion =
		(struct tx_completion){.run = commit_local, .session = session, .request = request};
	transaction_complete_if_ready(transaction);
}

void session_rollback(struct session *session, struct transaction *transaction,
		      struct request *request)
{
	uint64_t changes_before = session_change_count(session);

	release_loop_note_rollback(session);
	transaction_rollback(transaction, "The consumer rolled back its transaction.",
			     RETURN_TO_CLIENT);
	session_answer(session, changes_before, request);
}
