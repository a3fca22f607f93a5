#include "daemon/standby.h"

#include <stdio.h>
#include <sys/eventfd.h>

#include "auth/tls/local_ca.h"
#include "base/version.h"
#include "daemon/data_directory.h"
#include "http/standby_server.h"
#include "net/handshake.h"
#include "os/clock.h"
#include "os/worker.h"
#include "store/store.h"

enum {
	TICK_MS = 100,
	/* The pause after an attempt that failed for another reason than the active broker. */
	FAULT_RETRY_MS = 1000,
	/* A broker that is killed can lose its lock a moment before its ports close. */
	PORTS_WAIT_MS = 10000,
	/* Of two standbys that start on the same ports, the one that has them goes first. */
	HEAD_START_MS = 1000,
	CERTIFICATE_RELOAD_MS = 60000,
	/* An idle broker outside a cluster renews its lease only once a second. */
	SHORTEST_LEASE_MS = 2000,
};

struct standby {
	struct daemon *daemon;
	struct standby_server *server;
	struct event *on_tick;
	struct certificates *certificates; /* or NULL */
	int64_t reload_certificates_at_ms;
	bool has_http_ports;
	atomic_bool stopping;
	struct status logged_fault;
	struct status logged_certificate_fault;
};

/* One try at something that may block. Its worker's thread owns it until it is collected. */
struct standby_attempt {
	struct link link;
	void (*work)(void *attempt, struct list *unused);
	struct store_options options;
	struct status fault; /* clear after a success */
	int lock_fd;
	struct store_port *store;
};

/* Logs a fault that may last, unless it is the same as the one before. */
static void note_fault(const struct daemon *daemon, struct status *logged,
		       const struct status *fault)
{
	if (strcmp(fault->detail, logged->detail) != 0)
		log_event(daemon->admin.log, LOG_WARNING, "%s The standby keeps trying.",
			  fault->detail);
	*logged = *fault;
}

/* A generated certificate is only read, since the active broker may own the directory. */
static struct certificates *read_certificates(const struct daemon *daemon, struct status *status)
{
	struct settings settings;
	struct settings stored;
	struct certificates *certificates = NULL;

	settings_copy(&settings, daemon->settings);
	if (settings_read_own(&stored, daemon->directory, status)) {
		settings_overlay(&settings, &stored);
		if (!*settings.tls_certificate) {
			free(settings.tls_certificate);
			settings.tls_certificate = slice_to_string(
				slice_of(path_in(daemon->directory, ISSUED_FILE).text));
		}
		certificates = certificates_load(&settings, NULL, status);
	}
	settings_free(&stored);
	settings_free(&settings);
	return certificates;
}

/* A standby can wait for longer than a certificate is valid, so it follows renewals. */
static void reload_probe_certificates(struct standby *standby, int64_t now_ms)
{
	struct daemon *daemon = standby->daemon;
	struct status fault;

	if (!*daemon->settings->listen_https || now_ms < standby->reload_certificates_at_ms)
		return;

	struct certificates *fresh = read_certificates(daemon, &fault);

	standby->reload_certificates_at_ms =
		now_ms + (fresh ? CERTIFICATE_RELOAD_MS : FAULT_RETRY_MS);
	if (!fresh) {
		note_fault(daemon, &standby->logged_certificate_fault, &fault);
		return;
	}
	certificates_free(standby->certificates);
	standby->certificates = fresh;
	daemon->ports.standby_tls = fresh->context;
}

/* Does what a turn of the loop would, until the broker exists. */
static void on_tick(evutil_socket_t fd, short what, void *context)
{
	struct standby *standby = context;
	struct daemon *daemon = standby->daemon;
	int64_t now_ms = clock_steady_ms();

	(void)fd;
	(void)what;
	if (daemon->broker) {
		event_del(standby->on_tick);
		return;
	}
	systemd_feed_watchdog(&daemon->systemd, now_ms);
	proxy_protocol_run(daemon->ports.proxy_protocol);
	handshakes_run(daemon->ports.handshakes);
	reload_probe_certificates(standby, now_ms);
}

