#include "net/messaging.h"

#include <inttypes.h>
#include <string.h>

#include "broker/runtime/memory_budget.h"
#include "net/connection.h"
#include "os/clock.h"
#include "os/socket.h"

enum {
	/* Stop reading a backed-up peer after this much further output. */
	UNREAD_ANSWER_BYTES = 16 * MIB,
	LINGER_MS = 10000,
	PROBE_MS = 500, /* between checks of whether a peer that is not being read has closed */
};

static void wake(struct transport *transport)
{
	struct connection *connection = connection_of(transport);

	list_append_once(&connection->messaging->to_receive, &connection->to_receive);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct connection *connection = context;

	(void)fd;
	(void)what;
	connection->readable = true;
	wake(&connection->transport);
}

static bool awaits_turn(const struct connection *connection)
{
	return link_listed(&connection->memory.awaiting_turn);
}

static void update_reading(struct connection *connection)
{
	bool is_welcome =
		(connection->transport.peer_closed && !connection->transport.send_is_held) ||
		(!connection->held && connection->answer_bytes < UNREAD_ANSWER_BYTES);
	bool wanted = connection->closing || connection->is_link ||
		      (is_welcome && !awaits_turn(connection));

	if (wanted == connection->reading)
		return;
	connection->reading = wanted;
	/* Time in which the socket was not read does not count against the peer's heart-beats. */
	connection->read_ms = connection->messaging->now_ms;
	if (wanted) {
		event_add(connection->on_readable, NULL);
		timeout_cancel(&connection->probe_timeout);
		return;
	}
	event_del(connection->on_readable);
	if (connection->accepted)
		timeout_start(&connection->probe_timeout, &connection->messaging->unread,
			      connection->messaging->now_ms);
}

/* Call after each read and write: updates the connection's read event and its stall timeout. */
static void update_events(struct connection *connection)
{
	struct messaging *messaging = connection->messaging;

	connection_count_output(connection);
	update_reading(connection);
	if (connection->reading && connection->stream.has_input)
		wake(&connection->transport);
	if ((!connection->memory.input_bytes || connection->held || awaits_turn(connection)) &&
	    !connection_unsent_bytes(connection))
		timeout_cancel(&connection->timeout);
	else if (!connection->timeout.list)
		timeout_start(&connection->timeout, &messaging->unfinished, messaging->now_ms);
}

static void keep_alive(struct transport *transport, int64_t send_every_ms, int64_t idle_timeout_ms)
{
	struct connection *connection = connection_of(transport);

	connection->timer_due = false;
	/* Heart-beats are sent a fifth early, so that a strict peer never finds one late. */
	connection->send_every_ms = send_every_ms - send_every_ms / 5;
	connection->idle_timeout_ms = idle_timeout_ms;
	connection->read_ms = connection->messaging->now_ms;
	connection_set_beat_timer(connection);
}

/*
 * Closing a socket with unread input resets it, and the peer may then lose the final error frame.
 * So the sending side is shut down first, and input is discarded until the peer closes or LINGER_MS
 * passes.
 */
static void start_closing(struct transport *transport)
{
	struct connection *connection = connection_of(transport);

	connection->closing = true;
	connection->timer_due = false;
	connection_set_timer(connection, connection->messaging->now_ms + LINGER_MS);
	connection_want_flush(connection);
}

static void connection_free(struct connection *connection)
{
	login_abandon(&connection->login);
	connection_end_late_login(connection);
	free(connection->login_name);
	scram_free(connection->scram);
	if (connection->state)
		connection->protocol->closed(connection->state);
	connection_release_memory(connection);
	connection->messaging->connection_count--;
	link_remove(&connection->link);
	link_remove(&connection->to_receive);
	link_remove(&connection->to_flush);
	event_free(connection->on_readable);
	connection_cancel_timer(connection);
	connection_free_output(connection);
	buffer_free(&connection->input);
	timeout_cancel(&connection->timeout);
	timeout_cancel(&connection->probe_timeout);
	socket_stream_close(&connection->stream);
	free(connection);
}

