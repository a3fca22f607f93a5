/*
 * The public functions of connections and of their temporary destinations. Any thread. A connection
 * is freed only after its reader thread has been joined.
 */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "client/client.h"

void connection_lock(penstock_connection *connection)
{
	pthread_mutex_lock(&connection->lock);
}

penstock_status connection_unlock(penstock_connection *connection, penstock_status status)
{
	pthread_mutex_unlock(&connection->lock);
	return status;
}

bool connection_wait(penstock_connection *connection, int64_t deadline_ms)
{
	struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};

	if (deadline_ms == NO_DEADLINE)
		return !pthread_cond_wait(&connection->changed, &connection->lock);
	return !pthread_cond_timedwait(&connection->changed, &connection->lock, &deadline);
}

void connection_end(penstock_connection *connection, const struct client_error *reason)
{
	if (connection->state == STATE_ENDED)
		return;
	connection->state = STATE_ENDED;
	connection->end_reason = *reason;
	pthread_cond_broadcast(&connection->changed);
	eventfd_write(connection->wake_fd, 1);
}

struct ow_connection_id connection_id_of(const penstock_connection *connection)
{
	return (struct ow_connection_id){{.type = OW_CONNECTION_ID}, slice_of(connection->id)};
}

penstock_connection *connection_create(const penstock_factory *factory)
{
	penstock_connection *connection = NEW(penstock_connection);
	pthread_condattr_t steady;
	uint64_t random[2];

	pthread_condattr_init(&steady);
	pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
	pthread_cond_init(&connection->changed, &steady);
	pthread_condattr_destroy(&steady);
	pthread_mutex_init(&connection->lock, NULL);
	arc4random_buf(random, sizeof(random));
	snprintf(connection->id, sizeof(connection->id), "ID:c-%016" PRIx64 "%016" PRIx64 ":1",
		 random[0], random[1]);
	connection->factory = factory_copy(factory);
	connection->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	connection->sock.fd = -1;
	list_init(&connection->calls);
	list_init(&connection->sessions);
	list_init(&connection->temporaries);
	return connection;
}

void connection_free(penstock_connection *connection)
{
	list_each(temporary, &connection->temporaries, struct temporary, link)
		free(temporary);
	if (connection->wake_fd >= 0)
		close(connection->wake_fd);
	ow_encoder_free(&connection->encoder);
	buffer_free(&connection->output);
	penstock_factory_free(connection->factory);
	pthread_cond_destroy(&connection->changed);
	pthread_mutex_destroy(&connection->lock);
	free(connection);
}

penstock_status thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int error = pthread_create(thread, NULL, run, context);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error ? client_fail(PENSTOCK_REFUSED, "Cannot start a thread: %s.", strerror(error))
		     : PENSTOCK_OK;
}

penstock_status penstock_connect(const penstock_factory *factory, penstock_connection **connection)
{
	penstock_connection *made = connection_create(factory);
	penstock_status status =
		made->wake_fd < 0 ? client_fail(PENSTOCK_REFUSED, "Cannot open a descriptor: %s.",
						strerror(errno))
				  : thread_start(&made->reader, reader_run, made);

	if (!status) {
		connection_lock(made);
		while (!made->was_connected && made->state != STATE_ENDED)
			connection_wait(made, NO_DEADLINE);
		status = connection_unlock(
			made, made->was_connected ? PENSTOCK_OK : client_report(&made->end_reason));
		if (status)
			pthread_join(made->reader, NULL);
	}
	if (status)
		connection_free(made);
	*connection = status ? NULL : made;
	return status;
}

void penstock_connection_start(penstock_connection *connection)
{
	connection_lock(connection);
	connection->started = true;
	pthread_cond_broadcast(&connection->changed);
	connection_unlock(connection, PENSTOCK_OK);
}

static bool has_running_listener(const penstock_connection *connection)
{
	list_each(session, &connection->sessions, penstock_session, link)
		if (session->listening)
			return true;
	return false;
}

static penstock_status stop(penstock_connection *connection)
{
	list_each(session, &connection->sessions, penstock_session, link)
		if (session_is_own_thread(session))
			return client_fail(PENSTOCK_ILLEGAL_STATE,
					   "A listener cannot stop or close its own connection; do "
					   "that on another thread.");
	connection->started = false;
	while (has_running_listener(connection))
		connection_wait(connection, NO_DEADLINE);
	return PENSTOCK_OK;
}

