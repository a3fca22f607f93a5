#include "daemon/serve.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/audit.h"
#include "admin/bridges.h"
#include "admin/factories.h"
#include "admin/settings.h"
#include "auth/verifier.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/local_socket.h"
#include "base/version.h"
#include "daemon/data_directory.h"
#include "daemon/first_login.h"
#include "daemon/log_sink.h"
#include "daemon/ports.h"
#include "daemon/restored.h"
#include "daemon/supervisor.h"
#include "daemon/upkeep.h"
#include "definitions.h"
#include "net/dialer.h"
#include "net/handshake.h"
#include "sqlite/sqlite_store.h"

enum {
	/* Nothing tells us when the wall clock is set, so look again soon. */
	LONGEST_SLEEP_MS = 1000,
	IDENTITY_CHARACTERS = 12,
	LARGE_BACKLOG = 50000,
};

struct daemon {
	struct settings *settings;
	const char *directory;
	char host_name[HOST_NAME_MAX + 1];
	struct buffer fresh_identity;
	struct log_sink sink;
	struct supervisor supervisor;
	struct upkeep upkeep;
	int64_t backup_taken_ms; /* if the store was restored */
	int lock_fd;
	int wake_fd; /* the other threads' way to wake the loop */

	struct event_base *events;
	struct event *on_wake;
	struct event *on_signals[3];
	struct event *on_deadline;
	bool woken;
	uint64_t most_entries; /* since memory was last given back */

	struct store_port *store;
	struct broker *broker;
	struct admin admin;
	struct messaging *messaging;
	struct http_server *http;
	struct ports ports;
};

static void on_event(evutil_socket_t fd, short what, void *context)
{
	struct daemon *daemon = context;

	daemon->woken |= (what & EV_READ) != 0;
	daemon->upkeep.reload_wanted |= what & EV_SIGNAL && fd == SIGHUP;
	daemon->admin.stop_requested |= what & EV_SIGNAL && fd != SIGHUP;
}

static struct event *watch(struct daemon *daemon, int fd, short what)
{
	struct event *event = memory_require(event_new(daemon->events, fd, what, on_event, daemon));

	if (what)
		event_add(event, NULL);
	return event;
}

static struct instant read_clocks(void)
{
	return (struct instant){clock_wall_ms(), clock_steady_ms()};
}

