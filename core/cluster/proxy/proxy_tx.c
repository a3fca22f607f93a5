#include "cluster/proxy/proxy_tx.h"

#include "base/fields.h"
#include "cluster/link/tx_key.h"
#include "cluster/proxy/proxy_api.h"

struct proxy_tx *proxy_tx_create(struct proxy *proxy, struct buffer *key)
{
	struct proxy_tx *tx = memory_zeroed(1, sizeof(*tx) + key->length);

	slice_copy(tx->key, buffer_slice(key));
	tx->named.name = (struct slice){tx->key, key->length};
	tx->proxy = proxy;
	list_append(&proxy->txs, &tx->link);
	proxy->tx_count++;
	buffer_free(key);
	return tx;
}

struct proxy_tx *proxy_tx_create_local(struct proxy *proxy)
{
	struct buffer key = {0};

	tx_key_add_number(&key, ++proxy->last_number);
	return proxy_tx_create(proxy, &key);
}

void proxy_tx_unindex(struct proxy_tx *tx)
{
	if (tx->is_indexed)
		name_map_remove(&tx->proxy->txs_by_key, &tx->named);
	tx->is_indexed = false;
}

void proxy_tx_free(struct proxy_tx *tx)
{
	proxy_tx_unindex(tx);
	tx->proxy->tx_count--;
	link_remove(&tx->link);
	free(tx->rollback_only);
	free(tx->refusal);
	free(tx);
}

void proxy_txs_free(struct proxy *proxy)
{
	list_each(tx, &proxy->txs, struct proxy_tx, link)
		proxy_tx_free(tx);
	buffer_free(&proxy->recovered_xids);
}

bool proxy_txs_use_node(const struct proxy *proxy, unsigned node_index)
{
	list_each(tx, &proxy->txs, struct proxy_tx, link)
		if (tx->participants & node_bit(node_index))
			return true;
	return false;
}

void proxy_tx_send_to_participants(struct proxy_tx *tx, struct frame frame, struct proxy_call *call)
{
	frame.key = proxy_tx_key(tx);
	for (unsigned node_index = 0; node_index < MAX_NODES; node_index++) {
		if (!(tx->participants & node_bit(node_index)))
			continue;
		proxy_send_frame(tx->proxy, node_index, &frame, call);
		tx->proxy->nodes[node_index].needs_sync |= !call;
	}
}

bool proxy_tx_ensure_participant(struct proxy_tx *tx, unsigned node_index)
{
	if (tx && tx->is_xa)
		return (tx->enlisted & node_bit(node_index) && !tx->pending_calls) ||
		       proxy_xa_enlist(tx, node_index);
	if (tx && !(tx->participants & node_bit(node_index))) {
		tx->participants |= node_bit(node_index);
		proxy_send_frame(tx->proxy, node_index,
				 &(struct frame){FRAME_BEGIN, .key = proxy_tx_key(tx)}, NULL);
	}
	return true;
}

bool proxy_tx_skips_op(struct proxy *proxy, const struct proxy_op *op)
{
	struct proxy_tx *tx = op->tx;

	if (!tx || tx->pending_calls || (!tx->refusal && !tx->repeats))
		return false;
	if (tx->refusal)
		proxy_tx_set_rollback_only(tx, tx->refusal);
	if (tx->refusal && op->call && !op->frame.refuse_at_commit)
		proxy_call_refuse(proxy, op->call, tx->refusal);
	return true;
}

void proxy_tx_set_rollback_only(struct proxy_tx *tx, const struct status *reason)
{
	if (!tx->rollback_only)
		tx->rollback_only = memcpy(NEW(struct status), reason, sizeof(*reason));
}

static bool attempt_rollback_only(struct proxy *proxy, struct proxy_op *op)
{
	struct status storage;

	(void)proxy;
	proxy_tx_set_rollback_only(op->tx, frame_status(&op->frame, &storage));
	return true;
}

void proxy_set_rollback_only(struct transaction *transaction, const struct status *reason)
{
	struct proxy_op op = {.attempt = attempt_rollback_only, .tx = proxy_tx_of(transaction)};

	frame_set_status(&op.frame, reason);
	pipeline_submit(op.tx->proxy, &op);
}

struct transaction *proxy_begin(struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct proxy_call *call = proxy_call_if_requested(proxy, request);
	struct status refusal;
	bool allowed = transaction_check_count(proxy->tx_count, &refusal);

	if (!allowed)
		proxy_call_refuse(proxy, call, &refusal);
	if (call)
		pipeline_submit(proxy, &(struct proxy_op){.attempt = pipeline_no_op, .call = call});
	return allowed ? (struct transaction *)proxy_tx_create_local(proxy) : NULL;
}

void proxy_tx_commit(struct proxy_tx *tx, struct proxy_call *call)
{
	struct proxy *proxy = tx->proxy;
	unsigned own_index = local_node_index(proxy->owner->local);
	struct frame frame = {FRAME_COMMIT, .key = proxy_tx_key(tx)};
	struct buffer epochs = {0};

	frame_set_status(&frame, tx->rollback_only);
	/* An empty transaction still needs one node session to refuse its commit. */
	if (!tx->participants && tx->rollback_only)
		proxy_tx_ensure_participant(tx, own_index);
	if (tx->rollback_only || __builtin_popcount(tx->participants) <= 1) {
		proxy_tx_send_to_participants(tx, frame, call);
	} else {
		peers_each(peer, proxy->owner->peers)
			if (tx->participants & node_bit(peer->node_index))
				fields_add_varint(&epochs, peer->epoch);
		frame.ids = buffer_slice(&epochs);
		proxy_call_set_blocking(proxy, call);
		proxy_send_frame(proxy, own_index, &frame, call);
	}
	buffer_free(&epochs);
	proxy_tx_free(tx);
}

static bool attempt_commit(struct proxy *proxy, struct proxy_op *op)
{
	if (proxy->blocking_calls)
		return false;
	proxy_tx_commit(op->tx, op->call);
	return true;
}

void proxy_commit(struct session *session, struct transaction *transaction, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_commit,
						  .call = proxy_call_create(proxy, request),
						  .tx = proxy_tx_of(transaction)});
}

static bool attempt_rollback(struct proxy *proxy, struct proxy_op *op)
{
	(void)proxy;
	proxy_tx_send_to_participants(op->tx, (struct frame){.type = FRAME_ROLLBACK}, op->call);
	proxy_tx_free(op->tx);
	return true;
}

void proxy_rollback(struct session *session, struct transaction *transaction,
		    struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_rollback,
						  .call = proxy_call_if_requested(proxy, request),
						  .tx = proxy_tx_of(transaction)});
}
