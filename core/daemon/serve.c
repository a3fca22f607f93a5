#include "daemon/serve.h"

#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/alerts/alert_list.h"
#include "admin/alerts/monitor.h"
#include "admin/audit/audit.h"
#include "admin/audit/audit_logins.h"
#include "admin/backups/backups.h"
#include "admin/bridges/bridge_list.h"
#include "admin/factories/factories.h"
#include "admin/records.h"
#include "admin/settings/settings.h"
#include "admin/settings/stored_settings.h"
#include "auth/crypto/keyring.h"
#include "auth/crypto/password_verifier.h"
#include "auth/crypto/random.h"
#include "daemon/daemon.h"
#include "daemon/data_directory.h"
#include "daemon/memory_cap.h"
#include "daemon/standby.h"
#include "net/connector.h"
#include "net/handshake.h"
#include "net/link_tls.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/local_socket.h"
#include "store/sqlite/offline.h"
#include "store/store.h"

enum {
	IDENTITY_CHARACTERS = 12,
	MAPPED_BLOCK_BYTES = 4 * MIB,
	CHART_SAVE_MS = 5 * 60 * 1000,
};

static void prepare_process(void)
{
	struct rlimit files;

	umask(077);
	signal(SIGPIPE, SIG_IGN);
	/* By default, malloc comes to keep freed blocks of up to 32 MiB in each thread's heap. */
	mallopt(M_MMAP_THRESHOLD, MAPPED_BLOCK_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * MAPPED_BLOCK_BYTES);
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static bool restore_record(void *context, const struct record *record, slot_set slots)
{
	struct admin *admin = context;

	if (record->kind != RECORD_BACKUP)
		return admin_restore_record(admin, record, slots);
	login_sessions_distrust_records(admin->login_sessions);
	if (slots & slot_bit(MAIN_SLOT))
		CONTAINER_OF(admin, struct daemon, admin)->backup_taken_ms = (int64_t)record->id;
	return true;
}

static bool apply_remote_record(void *admin, const struct record *record, bool deleted)
{
	return admin_apply_remote_change(admin, record, deleted);
}

/* During a long turn, shows the store and the other nodes that this node is alive. */
static void note_progress(void *context)
{
	struct daemon *daemon = CONTAINER_OF((struct admin *)context, struct daemon, admin);

	if (daemon->admin.cluster && cluster_keep_alive(daemon->admin.cluster, clock_steady_ms()))
		messaging_write_links(daemon->messaging);
}

static struct broker_options options_of(struct daemon *daemon)
{
	const struct settings *settings = daemon->settings;
	/* Other nodes report their use of a destination only once per lease renewal. */
	int64_t least_idle_ms = *settings->cluster_listen ? settings->cluster_lease_ms / 4 : 0;

	return (struct broker_options){
		.auto_create = settings->destinations_auto_create,
		.idle_destination_ms = MAX(settings->destinations_idle_ms, least_idle_ms),
		.attention_after_ms = settings->attention_after_ms,
		.message_bytes = (size_t)settings->limits_message_bytes,
		.cache_bytes = (size_t)settings->memory_cache_bytes,
		.turn_send_units = SEND_BUDGET_UNITS,
		.uncommitted_bytes = (size_t)settings->memory_uncommitted_bytes,
		.parked_bytes = (size_t)settings->limits_parked_bytes,
		.transaction_bytes = (size_t)settings->limits_transaction_bytes,
		.memory_bytes = settings->limits_memory_bytes
					? (size_t)settings->limits_memory_bytes
					: memory_cap_bytes() / 2,
		.disk_bytes = (uint64_t)settings->limits_disk_bytes,
		.disk_free_bytes = (uint64_t)settings->limits_disk_free_bytes,
		.connections = (size_t)settings->limits_connections,
		.resend_window_ms = settings->clients_resend_window_ms,
		.resend_bytes = (size_t)settings->memory_resend_bytes,
		.history = {.trace_ms = settings->trace_max_age_ms,
			    .trace_bytes = (uint64_t)settings->trace_max_bytes,
			    .trash_ms = settings->trash_max_age_ms,
			    .trash_bytes = (uint64_t)settings->trash_max_bytes,
			    .retention_bytes = (uint64_t)settings->retention_max_bytes},
		.chart_save_ms = CHART_SAVE_MS,
		.shared_client_ids = settings->clients_shared_ids,
		.fresh_identity = buffer_string(&daemon->fresh_identity),
		.restore_record = restore_record,
		.apply_remote_record = apply_remote_record,
		.cluster_ops = daemon->admin.cluster ? &clustered_ops : NULL,
		.cluster = daemon->admin.cluster,
		.note_progress = note_progress,
		.note_job = audit_note_job,
		.note_deletion = audit_note_deletion,
		.utc_offset_at = clock_utc_offset_ms,
		.context = &daemon->admin,
	};
}

static struct messaging_options messaging_options_of(struct daemon *daemon)
{
	const struct settings *settings = daemon->settings;

	return (struct messaging_options){
		.events = daemon->events,
		.auth = daemon->admin.auth,
		.anonymous = settings->auth_anonymous,
		.login_ms = settings->limits_login_ms,
		.stall_ms = settings->limits_stall_ms,
		.protocol = {.broker = daemon->broker,
			     .session_ops = session_ops_of(daemon->broker),
			     .log = &daemon->sink.log,
			     .message_bytes = (size_t)settings->limits_message_bytes,
			     .stomp_heart_beat_ms = settings->stomp_heart_beat_ms,
			     .amqp_idle_ms = settings->amqp_idle_ms,
			     .mqtt_max_keep_alive_ms = settings->mqtt_max_keep_alive_ms,
			     .mqtt_max_session_expiry_ms = settings->mqtt_max_session_expiry_ms,
			     .mqtt_max_in_flight = (uint32_t)settings->mqtt_max_in_flight,
			     .websocket_origins = settings->websocket_origins},
		.note_login = audit_note_login,
		.context = &daemon->admin,
	};
}

static void on_settings_changed(struct admin *admin)
{
	struct daemon *daemon = CONTAINER_OF(admin, struct daemon, admin);
	struct messaging_options messaging = messaging_options_of(daemon);
	struct broker_options options = options_of(daemon);

	log_sink_configure(&daemon->sink, daemon->settings);
	broker_set_options(daemon->broker, &options);
	backups_note_settings(admin->backups);
	messaging_configure(daemon->messaging, &messaging);
	handshakes_set_timeout(daemon->ports.handshakes, daemon->settings->limits_login_ms);
}

struct store_open_call {
	struct store_options options;
	struct store_port *store;
	struct status *status;
};

static void open_store_blocking(void *context, struct list *unused)
{
	struct store_open_call *call = context;

	(void)unused;
	call->store = store_open(&call->options, call->status);
}

static void close_store_blocking(void *context, struct list *unused)
{
	struct store_port *store = context;

	(void)unused;
	store->close(store);
}

static void close_store(struct daemon *daemon)
{
	struct status unused;

	if (daemon->store &&
	    !loop_await_store(daemon, "close", close_store_blocking, daemon->store, &unused))
		daemon->store->close(daemon->store);
}

static bool open_store(struct daemon *daemon, struct status *status)
{
	const struct settings *settings = daemon->settings;
	struct admin *admin = &daemon->admin;
	bool alone = !settings_use_cluster(settings);
	struct lease_request lease_request = {.name = admin->node_name,
					      .alone = alone,
					      .node_info = alone ? SLICE("")
								 : cluster_node_describe(daemon),
					      .lease_ms = settings->cluster_lease_ms};
	struct store_open_call call = {.options = {.url = settings->store_url,
						   .directory = daemon->directory,
						   .lease_request = lease_request,
						   .wake_fd = daemon->wake_fd},
				       .status = status};

	if (daemon->standby)
		return standby_take_over(daemon->standby, call.options, status);
	daemon->store_watch.log = admin->log;
	loop_await_store(daemon, "open", open_store_blocking, &call, status);
	daemon->store = call.store;
	if (!daemon->store || alone)
		return daemon->store;
	daemon->ports.link_tls = link_tls_create(daemon->store->lease_port->secret);
	admin->cluster =
		cluster_create(&(struct cluster_options){.store = daemon->store,
							 .log = admin->log,
							 .lease_ms = settings->cluster_lease_ms,
							 .slots_changed = startup_on_slots_changed,
							 .context = daemon});
	http_service_join(daemon->http);
	return true;
}

static void create_broker(struct daemon *daemon)
{
	struct broker_options options = options_of(daemon);

	daemon->admin.backups =
		backups_create(&daemon->admin, daemon->wake_fd, sqlite_check_new_backup);
	daemon->admin.keyring =
		keyring_open(daemon->directory, daemon->store->secret, &daemon->sink.log);
	daemon->broker = daemon->admin.broker =
		broker_create(&options, daemon->store, &daemon->sink.log, loop_read_clocks());

	struct messaging_options messaging = messaging_options_of(daemon);

	daemon->messaging = daemon->ports.messaging = messaging_create(&messaging);
	daemon->ports.http = daemon->http;
	daemon->admin.connector = connector_create(daemon->events, daemon->messaging,
						   daemon->ports.link_tls, daemon->wake_fd);
}

static bool open_settings(struct daemon *daemon, struct status *status)
{
	struct admin *admin = &daemon->admin;

	if (!stored_settings_open(admin, status))
		return false;
	log_sink_configure(&daemon->sink, daemon->settings);
	if (!settings_use_tls(daemon->settings))
		return true;
	admin->certificates = certificates_load(daemon->settings, daemon->directory, status);
	if (!admin->certificates &&
	    settings_differ("tls.", daemon->settings, &admin->stored->layers.configured))
		status_prefix(status, "With the settings that are stored in %s: ",
			      path_in(daemon->directory, STORED_SETTINGS_FILE).text);
	return admin->certificates;
}

static bool lock_directory(struct daemon *daemon, bool as_standby, struct status *status)
{
	if (as_standby)
		return (daemon->standby = standby_create(daemon, status)) &&
		       standby_lock_directory(daemon->standby, status);
	daemon->lock_fd = data_directory_lock(daemon->directory, status);
	return daemon->lock_fd >= 0;
}

/* A standby binds its ports only once it has the store. */
static bool bind_ports(struct daemon *daemon, struct status *status)
{
	return daemon->standby ||
	       listen_ports_bind(&daemon->ports, daemon->events, &daemon->admin, status);
}

static bool create_daemon(struct daemon *daemon, bool as_standby, struct status *status)
{
	const struct settings *settings = daemon->settings;
	struct admin *admin = &daemon->admin;

	gethostname(daemon->host_name, sizeof(daemon->host_name) - 1);
	admin->node_name = *settings->node_name ? settings->node_name : daemon->host_name;
	admin->host_name = daemon->host_name;
	admin->log = &daemon->sink.log;
	admin->settings = daemon->settings;
	admin->directory = daemon->directory;
	admin->settings_changed = on_settings_changed;
	admin->audit = audit_create(admin);
	admin->audit_logins = audit_logins_create(admin);
	admin->alert_monitor = alert_monitor_create(admin);
	admin->login_sessions = login_sessions_create();
	admin->local = principal_create(SLICE("local"), ROLE_ADMIN);
	random_add_text(&daemon->fresh_identity, IDENTITY_CHARACTERS);

	/* The store is opened last, so that a port in use does not leave a new store behind. */
	bool created = loop_start(daemon, status) && lock_directory(daemon, as_standby, status) &&
		       open_settings(daemon, status) && bind_ports(daemon, status) &&
		       (admin->auth = auth_create(daemon->wake_fd, admin->outbound, settings,
						  admin->log, status)) &&
		       (daemon->http = http_service_create(daemon->events, admin, status)) &&
		       open_store(daemon, status);

	if (created)
		create_broker(daemon);
	return created;
}

static void shut_down(struct daemon *daemon)
{
	struct cluster *cluster = daemon->admin.cluster;

	daemon->admin.stop_requested = true;
	systemd_notify(&daemon->systemd, "STOPPING=1");
	audit_logins_flush(daemon->admin.audit_logins);
	bridges_stop(&daemon->admin);
	alert_monitor_stop(daemon->admin.alert_monitor);
	while (bridges_any_connected(&daemon->admin) ||
	       alert_monitor_is_busy(daemon->admin.alert_monitor))
		loop_turn(daemon);
	if (cluster)
		cluster_node_leave(daemon);
	bridges_assign_slots(&daemon->admin, 0);
	broker_stop(daemon->broker);
	while (!broker_is_idle(daemon->broker) || messaging_has_work(daemon->messaging) ||
	       (cluster && !cluster_is_idle(cluster)))
		loop_turn(daemon);
}

static void free_daemon(struct daemon *daemon)
{
	housekeeping_stop(&daemon->housekeeping);
	http_service_free(daemon->http);
	standby_free(daemon->standby);
	listen_ports_free(&daemon->ports);
	bridges_free(&daemon->admin);
	backups_free(daemon->admin.backups);
	alerts_free(&daemon->admin);
	alert_monitor_free(daemon->admin.alert_monitor);
	if (daemon->broker)
		daemon->broker->options.note_progress = NULL;
	messaging_free(daemon->messaging);
	cluster_free(daemon->admin.cluster);
	connector_free(daemon->admin.connector);
	stored_settings_free(&daemon->admin);
	admin_abandon_settings_change(&daemon->admin);
	certificates_free(daemon->admin.certificates);
	auth_free(daemon->admin.auth);
	login_sessions_free(daemon->admin.login_sessions);
	principal_release(daemon->admin.local);
	factories_free(&daemon->admin);
	keyring_free(daemon->admin.keyring);
	audit_logins_free(daemon->admin.audit_logins);
	audit_free(daemon->admin.audit);
	id_map_free(&daemon->admin.receive_leases);
	broker_free(daemon->broker);
	buffer_free(&daemon->fresh_identity);
	buffer_free(&daemon->node_info);
	close_store(daemon);
	loop_free(daemon);
	if (daemon->lock_fd >= 0) {
		local_socket_remove(daemon->directory);
		close(daemon->lock_fd);
	}
}

bool serve(struct settings *settings, const struct settings_origin *origin, const char *directory,
	   struct serve_options options, struct status *status)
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
	systemd_open(&daemon.systemd);

	bool served = create_daemon(&daemon, options.standby, status) &&
		      startup_run(&daemon, options.paused, status);

	while (served && !daemon.admin.stop_requested && daemon.broker->phase != BROKER_FAILED)
		loop_turn(&daemon);
	if (served && daemon.broker->phase == BROKER_FAILED) {
		*status = daemon.broker->failure;
		served = false;
	}
	if (daemon.broker)
		shut_down(&daemon);
	else if (daemon.standby && status->code == STATUS_OK)
		served = true; /* it was stopped while it waited */
	free_daemon(&daemon);
	systemd_close(&daemon.systemd);
	if (served)
		log_event(&daemon.sink.log, LOG_INFO, "Stopped cleanly.");
	return served;
}
