#include "cluster/node_session/node_tx.h"

#include "broker/partition/two_phase_commit.h"
#include "cluster/node_session/node_reply.h"

struct node_tx *node_tx_find(const struct node_session *node_session, struct slice key)
{
	return name_map_find(&node_session->txs_by_key, key, struct node_tx);
}

void node_tx_free(struct node_session *node_session, struct node_tx *node_tx)
{
	name_map_remove(&node_session->txs_by_key, &node_tx->named);
	link_remove(&node_tx->link);
	free(node_tx);
}

const struct status *node_tx_missing_status(struct status *status)
{
	status_set(status, STATUS_ROLLED_BACK,
		   "Its transaction has been rolled back, by an operator or with a node or a "
		   "connection; do the work again.");
	return status;
}

void node_tx_abort(struct node_session *node_session, struct node_tx *node_tx, const char *cause,
		   enum return_to return_to)
{
	struct transaction *transaction = node_tx->transaction;
	struct request *prepare_request = transaction->completion.request;
	struct status reason;

	node_tx_free(node_session, node_tx);
	transaction_rollback(transaction, cause, return_to);
	if (prepare_request)
		prepare_request->done(prepare_request, node_tx_missing_status(&reason));
}

bool node_tx_resolve(struct node_session *node_session, const struct frame *frame,
		     struct transaction **transaction)
{
	const struct node_tx *node_tx =
		frame->key.length ? node_tx_find(node_session, frame->key) : NULL;
	struct status refusal;

	*transaction = node_tx ? node_tx->transaction : NULL;
	if (node_tx || !frame->key.length)
		return true;
	/* A refusal that is not sent here is not lost: the commit or the prepare will fail. */
	node_reply_in_order(
		node_session, frame,
		frame->call && !frame->refuse_at_commit ? node_tx_missing_status(&refusal) : NULL);
	return false;
}

void node_tx_begin(struct node_session *node_session, const struct frame *frame)
{
	struct request *request = node_reply_request(node_session, frame);

	if (node_tx_find(node_session, frame->key)) {
		session_answer(node_session->session, session_change_count(node_session->session),
			       request);
		return;
	}

	struct transaction *transaction = session_begin(node_session->session, request);

	if (!transaction)
		return;

	struct node_tx *node_tx = memory_zeroed(1, sizeof(*node_tx) + frame->key.length);

	slice_copy(node_tx->key, frame->key);
	node_tx->named.name = (struct slice){node_tx->key, frame->key.length};
	node_tx->transaction = transaction;
	name_map_put(&node_session->txs_by_key, &node_tx->named);
	list_append(&node_session->txs, &node_tx->link);
}

/*
 * Creates the coordinator's transaction. It holds no work itself, so it is not checked against the
 * session's limit.
 */
static struct transaction *make_distributed_tx(struct node_session *node_session,
					       const struct frame *frame)
{
	struct session *session = node_session->session;
	struct status unused;
	struct transaction *transaction = transaction_create(session->broker, NULL, &unused);

	transaction->quota_session = session;
	session->transactions.count++;
	list_append(&session->transactions.local, &transaction->link);
	for (struct reader epochs = reader_of(frame->ids); reader_has_more(&epochs);)
		distributed_tx_enlist(transaction, reader_varint(&epochs), session->id, frame->key);
	return transaction;
}

void node_tx_commit(struct node_session *node_session, const struct frame *frame)
{
	struct node_tx *node_tx = frame->ids.length ? NULL : node_tx_find(node_session, frame->key);
	struct status storage;
	const struct status *rollback_only = frame_status(frame, &storage);

	if (!node_tx && !frame->ids.length) {
		node_reply_in_order(node_session, frame, node_tx_missing_status(&storage));
		return;
	}

	struct transaction *transaction =
		node_tx ? node_tx->transaction : make_distributed_tx(node_session, frame);

	if (node_tx)
		node_tx_free(node_session, node_tx);
	if (rollback_only)
		transaction_set_rollback_only(transaction, rollback_only);
	session_commit(node_session->session, transaction, node_reply_request(node_session, frame));
}

/*
 * With `return_to` set, the proxy is withdrawing an unused participant, and no failure is counted.
 */
void node_tx_rollback(struct node_session *node_session, const struct frame *frame)
{
	struct node_tx *node_tx = node_tx_find(node_session, frame->key);

	if (node_tx && (frame->return_to || node_tx->transaction->completion.run)) {
		node_tx_abort(node_session, node_tx, NULL, RETURN_TO_QUEUE);
	} else if (node_tx) {
		struct transaction *transaction = node_tx->transaction;

		node_tx_free(node_session, node_tx);
		session_rollback(node_session->session, transaction,
				 node_reply_request(node_session, frame));
		return;
	}
	node_reply_in_order(node_session, frame, NULL);
}
