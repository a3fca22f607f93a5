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
#include "admin/factories.h"
#include "auth/verifier.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/local_socket.h"
#include "base/timestamp.h"
#include "base/version.h"
#include "daemon/data_directory.h"
#include "daemon/first_login.h"
#include "definitions.h"
#include "net/listener.h"
#include "net/messaging.h"
#include "server.h"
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
	struct log log;
	int lock_fd;
	int wake_fd; /* the other threads' way to wake the loop */

	struct event_base *events;
	struct event *on_wake;
	struct event *on_signals[2];
	struct event *on_deadline;
	bool woken;
	uint64_t most_entries; /* since memory was last given back */

	struct store_port *store;
	struct broker *broker;
	struct admin admin;
	struct messaging *messaging;
	struct http_server *http;
	struct listeners *messaging_listeners;
	struct listeners *http_listeners;
};

static void write_log(struct log *log, enum log_level level, struct slice line)
{
	(void)log;
	fprintf(stderr, "%s %s: %.*s\n", timestamp_format(clock_wall_ms()).text,
		log_level_names[level], SLICE_ARGS(line));
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
	struct daemon *daemon = context;

	(void)fd;
	daemon->woken |= (what & EV_READ) != 0;
	daemon->admin.stop_requested |= (what & EV_SIGNAL) != 0;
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
	if (daemon->store->poll(daemon->store, &failure))
		return;
	/* What was not confirmed may or may not be on disk. Only recovery can tell. */
	log_event(&daemon->log, LOG_ERROR,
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
	daemon->on_deadline = watch(daemon, -1, 0);
	return true;
}

static void accept_messaging(void *context, int fd, const struct sockaddr *peer, socklen_t length)
{
	(void)length;
	messaging_accept(((struct daemon *)context)->messaging, fd, peer);
}

static void accept_http(void *context, int fd, const struct sockaddr *peer, socklen_t length)
{
	http_server_accept(((struct daemon *)context)->http, fd, peer, length);
}

/* Before the store is opened, so that a port in use leaves a new data directory without one. */
static bool bind_ports(struct daemon *daemon, struct status *status)
{
	struct listeners_spec spec = {daemon->events, &daemon->log, accept_messaging, daemon};

	daemon->messaging_listeners = listeners_create(&spec);
	spec.accept = accept_http;
	daemon->http_listeners = listeners_create(&spec);
	if (!listeners_bind(daemon->messaging_listeners, daemon->settings->listen_messaging,
			    "listen.messaging", status) ||
	    !listeners_bind(daemon->http_listeners, daemon->settings->listen_http, "listen.http",
			    status))
		return false;
	daemon->admin.messaging_addresses = listeners_addresses(daemon->messaging_listeners);
	daemon->admin.http_addresses = listeners_addresses(daemon->http_listeners);

	int fd = local_socket_listen(daemon->directory, status);

	if (fd >= 0)
		listeners_adopt(daemon->http_listeners, fd);
	return fd >= 0;
}

static bool restore_record(void *context, const struct record *record)
{
	struct admin *admin = context;

	if (record->kind == RECORD_AUDIT)
		return audit_restore(admin, record);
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

	daemon->log.level = (enum log_level)daemon->settings->log_level;
	broker_set_options(daemon->broker, &options);
}

static void create_broker(struct daemon *daemon)
{
	const struct settings *settings = daemon->settings;
	struct broker_options options = options_of(daemon);

	daemon->broker = daemon->admin.broker =
		broker_create(&options, daemon->store, &daemon->log, read_clocks());
	daemon->messaging = messaging_create(&(struct messaging_options){
		.events = daemon->events,
		.auth = daemon->admin.auth,
		.anonymous = settings->auth_anonymous,
		.login_ms = settings->limits_login_ms,
		.protocol = {daemon->broker, &daemon->log, options.message_bytes,
			     settings->stomp_heart_beat_ms},
	});
}

static bool assemble(struct daemon *daemon, struct status *status)
{
	const struct settings *settings = daemon->settings;
	struct admin *admin = &daemon->admin;

	gethostname(daemon->host_name, sizeof(daemon->host_name) - 1);
	admin->node_name = *settings->node_name ? settings->node_name : daemon->host_name;
	admin->host_name = daemon->host_name;
	admin->log = &daemon->log;
	admin->settings = daemon->settings;
	admin->follow_settings = follow_settings;
	list_init(&admin->deeds);
	admin->tickets = tickets_create();
	admin->local = principal_create(SLICE("local"), ROLE_ADMIN);
	random_add_text(&daemon->fresh_identity, IDENTITY_CHARACTERS);

	bool assembled =
		(daemon->lock_fd = data_directory_lock(daemon->directory, status)) >= 0 &&
		start_loop(daemon, status) && bind_ports(daemon, status) &&
		(admin->auth = auth_create(daemon->wake_fd,
					   (uint32_t)settings->auth_password_iterations, status)) &&
		(daemon->http = http_server_create(daemon->events, admin, status)) &&
		(daemon->store = sqlite_store_open(daemon->directory, daemon->wake_fd, status));

	if (assembled)
		create_broker(daemon);
	return assembled;
}

static void announce(const struct daemon *daemon, struct slice generated_password)
{
	struct slice console;
	struct slice others;

	slice_cut(slice_of(daemon->admin.http_addresses), ',', &console, &others);
	printf("Penstock " PENSTOCK_VERSION " is %s.\n",
	       daemon->broker->pause.scope ? "paused" : "serving");
	if (console.length)
		printf("  Console    http://%.*s/\n", SLICE_ARGS(console));
	first_login_explain(daemon->directory, generated_password);
	printf("  Messaging  %s\n  Data       %s\n", daemon->admin.messaging_addresses,
	       daemon->directory);
	fflush(stdout);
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
		listeners_start(daemon->messaging_listeners);
		listeners_start(daemon->http_listeners);
		announce(daemon, buffer_slice(&password));
	}
	buffer_free(&password);
	return has_user;
}

static void wind_down(struct daemon *daemon)
{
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
	listeners_free(daemon->messaging_listeners);
	listeners_free(daemon->http_listeners);
	http_server_free(daemon->http);
	messaging_free(daemon->messaging);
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
	free_event(daemon->on_signals[0]);
	free_event(daemon->on_signals[1]);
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

bool serve(struct settings *settings, const char *directory, bool paused, struct status *status)
{
	struct daemon daemon = {
		.settings = settings,
		.directory = directory,
		.log = {(enum log_level)settings->log_level, write_log},
		.lock_fd = -1,
		.wake_fd = -1,
	};

	prepare_process();

	bool served = assemble(&daemon, status) && open_for_business(&daemon, paused, status);

	while (served && !daemon.admin.stop_requested)
		turn(&daemon);
	if (daemon.broker)
		wind_down(&daemon);
	take_apart(&daemon);
	if (served)
		log_event(&daemon.log, LOG_INFO, "Stopped cleanly.");
	return served;
}
