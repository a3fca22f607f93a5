#include "broker/session/transaction.h"

#include "broker/session/flow_control.h"
#include "broker/session/release_loop.h"
#include "broker/session/tx_turns.h"

enum {
	/* For each queue that a send reaches: its reservation, its entry, and the change to store.
	 */
	TARGET_BYTES = sizeof(uint64_t) + sizeof(struct entry) + sizeof(struct change)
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

void transaction_free(struct transaction *transaction)
{
	assert(list_empty(&transaction->parked));
	array_each(enqueue, &transaction->enqueues) {
		broker_note_progress(transaction->broker, 1 + enqueue->reserved_queue_ids.count);
		enqueue_free(enqueue, transaction->broker);
	}
	array_each(held, &transaction->held)
		delivery_free(*held);
	transaction_leave_session_quota(transaction);
	*quota_of(transaction) -= transaction->bytes;
	transaction->broker->transaction_bytes -= transaction->bytes;
	memory_budget_remove(&transaction->broker->memory, MEMORY_TRANSACTIONS,
			     transaction->entry_bytes);
	link_remove(&transaction->link);
	array_free(&transaction->enqueues);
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

bool transaction_add(struct transaction *transaction, struct enqueue *enqueue,
		     struct status *status)
{
	size_t bytes = message_footprint_bytes(enqueue->message);
	size_t entry_bytes = transaction->broker->route->targets.count * TARGET_BYTES;

	/* A prepared transaction that is being restored is past the limits. */
	if (transaction->quota_session &&
	    !(transaction_has_room(transaction, bytes, status) &&
	      has_room_for_entries(transaction, bytes + entry_bytes, status)))
		return false;
	tx_turns_take(transaction, enqueue->message);
	memory_budget_add(&transaction->broker->memory, MEMORY_TRANSACTIONS, entry_bytes);
	transaction->entry_bytes += entry_bytes;
	enqueue_reserve(enqueue, transaction->broker);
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
	array_push(&transaction->held, delivery);
}

void transaction_set_rollback_only(struct transaction *transaction, const struct status *reason)
{
	if (transaction->rollback_only)
		return;
	transaction->rollback_only = NEW(struct status);
	*transaction->rollback_only = *reason;
}

void transaction_visit_load(const struct transaction *transaction,
			    void (*visit)(void *context, uint64_t queue_id, struct load load),
			    void *context)
{
	array_each(enqueue, &transaction->enqueues) {
		array_each(id, &enqueue->reserved_queue_ids)
			visit(context, *id,
			      (struct load){.messages = 1, .bytes = enqueue->message->body.length});
	}
	array_each(held, &transaction->held) {
		const struct queue *queue =
			registry_queue(transaction->broker->registry, (*held)->entry.queue_id);

		if (queue)
			visit(context, queue->id,
			      load_of(entry_index_at(&queue->index, (*held)->entry.position)));
	}
}

struct queue_load_sum {
	uint64_t queue_id;
	struct load load;
};

static void add_to_sum(void *context, uint64_t queue_id, struct load load)
{
	struct queue_load_sum *sum = context;

	if (queue_id == sum->queue_id)
		load_add(&sum->load, load);
}

struct load transaction_load(const void *context, const struct queue *queue)
{
	struct queue_load_sum sum = {.queue_id = queue->id};

	transaction_visit_load(context, add_to_sum, &sum);
	return sum.load;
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
			delivery_count_failure(transaction->broker, delivery, 0);
		if (return_to == RETURN_TO_CLIENT && consumer && consumer->ack_mode == ACK_RANGES &&
		    i >= transaction->replayed_from)
			id_set_add(&replaying, (uintptr_t)consumer);
		if (id_set_has(&replaying, (uintptr_t)consumer)) {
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
	array_each(enqueue, &transaction->enqueues) {
		if (!enqueue_route(enqueue, transaction->broker, status))
			return false;
		broker_note_progress(transaction->broker,
				     1 + transaction->broker->route->targets.count);
	}
	return true;
}

void transaction_commit(struct transaction *transaction)
{
	struct broker *broker = transaction->broker;
	struct status unused;

	if (transaction->extension)
		transaction->extension->ops->commit(transaction);
	array_each(held, &transaction->held) {
		broker_note_progress(broker, 1);
		if (!(*held)->refused) {
			delivery_acknowledge(broker, *held);
			continue;
		}
		delivery_count_failure(broker, *held, 0);
		delivery_return(broker, *held, "The consumer refused it.");
	}
	array_free(&transaction->held);
	array_each(enqueue, &transaction->enqueues) {
		if (enqueue_is_duplicate(enqueue, broker)) {
			discards_add_send(broker, DISCARD_DUPLICATE, &enqueue->destination_ids);
			continue;
		}
		enqueue_drop_deleted(enqueue, broker);
		enqueue_route(enqueue, broker, &unused);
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
		transaction_commit(transaction);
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