/* Returns after the next event, which is at most a tick away. */
static void run_events(struct standby *standby)
{
	struct daemon *daemon = standby->daemon;
	eventfd_t count;

	event_base_loop(daemon->events, EVLOOP_ONCE);
	/* The wake-up may be another thread's too, so have the broker's first turn poll them. */
	daemon->woken |= !eventfd_read(daemon->wake_fd, &count);
	if (!daemon->admin.stop_requested)
		return;
	standby->stopping = true;
	/* A stop waits for an attempt that hangs no longer than for a store that is away. */
	daemon->store_watch.in_outage = true;
	store_watch_limit_stop(&daemon->store_watch, NEVER_MS, clock_steady_ms());
}

/* False, with `status` clear, if the process is to stop. */
static bool wait_for(struct standby *standby, int64_t delay_ms, struct status *status)
{
	for (int64_t until_ms = clock_steady_ms() + delay_ms;
	     !standby->stopping && clock_steady_ms() < until_ms;)
		run_events(standby);
	*status = (struct status){0};
	return !standby->stopping;
}

/* Repeats the attempt while another broker is in its way, or the storage is away. */
static bool keep_trying(struct standby *standby, struct standby_attempt *attempt,
			struct status *status)
{
	struct worker_spec spec = {.name = "store setup",
				   .wake_fd = standby->daemon->wake_fd,
				   .work = attempt->work,
				   .context = attempt};
	struct worker *worker = worker_start(&spec, status);
	enum status_code code = STATUS_BUSY;
	struct list done;

	if (!worker)
		return false;
	list_init(&done);
	for (int64_t delay_ms = 0; wait_for(standby, delay_ms, status);) {
		attempt->fault.code = STATUS_OK;
		worker_submit(worker, &attempt->link);
		for (; !list_take(&done, struct standby_attempt, link);
		     worker_collect(worker, &done))
			run_events(standby);
		*status = attempt->fault;
		code = status->code;
		if (code != STATUS_BUSY && code != STATUS_UNAVAILABLE)
			break;
		if (code == STATUS_UNAVAILABLE)
			note_fault(standby->daemon, &standby->logged_fault, status);
		delay_ms = code == STATUS_BUSY ? TICK_MS : FAULT_RETRY_MS;
	}
	worker_stop(worker, &done);
	return code == STATUS_OK && wait_for(standby, 0, status);
}

static void announce(const struct daemon *daemon)
{
	printf("Penstock " PENSTOCK_VERSION " is a standby.\n");
	listen_ports_print_probes(&daemon->ports);
	fflush(stdout);
	log_event(daemon->admin.log, LOG_INFO,
		  "This broker is a standby, and takes over once no other broker has its store.");
	systemd_notify(&daemon->systemd, "STATUS=Standing by");
	systemd_notify(&daemon->systemd, "READY=1");
}

struct standby *standby_create(struct daemon *daemon, struct status *status)
{
	if (settings_use_cluster(daemon->settings)) {
		status_set(status, STATUS_INVALID,
			   "--standby is for a broker that runs alone, and the nodes of a cluster "
			   "replace each other without it; leave out --standby or cluster.listen.");
		return NULL;
	}
	struct standby_server *server =
		standby_server_create(daemon->events, daemon->settings, status);

	if (!server)
		return NULL;

	struct standby *standby = NEW(struct standby);
	struct status fault;

