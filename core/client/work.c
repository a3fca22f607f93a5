/* Transactions: what local ones and XA share, and the local ones themselves. */
#include "client/client.h"

union transaction_id work_id(const penstock_connection *connection, const struct work *work,
			     struct ow_connection_id *owner)
{
	const XID *xid = &work->xid;

	*owner = connection_id_of(connection);
	if (work->number)
		return (union transaction_id){
			.local = {{.type = OW_LOCAL_TRANSACTION_ID}, work->number, owner}};
	return (union transaction_id){
		.xa = {{.type = OW_XA_TRANSACTION_ID},
		       (int32_t)xid->formatID,
		       {xid->data, (size_t)xid->gtrid_length},
		       {xid->data + xid->gtrid_length, (size_t)xid->bqual_length}}};
}

bool work_is_lost(const penstock_connection *connection, const struct work *work)
{
	return work->doomed || work->generation != connection->generation;
}

penstock_status work_ask(penstock_connection *connection, const struct work *work,
			 enum ow_step step, struct call *call)
{
	struct ow_connection_id owner = connection_id_of(connection);
	union transaction_id id =
		work ? work_id(connection, work, &owner) : (union transaction_id){0};
	struct ow_transaction_info info = {
		{.type = OW_TRANSACTION_INFO}, &owner, work ? &id.base : NULL, (int8_t)step};

	if (call)
		return client_ask(connection, &info.base, client_deadline(connection), call);
	client_post(connection, &info.base);
	return PENSTOCK_OK;
}

struct work *work_add(penstock_session *session)
{
	struct work *work = NEW(struct work);

	work->generation = session->connection->generation;
	list_append(&session->works, &work->link);
	return work;
}

penstock_status work_join(penstock_session *session)
{
	if (session->mode != PENSTOCK_TRANSACTED || session->work)
		return PENSTOCK_OK;
	if (session->is_xa)
		return client_fail(PENSTOCK_ILLEGAL_STATE,
				   "No XA branch is under way; call xa_start() first.");
	session->work = work_add(session);
	session->work->number = ++session->connection->last_number;
	return work_ask(session->connection, session->work, OW_BEGIN, NULL);
}

void work_end(penstock_session *session, struct work *work, bool committed)
{
	if (!committed)
		dispatch_fail_all(session, work);
	list_each(dispatch, &session->taken, struct dispatch, link)
		if (dispatch->work == work)
			dispatch_drop(dispatch);
	if (session->work == work)
		session->work = NULL;
	link_remove(&work->link);
	free(work);
	consumers_reap(session);
}

static penstock_status conclude(penstock_session *session, bool commits)
{
	penstock_connection *connection = session->connection;
	struct work *work = session->work;
	penstock_status status = PENSTOCK_OK;
	struct call call;

	if (!work)
		return PENSTOCK_OK;

	bool lost = work_is_lost(connection, work) || connection->state != STATE_CONNECTED;

	if (work->generation == connection->generation)
		status = work_ask(connection, work,
				  commits && !lost ? OW_COMMIT_ONE_PHASE : OW_ROLLBACK, &call);
	if (commits && lost)
		status = client_fail(
			PENSTOCK_ROLLED_BACK,
			"The connection was lost during the transaction; do the work again.");
	else if (!commits && status == PENSTOCK_IN_DOUBT)
		status = PENSTOCK_OK;

	/* A commit that has timed out may yet succeed, so its messages must not be given back. */
	bool keeps = commits && (!status || status == PENSTOCK_TIMED_OUT);

	work_end(session, work, keeps);
	return status;
}

static penstock_status end_local(penstock_session *session, bool commits)
{
	if (session->mode != PENSTOCK_TRANSACTED || session->is_xa)
		return client_fail(PENSTOCK_ILLEGAL_STATE, "The session has no local transactions; "
							   "create it with PENSTOCK_TRANSACTED.");
	connection_lock(session->connection);
	return connection_unlock(session->connection, conclude(session, commits));
}

penstock_status penstock_commit(penstock_session *session)
{
	return end_local(session, true);
}

penstock_status penstock_rollback(penstock_session *session)
{
	return end_local(session, false);
}
