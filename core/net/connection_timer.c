/*
 * The connections' timers. Loop thread. They share one of libevent's events, which is set for the
 * earliest of them, since an event for each would be a tenth of an idle connection's memory.
 */
#include "net/connection.h"
#include "os/clock.h"

static void fire_no_later_than(struct messaging *messaging, int64_t at_ms)
{
	if (at_ms >= messaging->on_timer_ms)
		return;

	int64_t delay_ms = MAX(at_ms - clock_steady_ms(), 1);

	messaging->on_timer_ms = at_ms;
	event_add(messaging->on_timer, &(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000});
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
	struct messaging *messaging = context;
	int64_t now_ms = clock_steady_ms();
	const struct heap_item *first;

	(void)fd;
	(void)what;
	while ((first = heap_top(&messaging->timers)) && first->key <= now_ms) {
		struct connection *connection =
			CONTAINER_OF(first->handle, struct connection, timer);

		heap_pop(&messaging->timers);
		connection->timer_due = true;
		connection->transport.wake(&connection->transport);
	}
	messaging->on_timer_ms = INT64_MAX;
	if (first)
		fire_no_later_than(messaging, first->key);
}

void messaging_init_timers(struct messaging *messaging)
{
	messaging->on_timer =
		memory_require(evtimer_new(messaging->options.events, on_timer, messaging));
	messaging->on_timer_ms = INT64_MAX;
}

void messaging_free_timers(struct messaging *messaging)
{
	event_free(messaging->on_timer);
	heap_free(&messaging->timers);
}

void connection_cancel_timer(struct connection *connection)
{
	heap_remove(&connection->messaging->timers, &connection->timer);
}

void connection_set_timer(struct connection *connection, int64_t at_ms)
{
	connection_cancel_timer(connection);
	heap_push(&connection->messaging->timers, at_ms, &connection->timer);
	fire_no_later_than(connection->messaging, at_ms);
}

void connection_set_beat_timer(struct connection *connection)
{
	int64_t at_ms = connection->log_in_by_ms ? connection->log_in_by_ms : INT64_MAX;

	if (connection->send_every_ms)
		at_ms = MIN(at_ms, connection->wrote_ms + connection->send_every_ms);
	if (connection->idle_timeout_ms)
		at_ms = MIN(at_ms, connection->read_ms + connection->idle_timeout_ms);
	connection_set_timer(connection, at_ms);
}