static struct connection *connection_create(struct messaging *messaging,
					    struct socket_stream stream,
					    const struct sockaddr *peer)
{
	struct connection *connection = NEW(struct connection);

	connection->messaging = messaging;
	connection->stream = stream;
	connection->peer = socket_name_of(peer);
	connection->transport = (struct transport){.peer = connection->peer.text,
						   .large_message_bytes = LARGE_MESSAGE_BYTES,
						   .write = connection_write,
						   .write_part = connection_write_part,
						   .wake = wake,
						   .log_in = connection_log_in,
						   .continue_scram = connection_continue_scram,
						   .auth_methods = connection_auth_methods,
						   .keep_alive = keep_alive,
						   .close = start_closing,
						   .secure = stream.tls};
	connection->on_readable =
		memory_require(event_new(messaging->options.events, stream.fd, EV_READ | EV_PERSIST,
					 on_readable, connection));
	list_append(&messaging->others, &connection->link);
	messaging->connection_count++;
	update_events(connection);
	return connection;
}

void messaging_adopt(struct messaging *messaging, struct socket_stream stream,
		     const struct sockaddr *peer, struct connect_request *connect_request)
{
	messaging->now_ms = clock_steady_ms();

	struct connection *connection = connection_create(messaging, stream, peer);

	connection->protocol = connect_request->protocol;
	connection->is_link = connect_request->is_cluster_link;
	if (connection->is_link)
		list_move_last(&messaging->links, &connection->link);
	connection->state = connect_request->connected(connect_request, &connection->transport);
}

void messaging_accept(struct messaging *messaging, struct socket_stream stream,
		      const struct sockaddr *peer)
{
	struct connection *connection = connection_create(messaging, stream, peer);

	connection->accepted = true;
	connection->log_in_by_ms = clock_steady_ms() + messaging->options.login_ms;
	connection_set_timer(connection, connection->log_in_by_ms);
}

/* Passes input to the protocol, detecting that first. Returns the number of bytes consumed. */
static size_t feed_protocol(struct connection *connection, struct slice input)
{
	if (!connection->protocol && !connection_detect_protocol(connection, input))
		return 0;
	connection->transport.send_is_held = false;

	struct receive_result received = connection->protocol->receive(connection->state, input);

	connection->held = received.pause_reading;
	connection->confirms_pending = received.confirms_pending;
	connection->memory.protocol_input_bytes = received.partial_bytes;
	connection->memory.protocol_output_bytes = received.unsent_bytes;
	connection->memory.protocol_large_bytes = received.large_bytes;
	if (received.used_bytes && !received.partial_bytes)
		timeout_cancel(&connection->timeout);
	return received.used_bytes;
}

static void feed_kept_input(struct connection *connection)
{
	connection->transport.input = shared_input_begin(&connection->input);

	size_t used_bytes = feed_protocol(connection, buffer_slice(&connection->input));

	shared_input_end(connection->transport.input, used_bytes, &connection->input);
	connection->transport.input = NULL;
}

/* False once the peer has closed. The protocol has been given all of its input by then. */
static bool read_and_feed_protocol(struct connection *connection)
{
	struct buffer *kept = &connection->input;
	bool reads = (connection->readable || connection->stream.has_input) && connection->reading;
	size_t room_bytes = connection_read_bytes(connection);
	char *room = kept->length && reads ? buffer_reserve(kept, room_bytes)
					   : connection->messaging->scratch;
	ssize_t got = reads ? socket_stream_read(&connection->stream, room, room_bytes) : 0;

	connection->readable = false;
	if (got < 0)
		return false;
	struct slice fresh = {room, (size_t)got};

	timeout_note_progress(&connection->timeout, fresh.length, connection->messaging->now_ms);
	if (fresh.length)
		connection->read_ms = connection->messaging->now_ms;
	if (connection->closing) {
		/* The input is discarded below. */
	} else if (kept->length) {
		kept->length += fresh.length;
		feed_kept_input(connection);
	} else {
		fresh = slice_skip(fresh, feed_protocol(connection, fresh));
		if (fresh.length)
			buffer_add(kept, fresh);
	}
	if (!kept->length || connection->closing)
		buffer_free(kept);
	else
		buffer_shrink(kept, room_bytes);
	connection_count_input(connection);
	return true;
}

