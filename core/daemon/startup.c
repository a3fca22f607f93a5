/*
 * The steps between loading the store and accepting clients. Loop thread. The client listeners
 * start only once all that these steps changed is durable.
 */
#include <stdio.h>

#include "admin/accounts/logins.h"
#include "admin/alerts/alert_list.h"
#include "admin/audit/audit.h"
#include "admin/bridges/bridge_list.h"
#include "admin/definitions.h"
#include "admin/settings/stored_settings.h"
#include "base/version.h"
#include "broker/queue/pause.h"
#include "broker/queue/queues.h"
#include "daemon/after_restore.h"
#include "daemon/daemon.h"
#include "daemon/first_login.h"
#include "http/api/definitions.h"
#include "os/file.h"

static void announce(const struct daemon *daemon, struct slice generated_password)
{
	printf("Penstock " PENSTOCK_VERSION " is %s.\n",
	       daemon->broker->queues->pause.scope ? "paused" : "serving");
	listen_ports_print_consoles(&daemon->ports);
	first_login_explain(daemon->directory, generated_password);
	listen_ports_print_messaging(&daemon->ports);
	printf("  Data       %s\n", daemon->directory);
	fflush(stdout);
	systemd_notify(&daemon->systemd, "READY=1");
}

/* On a restored store, the node that gets the main slot pauses the cluster before serving. */
void startup_on_slots_changed(void *context, slot_set slots)
{
	struct daemon *daemon = context;

	if (daemon->backup_taken_ms)
		after_restore_pause(&daemon->admin, daemon->backup_taken_ms);
	daemon->backup_taken_ms = 0;
	bridges_assign_slots(&daemon->admin, slots);
	alerts_note_slots(&daemon->admin);
	audit_slots_changed(&daemon->admin);
}

/* In a cluster only a record's owner may change it, so send the change as a REST request. */
static bool post(struct daemon *daemon, const struct admin_op *op, const char *route,
		 struct slice body, struct status *status)
{
	struct awaited_request awaited;

	http_service_post(daemon->http, op, route, body, awaited_request_init(&awaited));
	return loop_await(daemon, &awaited, NEVER_MS, status);
}

static bool load_definitions(struct daemon *daemon, struct status *status)
{
	const char *path = daemon->settings->definitions_file;
	struct admin_op op = {.admin = &daemon->admin,
			      .principal =
				      principal_create(SLICE(DEFINITIONS_FILE_USER), ROLE_ADMIN),
			      .peer = path};
	struct buffer text = {0};
	bool loaded =
		!*path ||
		(daemon->admin.cluster
			 ? file_read(path, LIMIT_DEFINITIONS_BYTES, &text, status) &&
				   post(daemon, &op, "definitions", buffer_slice(&text), status)
			 : definitions_load(path, &op, status));

	buffer_free(&text);
	principal_release(op.principal);
	return loaded;
}

static bool pause_all(struct daemon *daemon, struct status *status)
{
	struct admin_op op = {.admin = &daemon->admin,
			      .principal = principal_create(SLICE("serve --paused"), ROLE_ADMIN),
			      .peer = daemon->admin.node_name};
	bool paused =
		!daemon->admin.cluster || post(daemon, &op, "broker/pause", SLICE(""), status);

	if (!daemon->admin.cluster)
		pause_broker(daemon->broker,
			     &(struct pause_command){.scope = PAUSE_ALL,
						     .by = slice_of(op.principal->name)});
	principal_release(op.principal);
	return paused;
}

/* The owner of the main slot adds what a new store lacks: shared settings and the first user. */
static bool seed_new_store(struct daemon *daemon, struct buffer *password, struct status *status)
{
	struct admin *admin = &daemon->admin;

	if (!ownership_serves(&daemon->broker->ownership, MAIN_SLOT))
		return true;
	if (admin->cluster)
		stored_settings_seed(admin);
	return auth_users(admin->auth)->all.count ||
	       first_login_create(admin->auth, &daemon->broker->journal, daemon->directory,
				  password, status);
}

static bool has_failed(const struct daemon *daemon, struct status *status)
{
	*status = daemon->broker->failure;
	return daemon->broker->phase == BROKER_FAILED;
}

static bool join(struct daemon *daemon, struct buffer *password, struct status *status)
{
	struct admin *admin = &daemon->admin;

	cluster_start(admin->cluster, daemon->broker, admin->connector);
	listen_ports_start_link(&daemon->ports);
	while (!cluster_has_joined(admin->cluster) || !daemon->broker->identity ||
	       !stored_settings_are_seeded(admin) || !auth_users(admin->auth)->all.count) {
		loop_turn(daemon);
		if (has_failed(daemon, status) || !seed_new_store(daemon, password, status))
			return false;
		if (admin->stop_requested)
			return status_fail(
				status, STATUS_UNAVAILABLE,
				"The node was stopped before it had joined its cluster.");
	}
	return true;
}

static bool prepare(struct daemon *daemon, bool paused, struct buffer *password,
		    struct status *status)
{
	while (daemon->broker->phase == BROKER_LOADING)
		loop_turn(daemon);
	if (has_failed(daemon, status) ||
	    (daemon->admin.cluster && !join(daemon, password, status)))
		return false;
	if (!daemon->admin.cluster)
		startup_on_slots_changed(daemon, ALL_SLOTS);
	stored_settings_finish_start(&daemon->admin);
	admin_resume_login_sessions(&daemon->admin);
	/* The first admin is made only in a store without users, which the definitions may add. */
	return seed_new_store(daemon, password, status) && load_definitions(daemon, status) &&
	       (!paused || pause_all(daemon, status));
}

bool startup_run(struct daemon *daemon, bool paused, struct status *status)
{
	const struct journal *journal = &daemon->broker->journal;
	struct buffer password = {0};
	bool prepared = prepare(daemon, paused, &password, status);

	for (uint64_t batch = journal->latest_batch; prepared && journal->durable_batch < batch;)
		loop_turn(daemon);
	if (prepared && daemon->admin.had_clear_passwords && daemon->store->erase_old_records)
		daemon->store->erase_old_records(daemon->store);
	if (prepared) {
		listen_ports_start(&daemon->ports);
		housekeeping_start(&daemon->housekeeping, &daemon->admin);
		announce(daemon, buffer_slice(&password));
	}
	buffer_free(&password);
	return prepared;
}
