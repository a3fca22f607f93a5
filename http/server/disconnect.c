#include "http/server/disconnect.h"

#include <event2/event.h>

#include "http/server/route.h"
#include "os/clock.h"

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
	struct exchange *exchange = context;

	(void)what;
	if (!exchange->among_disconnected.list && socket_peer_has_closed(fd))
		timeout_start(&exchange->among_disconnected, &exchange->server->disconnected,
			      clock_steady_ms());
}

/* Edge-triggered, since a pipelined request stays unread. EV_CLOSED would miss a reset. */
void disconnect_watch(struct exchange *exchange)
{
	if (!exchange->on_input)
		exchange->on_input = memory_require(event_new(
			event_get_base(exchange->server->on_activity), exchange->visitor->fd,
			EV_READ | EV_ET | EV_PERSIST, on_input, exchange));
	event_add(exchange->on_input, NULL);
}

void disconnect_unwatch(struct exchange *exchange)
{
	if (exchange->on_input)
		event_del(exchange->on_input);
	timeout_cancel(&exchange->among_disconnected);
}

static bool takes_messages(const struct exchange *exchange)
{
	return exchange->stage == STAGE_HANDLING && exchange->route->takes_messages;
}

void disconnect_check_answer(struct exchange *exchange)
{
	if (takes_messages(exchange) && exchange->http_status == MHD_HTTP_OK &&
	    socket_peer_has_closed(exchange->visitor->fd))
		exchange_abort(exchange, refuse);
}

/*
 * libmicrohttpd takes a short read to mean that nothing is left, and waits for epoll's next edge.
 * shutdown() makes one, and leaves unread bytes readable.
 */
void disconnect_check_upload(struct exchange *exchange)
{
	if (socket_peer_has_closed(exchange->visitor->fd))
		shutdown(exchange->visitor->fd, SHUT_RD);
}

void disconnects_run(struct http_service *server)
{
	list_each(exchange, &server->disconnected.entries, struct exchange, among_disconnected.link)
		if (takes_messages(exchange) ||
		    clock_steady_ms() - exchange->among_disconnected.since_ms >= GRACE_MS)
			exchange_abort(exchange, refuse);
}
