/*
 * The event loop. Loop thread. One turn reads sockets, runs the broker, submits at most one batch
 * to the store, and writes sockets.
 */
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "broker/queue/resources.h"
#include "broker/session/session_state.h"
#include "daemon/daemon.h"
#include "net/connector.h"
#include "net/handshake.h"
#include "os/clock.h"
#include "os/outbound.h"
#include "os/worker.h"

enum {
	/* No event reports a change of the wall clock, so the loop reads it this often. */
	LONGEST_SLEEP_MS = 1000,
	TRIM_AFTER_BYTES = 8 * MIB,
	TRIM_EVERY_MS = 10000,
	/* Time allowed for a stop, on top of one lease for draining. systemd kills at 90 s. */
	LONGEST_STOP_MS = 60000,
};

static void on_event(evutil_socket_t fd, short what, void *context)
{
	struct daemon *daemon = context;

	daemon->woken |= (what & EV_READ) != 0;
	daemon->housekeeping.reload_wanted |= what & EV_SIGNAL && fd == SIGHUP;
	daemon->admin.stop_requested |= what & EV_SIGNAL && fd != SIGHUP;
}

static struct event *watch(struct daemon *daemon, int fd, short what)
{
	struct event *event = memory_require(event_new(daemon->events, fd, what, on_event, daemon));

	if (what)
		event_add(event, NULL);
	return event;
}

struct instant loop_read_clocks(void)
{
	return (struct instant){clock_wall_ms(), clock_steady_ms()};
}

static void wait_for_event(struct daemon *daemon, int64_t delay_ms)
{
	event_add(daemon->on_deadline, &(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000});
	event_base_loop(daemon->events, EVLOOP_ONCE);
}

