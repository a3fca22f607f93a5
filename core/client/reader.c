/* A connection's thread: it dials, reads, keeps the heart-beat, and dials again. */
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

struct conversation {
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

	while (rest.length && (sent = wire_write(&connection->wire, rest)) > 0)
		rest = slice_skip(rest, (size_t)sent);
	client_note_written(connection, rest.length);
	return sent >= 0;
}

/* `*more` says that TLS may hold input of which no event will tell. */
static bool read_input(penstock_connection *connection, struct conversation *talk, bool *more,
		       struct client_error *failure)
{
	ssize_t got =
		wire_read(&connection->wire, buffer_reserve(&talk->input, READ_BYTES), READ_BYTES);

	*more = got > 0 && connection->wire.tls;
	if (got <= 0)
		return !got;
	talk->input.length += (size_t)got;
	talk->read_ms = clock_steady_ms();

	struct slice rest = buffer_slice(&talk->input);
	bool taken = incoming_take(connection, &rest, failure);

	buffer_drop_front(&talk->input, talk->input.length - rest.length);
	if (!talk->input.length && talk->input.capacity > 4 * READ_BYTES)
		buffer_free(&talk->input);
	pthread_cond_broadcast(&connection->changed);
	return taken;
}

/* When it next needs a look, or 0 if the broker has been silent for too long. */
static int64_t keep_time(penstock_connection *connection, struct conversation *talk)
{
	int64_t interval_ms = connection->heart_beat_ms;
	int64_t now_ms = clock_steady_ms();
	int64_t give_up_ms = talk->read_ms + 2 * interval_ms;

	if (connection->state != STATE_CONNECTED)
		give_up_ms = talk->began_ms + connection->factory->options[PENSTOCK_TIMEOUT_MS];
	else if (!interval_ms)
		return FOR_EVER;
	if (now_ms >= give_up_ms)
		return 0;
	if (!interval_ms)
		return give_up_ms;
	if (now_ms >= talk->beat_ms) {
		client_post(connection, &(struct ow_bare){{.type = OW_KEEP_ALIVE_INFO}}.base);
		talk->beat_ms = now_ms + interval_ms / 3 + 1;
	}
	return MIN(talk->beat_ms, give_up_ms);
}

static void converse(penstock_connection *connection, struct client_error *failure)
{
	struct conversation talk = {.began_ms = clock_steady_ms()};
	bool more = false;
	eventfd_t unused;

	client_error_set(failure, PENSTOCK_DISCONNECTED, "The broker closed the connection.");
	incoming_greet(connection);
	while (connection->state != STATE_ENDED) {
		int64_t next_ms = keep_time(connection, &talk);

		if (!next_ms) {
			client_error_set(
				failure, PENSTOCK_DISCONNECTED,
				"The broker does not answer; check it, and that the URL has a "
				"port for OpenWire.");
			break;
		}
		/* A broker that has gone may have said why, so a failed write is left for reading
		 * to find. */
		bool writes = write_output(connection) && connection->output.length;
		int fd = connection->wire.fd;

		pthread_mutex_unlock(&connection->lock);
		wire_wait(fd, writes ? POLLIN | POLLOUT : POLLIN, connection->wake_fd,
			  more ? 0 : next_ms);
		connection_lock(connection);
		eventfd_read(connection->wake_fd, &unused);
		if (!read_input(connection, &talk, &more, failure))
			break;
	}
	write_output(connection);
	buffer_free(&talk.input);
}

/* The broker takes back all that it had sent, and rolls back. */
static void forget_wire(penstock_connection *connection)
{
	wire_close(&connection->wire);
	client_note_written(connection, 0);
	connection->generation++;
	if (connection->state != STATE_ENDED)
		connection->state = STATE_DIALING;
	list_each(session, &connection->sessions, penstock_session, link)
		session_forget_wire(session);
	pthread_cond_broadcast(&connection->changed);
}

/* True if it got as far as a login. */
static bool try_address(penstock_connection *connection, const struct broker_address *address,
			struct client_error *failure)
{
	struct wire wire;

	pthread_mutex_unlock(&connection->lock);

	bool open = wire_open(&wire, address, connection->factory, connection->wake_fd, failure);

	connection_lock(connection);
	connection->wire = wire;
	if (open && connection->state != STATE_ENDED)
		converse(connection, failure);

	bool connected = connection->state == STATE_CONNECTED;

	forget_wire(connection);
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
		/* The list grows as it learns of nodes. */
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
		incoming_tell(connection, &failure);
	}
	pthread_mutex_unlock(&connection->lock);
	return NULL;
}
