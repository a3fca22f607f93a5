/*
 * The broker's settings, declared once in a table. Parsing, the manual page, the default
 * configuration file and the reference all come from that table. One thread at a time may use a
 * `struct settings`.
 */
#pragma once

#include "base/buffer.h"
#include "base/log.h"
#include "base/status.h"

/* What checks a password. These values are stored: never renumber. */
enum auth_source {
	SOURCE_LOCAL,
	SOURCE_LDAP,
	SOURCE_PAM,
	SOURCE_OIDC,
	SOURCE_COUNT,
};

extern const char *const auth_source_names[];

enum log_format {
	LOG_AS_TEXT,
	LOG_AS_JSON,
};

/* The values of http.proxy_headers. */
enum proxy_headers {
	PROXY_HEADERS_AUTO,
	PROXY_HEADERS_X_FORWARDED,
	PROXY_HEADERS_FORWARDED,
};

/* The values of amqp.scram. */
enum scram_offer {
	OFFER_AUTO,
	OFFER_ALWAYS,
	OFFER_NEVER,
};

/* Where a setting's value comes from. Each source overrides the ones before it. */
enum setting_source {
	FROM_DEFAULT,
	FROM_FILE,
	FROM_ENVIRONMENT,
	FROM_OPTION,
	FROM_STORED,
};

extern const char *const setting_source_names[];

enum {
	MAX_SETTINGS = 128
};

/*
 * A value for each setting. Strings are owned and never NULL. Booleans and choices are int64_t,
 * like numbers, so that the table can treat them alike.
 */
struct settings {
	uint8_t sources[MAX_SETTINGS]; /* an enum setting_source for each row of the table */
	char *listen_messaging;
	char *listen_http;
	char *listen_messaging_tls;
	char *listen_https;
	char *http_base_path;
	char *http_trusted_proxies;
	int64_t http_proxy_headers;
	char *tls_certificate;
	char *tls_key;
	char *tls_client_ca;
	char *tls_client_crl;
	int64_t tls_require_client_certificate;
	char *store_url;
	char *cluster_listen;
	char *cluster_address;
	int64_t cluster_lease_ms;
	char *node_name;
	char *node_aliases;
	char *auth_source;
	int64_t auth_anonymous;
	int64_t auth_password_iterations;
	char *directory_admin_groups;
	char *directory_operator_groups;
	char *directory_viewer_groups;
	char *directory_app_groups;
	int64_t directory_recheck_ms;
	char *ldap_url;
	int64_t ldap_start_tls;
	char *ldap_ca;
	char *ldap_bind_dn;
	char *ldap_password_file;
	char *ldap_base;
	char *ldap_group_base;
	char *ldap_user_attribute;
	char *ldap_user_filter;
	char *ldap_group_filter;
	int64_t ldap_timeout_ms;
	char *pam_service;
	char *pam_directory;
	char *oidc_issuer;
	char *oidc_client_id;
	char *oidc_client_secret_file;
	char *oidc_audience;
	char *oidc_scopes;
	char *oidc_name_claim;
	char *oidc_groups_claim;
	char *oidc_ca;
	int64_t oidc_require_tls;
	int64_t oidc_refresh_ms;
	int64_t oidc_timeout_ms;
	int64_t destinations_auto_create;
	int64_t destinations_idle_ms;
	char *definitions_file;
	char *clients_shared_ids;
	int64_t clients_resend_window_ms;
	int64_t limits_message_bytes;
	int64_t limits_transaction_bytes;
	int64_t limits_parked_bytes;
	int64_t limits_login_ms;
	int64_t limits_stall_ms;
	int64_t limits_memory_bytes;
	int64_t limits_disk_bytes;
	int64_t limits_disk_free_bytes;
	int64_t limits_connections;
	int64_t memory_cache_bytes;
	int64_t memory_uncommitted_bytes;
	int64_t memory_resend_bytes;
	int64_t stomp_heart_beat_ms;
	int64_t mqtt_max_in_flight;
	int64_t mqtt_max_keep_alive_ms;
	int64_t mqtt_max_session_expiry_ms;
	int64_t amqp_idle_ms;
	int64_t amqp_scram;
	char *websocket_origins;
	int64_t log_level;
	int64_t log_format;
	int64_t attention_after_ms;
	char *http_public_url;
	int64_t trace_max_age_ms;
	int64_t trace_max_bytes;
	int64_t trash_max_age_ms;
	int64_t trash_max_bytes;
	int64_t retention_max_bytes;
	char *backup_schedule;
	char *backup_directory;
	int64_t backup_keep;
	int64_t backup_stall_ms;
	int64_t audit_max_bytes;
	int64_t audit_max_entries;
	int64_t audit_max_age_ms;
};

enum setting_type {
	SETTING_TEXT,
	SETTING_ENDPOINTS,
	SETTING_ENDPOINT,
	SETTING_STORE, /* a store's URL, which is shown without its password */
	SETTING_HOSTS,
	SETTING_IP_RANGES,
	SETTING_BASE_PATH,
	SETTING_SCHEDULE,
	SETTING_PUBLIC_URL,
	SETTING_GROUPS,
	SETTING_SOURCES, /* this type and those above it are held as strings */
	SETTING_BOOLEAN,
	SETTING_INTEGER,
	SETTING_BYTES,
	SETTING_CHOICE,
};

