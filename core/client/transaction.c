/*
 * Local transactions, and the code that they share with XA. Runs under the connection's lock. A
 * transaction that was begun on a lost socket can only roll back.
 */
#include "client/client.h"

union transaction_id client_tx_id(const penstock_connection *connection, const struct client_tx *tx,
				  struct ow_connection_id *owner)
{
	const XID *xid = &tx->xid;

	*owner = connection_id_of(connection);
	if (tx->number)
		return (union transaction_id){.local = {.base.type = OW_LOCAL_TRANSACTION_ID,
							.value = tx->number,
							.connection = owner}};
	return (union transaction_id){
		.xa = {.base.type = OW_XA_TRANSACTION_ID,
		       .format = (int32_t)xid->formatID,
		       .global = {xid->data, (size_t)xid->gtrid_length},
		       .branch = {xid->data + xid->gtrid_length, (size_t)xid->bqual_length}}};
}

bool client_tx_must_roll_back(const penstock_connection *connection, const struct client_tx *tx)
{
	return tx->rollback_only || tx->generation != connection->generation;
}

penstock_status client_tx_request(penstock_connection *connection, const struct client_tx *tx,
				  enum ow_step step, struct client_call *call)
{
	struct ow_connection_id owner = connection_id_of(connection);
	union transaction_id id =
		tx ? client_tx_id(connection, tx, &owner) : (union transaction_id){0};
	struct ow_transaction_info info = {.base.type = OW_TRANSACTION_INFO,
					   .connection = &owner,
					   .id = tx ? &id.base : NULL,
					   .step = (int8_t)step};

	if (call)
		return client_request(connection, &info.base, client_deadline(connection), call);
	client_send(connection, &info.base);
	return PENSTOCK_OK;
}

struct client_tx *client_tx_create(penstock_session *session)
{
	struct client_tx *tx = NEW(struct client_tx);

	tx->generation = session->connection->generation;
	list_append(&session->transactions, &tx->link);
	return tx;
}

penstock_status client_tx_ensure(penstock_session *session)
{
	if (session->mode != PENSTOCK_TRANSACTED || session->tx)
		return PENSTOCK_OK;
	if (session->is_xa)
		return client_fail(PENSTOCK_ILLEGAL_STATE,
				   "No XA branch is under way; call xa_start() first.");
	session->tx = client_tx_create(session);
	session->tx->number = ++session->connection->last_number;
	return client_tx_request(session->connection, session->tx, OW_BEGIN, NULL);
}

void client_tx_end(penstock_session *session, struct client_tx *tx, bool committed)
{
	if (!committed)
		dispatch_fail_all(session, tx);
	list_each(dispatch, &session->unacknowledged, struct dispatch, link)
		if (dispatch->tx == tx)
			dispatch_drop(dispatch);
	if (session->tx == tx)
		session->tx = NULL;
	link_remove(&tx->link);
	free(tx);
	consumers_reap(session);
}

static penstock_status conclude(penstock_session *session, bool commits)
{
	penstock_connection *connection = session->connection;
	struct client_tx *tx = session->tx;
	penstock_status status = PENSTOCK_OK;
	struct client_call call;

	if (!tx)
		return PENSTOCK_OK;

	bool lost =
		client_tx_must_roll_back(connection, tx) || connection->state != STATE_CONNECTED;

	if (tx->generation == connection->generation)
		status = client_tx_request(connection, tx,
					   commits && !lost ? OW_COMMIT_ONE_PHASE : OW_ROLLBACK,
					   &call);
	if (commits && lost)
		status = client_fail(
			PENSTOCK_ROLLED_BACK,
			"The connection was lost during the transaction; do the work again.");
	else if (!commits && status == PENSTOCK_IN_DOUBT)
		status = PENSTOCK_OK;

	/* A commit that has timed out may yet succeed, so its messages must not be redelivered. */
	bool keeps = commits && (!status || status == PENSTOCK_TIMED_OUT);

	client_tx_end(session, tx, keeps);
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
