/*
 * Producers and their sends. Runs on the application's threads, under the connection's lock. A send
 * that is repeated after a reconnect keeps its message id, so the broker can drop a duplicate.
 */
#include "client/client.h"
#include "format/timestamp.h"
#include "os/clock.h"
#include "proto/openwire/codec/content.h"

static struct ow_producer_id id_of(const penstock_producer *producer)
{
	return (struct ow_producer_id){.base.type = OW_PRODUCER_ID,
				       .connection = slice_of(producer->session->connection->id),
				       .value = producer->number,
				       .session = producer->session->number};
}

static penstock_status announce(const penstock_producer *producer, bool waits)
{
	penstock_connection *connection = producer->session->connection;
	struct ow_destination destination = owned_destination_to_wire(producer->destination);
	struct ow_producer_id id = id_of(producer);
	struct ow_producer_info info = {.base.type = OW_PRODUCER_INFO,
					.id = &id,
					.destination =
						producer->destination.name ? &destination : NULL};

	if (waits)
		return client_request_idempotent(connection, &info.base,
						 client_deadline(connection));
	client_send(connection, &info.base);
	return PENSTOCK_OK;
}

void producer_announce(const penstock_producer *producer)
{
	announce(producer, false);
}

void producer_dispose(penstock_producer *producer)
{
	penstock_connection *connection = producer->session->connection;
	struct ow_producer_id id = id_of(producer);

	if (connection->state == STATE_CONNECTED)
		client_send(connection, &(struct ow_remove_info){.base.type = OW_REMOVE_INFO,
								 .id = &id.base,
								 .last_seen = OW_SAW_UNKNOWN}
						 .base);
	link_remove(&producer->link);
	free(producer->destination.name);
	free(producer);
}

penstock_status penstock_producer_create(penstock_session *session,
					 penstock_destination destination,
					 penstock_producer **producer)
{
	penstock_status status =
		destination.name ? client_check_destination(destination) : PENSTOCK_OK;

	*producer = NULL;
	if (status)
		return status;

	penstock_producer *made = NEW(penstock_producer);

	connection_lock(session->connection);
	*made = (penstock_producer){.session = session,
				    .number = ++session->connection->last_number,
				    .persistent = true,
				    .priority = PRIORITY_DEFAULT};
	owned_destination_set(&made->destination, destination);
	list_append(&session->producers, &made->link);
	status = announce(made, true);
	if (status)
		producer_dispose(made);
	else
		*producer = made;
	return connection_unlock(session->connection, status);
}

void penstock_producer_close(penstock_producer *producer)
{
	if (!producer)
		return;

	penstock_connection *connection = producer->session->connection;

	connection_lock(connection);
	producer_dispose(producer);
	connection_unlock(connection, PENSTOCK_OK);
}

void penstock_producer_set_persistent(penstock_producer *producer, bool persistent)
{
	producer->persistent = persistent;
}

penstock_status penstock_producer_set_priority(penstock_producer *producer, int priority)
{
	if (priority < 0 || priority >= PRIORITY_COUNT)
		return client_fail(PENSTOCK_INVALID, "A priority is from 0 to 9.");
	producer->priority = priority;
	return PENSTOCK_OK;
}

static penstock_status set_duration(int64_t *duration_ms, int64_t ms)
{
	if (ms < 0 || ms > 1000 * YEAR_MS)
		return client_fail(PENSTOCK_INVALID, "A duration is from 0 ms to 1,000 years.");
	*duration_ms = ms;
	return PENSTOCK_OK;
}

penstock_status penstock_producer_set_time_to_live(penstock_producer *producer, int64_t ms)
{
	return set_duration(&producer->time_to_live_ms, ms);
}

penstock_status penstock_producer_set_delay(penstock_producer *producer, int64_t ms)
{
	return set_duration(&producer->delay_ms, ms);
}

static void stamp(penstock_message *message, const penstock_producer *producer,
		  penstock_destination destination)
{
	owned_destination_set(&message->destination, destination);
	message->persistent = producer->persistent;
	message->priority = producer->priority;
	message->timestamp_ms = clock_wall_ms();
	message->expires_ms =
		producer->time_to_live_ms ? message->timestamp_ms + producer->time_to_live_ms : 0;
}

static penstock_status transmit(penstock_session *session, struct ow_message *sent,
				int64_t deadline_ms)
{
	penstock_connection *connection = session->connection;
	struct ow_connection_id owner;

	if (!session->tx && sent->persistent)
		return client_request_idempotent(connection, &sent->base, deadline_ms);

	union transaction_id transaction = session->tx
						   ? client_tx_id(connection, session->tx, &owner)
						   : (union transaction_id){0};
	struct ow_message copy = *sent;

	copy.transaction = session->tx ? &transaction.base : NULL;
	/* A send in a lost transaction is skipped. The commit reports the loss. */
	if (!session->tx || !client_tx_must_roll_back(connection, session->tx))
		client_send(connection, &copy.base);
	return PENSTOCK_OK;
}

static penstock_status send_locked(penstock_producer *producer, penstock_message *message)
{
	penstock_connection *connection = producer->session->connection;
	int64_t deadline_ms =
		deadline_after(connection->factory->options[PENSTOCK_SEND_TIMEOUT_MS]);
	struct ow_producer_id producer_id = id_of(producer);
	struct ow_message_id id = {{.type = OW_MESSAGE_ID},
				   .producer = &producer_id,
				   .sequence = ++producer->sequence};
	struct marshalled marshalled = {0};
	struct buffer text = {0};
	penstock_status status = client_await_connected(connection, deadline_ms);

	if (!status)
		status = client_tx_ensure(producer->session);
	/* ActiveMQ passes these bytes on unchanged, to clients that read them as plain UTF-8. */
	if (!status)
		status = marshal(message,
				 connection->is_penstock ? STRING_ENCODING_JAVA
							 : STRING_ENCODING_UTF8,
				 producer->delay_ms, &marshalled);
	if (!status) {
		marshalled.wire.producer = &producer_id;
		marshalled.wire.id = &id;
		ow_read_id(&marshalled.wire, &text);
		string_set(&message->id, buffer_string(&text));
		status = transmit(producer->session, &marshalled.wire, deadline_ms);
	}
	marshalled_free(&marshalled);
	buffer_free(&text);
	return status;
}

penstock_status penstock_send_to(penstock_producer *producer, penstock_destination destination,
				 penstock_message *message)
{
	penstock_connection *connection = producer->session->connection;
	penstock_status status = client_check_destination(destination);

	if (status)
		return status;
	stamp(message, producer, destination);
	connection_lock(connection);
	return connection_unlock(connection, send_locked(producer, message));
}

penstock_status penstock_send(penstock_producer *producer, penstock_message *message)
{
	return penstock_send_to(
		producer,
		(penstock_destination){producer->destination.type, producer->destination.name},
		message);
}
