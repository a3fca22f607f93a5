#include "http/server/connection.h"

#include <sys/socket.h>

#include "base/limits.h"
#include "os/clock.h"

void http_connections_init(struct http_connections *connections)
{
	*connections = (struct http_connections){0};
	list_init(&connections->unauthenticated.entries);
	list_init(&connections->authenticated.entries);
}

void http_connections_free(struct http_connections *connections)
{
	assert(!connections->by_fd.count);
	id_map_free(&connections->by_fd);
}

static void cut_off(struct timeout_list *timeouts, int64_t before_ms, size_t most)
{
	for (struct timeout_entry *timeout;
	     (timeout = timeout_list_take_overdue(timeouts, before_ms, most));)
		shutdown(CONTAINER_OF(timeout, struct http_connection, timeout)->fd, SHUT_RDWR);
}

void http_connection_restart_timeout(struct http_connection *connection)
{
	struct http_connections *connections = connection->connections;

	timeout_start(&connection->timeout,
		      connection->is_authenticated ? &connections->authenticated
						   : &connections->unauthenticated,
		      clock_steady_ms());
	cut_off(&connections->unauthenticated, INT64_MIN, LIMIT_UNAUTHENTICATED_PEERS);
}

void http_connection_add(struct http_connections *connections, const struct http_arrival *arrival)
{
	struct http_connection *connection = NEW(struct http_connection);

	*connection = (struct http_connection){
		.connections = connections,
		.fd = arrival->fd,
		.is_authenticated = arrival->peer->sa_family == AF_UNIX,
		.secure = arrival->secure,
		.certificate = arrival->certificate,
	};
	id_map_put(&connections->by_fd, (uint64_t)arrival->fd, connection);
	http_connection_restart_timeout(connection);
}

struct http_connection *http_connection_find(const struct http_connections *connections, int fd)
{
	return id_map_get(&connections->by_fd, (uint64_t)fd);
}

void http_connection_remove(struct http_connections *connections, int fd)
{
	struct http_connection *connection = http_connection_find(connections, fd);

	if (!connection)
		return;
	id_map_remove(&connections->by_fd, (uint64_t)fd);
	timeout_cancel(&connection->timeout);
	client_certificate_free(connection->certificate);
	free(connection);
}

void http_connections_expire(struct http_connections *connections, const struct settings *settings)
{
	if (!connections->by_fd.count)
		return;
	int64_t now_ms = clock_steady_ms();

	cut_off(&connections->unauthenticated, now_ms - settings->limits_login_ms, SIZE_MAX);
	cut_off(&connections->authenticated, now_ms - settings->limits_stall_ms, SIZE_MAX);
}