static void describe_late_login(const struct connection *connection, struct status *reason)
{
	int64_t login_ms = connection->messaging->options.login_ms;

	if (link_listed(&connection->login.link))
		status_set(reason, STATUS_UNAVAILABLE,
			   "The password could not be checked within %" PRId64 " ms; try again.",
			   login_ms);
	else
		status_set(reason, STATUS_INVALID,
			   "No login came within %" PRId64 " ms; log in first.", login_ms);
}

/*
 * Handles the login, heart-beat and linger deadlines. False if the connection must be freed at
 * once, with no error frame.
 */
static bool handle_timer(struct connection *connection)
{
	const struct messaging *messaging = connection->messaging;
	struct status reason;

	connection->timer_due = false;
	if (connection->closing || !connection->state)
		return false;
	if (!connection->reading)
		connection->read_ms = messaging->now_ms;
	if (connection->log_in_by_ms && messaging->now_ms >= connection->log_in_by_ms &&
	    !connection_extend_login(connection)) {
		describe_late_login(connection, &reason);
	} else if (connection->idle_timeout_ms &&
		   messaging->now_ms - connection->read_ms >= connection->idle_timeout_ms) {
		status_set(&reason, STATUS_INVALID,
			   "Nothing came for %" PRId64
			   " ms; send heart-beats as agreed, or agree on fewer.",
			   messaging->now_ms - connection->read_ms);
	} else {
		if (connection->send_every_ms &&
		    messaging->now_ms - connection->wrote_ms >= connection->send_every_ms)
			connection->protocol->send_heart_beat(connection->state);
		connection_set_beat_timer(connection);
		return true;
	}
	connection->protocol->timed_out(connection->state, &reason);
	return true;
}

static const char *describe_stall(const struct connection *connection)
{
	if (connection_unsent_bytes(connection))
		return "not read";
	return connection->memory.input_bytes ? "left a frame unfinished"
					      : "kept its session window closed";
}

static void drop_stalled(struct messaging *messaging)
{
	int64_t before_ms = messaging->now_ms - messaging->options.stall_ms;

	for (struct timeout_entry *timeout;
	     (timeout = timeout_list_take_overdue(&messaging->unfinished, before_ms, SIZE_MAX));) {
		struct connection *connection = CONTAINER_OF(timeout, struct connection, timeout);

		log_event(messaging->options.protocol.log, LOG_WARNING,
			  "Dropping the connection from %s: it has %s for longer than "
			  "limits.stall_ms.",
			  connection->peer.text, describe_stall(connection));
		connection_free(connection);
	}
	for (struct connection *connection; (connection = messaging_find_obstruction(messaging));) {
		log_event(messaging->options.protocol.log, LOG_WARNING,
			  "Dropping the connection from %s: it has %s for a tenth of "
			  "limits.stall_ms, and other large messages wait for its part of "
			  "limits.memory_bytes.",
			  connection->peer.text, describe_stall(connection));
		connection_free(connection);
	}
}

/*
 * Checks whether a peer that is not being read has closed. Its FIN cannot arrive while unsent data
 * is ahead of it, but a closed socket answers any byte with a reset. The reset discards that data,
 * so a heart-beat is sent only to a peer that awaits confirms, and therefore knows that its sends
 * may be lost.
 */
