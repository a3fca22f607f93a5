/*
 * Opens and closes consumers and browsers, and receives from them. Runs on the application's
 * threads, under the connection's lock. A consumer outlives its close while a transaction holds its
 * messages.
 */
#include "base/limits.h"
#include "client/client.h"
#include "os/clock.h"

struct ow_consumer_id consumer_id_of(const penstock_consumer *consumer)
{
	return (struct ow_consumer_id){.base.type = OW_CONSUMER_ID,
				       .connection = slice_of(consumer->session->connection->id),
				       .session = consumer->session->number,
				       .value = consumer->number};
}

static penstock_status announce(penstock_consumer *consumer, bool waits)
{
	penstock_connection *connection = consumer->session->connection;
	struct ow_destination destination = owned_destination_to_wire(consumer->destination);
	struct ow_consumer_id id = consumer_id_of(consumer);
	struct ow_consumer_info info = {
		.base = {OW_CONSUMER_INFO, .response_required = true},
		.id = &id,
		.browser = consumer->browses,
		.destination = &destination,
		.prefetch = consumer->prefetch,
		.dispatch_async = true,
		.selector = slice_of(consumer->selector),
		.client_id = slice_of(connection->factory->client_id),
		.subscription = slice_of(consumer->subscription),
		.no_local = consumer->no_local,
	};

	if (waits)
		return client_request_idempotent(connection, &info.base,
						 client_deadline(connection));
	client_send(connection, &info.base);
	consumer->reopen_id = info.base.command_id;
	return PENSTOCK_OK;
}

void consumer_announce(penstock_consumer *consumer)
{
	if (!consumer->end_reason.status && !consumer->closed)
		announce(consumer, false);
}

void consumer_drop_prefetched(penstock_consumer *consumer)
{
	list_each(dispatch, &consumer->prefetched, struct dispatch, link)
		dispatch_drop(dispatch);
	consumer->prefetched_count = 0;
}

penstock_status consumer_dispose(penstock_consumer *consumer)
{
	penstock_session *session = consumer->session;
	struct ow_consumer_id id = consumer_id_of(consumer);

	if (session->mode == PENSTOCK_DUPS_OK_ACKNOWLEDGE)
		dispatch_acknowledge(session, 0, false);
	link_remove(&consumer->link);
	consumer_drop_prefetched(consumer);
	list_each(dispatch, &session->unacknowledged, struct dispatch, link)
		if (dispatch->consumer == consumer)
			dispatch_drop(dispatch);

	penstock_status status = client_remove(session->connection, &id.base, consumer->last_seen);

	free(consumer->destination.name);
	free(consumer->selector);
	free(consumer->subscription);
	free(consumer);
	return status;
}

static bool is_held(const penstock_consumer *consumer)
{
	list_each(dispatch, &consumer->session->unacknowledged, struct dispatch, link)
		if (dispatch->consumer == consumer && dispatch->tx)
			return true;
	return false;
}

void consumers_reap(penstock_session *session)
{
	list_each(consumer, &session->consumers, penstock_consumer, link)
		if (consumer->closed && !is_held(consumer))
			consumer_dispose(consumer);
}

penstock_consumer *client_consumer_create(penstock_session *session,
					  const struct client_consumer_spec *spec)
{
	penstock_consumer *consumer = NEW(penstock_consumer);
	int64_t prefetch = session->connection->factory->options[PENSTOCK_PREFETCH];

	consumer->session = session;
	consumer->number = ++session->connection->last_number;
	owned_destination_set(&consumer->destination, spec->destination);
	string_set(&consumer->selector, spec->selector && *spec->selector ? spec->selector : NULL);
	string_set(&consumer->subscription, spec->subscription);
	consumer->no_local = spec->no_local;
	consumer->browses = spec->browses;
	consumer->prefetch = (int32_t)MAX(prefetch, spec->browses);
	consumer->last_seen = OW_SAW_NOTHING;
	list_init(&consumer->prefetched);
	list_append(&session->consumers, &consumer->link);
	return consumer;
}

static penstock_status open_consumer(penstock_session *session,
				     const struct client_consumer_spec *spec,
				     penstock_consumer **consumer)
{
	penstock_status status = client_check_destination(spec->destination);
	struct client_error refusal;

	*consumer = NULL;
	if (status)
		return status;
	if (slice_of(spec->selector).length > LIMIT_SELECTOR_BYTES)
		return client_fail(PENSTOCK_INVALID,
				   "The selector has more than %d bytes; shorten it.",
				   LIMIT_SELECTOR_BYTES);
	connection_lock(session->connection);

	penstock_consumer *made = client_consumer_create(session, spec);

	status = announce(made, true);
	if (status) {
		client_error_set(&refusal, status, "%s", penstock_error());
		consumer_dispose(made);
		client_report(&refusal);
	} else {
		*consumer = made;
	}
	return connection_unlock(session->connection, status);
}

penstock_status penstock_consumer_create(penstock_session *session,
					 penstock_destination destination, const char *selector,
					 penstock_consumer **consumer)
{
	return open_consumer(
		session,
		&(struct client_consumer_spec){.destination = destination, .selector = selector},
		consumer);
}

