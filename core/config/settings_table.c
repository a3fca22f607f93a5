/*
 * The table of settings: each one's key, default, range and help. Constant, so any thread. The
 * manual and the reference list the settings in this order.
 */
#include "base/limits.h"
#include "config/backup_schedule.h"
#include "config/settings.h"
#include "format/timestamp.h"

const char *const auth_source_names[] = {"local", "ldap", "pam", "oidc", NULL};
const char *const setting_source_names[] = {"default", "file",   "environment",
					    "option",  "stored", NULL};
static const char *const log_format_names[] = {"text", "json", NULL};
static const char *const proxy_header_names[] = {"auto", "x-forwarded", "forwarded", NULL};
static const char *const offer_names[] = {"auto", "always", "never", NULL};

#define AT(field) offsetof(struct settings, field)

const struct setting setting_table[] = {
	{"listen.messaging", AT(listen_messaging),
	 "127.0.0.1:61616, 127.0.0.1:61613, 127.0.0.1:5672, 127.0.0.1:1883",
	 .help = "Addresses for messaging clients. Every port detects the protocol. Port 0 takes "
		 "any free port.",
	 .type = SETTING_ENDPOINTS},
	{"listen.http", AT(listen_http), "127.0.0.1:9700",
	 .help = "Addresses for the console and REST.", .type = SETTING_ENDPOINTS},
	{"listen.messaging_tls", AT(listen_messaging_tls), "",
	 .help = "Addresses for messaging clients over TLS, such as 0.0.0.0:61617, 0.0.0.0:8883.",
	 .type = SETTING_ENDPOINTS},
	{"listen.https", AT(listen_https), "",
	 .help = "Addresses for the console and REST over TLS, such as 0.0.0.0:9743.",
	 .type = SETTING_ENDPOINTS},
	{"http.base_path", AT(http_base_path), "",
	 .help = "A path, such as /mq, under which the console and REST are also served, for a "
		 "proxy that passes it on.",
	 .live = true, .type = SETTING_BASE_PATH},
	{"http.trusted_proxies", AT(http_trusted_proxies), "",
	 .help = "Addresses and ranges, such as 10.0.0.0/24, whose forwarding headers and PROXY "
		 "protocol are believed, with commas between.",
	 .live = true, .type = SETTING_IP_RANGES},
	{"http.proxy_headers", AT(http_proxy_headers), "auto",
	 .help = "The headers that trusted proxies write. `auto` reads Forwarded only if a request "
		 "has no X-Forwarded-For.",
	 .choices = proxy_header_names, .live = true, .type = SETTING_CHOICE},
	{"tls.certificate", AT(tls_certificate), "",
	 .help = "A PEM file with the broker's certificate and its chain. If empty, the broker "
		 "makes and renews its own.",
	 .live = true, .type = SETTING_TEXT},
	{"tls.key", AT(tls_key), "",
	 .help = "A PEM file with the private key of `tls.certificate`, without a passphrase. If "
		 "empty, the key is in the certificate's file.",
	 .live = true, .type = SETTING_TEXT},
	{"tls.client_ca", AT(tls_client_ca), "",
	 .help = "A PEM file of authorities. A client with a certificate from one of them logs in "
		 "as the user of its common name.",
	 .live = true, .type = SETTING_TEXT},
	{"tls.client_crl", AT(tls_client_crl), "",
	 .help = "A PEM file with a current revocation list of each authority that issues clients' "
		 "certificates. A reload reads it again.",
	 .live = true, .type = SETTING_TEXT},
	{"tls.require_client_certificate", AT(tls_require_client_certificate), "false",
	 .help = "Refuses TLS clients that have no certificate from `tls.client_ca`.", .live = true,
	 .type = SETTING_BOOLEAN},
	{"store.url", AT(store_url), "",
	 .help = "A PostgreSQL store, such as postgresql://penstock@db/mq?schema=orders. If empty, "
		 "SQLite in the data directory.",
	 .type = SETTING_STORE},
	{"cluster.listen", AT(cluster_listen), "",
	 .help = "The address for other nodes, such as 0.0.0.0:9701. With it, the broker joins the "
		 "cluster of `store.url`.",
	 .type = SETTING_ENDPOINT},
	{"cluster.address", AT(cluster_address), "",
	 .help = "The address at which other nodes reach this node, as behind NAT. If empty, "
		 "`cluster.listen` with the host name. Clients are given this host too.",
	 .type = SETTING_ENDPOINT},
	{"cluster.lease_ms", AT(cluster_lease_ms), "3000",
	 "A node that has not renewed its lease in the store for this long is replaced.", 500,
	 600000, .type = SETTING_INTEGER},
	{"node.name", AT(node_name), "",
	 .help = "What this broker calls itself, unique within a cluster. If empty, the host name.",
	 .type = SETTING_TEXT},
	{"node.aliases", AT(node_aliases), "",
	 .help = "Further names and addresses by which clients reach this broker, with commas "
		 "between. The console answers to them, and the generated certificate has them.",
	 .live = true, .type = SETTING_HOSTS},
	{"auth.source", AT(auth_source), "local",
	 .help = "What checks logins: `local`, `ldap`, `pam`, `oidc`, or several in order with "
		 "commas between.",
	 .live = true, .type = SETTING_SOURCES},
	{"auth.anonymous", AT(auth_anonymous), "false",
	 .help = "Lets messaging clients in without a login, as an `app` on every destination. "
		 "REST always needs one.",
	 .type = SETTING_BOOLEAN},
	{"auth.password_iterations", AT(auth_password_iterations), "600000",
	 "Rounds of PBKDF2 for a password that is set from now on.", 4096, 10000000,
	 .type = SETTING_INTEGER},
	{"directory.admin_groups", AT(directory_admin_groups), "",
	 .help = "Groups in LDAP, PAM or the identity provider whose members have the role "
		 "`admin`: "
		 "names with commas between, or DNs with semicolons between.",
	 .live = true, .type = SETTING_GROUPS},
	{"directory.operator_groups", AT(directory_operator_groups), "",
	 .help = "Groups whose members have the role `operator`, written as in "
		 "`directory.admin_groups`.",
	 .live = true, .type = SETTING_GROUPS},
	{"directory.viewer_groups", AT(directory_viewer_groups), "",
	 .help = "Groups whose members have the role `viewer`, written as in "
		 "`directory.admin_groups`.",
	 .live = true, .type = SETTING_GROUPS},
	{"directory.app_groups", AT(directory_app_groups), "",
	 .help = "Groups whose members have the role `app`, written as in "
		 "`directory.admin_groups`.",
	 .live = true, .type = SETTING_GROUPS},
	{"directory.recheck_ms", AT(directory_recheck_ms), "60000",
	 "How long the directory's answer about a password or a role is cached.", 100, DAY_MS,
	 .live = true, .type = SETTING_INTEGER},
	{"ldap.url", AT(ldap_url), "",
	 .help = "The LDAP server, such as ldaps://ldap.example.com. Several, with commas between, "
		 "are tried in order.",
	 .live = true, .type = SETTING_TEXT},
	{"ldap.start_tls", AT(ldap_start_tls), "true",
	 .help = "Requires StartTLS of an ldap:// server. Without it, passwords cross the network "
		 "as they are.",
	 .live = true, .type = SETTING_BOOLEAN},
	{"ldap.ca", AT(ldap_ca), "",
	 .help = "A PEM file of the authorities that vouch for the server. If empty, the system's.",
	 .live = true, .type = SETTING_TEXT},
	{"ldap.bind_dn", AT(ldap_bind_dn), "",
	 .help = "The account that searches for users and groups. If empty, searches are "
		 "anonymous.",
	 .live = true, .type = SETTING_TEXT},
	{"ldap.password_file", AT(ldap_password_file), "",
	 .help = "A file with the password of `ldap.bind_dn`.", .live = true, .type = SETTING_TEXT},
	{"ldap.base", AT(ldap_base), "",
	 .help = "The entry below which users and groups are, such as dc=example,dc=com.",
	 .live = true, .type = SETTING_TEXT},
	{"ldap.group_base", AT(ldap_group_base), "",
	 .help = "The entry below which a group that is given by its name is looked for. If empty, "
		 "`ldap.base`.",
	 .live = true, .type = SETTING_TEXT},
	{"ldap.user_attribute", AT(ldap_user_attribute), "uid",
	 .help = "The attribute with a user's login name. In Active Directory, sAMAccountName.",
	 .live = true, .type = SETTING_TEXT},
	{"ldap.user_filter", AT(ldap_user_filter), "(objectClass=*)",
	 .help = "A filter that a user's entry has to match too.", .live = true,
	 .type = SETTING_TEXT},
	{"ldap.group_filter", AT(ldap_group_filter),
	 "(|(member={dn})(uniqueMember={dn})(memberUid={user}))",
	 .help = "Matches the groups that have a member. `{dn}` is the DN of a user or of a nested "
		 "group, and `{user}` the user's name.",
	 .live = true, .type = SETTING_TEXT},
	{"ldap.timeout_ms", AT(ldap_timeout_ms), "5000",
	 "How long to wait for each answer of the server.", 100, 60000, .live = true,
	 .type = SETTING_INTEGER},
	{"pam.service", AT(pam_service), "penstock", .help = "The name of the PAM service.",
	 .live = true, .type = SETTING_TEXT},
	{"pam.directory", AT(pam_directory), "",
	 .help = "The directory that holds the PAM service's file. If empty, /etc/pam.d.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.issuer", AT(oidc_issuer), "",
	 .help = "The URL of the OpenID Connect provider, such as "
		 "https://login.example.com/realms/main.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.client_id", AT(oidc_client_id), "",
	 .help = "The console's client id at the provider. If empty, the console offers no single "
		 "sign-on.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.client_secret_file", AT(oidc_client_secret_file), "",
	 .help = "A file with the secret of `oidc.client_id`. If empty, the console is a public "
		 "client.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.audience", AT(oidc_audience), "",
	 .help = "The audience that an access token must name, or several with commas between. If "
		 "empty, `oidc.client_id`.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.scopes", AT(oidc_scopes), "openid profile",
	 .help = "The scopes that the console asks the provider for.", .live = true,
	 .type = SETTING_TEXT},
	{"oidc.name_claim", AT(oidc_name_claim), "preferred_username, sub",
	 .help = "The claim with a user's name. Of several, with commas between, the first that a "
		 "token has counts.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.groups_claim", AT(oidc_groups_claim), "groups",
	 .help = "The claim with a user's groups, or several with commas between. Dots lead to a "
		 "nested claim, as in realm_access.roles.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.ca", AT(oidc_ca), "",
	 .help = "A PEM file of the authorities that vouch for the provider. If empty, the "
		 "system's.",
	 .live = true, .type = SETTING_TEXT},
	{"oidc.require_tls", AT(oidc_require_tls), "true",
	 .help = "Requires https:// of a provider that is not on loopback. Without it, whoever is "
		 "on the network's path can forge logins.",
	 .live = true, .type = SETTING_BOOLEAN},
	{"oidc.refresh_ms", AT(oidc_refresh_ms), "300000",
	 "How often the provider's keys are fetched, and so how long a withdrawn key still works.",
	 100, DAY_MS, .live = true, .type = SETTING_INTEGER},
	{"oidc.timeout_ms", AT(oidc_timeout_ms), "5000",
	 "How long to wait for each answer of the provider.", 100, 60000, .live = true,
	 .type = SETTING_INTEGER},
	{"destinations.auto_create", AT(destinations_auto_create), "true",
	 .help = "Creates a destination when a client first uses it.", .live = true,
	 .type = SETTING_BOOLEAN},
	{"destinations.idle_ms", AT(destinations_idle_ms), "3600000",
	 "An auto-created destination that is empty, unused and unconfigured for this long is "
	 "dropped.",
	 100, 10 * YEAR_MS, .type = SETTING_INTEGER},
	{"definitions.file", AT(definitions_file), "",
	 .help = "A JSON file of definitions, such as policies, destinations and users, that is "
		 "applied at each start.",
	 .type = SETTING_TEXT},
	{"clients.shared_ids", AT(clients_shared_ids), "",
	 .help = "Client ids that many connections may use at once, as a pool does, with commas "
		 "between. `*` stands for any text. Their durable subscriptions are shared.",
	 .type = SETTING_TEXT},
	{"clients.resend_window_ms", AT(clients_resend_window_ms), "3600000",
	 "How long duplicate detection remembers a producer, counted from its last send or from "
	 "the broker's start.",
	 100, YEAR_MS, .type = SETTING_INTEGER},
	{"limits.message_bytes", AT(limits_message_bytes), "64 MiB",
	 "Largest body that the broker reads, whatever the destination allows.", KIB, 512 * MIB,
	 .type = SETTING_BYTES},
	{"limits.transaction_bytes", AT(limits_transaction_bytes), "256 MiB",
	 "Most that one connection may have sent in open transactions, and that all prepared XA "
	 "branches may have sent together.",
	 KIB, 64 * GIB, .live = true, .type = SETTING_BYTES},
	{"limits.parked_bytes", AT(limits_parked_bytes), "4 MiB",
	 "How much of one connection's sends may wait at paused or full destinations.", KIB, GIB,
	 .live = true, .type = SETTING_BYTES},
	{"limits.login_ms", AT(limits_login_ms), "30000",
	 "A client that has not logged in after this long is dropped.", 100, DAY_MS,
	 .type = SETTING_INTEGER},
	{"limits.stall_ms", AT(limits_stall_ms), "300000",
	 "A client that is in the middle of a frame or request, or has stopped reading, is dropped "
	 "once it has moved less than 4 KiB in this time.",
	 100, DAY_MS, .type = SETTING_INTEGER},
	{"limits.memory_bytes", AT(limits_memory_bytes), "0",
	 "Memory for waiting messages, at about 8 bytes each, and for destinations, consumers, "
	 "transactions, buffers and the cache. At the limit, large messages and sends to a backlog "
	 "wait. With 0, half of the "
	 "machine's memory, or of a lower cap on the service or container.",
	 0, 65536 * GIB, .live = true, .type = SETTING_BYTES},
	{"limits.disk_bytes", AT(limits_disk_bytes), "0",
	 "Size of the stored data past which persistent sends wait. With 0, there is no limit.", 0,
	 GIB *MIB, .live = true, .type = SETTING_BYTES},
	{"limits.disk_free_bytes", AT(limits_disk_free_bytes), "64 MiB",
	 "Free space that is kept on the disk, so that consumers can always drain it. Below it, "
	 "persistent sends wait.",
	 0, GIB *MIB, .live = true, .type = SETTING_BYTES},
	{"limits.connections", AT(limits_connections), "100000",
	 "Most messaging connections and leases. A further one is refused.", 1, INT32_MAX,
	 .live = true, .type = SETTING_INTEGER},
	{"memory.cache_bytes", AT(memory_cache_bytes), "12 MiB",
	 "Memory for caching messages. The rest are read from disk shortly before they are needed.",
	 0, 1024 * GIB, .live = true, .type = SETTING_BYTES},
	{"memory.uncommitted_bytes", AT(memory_uncommitted_bytes), "8 MiB",
	 "Memory for changes that are not yet on disk. Past this, producers wait.", 4 * KIB, GIB,
	 .type = SETTING_BYTES},
	{"memory.resend_bytes", AT(memory_resend_bytes), "16 MiB",
	 "Memory for duplicate detection, at about 400 bytes for each producer or key. Past this, "
	 "the oldest sends of the busiest user and destination are forgotten early. The progress "
	 "of imports may take as much again.",
	 4 * KIB, 64 * GIB, .type = SETTING_BYTES},
	{"stomp.heart_beat_ms", AT(stomp_heart_beat_ms), "500",
	 "Shortest interval between heart-beats that the broker agrees to, in each direction.", 10,
	 DAY_MS, .type = SETTING_INTEGER},
	{"amqp.idle_ms", AT(amqp_idle_ms), "60000",
	 "An AMQP client that is silent for this long is dropped. It is asked for a heart-beat "
	 "twice as often. With 0, never.",
	 0, DAY_MS, .type = SETTING_INTEGER},
	{"amqp.scram", AT(amqp_scram), "auto",
	 "Whether AMQP clients are offered SCRAM-SHA-256. With `auto`, only if every client can "
	 "use it: no directory checks passwords, and none has more than 65,536 rounds, which is "
	 "all that Cyrus SASL does.",
	 .choices = offer_names, .live = true, .type = SETTING_CHOICE},
	{"mqtt.max_in_flight", AT(mqtt_max_in_flight), "128",
	 "Most messages with QoS 1 or 2 that an MQTT client is sent before it acknowledges them. A "
	 "client of MQTT 5 may ask for fewer.",
	 1, 4096, .type = SETTING_INTEGER},
	{"mqtt.max_keep_alive_ms", AT(mqtt_max_keep_alive_ms), "0",
	 "Longest keep-alive interval of a client of MQTT 5, which is told to use this instead. "
	 "With 0, the client chooses.",
	 0, 65535 * SECOND_MS, .type = SETTING_INTEGER},
	{"mqtt.max_session_expiry_ms", AT(mqtt_max_session_expiry_ms), "0",
	 "Longest time for which an MQTT session and its messages outlive its connection, from its "
	 "next connection on. With 0, the client chooses, and a lasting session of MQTT 3 never "
	 "ends.",
	 0, 100 * YEAR_MS, .type = SETTING_INTEGER},
	{"websocket.origins", AT(websocket_origins), "",
	 .help = "Web pages that may connect without a password, anonymously or by certificate, "
		 "such as https://*.example.com, with commas between. Any page may connect with "
		 "one.",
	 .type = SETTING_TEXT},
	{"http.public_url", AT(http_public_url), "",
	 .help = "The console's address as people reach it, such as https://example.com/mq, for "
		 "the links in alerts. If empty, it comes from `listen.https` or `listen.http`.",
	 .live = true, .type = SETTING_PUBLIC_URL},
	{"attention.after_ms", AT(attention_after_ms), "30000",
	 "Messages that have been stuck for this long need attention.", 1, YEAR_MS, .live = true,
	 .type = SETTING_INTEGER},
	{"trace.max_age_ms", AT(trace_max_age_ms), "86400000",
	 "How long the trace keeps an event. The default is 24 hours, and 0 turns the trace off.",
	 0, YEAR_MS, .live = true, .type = SETTING_INTEGER},
	{"trace.max_bytes", AT(trace_max_bytes), "1 GiB",
	 "Size of the trace in the store. Past this, the oldest events are forgotten. 0 turns the "
	 "trace off.",
	 0, 1024 * GIB, .live = true, .type = SETTING_BYTES},
	{"trash.max_age_ms", AT(trash_max_age_ms), "86400000",
	 "How long what an operator has deleted can be restored. The default is 24 hours, and 0 "
	 "turns the trash off.",
	 0, YEAR_MS, .live = true, .type = SETTING_INTEGER},
	{"trash.max_bytes", AT(trash_max_bytes), "10 GiB",
	 "Size of each node's trash. Past this, the oldest messages are deleted for good. 0 turns "
	 "the trash off.",
	 0, 1024 * 1024 * GIB, .live = true, .type = SETTING_BYTES},
	{"retention.max_bytes", AT(retention_max_bytes), "10 GiB",
	 "Size of all that `retain_ms` keeps on each node. Past this, the oldest messages are "
	 "deleted. 0 turns retention off.",
	 0, 1024 * 1024 * GIB, .live = true, .type = SETTING_BYTES},
	{"backup.schedule", AT(backup_schedule), "",
	 .help = "When to write a backup to `backup.directory`: a cron line in the broker's time "
		 "zone, such as `30 2 * * *`. If empty, never.",
	 .live = true, .type = SETTING_SCHEDULE},
	{"backup.directory", AT(backup_directory), "",
	 .help = "Where scheduled backups are written, such as /var/backups/penstock. A relative "
		 "path starts at the data directory.",
	 .live = true, .type = SETTING_TEXT},
	{"backup.keep", AT(backup_keep), "7",
	 "How many backups stay in `backup.directory`. Older ones are deleted once a new one has "
	 "passed its check.",
	 1, MAX_KEPT_BACKUPS, .live = true, .type = SETTING_INTEGER},
	{"backup.stall_ms", AT(backup_stall_ms), "120000",
	 "A backup fails once `backup.directory` has not answered for this long.", 100, DAY_MS,
	 .live = true, .type = SETTING_INTEGER},
	{"audit.max_bytes", AT(audit_max_bytes), "512 MiB",
	 "Size of the audit trail in the store, at about 170 bytes an entry. Past this, the oldest "
	 "entries are forgotten.",
	 KIB, 1024 * GIB, .type = SETTING_BYTES},
	{"audit.max_entries", AT(audit_max_entries), "0",
	 "Entries kept in the audit trail, or 0 for as many as fit.", 0, INT32_MAX,
	 .type = SETTING_INTEGER},
	{"audit.max_age_ms", AT(audit_max_age_ms), "31536000000",
	 "An entry of the audit trail is forgotten after this long. The default is 365 days.", 1,
	 100 * YEAR_MS, .type = SETTING_INTEGER},
	{"log.level", AT(log_level), "info", "How much is written to standard error.",
	 .choices = log_level_names, .live = true, .type = SETTING_CHOICE},
	{"log.format", AT(log_format), "text",
	 "Each line of the log is a sentence, or a JSON object.", .choices = log_format_names,
	 .live = true, .type = SETTING_CHOICE},
};

const size_t setting_count = COUNT_OF(setting_table);
_Static_assert(COUNT_OF(setting_table) <= MAX_SETTINGS, "each setting needs room for its source");
