/*
 * A proxy's work in XA branches. Loop thread.
 *
 * In a cluster, a branch is always a distributed transaction. Its coordinator is the owner of its
 * xid's slot, since any connection to any node may decide it.
 */
#include "cluster/link/tx_key.h"
#include "cluster/proxy/proxy_api.h"
#include "cluster/proxy/proxy_tx.h"

static int route_to_coordinator(const struct proxy_tx *tx)
{
	struct xid xid;

	tx_key_to_xid(proxy_tx_key(tx), &xid);
	return proxy_route_slot(tx->proxy, xid_slot(xid));
}

static void on_awaited_call_finished(struct proxy *proxy, struct proxy_call *call)
{
	struct proxy_tx *tx = call->context;

	tx->pending_calls--;
	if (call->refusal && !tx->refusal)
		tx->refusal = memcpy(NEW(struct status), call->refusal, sizeof(struct status));
	/* The coordinator has not enlisted the participant, so it would never end it. */
	if ((call->refusal || tx->repeats) && call->context_number && !proxy->node_sessions_ended)
		proxy_send_frame(
			proxy, (unsigned)call->context_number - 1,
			&(struct frame){FRAME_ROLLBACK, .key = proxy_tx_key(tx), .return_to = true},
			NULL);
}

static struct proxy_call *create_awaited_call(struct proxy_tx *tx)
{
	struct proxy_call *call = proxy_call_create_unordered(tx->proxy);

	tx->pending_calls++;
	call->context = tx;
	call->on_finish = on_awaited_call_finished;
	return call;
}

static void on_enlisted(struct proxy *proxy, struct proxy_call *call, const struct frame *reply)
{
	(void)proxy;
	((struct proxy_tx *)call->context)->repeats |= reply->repeats;
}

/* First begins the participant, then enlists it, so that no FRAME_ABORT can precede FRAME_BEGIN. */
bool proxy_xa_enlist(struct proxy_tx *tx, unsigned node_index)
{
	struct proxy *proxy = tx->proxy;
	int coordinator = tx->pending_calls ? -1 : route_to_coordinator(tx);

	if (coordinator < 0)
		return false;
	if (tx->enlisted & node_bit(node_index))
		return true;

	struct proxy_call *call = create_awaited_call(tx);

	if (!(tx->participants & node_bit(node_index))) {
		tx->participants |= node_bit(node_index);
		proxy_send_frame(proxy, node_index,
				 &(struct frame){FRAME_BEGIN, .key = proxy_tx_key(tx)}, call);
	} else {
		tx->enlisted |= node_bit(node_index);
		call->on_reply = on_enlisted;
		call->context_number = node_index + 1; /* so that 0 means no participant */
		proxy_send_frame(
			proxy, (unsigned)coordinator,
			&(struct frame){FRAME_XA_ENLIST, .key = proxy_tx_key(tx),
					.epoch = proxy->owner->peers->by_index[node_index]->epoch},
			call);
	}
	proxy_call_mark_sent(proxy, call);
	return false;
}

/* Frees the XA transactions that the protocol looked up but never used. */
static void free_unused_txs(struct proxy *proxy)
{
	list_each(tx, &proxy->txs, struct proxy_tx, link)
		if (tx->is_indexed && !tx->participants && !tx->rollback_only)
			proxy_tx_free(tx);
}

static struct proxy_tx *find_or_create_tx(struct proxy *proxy, struct xid xid)
{
	struct buffer key = {0};

	tx_key_add_xid(&key, xid);

	struct proxy_tx *tx =
		name_map_find(&proxy->txs_by_key, buffer_slice(&key), struct proxy_tx);

	if (tx) {
		buffer_free(&key);
		return tx;
	}
	if (list_empty(&proxy->backlog))
		free_unused_txs(proxy);
	tx = proxy_tx_create(proxy, &key);
	tx->is_xa = tx->is_indexed = true;
	name_map_put(&proxy->txs_by_key, &tx->named);
	return tx;
}

/* Only the coordinator knows the branch, so a refusal shows only after work has been sent. */
struct transaction *proxy_xa_transaction(struct session *session, struct xid xid,
					 struct status *status)
{
	struct proxy *proxy = proxy_of(session);
	struct proxy_tx *tx = find_or_create_tx(proxy, xid);

	if (tx->refusal)
		*status = *tx->refusal;
	else if (tx->repeats)
		status->code = STATUS_OK;
	else if (tx->participants || transaction_check_count(proxy->tx_count - 1, status))
		return (struct transaction *)tx;
	return NULL;
}