penstock_status penstock_subscriber_create(penstock_session *session, penstock_destination topic,
					   const char *subscription, const char *selector,
					   bool no_local, penstock_consumer **consumer)
{
	*consumer = NULL;
	if (topic.type != PENSTOCK_TOPIC && topic.type != PENSTOCK_TEMPORARY_TOPIC)
		return client_fail(PENSTOCK_INVALID, "A subscriber needs a topic.");
	if (subscription && !session->connection->factory->client_id)
		return client_fail(
			PENSTOCK_ILLEGAL_STATE,
			"A durable subscription needs a client id; set one on the factory.");
	return open_consumer(session,
			     &(struct client_consumer_spec){.destination = topic,
							    .selector = selector,
							    .subscription = subscription,
							    .no_local = no_local},
			     consumer);
}

penstock_status penstock_consumer_close(penstock_consumer *consumer)
{
	if (!consumer)
		return PENSTOCK_OK;

	penstock_session *session = consumer->session;
	penstock_connection *connection = session->connection;

	connection_lock(connection);
	if (session->listening == consumer && session_is_own_thread(session))
		return connection_unlock(connection,
					 client_fail(PENSTOCK_ILLEGAL_STATE,
						     "A listener cannot close its own consumer; "
						     "take the listener away instead."));
	consumer->listener = NULL;
	listener_pause(session, true);
	/*
	 * Removing the consumer now would make ActiveMQ redeliver the transaction's messages, even
	 * if it commits.
	 */
	consumer->closed = is_held(consumer);

	penstock_status status = consumer->closed ? PENSTOCK_OK : consumer_dispose(consumer);

	listener_pause(session, false);
	return connection_unlock(connection, status);
}

static void pull(penstock_consumer *consumer, int64_t deadline_ms)
{
	struct ow_destination destination = owned_destination_to_wire(consumer->destination);
	struct ow_consumer_id id = consumer_id_of(consumer);
	int64_t left_ms = deadline_ms - clock_steady_ms();
	/* In a MessagePull, a timeout of 0 waits for ever, and -1 does not wait. */
	struct ow_message_pull command = {.base.type = OW_MESSAGE_PULL,
					  .consumer = &id,
					  .destination = &destination,
					  .timeout_ms = deadline_ms == NO_DEADLINE ? 0
							: left_ms > 0              ? left_ms
										   : -1};

	consumer->pulling = true;
	client_send(consumer->session->connection, &command.base);
}

static penstock_status await_message(penstock_consumer *consumer, int64_t deadline_ms,
				     penstock_message **message)
{
	penstock_connection *connection = consumer->session->connection;
	int64_t timeout_ms = connection->factory->options[PENSTOCK_TIMEOUT_MS];

	for (bool has_asked = false;;) {
		bool runs = connection->state == STATE_CONNECTED &&
			    (connection->started || consumer->browses);
		penstock_status status =
			runs ? dispatch_take(consumer, message) : PENSTOCK_NO_MESSAGE;

		if (status != PENSTOCK_NO_MESSAGE || consumer->exhausted)
			return status;
		if (connection->state == STATE_ENDED || consumer->end_reason.status)
			return client_report(connection->state == STATE_ENDED
						     ? &connection->end_reason
						     : &consumer->end_reason);
		if (runs && !consumer->prefetch && !consumer->pulling &&
		    (!has_asked || clock_steady_ms() < deadline_ms)) {
			pull(consumer, deadline_ms);
			has_asked = true;
		}
		/*
		 * Let the broker end a pull, or a late message would be stranded in this consumer.
		 */
		if (!connection_wait(connection, consumer->pulling && deadline_ms != NO_DEADLINE
							 ? deadline_ms + timeout_ms
							 : deadline_ms))
			return consumer->browses ? client_fail(PENSTOCK_TIMED_OUT,
							       "The broker did not answer in time.")
						 : PENSTOCK_NO_MESSAGE;
	}
}

static penstock_status receive(penstock_consumer *consumer, int64_t deadline_ms,
			       penstock_message **message)
{
	penstock_connection *connection = consumer->session->connection;

	*message = NULL;
	connection_lock(connection);

	penstock_status status =
		consumer->listener
			? client_fail(PENSTOCK_ILLEGAL_STATE,
				      "The consumer has a listener; take that away first.")
			: await_message(consumer, deadline_ms, message);

	if (!status)
		dispatch_finish(consumer, *message, true);
	if (status == PENSTOCK_NO_MESSAGE)
		client_fail(status, "No message is there.");
	return connection_unlock(connection, status);
}

penstock_status penstock_receive(penstock_consumer *consumer, int64_t timeout_ms,
				 penstock_message **message)
{
	return receive(consumer, deadline_after(timeout_ms), message);
}

/* A browser is a consumer with a type of its own, so that applications cannot mix the two up. */
static penstock_consumer *consumer_of(penstock_browser *browser)
{
	return (penstock_consumer *)(void *)browser;
}

penstock_status penstock_browser_create(penstock_session *session, penstock_destination queue,
					const char *selector, penstock_browser **browser)
{
	penstock_consumer *consumer;
	penstock_status status =
		open_consumer(session,
			      &(struct client_consumer_spec){
				      .destination = queue, .selector = selector, .browses = true},
			      &consumer);

	*browser = (penstock_browser *)(void *)consumer;
	return status;
}

penstock_status penstock_browser_next(penstock_browser *browser, penstock_message **message)
{
	return receive(consumer_of(browser),
		       client_deadline(consumer_of(browser)->session->connection), message);
}

void penstock_browser_close(penstock_browser *browser)
{
	penstock_consumer_close(consumer_of(browser));
}