static void probe(struct connection *connection)
{
	bool has_logged_in = !connection->log_in_by_ms;

	if (has_logged_in && connection_may_read_to_end(connection) &&
	    socket_peer_has_closed(connection->stream.fd)) {
		connection->transport.peer_closed = true;
		wake(&connection->transport);
		return;
	}
	if (connection->confirms_pending && !connection_unsent_bytes(connection))
		connection->protocol->send_heart_beat(connection->state);
	timeout_start(&connection->probe_timeout, &connection->messaging->unread,
		      connection->messaging->now_ms);
}

static void probe_unread(struct messaging *messaging)
{
	for (struct timeout_entry *timeout;
	     (timeout = timeout_list_take_overdue(&messaging->unread, messaging->now_ms - PROBE_MS,
						  SIZE_MAX));)
		probe(CONTAINER_OF(timeout, struct connection, probe_timeout));
}

void messaging_receive(struct messaging *messaging)
{
	struct list ready;

	messaging->now_ms = clock_steady_ms();
	probe_unread(messaging);
	list_init(&ready);
	list_append_all(&ready, &messaging->to_receive);
	for (struct connection *connection;
	     (connection = list_take(&ready, struct connection, to_receive));) {
		if (read_and_feed_protocol(connection) &&
		    (!connection->timer_due || handle_timer(connection)))
			update_events(connection);
		else
			connection_free(connection);
	}
	drop_stalled(messaging);
}

/* Writes what the socket takes. False if the connection must be freed. */
static bool flush(struct connection *connection)
{
	if (connection->state && connection->protocol->flush) {
		connection->protocol->flush(connection->state);
		link_remove(&connection->to_flush);
	}
	connection_send_output(connection);

	size_t left = connection_unsent_bytes(connection);

	if (!left && connection->closing)
		socket_stream_shutdown(&connection->stream);
	if (connection->backed_up && left < connection_output_high_bytes(connection) / 2) {
		connection->backed_up = false;
		connection->answer_bytes = 0;
		if (connection->state && !connection->write_failed)
			connection->protocol->drained(connection->state);
	}
	update_events(connection);
	return !(connection->write_failed && connection->closing);
}

void messaging_flush(struct messaging *messaging)
{
	for (struct connection *connection;
	     (connection = list_take(&messaging->to_flush, struct connection, to_flush));)
		if (!flush(connection))
			connection_free(connection);
	messaging_admit_frames(messaging);
}

/* A write that fails here fails again in messaging_flush(), which handles that. */
void messaging_write_links(struct messaging *messaging)
{
	list_each(connection, &messaging->links, struct connection, link)
		if (connection->output)
			socket_stream_write(&connection->stream, connection->output);
}

bool messaging_has_work(const struct messaging *messaging)
{
	return !list_empty(&messaging->to_receive) || !list_empty(&messaging->to_flush);
}

struct messaging *messaging_create(const struct messaging_options *options)
{
	struct messaging *messaging = NEW(struct messaging);

	messaging->options = *options;
	messaging->anonymous = principal_create(SLICE("anonymous"), ROLE_APP);
	messaging->now_ms = clock_steady_ms();
	messaging_init_timers(messaging);
	list_init(&messaging->links);
	list_init(&messaging->others);
	list_init(&messaging->late_logins);
	list_init(&messaging->to_receive);
	list_init(&messaging->to_flush);
	list_init(&messaging->awaiting_turn);
	list_init(&messaging->unfinished.entries);
	list_init(&messaging->unread.entries);
	list_init(&messaging->large_output.entries);
	return messaging;
}

void messaging_configure(struct messaging *messaging, const struct messaging_options *options)
{
	messaging->options = *options;
}

void messaging_free(struct messaging *messaging)
{
	if (!messaging)
		return;
	list_each(connection, &messaging->others, struct connection, link)
		connection_free(connection);
	list_each(connection, &messaging->links, struct connection, link)
		connection_free(connection);
	messaging_free_timers(messaging);
	log_throttle_flush(&messaging->turn_log);
	principal_release(messaging->anonymous);
	free(messaging);
}
