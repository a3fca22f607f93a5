#include "http/server/disconnect.h"

#include <event2/event.h>

#include "http/server/route.h"
#include "os/clock.h"
#include "os/socket.h"

enum {
	GRACE_MS = 2000
};

static void refuse(struct exchange *exchange)
{
	struct status refusal;

	status_set(&refusal, STATUS_UNAVAILABLE,
		   "The client closed its side of the connection before the answer; keep it open "
		   "until that has come.");
	reply_refusal(exchange, &refusal);
}

static void on_input(evutil_socket_t fd, short what, void *context)
{
	struct direct_request *request = context;

	(void)what;
	if (!request->among_disconnected.list && socket_peer_has_closed(fd))
		timeout_start(&request->among_disconnected,
			      &request->exchange.server->transport->disconnected,
			      clock_steady_ms());
}

/*
 * The event is edge-triggered, since a pipelined request stays unread. EV_CLOSED would miss a
 * reset.
 */
void disconnect_watch(struct direct_request *request)
{
	if (!request->on_input)
		request->on_input = memory_require(
			event_new(request->exchange.server->events, request->connection->fd,
				  EV_READ | EV_ET | EV_PERSIST, on_input, request));
	event_add(request->on_input, NULL);
}

void disconnect_unwatch(struct direct_request *request)
{
	if (request->on_input)
		event_del(request->on_input);
	timeout_cancel(&request->among_disconnected);
}

static bool takes_messages(const struct direct_request *request)
{
	return request->stage == STAGE_HANDLING && request->exchange.route->takes_messages;
}

void disconnect_check_response(struct direct_request *request)
{
	if (takes_messages(request) && request->exchange.response.status == MHD_HTTP_OK &&
	    socket_peer_has_closed(request->connection->fd))
		exchange_abort(&request->exchange, refuse);
}

/*
 * libmicrohttpd takes a short read to mean that nothing is left, and waits for epoll's next edge.
 * shutdown() makes one, and leaves unread bytes readable.
 */
void disconnect_check_upload(struct direct_request *request)
{
	if (socket_peer_has_closed(request->connection->fd))
		shutdown(request->connection->fd, SHUT_RD);
}

void disconnects_run(struct http_transport *transport)
{
	list_each(request, &transport->disconnected.entries, struct direct_request,
		  among_disconnected.link)
		if (takes_messages(request) ||
		    clock_steady_ms() - request->among_disconnected.since_ms >= GRACE_MS)
			exchange_abort(&request->exchange, refuse);
}
