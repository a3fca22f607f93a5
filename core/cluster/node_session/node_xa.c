#include "cluster/node_session/node_xa.h"

#include "broker/partition/two_phase_commit.h"
#include "cluster/link/tx_key.h"
#include "cluster/node_session/node_reply.h"

void node_xa_enlist(struct node_session *node_session, const struct frame *frame)
{
	struct node_reply *reply = node_reply_create(node_session, frame);
	struct status refusal;
	struct status storage;
	struct xid xid;

	tx_key_to_xid(frame->key, &xid);

	struct transaction *transaction = xa_transaction(node_session->session, xid, &refusal);

	if (transaction && frame->epoch)
		distributed_tx_enlist(transaction, frame->epoch, node_session->session->id,
				      frame->key);
	if (transaction && frame->code)
		transaction_set_rollback_only(transaction, frame_status(frame, &storage));
	if (!reply)
		return;
	/* No transaction and no refusal: the branch has this work already. */
	reply->frame.repeats = !transaction && !refusal.code;
	reply->request.done(&reply->request, transaction || !refusal.code ? NULL : &refusal);
}

/*
 * A second start by the same session means that the client is replaying the branch's work, which
 * the participants must know too. False if this start is not such a rejoin.
 */
static bool notify_participants_of_rejoin(struct node_session *node_session, struct xid xid)
{
	const struct branch *branch = branch_find(node_session->owner->local->broker, xid);

	if (!branch || branch->state != BRANCH_ACTIVE || !distributed_tx_of(branch->transaction) ||
	    !branch_has_member(branch, node_session->session))
		return false;
	array_each(participant, &distributed_tx_of(branch->transaction)->participants)
		peer_send(peers_find(node_session->owner->peers, participant->epoch),
			  &(struct frame){FRAME_REJOIN, .session = participant->session_id,
					  .key = blob_slice(participant->key)});
	return true;
}

void node_xa_command(struct node_session *node_session, const struct frame *frame)
{
	struct node_reply *reply = memory_require(node_reply_create(node_session, frame));
	struct request *request = &reply->request;
	struct session *session = node_session->session;
	struct xid xid;

	tx_key_to_xid(frame->key, &xid);
	/* The participants must have rolled back before the client learns of a rollback. */
	reply->waits = REPLY_WAIT_IF_REFUSED;
	if (frame->type == FRAME_XA_ROLLBACK ||
	    (frame->type == FRAME_XA_START && notify_participants_of_rejoin(node_session, xid)))
		reply->waits |= REPLY_WAIT_FOR_NODES;
	if (frame->type == FRAME_XA_START)
		xa_start(session, xid, request);
	else if (frame->type == FRAME_XA_END)
		xa_end(session, xid, request);
	else if (frame->type == FRAME_XA_PREPARE)
		xa_prepare(session, xid, &reply->read_only, request);
	else if (frame->type == FRAME_XA_COMMIT)
		xa_commit(session, xid, frame->one_phase, request);
	else if (frame->type == FRAME_XA_ROLLBACK)
		xa_rollback(session, xid, request);
	else
		xa_forget(session, xid, request);
}

static void send_xid(void *node_session, struct xid xid)
{
	struct buffer key = {0};

	tx_key_add_xid(&key, xid);
	node_session_send_frame(node_session,
				&(struct frame){FRAME_XID, .key = buffer_slice(&key)});
	buffer_free(&key);
}

void node_xa_collect(struct node_session *node_session, const struct frame *frame)
{
	xa_recover(node_session->session, send_xid, node_session);
	broker_sync(node_session->owner->local->broker, node_reply_request(node_session, frame));
}
