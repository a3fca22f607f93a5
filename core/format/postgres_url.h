/*
 * The URL of a PostgreSQL store: a libpq URL that may also have the parameter `schema`. Any thread.
 *
 * libpq parses and validates the URL. This module only takes out `schema`, which libpq would
 * refuse, and hides passwords and other secrets, so that none reaches an error message or a log.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct postgres_url {
	struct buffer for_libpq; /* the URL without `schema` */
	struct buffer shown;     /* *** replaces each secret, or all of a malformed URL */
	struct slice schema;     /* borrowed from the text; its data is NULL if there is none */
	bool has_several_hosts;
};

/* `text` must satisfy url_is_postgres(). The caller frees the URL whatever the result. */
bool postgres_url_parse(struct postgres_url *url, struct slice text, struct status *status);
void postgres_url_free(struct postgres_url *url);

/* Appends a value of the setting store.url, with its secrets hidden. */
void postgres_url_add_shown(struct buffer *out, struct slice text);
