/*
 * The broker's settings, declared once in a table. Loop thread.
 * Parsing, `--help`, the default configuration file and the reference page all come from the table.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct settings {
	char *listen_messaging;
	char *listen_http;
	char *node_name;
	char *node_aliases;
	int64_t auth_anonymous;
	int64_t auth_password_iterations;
	int64_t destinations_auto_create;
	int64_t destinations_idle_ms;
	char *definitions_file;
	char *clients_shared_ids;
	int64_t clients_resend_window_ms;
	int64_t limits_message_bytes;
	int64_t limits_transaction_bytes;
	int64_t limits_parked_bytes;
	int64_t limits_login_ms;
	int64_t limits_memory_bytes;
	int64_t limits_disk_bytes;
	int64_t limits_disk_free_bytes;
	int64_t limits_connections;
	int64_t memory_cache_bytes;
	int64_t memory_uncommitted_bytes;
	int64_t memory_resend_bytes;
	int64_t stomp_heart_beat_ms;
	int64_t log_level;
	int64_t attention_after_ms;
	int64_t audit_max_entries;
	int64_t audit_max_age_ms;
};

enum setting_type {
	SETTING_TEXT,
	SETTING_ENDPOINTS,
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

/* The defaults. */
void settings_init(struct settings *settings);
void settings_free(struct settings *settings);

/* Keys are read in any letter case. A miss names the nearest key. */
const struct setting *setting_find(struct slice key, struct status *status);
bool setting_set(const struct setting *setting, struct settings *settings, struct slice text,
		 struct status *status);

/* Adds the value as the file would spell it. */
void setting_add_value(const struct setting *setting, const struct settings *settings,
		       struct buffer *out);

/* Takes a KEY=VALUE from the command line. */
bool settings_assign(struct settings *settings, const char *assignment, struct status *status);

/* A refusal names the file and the line. */
bool settings_read_file(struct settings *settings, const char *path, struct status *status);
