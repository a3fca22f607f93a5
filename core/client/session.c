/*
 * Opens and closes sessions, and acknowledges their messages. Runs under the connection's lock. A
 * session survives a reconnect, but its unacknowledged and prefetched messages do not.
 */
#include "client/client.h"

static struct ow_session_id id_of(const penstock_session *session)
{
	return (struct ow_session_id){.base.type = OW_SESSION_ID,
				      .connection = slice_of(session->connection->id),
				      .value = session->number};
}

void session_announce(const penstock_session *session)
{
	struct ow_session_id id = id_of(session);

	client_send(session->connection,
		    &(struct ow_session_info){{.type = OW_SESSION_INFO}, &id}.base);
	list_each(producer, &session->producers, penstock_producer, link)
		producer_announce(producer);
	list_each(consumer, &session->consumers, penstock_consumer, link)
		consumer_announce(consumer);
}

void session_handle_disconnect(penstock_session *session)
{
	session->lost_unacknowledged |= !list_empty(&session->unacknowledged);
	list_each(dispatch, &session->unacknowledged, struct dispatch, link)
		dispatch_drop(dispatch);
	list_each(consumer, &session->consumers, penstock_consumer, link) {
		consumer_drop_prefetched(consumer);
		consumer->pulling = false;
		consumer->last_seen = OW_SAW_NOTHING;
		if (consumer->browses)
			client_error_set(&consumer->end_reason, PENSTOCK_ROLLED_BACK,
					 "The connection was lost; browse again.");
	}
}

penstock_session *session_create(penstock_connection *connection, penstock_mode mode)
{
	penstock_session *session = NEW(penstock_session);

	session->connection = connection;
	session->number = ++connection->last_number;
	session->mode = mode;
	list_init(&session->producers);
	list_init(&session->consumers);
	list_init(&session->unacknowledged);
	list_init(&session->transactions);
	list_append(&connection->sessions, &session->link);
	session_announce(session);
	return session;
}

penstock_status penstock_session_create(penstock_connection *connection, penstock_mode mode,
					penstock_session **session)
{
	*session = NULL;
	if ((unsigned)mode > PENSTOCK_TRANSACTED)
		return client_fail(PENSTOCK_INVALID, "There is no mode %d.", (int)mode);
	connection_lock(connection);

	penstock_status status = client_await_connected(connection, client_deadline(connection));

	if (!status)
		*session = session_create(connection, mode);
	return connection_unlock(connection, status);
}

bool session_is_own_thread(const penstock_session *session)
{
	return session->has_thread && pthread_equal(session->thread, pthread_self());
}

penstock_status session_dispose(penstock_session *session)
{
	penstock_connection *connection = session->connection;
	struct ow_session_id id = id_of(session);
	penstock_status status = PENSTOCK_OK;
	struct client_call call;

	listener_stop(session);
	/* Closing the consumers, below, returns the transactions' messages to the broker. */
	for (struct client_tx *tx; (tx = list_take(&session->transactions, struct client_tx, link));
	     free(tx)) {
		list_each(dispatch, &session->unacknowledged, struct dispatch, link)
			if (dispatch->tx == tx)
				dispatch_drop(dispatch);
		if (tx->number && tx->generation == connection->generation)
			client_tx_request(connection, tx, OW_ROLLBACK, &call);
	}
	for (penstock_consumer *consumer;
	     (consumer = list_first(&session->consumers, penstock_consumer, link));) {
		penstock_status closed = consumer_dispose(consumer);

		status = status ? status : closed;
	}
	list_each(producer, &session->producers, penstock_producer, link)
		producer_dispose(producer);
	link_remove(&session->link);
	if (connection->state == STATE_CONNECTED)
		client_send(connection, &(struct ow_remove_info){.base.type = OW_REMOVE_INFO,
								 .id = &id.base,
								 .last_seen = OW_SAW_UNKNOWN}
						 .base);
	free(session);
	return status;
}

penstock_status penstock_session_close(penstock_session *session)
{
	if (!session)
		return PENSTOCK_OK;

	penstock_connection *connection = session->connection;

	connection_lock(connection);
	if (session_is_own_thread(session) || session->is_xa)
		return connection_unlock(
			connection,
			client_fail(PENSTOCK_ILLEGAL_STATE, "%s",
				    session->is_xa ? "This session is closed by xa_close()."
						   : "A listener cannot close its own session; do "
						     "that on another thread."));
	return connection_unlock(connection, session_dispose(session));
}

static penstock_status refuse_in_transaction(void)
{
	return client_fail(PENSTOCK_ILLEGAL_STATE,
			   "The session is transacted; commit or roll back.");
}

penstock_status penstock_acknowledge(penstock_session *session, const penstock_message *message)
{
	bool one = session->mode == PENSTOCK_INDIVIDUAL_ACKNOWLEDGE;

	if (session->mode == PENSTOCK_TRANSACTED)
		return refuse_in_transaction();
	if (one && (!message || !message->dispatch_number))
		return client_fail(PENSTOCK_INVALID,
				   "This mode needs the message that was received.");
	if (!one && session->mode != PENSTOCK_CLIENT_ACKNOWLEDGE)
		return PENSTOCK_OK;
	connection_lock(session->connection);

	bool lost = one ? message->generation != session->connection->generation
			: session->lost_unacknowledged;
	penstock_status status =
		dispatch_acknowledge(session, one ? message->dispatch_number : 0, true);

	session->lost_unacknowledged = false;
	if (!status && lost)
		status = client_fail(
			PENSTOCK_ROLLED_BACK,
			"The connection was lost, so what came before that will come again.");
	return connection_unlock(session->connection, status);
}

penstock_status penstock_recover(penstock_session *session)
{
	if (session->mode == PENSTOCK_TRANSACTED)
		return refuse_in_transaction();
	connection_lock(session->connection);
	dispatch_fail_all(session, NULL);
	session->lost_unacknowledged = false;
	return connection_unlock(session->connection, PENSTOCK_OK);
}

penstock_status penstock_unsubscribe(penstock_session *session, const char *subscription)
{
	penstock_connection *connection = session->connection;
	struct ow_connection_id id = connection_id_of(connection);
	struct ow_unsubscribe_info info = {.base.type = OW_REMOVE_SUBSCRIPTION_INFO,
					   .connection = &id,
					   .name = slice_of(subscription),
					   .client_id = slice_of(connection->factory->client_id)};

	if (!info.name.length || !info.client_id.length)
		return client_fail(
			PENSTOCK_INVALID,
			"It needs the subscription's name, and a client id on the factory.");
	connection_lock(connection);
	return connection_unlock(
		connection,
		client_request_idempotent(connection, &info.base, client_deadline(connection)));
}
