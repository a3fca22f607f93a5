/* A leg's transactions, and its calls on the XA branches whose home this node is. */
#include "cluster/node_session/node_session.h"

struct stake *stake_find(const struct leg *leg, struct slice key)
{
	return name_map_find(&leg->stakes_by_key, key, struct stake);
}

void stake_free(struct leg *leg, struct stake *stake)
{
	name_map_remove(&leg->stakes_by_key, &stake->named);
	link_remove(&stake->link);
	free(stake);
}

const struct status *stake_missing(struct status *status)
{
	status_set(status, STATUS_ROLLED_BACK,
		   "Its transaction has been rolled back, by an operator or with a node or a "
		   "connection; do the work again.");
	return status;
}

void stake_roll_back(struct leg *leg, struct stake *stake, const char *cause,
		     enum return_to return_to)
{
	struct transaction *transaction = stake->transaction;
	struct request *sealer = transaction->completion.request;
	struct status reason;

	stake_free(leg, stake);
	transaction_rollback(transaction, cause, return_to);
	if (sealer)
		sealer->done(sealer, stake_missing(&reason));
}

bool leg_find_transaction(struct leg *leg, const struct frame *frame,
			  struct transaction **transaction)
{
	const struct stake *stake = frame->key.length ? stake_find(leg, frame->key) : NULL;
	struct status refusal;

	*transaction = stake ? stake->transaction : NULL;
	if (stake || !frame->key.length)
		return true;
	/* The commit or the prepare will find it missing too. */
	leg_answer(leg, frame,
		   frame->call && !frame->refuse_at_commit ? stake_missing(&refusal) : NULL);
	return false;
}

void leg_begin(struct leg *leg, const struct frame *frame)
{
	struct request *request = reply_request(reply_to(leg, frame));

	if (stake_find(leg, frame->key)) {
		session_answer(leg->session, session_change_count(leg->session), request);
		return;
	}

	struct transaction *transaction = session_begin(leg->session, request);

	if (!transaction)
		return;

	struct stake *stake = memory_zeroed(1, sizeof(*stake) + frame->key.length);

	slice_copy(stake->key, frame->key);
	stake->named.name = (struct slice){stake->key, frame->key.length};
	stake->transaction = transaction;
	name_map_put(&leg->stakes_by_key, &stake->named);
	list_append(&leg->stakes, &stake->link);
}

/* The pact's own transaction holds nothing, so it counts against no limit. */
static struct transaction *make_distributed_tx(struct leg *leg, const struct frame *frame)
{
	struct session *session = leg->session;
	struct status unused;
	struct transaction *transaction = transaction_create(session->broker, NULL, &unused);

	transaction->quota_session = session;
	session->transactions.count++;
	list_append(&session->transactions.local, &transaction->link);
	for (struct reader epochs = reader_of(frame->ids); reader_has_more(&epochs);)
		distributed_tx_enlist(transaction, reader_varint(&epochs), session->id, frame->key);
	return transaction;
}

void leg_commit(struct leg *leg, const struct frame *frame)
{
	struct stake *stake = frame->ids.length ? NULL : stake_find(leg, frame->key);
	struct status room;
	const struct status *doom = frame_status(frame, &room);

	if (!stake && !frame->ids.length) {
		leg_answer(leg, frame, stake_missing(&room));
		return;
	}

	struct transaction *transaction =
		stake ? stake->transaction : make_distributed_tx(leg, frame);

	if (stake)
		stake_free(leg, stake);
	if (doom)
		transaction_set_rollback_only(transaction, doom);
	session_commit(leg->session, transaction, reply_request(reply_to(leg, frame)));
}

/* With `way` it is only taken back, and nothing is to blame. */
void leg_rollback(struct leg *leg, const struct frame *frame)
{
	struct stake *stake = stake_find(leg, frame->key);

	if (stake && (frame->return_to || stake->transaction->completion.run)) {
		stake_roll_back(leg, stake, NULL, RETURN_TO_QUEUE);
	} else if (stake) {
		struct transaction *transaction = stake->transaction;

		stake_free(leg, stake);
		session_rollback(leg->session, transaction, reply_request(reply_to(leg, frame)));
		return;
	}
	leg_answer(leg, frame, NULL);
}

void leg_xa_enlist(struct leg *leg, const struct frame *frame)
{
	struct reply *reply = reply_to(leg, frame);
	struct status refusal;
	struct status room;
	struct xid xid;

	key_is_xid(frame->key, &xid);

	struct transaction *transaction = xa_transaction(leg->session, xid, &refusal);

	if (transaction && frame->epoch)
		distributed_tx_enlist(transaction, frame->epoch, leg->session->id, frame->key);
	if (transaction && frame->code)
		transaction_set_rollback_only(transaction, frame_status(frame, &room));
	if (!reply)
		return;
	reply->answer.repeats = !transaction && !refusal.code;
	reply->request.done(&reply->request, transaction || !refusal.code ? NULL : &refusal);
}

/* Passes on what xa_start() makes of a second start. True if there was anyone to tell. */
static bool tell_of_rejoin(struct leg *leg, struct xid xid)
{
	const struct branch *branch = branch_find(leg->cluster->broker, xid);

	if (!branch || branch->state != BRANCH_ACTIVE || !distributed_tx_of(branch->transaction) ||
	    !branch_has_member(branch, leg->session))
		return false;
	array_each(part, &distributed_tx_of(branch->transaction)->participants)
		peer_send(peer_of_epoch(leg->cluster, part->epoch),
			  &(struct frame){FRAME_REJOIN, part->session_id,
					  .key = blob_slice(part->key)});
	return true;
}

void leg_xa_step(struct leg *leg, const struct frame *frame)
{
	struct reply *reply = memory_require(reply_to(leg, frame));
	struct request *request = &reply->request;
	struct session *session = leg->session;
	struct xid xid;

	key_is_xid(frame->key, &xid);
	reply->waits = WAIT_IF_REFUSED;
	if (frame->type == FRAME_XA_ROLLBACK ||
	    (frame->type == FRAME_XA_START && tell_of_rejoin(leg, xid)))
		reply->waits |= WAIT_FOR_NODES;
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

static void send_xid(void *leg, struct xid xid)
{
	struct buffer key = {0};

	key_add_xid(&key, xid);
	leg_send(leg, &(struct frame){FRAME_XID, .key = buffer_slice(&key)});
	buffer_free(&key);
}

void leg_xa_collect(struct leg *leg, const struct frame *frame)
{
	xa_recover(leg->session, send_xid, leg);
	broker_sync(leg->cluster->broker, reply_request(reply_to(leg, frame)));
}
