/*
 * The state that all management operations share. Loop thread. The daemon creates it and fills it
 * in.
 *
 * The folders beside this one implement each operation once. The REST service calls them, and the
 * console and the command line call REST.
 */
#pragma once

#include "admin/state/turn_times.h"
#include "auth/auth.h"
#include "auth/login_sessions.h"
#include "auth/tls/certificates.h"
#include "base/id_map.h"
#include "cluster/cluster.h"
#include "config/settings.h"

enum listener_kind {
	LISTENER_MESSAGING,
	LISTENER_HTTP,
	LISTENER_MESSAGING_TLS,
	LISTENER_HTTPS,
	LISTENER_KIND_COUNT,
};

/* Each name is also that of the listener's setting, after "listen.". */
extern const char *const listener_kind_names[];

struct admin {
	struct broker *broker;
	struct cluster *cluster; /* NULL for a standalone broker */
	struct log *log;
	struct outbound *outbound;
	bool stop_requested;

	/* This node. */
	const char *node_name;
	const char *host_name;
	const char *directory;                      /* the data directory */
	const char *addresses[LISTENER_KIND_COUNT]; /* as bound, separated by commas */
	slot_set slots;                             /* whose bridges run here */
	struct turn_times turn_times;
	struct backups *backups;

	/* Authentication and the audit trail. */
	struct auth *auth;
	struct login_sessions *login_sessions;
	struct principal *local;           /* for requests on the Unix socket */
	struct certificates *certificates; /* NULL without TLS */
	struct audit *audit;
	struct audit_logins *audit_logins;

	/* Settings. */
	struct settings *settings;                     /* those in force */
	const struct settings_origin *origin;          /* where a reload reads them from */
	struct stored_settings *stored;                /* the configured and stored layers */
	struct settings_change *settings_change;       /* the change being tested, or NULL */
	void (*settings_changed)(struct admin *admin); /* called after a live setting has changed */

	/* Factories and bridges, each sorted by name. */
	ARRAY_OF(struct factory *) factories;
	ARRAY_OF(struct bridge *) bridges;
	struct connector *connector;
	struct keyring *keyring;
	bool had_clear_passwords; /* this run encrypted some that were stored in clear */

	/* Alerts, sorted by name, and what evaluates them. */
	ARRAY_OF(struct alert *) alerts;
	struct alert_monitor *alert_monitor;

	/* Messages in flight over HTTP. */
	struct id_map receive_leases;
	size_t import_bytes; /* held in memory by all imports */
};

int64_t admin_now_ms(const struct admin *admin);
int64_t admin_steady_ms(const struct admin *admin);
bool admin_is_serving(const struct admin *admin);