	standby->daemon = daemon;
	standby->server = server;
	standby->on_tick =
		memory_require(event_new(daemon->events, -1, EV_PERSIST, on_tick, standby));
	event_add(standby->on_tick, &(struct timeval){.tv_usec = TICK_MS * 1000L});
	daemon->store_watch.log = daemon->admin.log;
	standby->has_http_ports = listen_ports_bind_kinds(&daemon->ports, daemon->events,
							  &daemon->admin, PORTS_HTTP, &fault);
	if (!standby->has_http_ports)
		log_event(daemon->admin.log, LOG_WARNING,
			  "The standby answers no probes until it takes over, which is as expected "
			  "if the active broker has the same ports on this machine. %s",
			  fault.detail);
	listen_ports_start_standby(&daemon->ports, server);
	announce(daemon);
	return standby;
}

void standby_free(struct standby *standby)
{
	if (!standby)
		return;
	standby_server_free(standby->server);
	event_free(standby->on_tick);
	certificates_free(standby->certificates);
	free(standby);
}

static void try_lock(void *context, struct list *unused)
{
	struct standby_attempt *attempt = context;

	(void)unused;
	attempt->lock_fd =
		data_directory_lock_existing(attempt->options.directory, &attempt->fault);
}

bool standby_lock_directory(struct standby *standby, struct status *status)
{
	struct daemon *daemon = standby->daemon;
	struct standby_attempt attempt = {
		.work = try_lock, .options.directory = daemon->directory, .lock_fd = -1};

	if (!standby->has_http_ports && !wait_for(standby, HEAD_START_MS, status))
		return false;
	daemon->lock_fd = data_directory_lock(daemon->directory, status);
	if (daemon->lock_fd >= 0 || status->code != STATUS_BUSY)
		return daemon->lock_fd >= 0;

	bool locked = keep_trying(standby, &attempt, status);

	daemon->lock_fd = attempt.lock_fd;
	return locked;
}

static void try_open(void *context, struct list *unused)
{
	struct standby_attempt *attempt = context;

	(void)unused;
	attempt->store = store_open(&attempt->options, &attempt->fault);
	if (attempt->store)
		attempt->fault.code = STATUS_OK;
}

/* On PostgreSQL, the broker's certificate was loaded before the wait, which can outlast it. */
static void reload_broker_certificates(struct daemon *daemon)
{
	struct admin *admin = &daemon->admin;
	struct status fault;

	if (!admin->certificates)
		return;

	struct certificates *fresh = certificates_load(daemon->settings, daemon->directory, &fault);

	if (!fresh) {
		log_event(admin->log, LOG_WARNING, "%s The earlier certificate stays in use.",
			  fault.detail);
		return;
	}
	certificates_free(admin->certificates);
	admin->certificates = fresh;
}

static bool bind_remaining_ports(struct standby *standby, struct status *status)
{
	struct daemon *daemon = standby->daemon;
	int64_t until_ms = clock_steady_ms() + PORTS_WAIT_MS;

	while (!listen_ports_bind_kinds(&daemon->ports, daemon->events, &daemon->admin, PORTS_ALL,
					status)) {
		if (clock_steady_ms() > until_ms)
			return false;
		note_fault(daemon, &standby->logged_fault, status);
		if (!wait_for(standby, TICK_MS, status))
			return false;
	}
	listen_ports_start_standby(&daemon->ports, standby->server);
	return listen_ports_bind(&daemon->ports, daemon->events, &daemon->admin, status);
}

bool standby_take_over(struct standby *standby, struct store_options options, struct status *status)
{
	struct daemon *daemon = standby->daemon;

	options.lease_request.lease_ms = MAX(options.lease_request.lease_ms, SHORTEST_LEASE_MS);
	options.lease_request.stop_waiting = &standby->stopping;

	struct standby_attempt attempt = {.work = try_open, .options = options};
	bool opened = keep_trying(standby, &attempt, status);

	daemon->store = attempt.store;
	if (!opened)
		return false;
	log_event(daemon->admin.log, LOG_INFO, "The store is free, so this broker takes over.");
	systemd_notify(&daemon->systemd, "STATUS=Active");
	reload_broker_certificates(daemon);
	return bind_remaining_ports(standby, status);
}
