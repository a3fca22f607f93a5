/*
 * A session's listener thread, which calls its consumers' listeners one at a time. The connection's
 * lock is released while a listener runs.
 */
#include "client/client.h"

/* The chosen consumer moves to the end of the list, so that none starves the others. */
static penstock_consumer *next_with_message(penstock_session *session)
{
	if (!session->connection->started || session->connection->state != STATE_CONNECTED)
		return NULL;
	list_each(consumer, &session->consumers, penstock_consumer, link) {
		if (consumer->listener && consumer->prefetched_count) {
			list_move_last(&session->consumers, &consumer->link);
			return consumer;
		}
	}
	return NULL;
}

static void serve(penstock_consumer *consumer)
{
	penstock_connection *connection = consumer->session->connection;
	penstock_listener *listener = consumer->listener;
	void *context = consumer->context;
	penstock_message *message;
	penstock_status status = dispatch_take(consumer, &message);
	struct client_error failure;

	if (status && status != PENSTOCK_NO_MESSAGE) {
		client_error_set(&failure, status, "%s", penstock_error());
		incoming_report_error(connection, &failure);
	}
	if (status)
		return;
	connection_unlock(connection, PENSTOCK_OK);

	bool succeeded = listener(message, context);

	connection_lock(connection);
	dispatch_finish(consumer, message, succeeded);
	penstock_message_free(message);
}

static void *run(void *context)
{
	penstock_session *session = context;
	penstock_connection *connection = session->connection;

	connection_lock(connection);
	while (!session->closing) {
		session->listening = session->pause_count ? NULL : next_with_message(session);
		if (!session->listening) {
			connection_wait(connection, NO_DEADLINE);
			continue;
		}
		serve(session->listening);
		session->listening = NULL;
		pthread_cond_broadcast(&connection->changed);
	}
	connection_unlock(connection, PENSTOCK_OK);
	return NULL;
}

penstock_status penstock_consumer_listen(penstock_consumer *consumer, penstock_listener *listener,
					 void *context)
{
	penstock_session *session = consumer->session;
	penstock_status status = PENSTOCK_OK;

	if (listener && (session->is_xa || !consumer->prefetch))
		return client_fail(PENSTOCK_ILLEGAL_STATE,
				   "A listener needs a prefetch, and a session that is not XA's.");
	connection_lock(session->connection);
	if (listener && !session->has_thread) {
		status = thread_start(&session->thread, run, session);
		session->has_thread = !status;
	}
	consumer->listener = status ? NULL : listener;
	consumer->context = context;
	pthread_cond_broadcast(&session->connection->changed);
	return connection_unlock(session->connection, status);
}

void listener_pause(penstock_session *session, bool paused)
{
	if (session_is_own_thread(session))
		return;
	session->pause_count += paused ? 1 : -1;
	while (paused && session->listening)
		connection_wait(session->connection, NO_DEADLINE);
	pthread_cond_broadcast(&session->connection->changed);
}

void listener_stop(penstock_session *session)
{
	if (!session->has_thread)
		return;
	session->closing = true;
	pthread_cond_broadcast(&session->connection->changed);
	connection_unlock(session->connection, PENSTOCK_OK);
	pthread_join(session->thread, NULL);
	connection_lock(session->connection);
	session->has_thread = false;
}