/* All work must have reached the participants before the coordinator can prepare them. */
static bool attempt_xa_command(struct proxy *proxy, struct proxy_op *op)
{
	struct proxy_tx *tx = op->tx;
	struct frame rollback_only = {FRAME_XA_ENLIST, .key = proxy_tx_key(tx)};

	if (tx->pending_calls || proxy->blocking_calls)
		return false;
	if (tx->participants && !tx->is_flushed) {
		struct proxy_call *call = create_awaited_call(tx);

		tx->is_flushed = true;
		proxy_tx_send_to_participants(tx, (struct frame){.type = FRAME_SYNC}, call);
		proxy_call_mark_sent(proxy, call);
		return false;
	}

	int coordinator = route_to_coordinator(tx);

	if (coordinator < 0)
		return false;
	frame_set_status(&rollback_only, tx->rollback_only);
	if (tx->rollback_only)
		proxy_send_frame(proxy, (unsigned)coordinator, &rollback_only, NULL);
	op->frame.key = proxy_tx_key(tx);
	proxy_send_frame(proxy, (unsigned)coordinator, &op->frame, op->call);
	/* A reconnected client repeats its prepare and commit without waiting in between. */
	if (op->frame.type == FRAME_XA_PREPARE || op->frame.type == FRAME_XA_COMMIT)
		proxy_call_set_blocking(proxy, op->call);
	proxy_tx_free(tx);
	return true;
}

/* Any XA command ends the session's proxy_tx for that branch. Further work creates another. */
static struct proxy_call *submit_xa_command(struct session *session, struct xid xid,
					    struct frame frame, struct request *request)
{
	struct proxy *proxy = proxy_of(session);
	struct proxy_op op = {.attempt = attempt_xa_command,
			      .call = proxy_call_create(proxy, request),
			      .frame = frame,
			      .tx = find_or_create_tx(proxy, xid)};

	proxy_tx_unindex(op.tx);
	pipeline_submit(proxy, &op);
	return op.call;
}

void proxy_xa_start(struct session *session, struct xid xid, struct request *request)
{
	submit_xa_command(session, xid, (struct frame){.type = FRAME_XA_START}, request);
}

void proxy_xa_end(struct session *session, struct xid xid, struct request *request)
{
	submit_xa_command(session, xid, (struct frame){.type = FRAME_XA_END}, request);
}

static void on_prepared(struct proxy *proxy, struct proxy_call *call, const struct frame *reply)
{
	(void)proxy;
	if (!list_empty(&call->requester))
		*(bool *)call->context |= reply->read_only;
}

void proxy_xa_prepare(struct session *session, struct xid xid, bool *read_only,
		      struct request *request)
{
	struct proxy_call *call =
		submit_xa_command(session, xid, (struct frame){.type = FRAME_XA_PREPARE}, request);

	*read_only = false;
	call->on_reply = on_prepared;
	call->context = read_only;
}

void proxy_xa_commit(struct session *session, struct xid xid, bool one_phase,
		     struct request *request)
{
	submit_xa_command(session, xid, (struct frame){FRAME_XA_COMMIT, .one_phase = one_phase},
			  request);
}

void proxy_xa_rollback(struct session *session, struct xid xid, struct request *request)
{
	submit_xa_command(session, xid, (struct frame){.type = FRAME_XA_ROLLBACK}, request);
}

void proxy_xa_forget(struct session *session, struct xid xid, struct request *request)
{
	submit_xa_command(session, xid, (struct frame){.type = FRAME_XA_FORGET}, request);
}

/* Waits until every slot has a route, since the branches of an unserved slot would be missed. */
static bool attempt_collect(struct proxy *proxy, struct proxy_op *op)
{
	for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
		if (proxy->blocking_calls || proxy_route_slot(proxy, slot) < 0)
			return false;
	proxy->recovered_xids.length = 0;
	proxy_call_set_blocking(proxy, op->call);
	peers_each(peer, proxy->owner->peers)
		proxy_send_frame(proxy, peer->node_index, &op->frame, op->call);
	return true;
}

void proxy_xa_collect(struct broker *broker, struct session *session, struct request *request)
{
	struct proxy *proxy = proxy_of(session);

	(void)broker;
	pipeline_submit(proxy, &(struct proxy_op){.attempt = attempt_collect,
						  .call = proxy_call_create(proxy, request),
						  .frame.type = FRAME_XA_COLLECT});
}

void proxy_xa_recover(struct broker *broker, struct session *session,
		      void (*visit)(void *context, struct xid xid), void *context)
{
	struct reader keys =
		reader_of(session ? buffer_slice(&proxy_of(session)->recovered_xids) : SLICE(""));
	struct xid xid;

	(void)broker;
	while (reader_has_more(&keys) && tx_key_to_xid(reader_sized(&keys), &xid))
		visit(context, xid);
}
