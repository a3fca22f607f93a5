/*
 * Every management operation, once: check, act, record. REST calls these, and the console and the
 * command line call REST. Loop thread.
 *
 * An operation that changes something answers the call's request, once the change is durable.
 */
#pragma once

#include "auth/auth.h"
#include "auth/login_sessions.h"
#include "auth/tls/certificates.h"
#include "base/id_map.h"
#include "cluster/cluster.h"
#include "config/settings.h"

/* The kinds of listener. */
enum listener_kind {
	LISTENER_MESSAGING,
	LISTENER_HTTP,
	LISTENER_MESSAGING_TLS,
	LISTENER_HTTPS,
	LISTENER_KIND_COUNT,
};

/* Each is also its setting's name, after "listen.". */
extern const char *const listener_kind_names[];

struct admin {
	struct broker *broker;
	struct auth *auth;
	struct login_sessions *login_sessions;
	struct principal *local; /* who comes by the Unix socket */
	struct log *log;
	struct settings *settings;
	struct cluster *cluster; /* NULL if it runs alone */
	const struct settings_origin *origin;
	struct settings_change *settings_change; /* of the settings, while it is being tested */
	struct stored_settings *stored;          /* and what they were configured with */
	struct certificates *certificates;       /* NULL without TLS */
	const char *directory;
	void (*follow_settings)(struct admin *admin); /* after one that is live has changed */
	const char *node_name;
	const char *host_name;
	const char *addresses[LISTENER_KIND_COUNT]; /* as bound, with commas between */
	bool stop_requested;
	ARRAY_OF(struct factory *) factories; /* by name */
	ARRAY_OF(struct bridge *) bridges;    /* the same */
	slot_set slots;                       /* whose bridges run here */
	struct dialer *dialer;
	struct id_map leases;
	struct audit *audit;
	struct audit_logins *audit_logins;
	struct keyring *keyring;
	bool had_clear_passwords; /* in the store, of bridges, until this run encrypted them */
	size_t import_bytes;      /* that all imports hold in memory */
};

int64_t admin_now_ms(const struct admin *admin);
int64_t admin_steady_ms(const struct admin *admin);
bool admin_is_serving(const struct admin *admin);