struct setting {
	const char *key;
	size_t offset;
	const char *default_text;
	const char *help;
	int64_t lowest;
	int64_t highest;
	const char *const *choices;
	enum setting_type type;
	bool live; /* a change takes effect without a restart */
};

extern const struct setting setting_table[];
extern const size_t setting_count;

#define each_setting(each)                                                                         \
	for (const struct setting *(each) = setting_table; (each) < setting_table + setting_count; \
	     (each)++)

static inline enum setting_source setting_source(const struct setting *setting,
						 const struct settings *settings)
{
	return settings->sources[setting - setting_table];
}

static inline void setting_note_source(const struct setting *setting, struct settings *settings,
				       enum setting_source source)
{
	settings->sources[setting - setting_table] = (uint8_t)source;
}

/* Initialises every setting to its default. */
void settings_init(struct settings *settings);
void settings_free(struct settings *settings);

/* Initialises `to` as a deep copy, with the source of each value. */
void settings_copy(struct settings *to, const struct settings *from);

/* Replaces one value in `to`, and its source. */
void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from);
bool setting_differs(const struct setting *setting, const struct settings *a,
		     const struct settings *b);

/* Whether any setting whose key starts with `prefix` differs. */
bool settings_differ(const char *prefix, const struct settings *a, const struct settings *b);
bool settings_differ_in_logins(const struct settings *a, const struct settings *b);

/* Takes the next source off a valid value of auth.source. False at the end of the list. */
bool auth_source_next(struct slice *list, enum auth_source *source);
bool settings_use_source(const struct settings *settings, enum auth_source source);

/*
 * Takes the next group off a list such as directory.admin_groups. A name ends at a comma or a
 * semicolon, a DN only at a semicolon, and either may be in quotes. False at the end of the list.
 */
bool group_next(struct slice *list, struct slice *group);
bool group_is_dn(struct slice group);

bool settings_use_tls(const struct settings *settings);
bool settings_use_directory(const struct settings *settings);

/* Whether the setting has one value for a whole cluster. Other settings belong to one node. */
bool setting_is_shared(const struct setting *setting);

/*
 * Whether the setting can be changed over REST. Those that cannot are needed before the store
 * opens, and a wrong value would keep the broker from starting.
 */
bool setting_can_be_stored(const struct setting *setting);
bool settings_use_cluster(const struct settings *settings);

/* Refuses settings that are each valid, but do not go together. */
bool settings_check(const struct settings *settings, struct status *status);

/*
 * Finds a setting by its key, in any letter case. NULL, with the nearest key suggested in `status`,
 * if there is none.
 */
const struct setting *setting_find(struct slice key, struct status *status);

/* Parses the text, which may be in quotes. On failure the old value stays. */
bool setting_set(const struct setting *setting, struct settings *settings, struct slice text,
		 struct status *status);

/* Appends the value as text that setting_set() reads, except that a store's secrets are hidden. */
void setting_add_value(const struct setting *setting, const struct settings *settings,
		       struct buffer *out);

/* The length of the quoted string that the text starts with, including both quotes, or 0. */
size_t quoted_length(struct slice text);

/* settings_file.c */

/*
 * Applies the values in an INI file, and marks them with `source`. A refusal names the file and the
 * line.
 */
bool settings_read_file(struct settings *settings, const char *path, enum setting_source source,
			struct status *status);

/* Appends "key = value", in quotes if part of the value would otherwise be read as a comment. */
void setting_add_line(const struct setting *setting, const struct settings *settings,
		      struct buffer *out);

/* settings_origin.c */

/*
 * Where settings are configured. The environment overrides the file, and assignments override both.
 */
struct settings_origin {
	const char *path;               /* of the configuration file, or NULL */
	const char *const *assignments; /* the KEY=VALUE of each --set */
	size_t assignment_count;
};

/* Initialises the settings from all of `origin`. The caller frees them whatever the result. */
bool settings_load(struct settings *settings, const struct settings_origin *origin,
		   struct status *status);

/*
 * Logs a warning for each PENSTOCK_ variable that looks like a misspelt setting. None is refused,
 * since other programs may set such variables too.
 */
void settings_check_environment(struct log *log);

/*
 * settings_stored.c
 *
 * A stored value is one that was set over REST. Stored values are held in a `struct settings` in
 * which only the FROM_STORED ones count. Those that belong to one node are in a file in its data
 * directory, so that they apply before the store opens.
 */

#define STORED_SETTINGS_FILE "stored-settings.conf"

/*
 * Initialises `stored` from this node's file, which need not exist. The caller frees it whatever
 * the result.
 */
bool settings_read_own(struct settings *stored, const char *directory, struct status *status);
bool settings_write_own(const struct settings *stored, const char *directory,
			struct status *status);

/* Overrides `settings` with each stored value. */
void settings_overlay(struct settings *settings, const struct settings *stored);

/* Whether the user configured a value for the setting, and another value is in effect. */
bool setting_is_overridden(const struct setting *setting, const struct settings *configured,
			   const struct settings *effective);
void settings_warn_of_overrides(const struct settings *configured, const struct settings *effective,
				struct log *log);
