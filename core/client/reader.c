/*
 * A connection's reader thread: it connects, reads, sends heart-beats, and reconnects. It holds the
 * connection's lock except while it waits. No other thread opens, reads or closes the socket.
 */
#include <poll.h>
#include <sys/eventfd.h>

#include "base/limits.h"
#include "client/client.h"
#include "os/clock.h"

enum {
	READ_BYTES = 64 * KIB,
	FIRST_DELAY_MS = 50,
	LONGEST_DELAY_MS = 5000,
};

struct socket_activity {
	struct buffer input;
	int64_t began_ms;
	int64_t read_ms;
	int64_t beat_ms;
};

static bool write_output(penstock_connection *connection)
{
	struct slice rest =
		slice_skip(buffer_slice(&connection->output), connection->written_bytes);
	ssize_t sent = 1;

	while (rest.length && (sent = client_socket_write(&connection->sock, rest)) > 0)
		rest = slice_skip(rest, (size_t)sent);
	client_note_written(connection, rest.length);
	return sent >= 0;
}

/*
 * False if the socket must be closed. Sets `*more` if OpenSSL may have buffered input, which poll()
 * would not report.
 */
static bool read_input(penstock_connection *connection, struct socket_activity *activity,
		       bool *more, struct client_error *failure)
{
	ssize_t got = client_socket_read(&connection->sock,
					 buffer_reserve(&activity->input, READ_BYTES), READ_BYTES);

	*more = got > 0 && connection->sock.tls;
	if (got <= 0)
		return !got;
	activity->input.length += (size_t)got;
	activity->read_ms = clock_steady_ms();

	struct slice rest = buffer_slice(&activity->input);
	bool taken = incoming_take(connection, &rest, failure);

	buffer_drop_front(&activity->input, activity->input.length - rest.length);
	if (!activity->input.length && activity->input.capacity > 4 * READ_BYTES)
		buffer_free(&activity->input);
	pthread_cond_broadcast(&connection->changed);
	return taken;
}

/* Sends a heart-beat if one is due. Returns the next deadline, or 0 if the broker has timed out. */
static int64_t run_timers(penstock_connection *connection, struct socket_activity *activity)
{
	int64_t interval_ms = connection->heart_beat_ms;
	int64_t now_ms = clock_steady_ms();
	int64_t give_up_ms = activity->read_ms + 2 * interval_ms;

	if (connection->state != STATE_CONNECTED)
		give_up_ms = activity->began_ms + connection->factory->options[PENSTOCK_TIMEOUT_MS];
	else if (!interval_ms)
		return NO_DEADLINE;
	if (now_ms >= give_up_ms)
		return 0;
	if (!interval_ms)
		return give_up_ms;
	if (now_ms >= activity->beat_ms) {
		client_send(connection, &(struct ow_bare){{.type = OW_KEEP_ALIVE_INFO}}.base);
		activity->beat_ms = now_ms + interval_ms / 3 + 1;
	}
	return MIN(activity->beat_ms, give_up_ms);
}

static void serve_socket(penstock_connection *connection, struct client_error *failure)
{
	struct socket_activity activity = {.began_ms = clock_steady_ms()};
	bool more = false;
	eventfd_t unused;

	client_error_set(failure, PENSTOCK_DISCONNECTED, "The broker closed the connection.");
	incoming_start_handshake(connection);
	while (connection->state != STATE_ENDED) {
		int64_t next_ms = run_timers(connection, &activity);

		if (!next_ms) {
			client_error_set(
				failure, PENSTOCK_DISCONNECTED,
				"The broker does not answer; check it, and that the URL has a "
				"port for OpenWire.");
			break;
		}
		/* A failed write is ignored, so that the next read can find the broker's error. */
		bool writes = write_output(connection) && connection->output.length;
		int fd = connection->sock.fd;

		pthread_mutex_unlock(&connection->lock);
		client_socket_wait(fd, writes ? POLLIN | POLLOUT : POLLIN, connection->wake_fd,
				   more ? 0 : next_ms);
		connection_lock(connection);
		eventfd_read(connection->wake_fd, &unused);
		if (!read_input(connection, &activity, &more, failure))
			break;
	}
	write_output(connection);
	buffer_free(&activity.input);
}

/*
 * On a disconnect, the broker takes back its unacknowledged messages, and rolls back open
 * transactions.
 */
static void handle_disconnect(penstock_connection *connection)
{
	client_socket_close(&connection->sock);
	client_note_written(connection, 0);
	connection->generation++;
	if (connection->state != STATE_ENDED)
		connection->state = STATE_DIALING;
	list_each(session, &connection->sessions, penstock_session, link)
		session_handle_disconnect(session);
	pthread_cond_broadcast(&connection->changed);
}

/* Connects, and serves the socket until it is lost. True if it was logged in at that moment. */
static bool try_address(penstock_connection *connection, const struct broker_address *address,
			struct client_error *failure)
{
	struct client_socket sock;

	pthread_mutex_unlock(&connection->lock);

	bool open = client_socket_open(&sock, address, connection->factory, connection->wake_fd,
				       failure);

	connection_lock(connection);
	connection->sock = sock;
	if (open && connection->state != STATE_ENDED)
		serve_socket(connection, failure);

	bool connected = connection->state == STATE_CONNECTED;

	handle_disconnect(connection);
	return connected;
}

static void pause_for(penstock_connection *connection, int64_t deadline_ms)
{
	eventfd_t unused;

	while (connection->state != STATE_ENDED && connection_wait(connection, deadline_ms))
		continue;
	eventfd_read(connection->wake_fd, &unused);
}

void *reader_run(void *context)
{
	penstock_connection *connection = context;
	const penstock_factory *factory = connection->factory;
	struct client_error failure = {.status = PENSTOCK_OK};
	int64_t delay_ms = FIRST_DELAY_MS;
	int64_t give_up_ms = 0;

	connection_lock(connection);
	for (size_t tries = 1; connection->state != STATE_ENDED; tries++) {
		/* The address is copied, since the list grows as the broker names cluster nodes. */
		struct broker_address address =
			factory->addresses.items[(tries - 1) % factory->addresses.count];

		if (try_address(connection, &address, &failure)) {
			give_up_ms = deadline_after(factory->options[PENSTOCK_RECONNECT_MS]);
			delay_ms = FIRST_DELAY_MS;
		}
		bool is_over = connection->was_connected ? clock_steady_ms() >= give_up_ms
							 : tries == factory->addresses.count;

		if (is_over || failure.status == PENSTOCK_DENIED ||
		    failure.status == PENSTOCK_BAD_BROKER)
			break;
		pause_for(connection, connection->was_connected
					      ? MIN(deadline_after(delay_ms), give_up_ms)
					      : 0);
		delay_ms = MIN(2 * delay_ms, LONGEST_DELAY_MS);
	}
	if (connection->state != STATE_ENDED) {
		connection_end(connection, &failure);
		incoming_report_error(connection, &failure);
	}
	pthread_mutex_unlock(&connection->lock);
	return NULL;
}
