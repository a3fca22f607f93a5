/*
 * A connection's output, from the protocol to the socket. Loop thread. The buffer and the event for
 * a full socket exist only while there is output, since most connections of a fleet are idle.
 */
#include "net/connection.h"

enum {
	SHARED_BODY_BYTES = 8 * KIB /* a smaller body is cheaper to copy than to refer to */
};

void connection_want_flush(struct connection *connection)
{
	list_append_once(&connection->messaging->to_flush, &connection->to_flush);
}

static struct evbuffer *require_output(struct connection *connection)
{
	if (!connection->output)
		connection->output = memory_require(evbuffer_new());
	return connection->output;
}

void connection_free_output(struct connection *connection)
{
	if (connection->on_writable)
		event_free(connection->on_writable);
	if (connection->output)
		evbuffer_free(connection->output);
	connection->on_writable = NULL;
	connection->output = NULL;
}

/*
 * Accounts for bytes added to the output. `result` is evbuffer's. False if the connection is backed
 * up.
 */
static bool note_output(struct connection *connection, int result, size_t bytes)
{
	if (result)
		memory_exhausted();
	if (connection->backed_up)
		connection->answer_bytes += MIN(bytes, SHARED_BODY_BYTES);
	if (connection_unsent_bytes(connection) > connection_output_high_bytes(connection)) {
		connection->backed_up = true;
		connection_count_output(connection);
	}
	connection->wrote_ms = connection->messaging->now_ms;
	connection_want_flush(connection);
	return !connection->backed_up;
}

bool connection_write(struct transport *transport, struct slice bytes)
{
	struct connection *connection = connection_of(transport);

	if (connection->write_failed)
		return false;
	connection->memory.copied_bytes += bytes.length;
	return note_output(
		connection,
		bytes.length ? evbuffer_add(require_output(connection), bytes.data, bytes.length)
			     : 0,
		bytes.length);
}

static void release_part(const void *data, size_t length, void *message)
{
	(void)data;
	(void)length;
	message_release(message);
}

bool connection_write_part(struct transport *transport, struct message *message, struct slice part)
{
	struct connection *connection = connection_of(transport);

	if (part.length < SHARED_BODY_BYTES || connection->write_failed)
		return connection_write(transport, part);
	return note_output(connection,
			   evbuffer_add_reference(require_output(connection), part.data,
						  part.length, release_part,
						  message_retain(message)),
			   part.length);
}

static void on_writable(evutil_socket_t fd, short what, void *connection)
{
	(void)fd;
	(void)what;
	connection_want_flush(connection);
}

static void await_writable(struct connection *connection)
{
	if (!connection->on_writable)
		connection->on_writable = memory_require(
			event_new(connection->messaging->options.events, connection->stream.fd,
				  EV_WRITE, on_writable, connection));
	event_add(connection->on_writable, NULL);
}

void connection_send_output(struct connection *connection)
{
	int64_t now_ms = connection->messaging->now_ms;

	if (!connection->output)
		return;

	ssize_t sent = socket_stream_write(&connection->stream, connection->output);

	/* A peer that has closed may have left unread frames, so reading continues. */
	if (sent < 0) {
		connection->write_failed = true;
	} else {
		timeout_note_progress(&connection->timeout, (size_t)sent, now_ms);
		timeout_note_progress(&connection->memory.large_output_timeout, (size_t)sent,
				      now_ms);
	}
	if (!connection->write_failed && connection_unsent_bytes(connection))
		await_writable(connection);
	else
		connection_free_output(connection);
}
