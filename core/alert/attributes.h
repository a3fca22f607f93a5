/*
 * The attributes that an operator sets on an alert: whom it tells, about what, and how soon. Any
 * thread. A member's name is also its name in the API.
 */
#pragma once

#include "base/limits.h"
#include "broker/attributes/attribute_schema.h"

enum {
	ALERT_URL_BYTES = 2048,
	ALERT_TEXT_BYTES = 1024,
};

enum alert_format {
	ALERT_FORMAT_AUTO,
	ALERT_FORMAT_JSON,
	ALERT_FORMAT_SLACK,
	ALERT_FORMAT_TEAMS,
	ALERT_FORMAT_EMAIL,
};

extern const char *const alert_format_names[];

enum alert_starttls {
	ALERT_STARTTLS_AUTO,
	ALERT_STARTTLS_ALWAYS,
	ALERT_STARTTLS_NEVER,
};

struct alert_attributes {
	uint64_t own;

	/* The channel. */
	char url[ALERT_URL_BYTES + 1];
	int64_t format;
	char secret[ALERT_TEXT_BYTES + 1];
	char to[ALERT_TEXT_BYTES + 1];
	char from[LIMIT_NAME_BYTES + 1];
	char user[LIMIT_NAME_BYTES + 1];
	char password[LIMIT_PASSWORD_BYTES + 1];
	int64_t starttls;
	char ca_file[ALERT_TEXT_BYTES + 1];

	/* The rule. */
	char subjects[ALERT_TEXT_BYTES + 1];
	char pattern[ALERT_TEXT_BYTES + 1];
	char causes[ALERT_TEXT_BYTES + 1];
	int64_t min_depth;
	int64_t min_age_ms;

	/* The timing. */
	int64_t for_ms;
	int64_t clear_ms;
	int64_t group_ms;
	int64_t timeout_ms;
	int64_t retry_delay_ms;
};

/* Its check admits an alert without `url`, since exported definitions leave that out. */
extern const struct schema alert_schema;

bool alert_check_name(struct slice name, struct status *status);
bool alert_attribute_is_secret(struct slice name);

/* Each appends a property list: of the set attributes that are not secret, or of the secrets. */
void alert_encode_public(const struct alert_attributes *attributes, struct buffer *out);
void alert_encode_secrets(const struct alert_attributes *attributes, struct buffer *out);
