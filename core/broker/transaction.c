#include "broker/transaction.h"

#include "broker/redelivery.h"

struct transaction *session_begin(struct session *session, struct request *request)
{
	struct status refusal;

	if (session->transaction_count >= LIMIT_CONNECTION_TRANSACTIONS) {
		status_set(&refusal, STATUS_TOO_LARGE,
			   "The connection has %d open transactions, which is the limit; end one.",
			   LIMIT_CONNECTION_TRANSACTIONS);
		session_refuse(session, request, &refusal);
		return NULL;
	}
	struct transaction *transaction = NEW(struct transaction);

	transaction->session = session;
	list_init(&transaction->sends);
	list_append(&session->transactions, &transaction->link);
	session->transaction_count++;
	session_answer(session, session_step(session), request);
	return transaction;
}

static void transaction_free(struct transaction *transaction)
{
	list_each(send, &transaction->sends, struct send, in_line)
		send_free(send);
	transaction->session->transaction_count--;
	transaction->session->transaction_bytes -= transaction->bytes;
	link_remove(&transaction->link);
	array_free(&transaction->held);
	free(transaction->doom);
	free(transaction);
}

bool transaction_has_room(const struct transaction *transaction, size_t bytes,
			  struct status *status)
{
	size_t max_bytes = transaction->session->broker->options.transaction_bytes;

	if (transaction->steps >= LIMIT_TRANSACTION_STEPS)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The transaction has %d sends and acknowledgements, which is "
				   "the limit; commit more often.",
				   LIMIT_TRANSACTION_STEPS);
	if (transaction->session->transaction_bytes + bytes > max_bytes)
		return status_fail(status, STATUS_TOO_LARGE,
				   "The connection's uncommitted sends would pass %zu bytes; "
				   "commit more often, or raise limits.transaction_bytes.",
				   max_bytes);
	return true;
}

bool transaction_add_send(struct transaction *transaction, struct send *send, struct status *status)
{
	size_t bytes = message_footprint_bytes(send->posting.message);

	if (!transaction_has_room(transaction, bytes, status))
		return false;
	posting_reserve(&send->posting, transaction->session->broker);
	list_append(&transaction->sends, &send->in_line);
	transaction->steps++;
	transaction->bytes += bytes;
	transaction->session->transaction_bytes += bytes;
	return true;
}

void transaction_hold(struct transaction *transaction, struct held_delivery held)
{
	array_push(&transaction->held, held);
	transaction->steps++;
}

void transaction_doom(struct transaction *transaction, const struct status *reason)
{
	if (transaction->doom)
		return;
	transaction->doom = NEW(struct status);
	*transaction->doom = *reason;
}

struct load transaction_load(const void *context, const struct queue *queue)
{
	const struct transaction *transaction = context;
	struct load load = {0};

	list_each(send, &transaction->sends, struct send, in_line) {
		array_each(id, &send->posting.reserved_queue_ids)
			if (*id == queue->id)
				load_add(&load,
					 (struct load){1, send->posting.message->body.length});
	}
	array_each(held, &transaction->held)
		if (held->entry.queue_id == queue->id)
			load_add(&load,
				 load_of(entry_index_at(&queue->index, held->entry.position)));
	return load;
}

void transaction_rollback(struct transaction *transaction, const char *cause)
{
	send_withdraw(transaction);
	array_each(held, &transaction->held)
		delivery_give_back(transaction->session->broker, held->entry,
				   (struct failure){cause, held->redelivery_delay_ms});
	transaction_free(transaction);
}

static bool can_commit(const struct transaction *transaction, struct status *status)
{
	if (transaction->doom) {
		*status = *transaction->doom;
		return false;
	}
	list_each(send, &transaction->sends, struct send, in_line)
		if (!posting_route(&send->posting, transaction->session->broker, status))
			return false;
	return true;
}

static void apply(const struct transaction *transaction)
{
	struct broker *broker = transaction->session->broker;
	struct status unused;

	array_each(held, &transaction->held) {
		if (held->failed)
			delivery_give_back(broker, held->entry,
					   (struct failure){"The consumer refused it.",
							    held->redelivery_delay_ms});
		else
			delivery_acknowledge(broker, held->entry);
	}
	list_each(send, &transaction->sends, struct send, in_line) {
		posting_route(&send->posting, broker, &unused);
		posting_apply(&send->posting, broker);
	}
}

void transaction_commit_if_ready(struct transaction *transaction)
{
	struct session *session = transaction->session;
	struct request *request = transaction->commit_request;
	uint64_t step = session_step(session);
	struct status refusal;

	if (!transaction->committing || transaction->parked)
		return;
	if (can_commit(transaction, &refusal)) {
		apply(transaction);
		transaction_free(transaction);
		session_answer(session, step, request);
	} else {
		/* The application finished with what it held, so none of that is to blame. */
		transaction_rollback(transaction, NULL);
		status_prefix(&refusal, "The transaction was rolled back. ");
		session_refuse(session, request, &refusal);
	}
}

void session_commit(struct session *session, struct transaction *transaction,
		    struct request *request)
{
	assert(transaction->session == session);
	transaction->committing = true;
	transaction->commit_request = request;
	transaction_commit_if_ready(transaction);
}

void session_rollback(struct session *session, struct transaction *transaction,
		      struct request *request)
{
	uint64_t step = session_step(session);

	transaction_rollback(transaction, "The consumer rolled back its transaction.");
	session_answer(session, step, request);
}