static void wait_for_work(struct daemon *daemon)
{
	int64_t delay_ms = broker_next_ms(daemon->broker) - clock_steady_ms();

	if (delay_ms <= 0 || messaging_has_work(daemon->messaging) ||
	    http_service_has_work(daemon->http) ||
	    (daemon->admin.cluster && cluster_has_work(daemon->admin.cluster))) {
		event_base_loop(daemon->events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		return;
	}
	wait_for_event(daemon, MIN(delay_ms, LONGEST_SLEEP_MS));
}

static void collect_from_threads(struct daemon *daemon)
{
	struct status failure;
	eventfd_t count;

	daemon->woken = false;
	eventfd_read(daemon->wake_fd, &count);
	outbound_poll(daemon->admin.outbound);
	auth_poll(daemon->admin.auth);
	connector_poll(daemon->admin.connector);
	if (daemon->store->poll(daemon->store, &failure))
		return;
	if (daemon->store->lease_port && daemon->store->lease_port->revoked &&
	    !daemon->admin.stop_requested) {
		log_event(&daemon->sink.log, LOG_WARNING, "%s Joining the cluster anew.",
			  failure.detail);
		cluster_node_restart();
	}
	/* Unconfirmed commits may or may not be on disk. Only recovery can tell. */
	log_event(&daemon->sink.log, LOG_ERROR,
		  "%s Stopping at once; all that was confirmed is on disk.", failure.detail);
	_exit(EXIT_FAILURE);
}

/*
 * Returns memory once a backlog or a transaction has gone, and the broker has nothing to do. By
 * itself, malloc trims only the heap's top.
 */
static void trim_heap(struct daemon *daemon)
{
	uint64_t bytes = resources_total_memory_bytes(daemon->broker);
	int64_t now_ms = broker_steady_ms(daemon->broker);

	daemon->peak_memory_bytes = MAX(daemon->peak_memory_bytes, bytes);
	if (daemon->peak_memory_bytes < 2 * bytes + TRIM_AFTER_BYTES ||
	    now_ms < daemon->next_trim_ms || !broker_is_idle(daemon->broker))
		return;
	malloc_trim(0);
	daemon->peak_memory_bytes = bytes;
	daemon->next_trim_ms = now_ms + TRIM_EVERY_MS;
}

static void limit_stop(struct daemon *daemon, int64_t now_ms)
{
	if (daemon->admin.stop_requested)
		store_watch_limit_stop(&daemon->store_watch,
				       daemon->settings->cluster_lease_ms + LONGEST_STOP_MS,
				       now_ms);
}

static void tick_store(struct daemon *daemon)
{
	struct store_port *store = daemon->store;
	int64_t now_ms = broker_steady_ms(daemon->broker);

	if (store->tick)
		store->tick(store, now_ms);
	store_watch_review(&daemon->store_watch, store, now_ms);
	/* At start-up, a safety warning is logged with the other warnings instead. */
	store_watch_note_safety_warning(&daemon->store_watch, store,
					!daemon->housekeeping.reload_op.admin);
	limit_stop(daemon, now_ms);
}

bool loop_await_store(struct daemon *daemon, const char *step,
		      void (*work)(void *context, struct list *unused), void *context,
		      struct status *status)
{
	struct worker_spec spec = {.name = "store setup",
				   .wake_fd = daemon->wake_fd,
				   .work = work,
				   .context = context};
	struct worker *worker = worker_start(&spec, status);
	int64_t since_ms = clock_steady_ms();
	struct link item = {0};
	struct list done;
	eventfd_t count;

	if (!worker)
		return false;
	list_init(&done);
	for (worker_submit(worker, &item); list_empty(&done); worker_collect(worker, &done)) {
		store_watch_review_step(&daemon->store_watch, step, since_ms, clock_steady_ms());
		limit_stop(daemon, clock_steady_ms());
		wait_for_event(daemon, LONGEST_SLEEP_MS);
		/* The wake-up may be another thread's too, so have the next turn poll them. */
		daemon->woken |= !eventfd_read(daemon->wake_fd, &count);
	}
	worker_stop(worker, &done);
	store_watch_end_step(&daemon->store_watch);
	return true;
}

/* libevent's callbacks only set flags. All work happens here, in this order. */
void loop_turn(struct daemon *daemon)
{
	struct cluster *cluster = daemon->admin.cluster;

	wait_for_work(daemon);

	int64_t began_us = clock_steady_us();
	bool is_loading = daemon->broker->phase == BROKER_LOADING;

	broker_set_time(daemon->broker, loop_read_clocks());
	if (cluster)
		cluster_begin_turn(cluster);
	if (daemon->woken)
		collect_from_threads(daemon);
	systemd_feed_watchdog(&daemon->systemd, broker_steady_ms(daemon->broker));
	tick_store(daemon);
	housekeeping_run(&daemon->housekeeping);
	if (auth_run(daemon->admin.auth))
		sessions_recheck_rights(daemon->broker);
	proxy_protocol_run(daemon->ports.proxy_protocol);
	handshakes_run(daemon->ports.handshakes);
	connector_run(daemon->admin.connector);
	messaging_receive(daemon->messaging);
	http_service_run(daemon->http);
	if (cluster)
		cluster_pump(cluster);
	login_sessions_review(daemon->admin.login_sessions,
			      daemon->broker->ownership.rights_version,
			      broker_now_ms(daemon->broker));
	broker_run(daemon->broker);
	if (cluster)
		cluster_end_turn(cluster);
	messaging_flush(daemon->messaging);
	trim_heap(daemon);
	/* No client waits for the turns of start-up. */
	if (!is_loading)
		turn_times_add(&daemon->admin.turn_times, began_us, clock_steady_us());
}

bool loop_start(struct daemon *daemon, struct status *status)
{
	daemon->wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	daemon->events = daemon->wake_fd < 0 ? NULL : event_base_new();
	if (!daemon->events)
		return status_fail(
			status, STATUS_SYSTEM,
			"Cannot start the event loop: %s; raise the limit on open files.",
			strerror(errno));
	daemon->on_wake = watch(daemon, daemon->wake_fd, EV_READ | EV_PERSIST);
	daemon->on_signals[0] = watch(daemon, SIGTERM, EV_SIGNAL | EV_PERSIST);
	daemon->on_signals[1] = watch(daemon, SIGINT, EV_SIGNAL | EV_PERSIST);
	daemon->on_signals[2] = watch(daemon, SIGHUP, EV_SIGNAL | EV_PERSIST);
	daemon->on_deadline = watch(daemon, -1, 0);
	daemon->admin.outbound = outbound_create(daemon->wake_fd);
	return true;
}

static void free_event(struct event *event)
{
	if (event)
		event_free(event);
}

void loop_free(struct daemon *daemon)
{
	outbound_free(daemon->admin.outbound);
	free_event(daemon->on_wake);
	for (size_t i = 0; i < COUNT_OF(daemon->on_signals); i++)
		free_event(daemon->on_signals[i]);
	free_event(daemon->on_deadline);
	if (daemon->events)
		event_base_free(daemon->events);
	if (daemon->wake_fd >= 0)
		close(daemon->wake_fd);
}

static void on_answer(struct request *request, const struct status *refusal)
{
	struct awaited_request *awaited = CONTAINER_OF(request, struct awaited_request, request);

	awaited->answered = true;
	if (refusal)
		awaited->refusal = *refusal;
}

struct request *awaited_request_init(struct awaited_request *awaited)
{
	*awaited = (struct awaited_request){.request.done = on_answer};
	return &awaited->request;
}

bool loop_await(struct daemon *daemon, struct awaited_request *awaited, int64_t timeout_ms,
		struct status *status)
{
	for (int64_t since_ms = clock_steady_ms();
	     !awaited->answered && clock_steady_ms() - since_ms < timeout_ms;)
		loop_turn(daemon);
	request_abandon(&awaited->request);
	if (!awaited->answered)
		return status_fail(status, STATUS_UNAVAILABLE,
				   "The other nodes have not answered; check the network.");
	*status = awaited->refusal;
	return status->code == STATUS_OK;
}
