/*
 * Sends commands, and waits for their responses. Any thread, with the connection's lock held.
 * Commands reach the socket in the order of their ids.
 */
#include <sys/eventfd.h>

#include "base/limits.h"
#include "client/client.h"

enum {
	UNWRITTEN_BYTES = MIB /* with more unsent output than this, callers wait */
};

void client_note_written(penstock_connection *connection, size_t left_bytes)
{
	struct buffer *output = &connection->output;
	bool was_full = output->length - connection->written_bytes > UNWRITTEN_BYTES;

	connection->written_bytes = output->length - left_bytes;
	/* Compact only once half has been sent, so a large message is not moved repeatedly. */
	if (connection->written_bytes >= left_bytes) {
		buffer_drop_front(output, connection->written_bytes);
		connection->written_bytes = 0;
	}
	if (!output->length && output->capacity > UNWRITTEN_BYTES)
		buffer_free(output);
	if (was_full)
		pthread_cond_broadcast(&connection->changed);
}

void client_send(penstock_connection *connection, struct ow_object *command)
{
	struct buffer *output = &connection->output;
	bool was_idle = !output->length;

	if (connection->state == STATE_DIALING || connection->state == STATE_ENDED)
		return;
	connection->last_command_id = connection->last_command_id % INT32_MAX + 1;
	command->command_id = connection->last_command_id;

	struct ow_encoded encoded = ow_encode(&connection->encoder, command);

	buffer_add(output, encoded.head);
	buffer_add(output, encoded.before_bulk);
	buffer_add(output, encoded.bulk);
	buffer_add(output, encoded.after_bulk);
	if (!was_idle)
		return;
	/*
	 * OpenSSL could raise SIGPIPE on the application's thread, so only the reader thread writes
	 * TLS.
	 */
	ssize_t sent = connection->sock.tls
			       ? 0
			       : client_socket_write(&connection->sock, buffer_slice(output));

	client_note_written(connection, output->length - (size_t)MAX(sent, 0));
	if (output->length)
		eventfd_write(connection->wake_fd, 1);
}

static penstock_status time_out(void)
{
	return client_fail(PENSTOCK_TIMED_OUT, "The broker did not answer in time; it may be away, "
					       "or the destination full or paused.");
}

penstock_status client_await_connected(penstock_connection *connection, int64_t deadline_ms)
{
	while (connection->state != STATE_CONNECTED ||
	       connection->output.length - connection->written_bytes > UNWRITTEN_BYTES) {
		if (connection->state == STATE_ENDED)
			return client_report(&connection->end_reason);
		if (!connection_wait(connection, deadline_ms))
			return time_out();
	}
	return PENSTOCK_OK;
}

penstock_status client_request(penstock_connection *connection, struct ow_object *command,
			       int64_t deadline_ms, struct client_call *call)
{
	uint64_t generation = connection->generation;
	bool connected = connection->state == STATE_CONNECTED;

	*call = (struct client_call){
		.recovers = command->type == OW_TRANSACTION_INFO &&
			    ((struct ow_transaction_info *)(void *)command)->step == OW_RECOVER};
	command->response_required = true;
	if (connected)
		client_send(connection, command);
	call->command_id = command->command_id;
	list_append(&connection->calls, &call->link);
	while (connected && !call->answered && connection_wait(connection, deadline_ms))
		connected = connection->generation == generation &&
			    connection->state == STATE_CONNECTED;
	link_remove(&call->link);
	if (call->answered)
		return client_report(&call->outcome);
	return connected ? time_out()
			 : client_fail(PENSTOCK_IN_DOUBT,
				       "The connection was lost before the broker answered.");
}

penstock_status client_request_idempotent(penstock_connection *connection,
					  struct ow_object *command, int64_t deadline_ms)
{
	penstock_status status;
	struct client_call call = {0};

	do {
		status = client_await_connected(connection, deadline_ms);
		if (!status)
			status = client_request(connection, command, deadline_ms, &call);
	} while (status == PENSTOCK_IN_DOUBT);
	return status;
}

penstock_status client_remove(penstock_connection *connection, const struct ow_object *id,
			      int64_t last_seen)
{
	struct ow_remove_info removal = {
		.base.type = OW_REMOVE_INFO, .id = id, .last_seen = last_seen};
	struct client_call call;
	penstock_status status =
		client_request(connection, &removal.base, client_deadline(connection), &call);

	/* The broker removes the object when the socket is lost, and it is not registered again. */
	return status == PENSTOCK_IN_DOUBT ? PENSTOCK_OK : status;
}

int64_t client_deadline(const penstock_connection *connection)
{
	return deadline_after(connection->factory->options[PENSTOCK_TIMEOUT_MS]);
}