static void wait_for_work(struct daemon *daemon)
{
	int64_t delay_ms = broker_next_ms(daemon->broker) - clock_steady_ms();

	if (delay_ms <= 0 || messaging_has_work(daemon->messaging) ||
	    http_server_has_work(daemon->http)) {
		event_base_loop(daemon->events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		return;
	}
	delay_ms = MIN(delay_ms, LONGEST_SLEEP_MS);
	event_add(daemon->on_deadline, &(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000});
	event_base_loop(daemon->events, EVLOOP_ONCE);
}

static void collect_from_threads(struct daemon *daemon)
{
	struct status failure;
	eventfd_t count;

	daemon->woken = false;
	eventfd_read(daemon->wake_fd, &count);
	auth_poll(daemon->admin.auth);
	dialer_poll(daemon->admin.dialer);
	if (daemon->store->poll(daemon->store, &failure))
		return;
	/* What was not confirmed may or may not be on disk. Only recovery can tell. */
	log_event(&daemon->sink.log, LOG_ERROR,
		  "%s Stopping at once; all that was confirmed is on disk.", failure.detail);
	_exit(EXIT_FAILURE);
}

/* Of its own accord, malloc gives back only what lies at the very end of its heap. */
static void give_memory_back(struct daemon *daemon)
{
	uint64_t entries = daemon->broker->entry_count;

	daemon->most_entries = MAX(daemon->most_entries, entries);
	if (daemon->most_entries < LARGE_BACKLOG || entries > daemon->most_entries / 8)
		return;
	malloc_trim(0);
	daemon->most_entries = entries;
}

/* libevent's callbacks only take note. Everything happens here, in this order. */
static void turn(struct daemon *daemon)
{
	wait_for_work(daemon);
	broker_set_time(daemon->broker, read_clocks());
	if (daemon->woken)
		collect_from_threads(daemon);
	supervisor_beat(&daemon->supervisor, broker_steady_ms(daemon->broker));
	upkeep_run(&daemon->upkeep);
	if (auth_run(daemon->admin.auth))
		sessions_review(daemon->broker);
	handshakes_run(daemon->ports.handshakes);
	dialer_run(daemon->admin.dialer);
	messaging_receive(daemon->messaging);
	http_server_run(daemon->http);
	broker_run(daemon->broker);
	messaging_flush(daemon->messaging);
	give_memory_back(daemon);
}

static void prepare_process(void)
{
	struct rlimit files;

	umask(077);
	signal(SIGPIPE, SIG_IGN);
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static bool start_loop(struct daemon *daemon, struct status *status)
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
	return true;
}

static bool restore_record(void *context, const struct record *record)
{
	struct admin *admin = context;

	if (record->kind == RECORD_BACKUP) {
		CONTAINER_OF(admin, struct daemon, admin)->backup_taken_ms = (int64_t)record->id;
		return true;
	}
	if (record->kind == RECORD_AUDIT)
		return audit_restore(admin, record);
	if (record->kind == RECORD_BRIDGE || record->kind == RECORD_BRIDGE_SEEN)
		return admin_restore_bridge(admin, record);
	return record->kind == RECORD_FACTORY ? admin_restore_factory(admin, record)
					      : users_restore(auth_users(admin->auth), record);
}

/* In a container, that is its own share. */
static size_t machine_memory_bytes(void)
{
	uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	struct buffer text = {0};
	struct status unused;
	uint64_t share;

	if (file_read("/sys/fs/cgroup/memory.max", KIB, &text, &unused) &&
	    slice_to_u64(slice_trim(buffer_slice(&text)), &share))
		bytes = MIN(bytes, share);
	buffer_free(&text);
	return bytes;
}

static struct broker_options options_of(struct daemon *daemon)
{
	const struct settings *settings = daemon->settings;

	return (struct broker_options){
		.auto_create = settings->destinations_auto_create,
		.idle_destination_ms = settings->destinations_idle_ms,
		.patience_ms = settings->attention_after_ms,
		.message_bytes = (size_t)settings->limits_message_bytes,
		.cache_bytes = (size_t)settings->memory_cache_bytes,
		.uncommitted_bytes = (size_t)settings->memory_uncommitted_bytes,
		.parked_bytes = (size_t)settings->limits_parked_bytes,
		.transaction_bytes = (size_t)settings->limits_transaction_bytes,
		.memory_bytes = settings->limits_memory_bytes
					? (size_t)settings->limits_memory_bytes
					: machine_memory_bytes() / 2,
		.disk_bytes = (uint64_t)settings->limits_disk_bytes,
		.disk_free_bytes = (uint64_t)settings->limits_disk_free_bytes,
		.connections = (size_t)settings->limits_connections,
		.resend_window_ms = settings->clients_resend_window_ms,
		.resend_bytes = (size_t)settings->memory_resend_bytes,
		.shared_client_ids = settings->clients_shared_ids,
		.fresh_identity = buffer_string(&daemon->fresh_identity),
		.restore_record = restore_record,
		.note_job = audit_note_job,
		.context = &daemon->admin,
	};
}

static void follow_settings(struct admin *admin)
{
	struct daemon *daemon = CONTAINER_OF(admin, struct daemon, admin);
	struct broker_options options = options_of(daemon);

	log_sink_configure(&daemon->sink, daemon->settings);
	broker_set_options(daemon->broker, &options);
}

static void create_broker(struct daemon *daemon)
{
	const struct settings *settings = daemon->settings;
	struct broker_options options = options_of(daemon);

	daemon->broker = daemon->admin.broker =
		broker_create(&options, daemon->store, &daemon->sink.log, read_clocks());
	daemon->messaging = messaging_create(&(struct messaging_options){
		.events = daemon->events,
		.auth = daemon->admin.auth,
		.anonymous = settings->auth_anonymous,
		.login_ms = settings->limits_login_ms,
		.stall_ms = settings->limits_stall_ms,
		.protocol = {daemon->broker, &daemon->sink.log, options.message_bytes,
			     settings->stomp_heart_beat_ms, settings->amqp_idle_ms,
			     settings->websocket_origins},
	});
	daemon->admin.dialer = dialer_create(daemon->events, daemon->messaging, daemon->wake_fd);
}

static bool assemble(struct daemon *daemon, struct status *status)
{
	const struct settings *settings = daemon->settings;
	struct admin *admin = &daemon->admin;

	gethostname(daemon->host_name, sizeof(daemon->host_name) - 1);
	admin->node_name = *settings->node_name ? settings->node_name : daemon->host_name;
	admin->host_name = daemon->host_name;
	admin->log = &daemon->sink.log;
	admin->settings = daemon->settings;
	admin->directory = daemon->directory;
	admin->follow_settings = follow_settings;
	list_init(&admin->deeds);
	admin->tickets = tickets_create();
	admin->local = principal_create(SLICE("local"), ROLE_ADMIN);
	random_add_text(&daemon->fresh_identity, IDENTITY_CHARACTERS);

	/* The store comes last, so that a port in use leaves a new data directory without one. */
	bool assembled =
		(daemon->lock_fd = data_directory_lock(daemon->directory, status)) >= 0 &&
		start_loop(daemon, status) &&
		(!settings_use_tls(settings) ||
		 (admin->certificates = certificates_load(settings, daemon->directory, status))) &&
		ports_bind(&daemon->ports, daemon->events, admin, status) &&
		(admin->auth = auth_create(daemon->wake_fd, settings, admin->log, status)) &&
		(daemon->http = http_server_create(daemon->events, admin, status)) &&
		(daemon->store = sqlite_store_open(daemon->directory, daemon->wake_fd, status));

	if (assembled)
		create_broker(daemon);
	return assembled;
}

static void announce(const struct daemon *daemon, struct slice generated_password)
{
	printf("Penstock " PENSTOCK_VERSION " is %s.\n",
	       daemon->broker->pause.scope ? "paused" : "serving");
	ports_print_consoles(&daemon->ports);
	first_login_explain(daemon->directory, generated_password);
	ports_print_messaging(&daemon->ports);
	printf("  Data       %s\n", daemon->directory);
	fflush(stdout);
	supervisor_tell(&daemon->supervisor, "READY=1");
}

static bool load_definitions(struct daemon *daemon, struct status *status)
{
	const char *path = daemon->settings->definitions_file;
	struct admin_call call = {&daemon->admin,
				  principal_create(SLICE("definitions.file"), ROLE_ADMIN),
				  .peer = path};
	bool loaded = !*path || definitions_load(path, &call, status);

	principal_release(call.principal);
	return loaded;
}

static bool open_for_business(struct daemon *daemon, bool paused, struct status *status)
{
	struct broker *broker = daemon->broker;
	struct buffer password = {0};

	while (broker->phase == BROKER_LOADING)
		turn(daemon);
	if (broker->phase == BROKER_FAILED) {
		*status = broker->failure;
		return false;
	}
	if (daemon->backup_taken_ms)
		restored_take_over(&daemon->admin, daemon->backup_taken_ms);
	audit_forget_old(&daemon->admin);
	if (!load_definitions(daemon, status))
		return false;

	bool has_user = auth_users(daemon->admin.auth)->all.count ||
			first_login_create(daemon->admin.auth, &broker->journal, daemon->directory,
					   &password, status);

	if (has_user && paused)
		pause_broker(broker, &(struct pause_order){.scope = PAUSE_ALL,
							   .by = SLICE("serve --paused")});
	for (uint64_t batch = broker->journal.latest_batch; broker->journal.durable_batch < batch;)
		turn(daemon);
	if (has_user) {
		daemon->ports.messaging = daemon->messaging;
		daemon->ports.http = daemon->http;
		ports_start(&daemon->ports);
		admin_start_bridges(&daemon->admin);
		upkeep_start(&daemon->upkeep, &daemon->admin);
		announce(daemon, buffer_slice(&password));
	}
	buffer_free(&password);
	return has_user;
}

static void wind_down(struct daemon *daemon)
{
	supervisor_tell(&daemon->supervisor, "STOPPING=1");
	admin_stop_bridges(&daemon->admin);
	while (admin_has_connected_bridge(&daemon->admin))
		turn(daemon);
	admin_free_bridges(&daemon->admin);
	broker_stop(daemon->broker);
	while (!broker_is_idle(daemon->broker) || messaging_has_work(daemon->messaging))
		turn(daemon);
}

static void free_event(struct event *event)
{
	if (event)
		event_free(event);
}

static void take_apart(struct daemon *daemon)
{
	upkeep_stop(&daemon->upkeep);
	http_server_free(daemon->http);
	ports_free(&daemon->ports);
	admin_free_bridges(&daemon->admin);
	dialer_free(daemon->admin.dialer);
	messaging_free(daemon->messaging);
	admin_drop_amendment(&daemon->admin);
	certificates_free(daemon->admin.certificates);
	auth_free(daemon->admin.auth);
	tickets_free(daemon->admin.tickets);
	principal_release(daemon->admin.local);
	admin_free_factories(&daemon->admin);
	audit_free(&daemon->admin);
	id_map_free(&daemon->admin.leases);
	broker_free(daemon->broker);
	buffer_free(&daemon->fresh_identity);
	if (daemon->store)
		daemon->store->close(daemon->store);

	free_event(daemon->on_wake);
	for (size_t i = 0; i < COUNT_OF(daemon->on_signals); i++)
		free_event(daemon->on_signals[i]);
	free_event(daemon->on_deadline);
	if (daemon->events)
		event_base_free(daemon->events);
	if (daemon->wake_fd >= 0)
		close(daemon->wake_fd);
	if (daemon->lock_fd >= 0) {
		local_socket_remove(daemon->directory);
		close(daemon->lock_fd);
	}
}

bool serve(struct settings *settings, const struct settings_origin *origin, const char *directory,
	   bool paused, struct status *status)
{
	struct daemon daemon = {
		.settings = settings,
		.directory = directory,
		.admin.origin = origin,
		.lock_fd = -1,
		.wake_fd = -1,
	};

	prepare_process();
	log_sink_configure(&daemon.sink, settings);
	settings_check_environment(&daemon.sink.log);
	supervisor_open(&daemon.supervisor);

	bool served = assemble(&daemon, status) && open_for_business(&daemon, paused, status);

	while (served && !daemon.admin.stop_requested)
		turn(&daemon);
	if (daemon.broker)
		wind_down(&daemon);
	take_apart(&daemon);
	supervisor_close(&daemon.supervisor);
	if (served)
		log_event(&daemon.sink.log, LOG_INFO, "Stopped cleanly.");
	return served;
}