penstock_status penstock_connection_stop(penstock_connection *connection)
{
	connection_lock(connection);
	return connection_unlock(connection, stop(connection));
}

static void end_on_purpose(penstock_connection *connection)
{
	static const struct client_error reason = {PENSTOCK_DISCONNECTED,
						   .sentence = "The connection was interrupted."};

	connection_end(connection, &reason);
}

void penstock_connection_interrupt(penstock_connection *connection)
{
	connection_lock(connection);
	end_on_purpose(connection);
	connection_unlock(connection, PENSTOCK_OK);
}

penstock_status penstock_connection_close(penstock_connection *connection)
{
	if (!connection)
		return PENSTOCK_OK;
	connection_lock(connection);

	struct ow_connection_id id = connection_id_of(connection);
	penstock_status status = stop(connection);

	if (status)
		return connection_unlock(connection, status);
	/* Once the broker has timed out, the remaining sessions close without waiting for it. */
	for (penstock_session *session;
	     (session = list_first(&connection->sessions, penstock_session, link));)
		if (session_dispose(session) == PENSTOCK_TIMED_OUT) {
			status = PENSTOCK_TIMED_OUT;
			end_on_purpose(connection);
		}
	if (!status)
		status = client_remove(connection, &id.base, OW_SAW_UNKNOWN);
	client_send(connection, &(struct ow_bare){{.type = OW_SHUTDOWN_INFO}}.base);
	end_on_purpose(connection);
	connection_unlock(connection, status);
	pthread_join(connection->reader, NULL);
	connection_free(connection);
	return status;
}

void penstock_connection_on_error(penstock_connection *connection,
				  penstock_error_listener *listener, void *context)
{
	connection_lock(connection);
	connection->on_error = listener;
	connection->error_context = context;
	connection_unlock(connection, PENSTOCK_OK);
}

static penstock_status announce(penstock_connection *connection, struct temporary *temporary,
				bool removes, bool waits)
{
	struct ow_connection_id id = connection_id_of(connection);
	struct ow_destination destination = owned_destination_to_wire(
		(struct owned_destination){temporary->type, temporary->name});
	struct ow_destination_info info = {.base.type = OW_DESTINATION_INFO,
					   .connection = &id,
					   .destination = &destination,
					   .removes = (int8_t)removes};

	if (waits)
		return client_request_idempotent(connection, &info.base,
						 client_deadline(connection));
	client_send(connection, &info.base);
	return PENSTOCK_OK;
}

void connection_restore(penstock_connection *connection)
{
	list_each(temporary, &connection->temporaries, struct temporary, link)
		announce(connection, temporary, false, false);
	list_each(session, &connection->sessions, penstock_session, link)
		session_announce(session);
}

penstock_status penstock_temporary_create(penstock_connection *connection,
					  penstock_destination_type type,
					  penstock_destination *destination)
{
	if (type != PENSTOCK_TEMPORARY_QUEUE && type != PENSTOCK_TEMPORARY_TOPIC)
		return client_fail(
			PENSTOCK_INVALID,
			"The type must be PENSTOCK_TEMPORARY_QUEUE or PENSTOCK_TEMPORARY_TOPIC.");

	struct temporary *temporary = NEW(struct temporary);

	connection_lock(connection);
	temporary->type = type;
	snprintf(temporary->name, sizeof(temporary->name), "%s:%" PRId64, connection->id,
		 ++connection->last_number);
	list_append(&connection->temporaries, &temporary->link);

	penstock_status status = announce(connection, temporary, false, true);

	*destination = (penstock_destination){type, status ? NULL : temporary->name};
	if (status) {
		link_remove(&temporary->link);
		free(temporary);
	}
	return connection_unlock(connection, status);
}

penstock_status penstock_temporary_delete(penstock_connection *connection,
					  penstock_destination destination)
{
	connection_lock(connection);
	list_each(temporary, &connection->temporaries, struct temporary, link) {
		if (!slice_is(slice_of(destination.name), temporary->name))
			continue;
		link_remove(&temporary->link);

		penstock_status status = announce(connection, temporary, true, true);

		if (status)
			list_append(&connection->temporaries, &temporary->link);
		else
			free(temporary);
		return connection_unlock(connection, status);
	}
	return connection_unlock(connection,
				 client_fail(PENSTOCK_NOT_FOUND,
					     "This connection has no such temporary destination."));
}
