/*
 * The broker's settings, declared once in a table. Loop thread.
 * Parsing, `--help`, the default configuration file and the reference page all come from the table.
 */
#pragma once

#include "base/buffer.h"
#include "base/log.h"
#include "base/status.h"

/* Stored: never renumber. */
enum auth_source {
	SOURCE_LOCAL,
	SOURCE_LDAP,
	SOURCE_PAM,
	SOURCE_COUNT,
};

extern const char *const auth_source_names[];

enum log_format {
	LOG_AS_TEXT,
	LOG_AS_JSON,
};

enum scram_offer {
	OFFER_AUTO,
	OFFER_ALWAYS,
	OFFER_NEVER,
};

/* Where a value comes from. Each wins over those before it. */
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

struct settings {
	uint8_t sources[MAX_SETTINGS]; /* an enum setting_source for each row of the table */
	char *listen_messaging;
	char *listen_http;
	char *listen_messaging_tls;
	char *listen_https;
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
	int64_t amqp_idle_ms;
	int64_t amqp_scram;
	char *websocket_origins;
	int64_t log_level;
	int64_t log_format;
	int64_t attention_after_ms;
	int64_t audit_max_bytes;
	int64_t audit_max_entries;
	int64_t audit_max_age_ms;
};

enum setting_type {
	SETTING_TEXT,
	SETTING_ENDPOINTS,
	SETTING_ENDPOINT,
	SETTING_STORE, /* shown without its password */
	SETTING_HOSTS,
	SETTING_GROUPS,
	SETTING_SOURCES, /* up to here they are held as text */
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
	bool live; /* it can change while the broker runs */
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

/* The defaults. */
void settings_init(struct settings *settings);
void settings_free(struct settings *settings);

/* Starts `to` with values of its own. Both copy the sources too. */
void settings_copy(struct settings *to, const struct settings *from);
void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from);
bool setting_differs(const struct setting *setting, const struct settings *a,
		     const struct settings *b);

/* Whether any does whose key starts so. */
bool settings_differ(const char *prefix, const struct settings *a, const struct settings *b);
bool settings_differ_in_logins(const struct settings *a, const struct settings *b);

/* Takes the next off a list such as that of `auth.source`. */
bool auth_source_next(struct slice *list, enum auth_source *source);
bool settings_use_source(const struct settings *settings, enum auth_source source);

/*
 * Takes the next name or DN off a list such as that of `directory.admin_groups`. A name ends at a
 * comma or semicolon, a DN at a semicolon, and either may stand in quotes.
 */
bool group_next(struct slice *list, struct slice *group);
bool group_is_dn(struct slice group);

bool settings_use_tls(const struct settings *settings);
bool settings_use_directory(const struct settings *settings);

/* Whether all nodes of a cluster have the same value. The others concern one machine. */
bool setting_is_shared(const struct setting *setting);

/* The others are needed before the store opens, and a wrong one would keep the broker down. */
bool setting_can_be_stored(const struct setting *setting);
bool settings_use_cluster(const struct settings *settings);

/* Refuses settings that are each valid, but do not go together. */
bool settings_check(const struct settings *settings, struct status *status);

/* Keys are read in any letter case. A miss names the nearest key. */
const struct setting *setting_find(struct slice key, struct status *status);
bool setting_set(const struct setting *setting, struct settings *settings, struct slice text,
		 struct status *status);

/* Adds the value as setting_set() reads it. */
void setting_add_value(const struct setting *setting, const struct settings *settings,
		       struct buffer *out);

/* The length of the quoted text at the start, with both of its quotes. 0 if there is none. */
size_t quoted_length(struct slice text);

/* settings_file.c */

/* A refusal names the file and the line. */
bool settings_read_file(struct settings *settings, const char *path, enum setting_source source,
			struct status *status);

/* Adds the setting's line for a file, with quotes if part of the value would pass for a comment. */
void setting_add_line(const struct setting *setting, const struct settings *settings,
		      struct buffer *out);

/* settings_origin.c */

/* The environment wins over the file, and the assignments win over both. */
struct settings_origin {
	const char *path;               /* or NULL */
	const char *const *assignments; /* each a KEY=VALUE */
	size_t assignment_count;
};

/* Starts the settings, which the caller frees whatever the result. */
bool settings_load(struct settings *settings, const struct settings_origin *origin,
		   struct status *status);

/* Warns of variables that look like misspelt settings. Other programs set some too, so it refuses
 * none. */
void settings_check_environment(struct log *log);

/*
 * settings_stored.c
 *
 * Stored values are held as settings in which only those that are FROM_STORED count. A node's own
 * are in a file of its data directory, so that they apply before the store opens.
 */

#define STORED_SETTINGS_FILE "stored-settings.conf"

/* Starts `stored`, which the caller frees whatever the result. The file need not exist. */
bool settings_read_own(struct settings *stored, const char *directory, struct status *status);
bool settings_write_own(const struct settings *stored, const char *directory,
			struct status *status);

/* Puts the stored values in. */
void settings_overlay(struct settings *settings, const struct settings *stored);

/* Whether `configured` was given a value that is not the one that `effective` has. */
bool setting_is_overridden(const struct setting *setting, const struct settings *configured,
			   const struct settings *effective);
void settings_warn_of_overrides(const struct settings *configured, const struct settings *effective,
				struct log *log);
