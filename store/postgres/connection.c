#include "store/postgres/connection.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	RETRY_US = 100 * 1000
};

/* Between statements, a server sends nothing but the news that it has ended the session. */
static bool has_ended(const struct pg_client *client)
{
	return poll(&(struct pollfd){.fd = PQsocket(client->handle), .events = POLLIN}, 1, 0) > 0;
}

void pg_connection_ensure(struct pg_connection *connection)
{
	static const char *const names[] = {
		[THREAD_WRITER] = "writer", [THREAD_READER] = "reader", [THREAD_LEASE] = "lease"};

	/* A connection that was idle throughout a failover must not report a second outage. */
	if (connection->client.handle && has_ended(&connection->client))
		pg_close(&connection->client);
	if (!connection->client.handle &&
	    pg_lease_connect(&connection->shared->lease, &connection->client,
			     names[connection->thread]))
		connection->prepare(&connection->client);
}

enum pg_connection_state pg_connection_report(struct pg_connection *connection)
{
	struct pg_shared *shared = connection->shared;
	struct pg_client *client = &connection->client;
	struct status *outage = &shared->outages[connection->thread];
	enum status_code code = client->failure.code;
	/* A deadlock or a lock timeout is retried, but is not an outage. */
	bool is_conflict = slice_is(slice_of(client->sqlstate), "40P01") ||
			   slice_is(slice_of(client->sqlstate), SQLSTATE_LOCK_TIMEOUT);

	pthread_mutex_lock(&shared->lock);

	bool was_away = outage->code;

	if (!code)
		outage->code = STATUS_OK;
	else if (code != STATUS_UNAVAILABLE && !shared->failure.code)
		pg_report(client, &shared->failure);
	else if (!is_conflict)
		pg_report(client, outage);

	bool failed = shared->failure.code;

	if (failed || was_away != (outage->code != STATUS_OK))
		eventfd_write(shared->wake_fd, 1);
	pthread_mutex_unlock(&shared->lock);
	if (code)
		pg_close(client);
	return failed ? PG_CONNECTION_FAILED : code ? PG_CONNECTION_DOWN : PG_CONNECTION_UP;
}

bool pg_connection_retry(struct pg_connection *connection,
			 void (*attempt)(struct pg_connection *connection, void *context),
			 void *context)
{
	for (unsigned tries = 0;; tries++) {
		if (tries > 1)
			usleep(RETRY_US);
		pg_connection_ensure(connection);
		if (!pg_failed(&connection->client))
			attempt(connection, context);

		enum pg_connection_state state = pg_connection_report(connection);

		if (state != PG_CONNECTION_DOWN)
			return state == PG_CONNECTION_UP;
	}
}
