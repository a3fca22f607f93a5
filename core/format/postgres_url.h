/*
 * The URL of a PostgreSQL store: libpq's, with the further parameter `schema`. Any thread.
 * libpq parses it. No part of a password, or of another secret in it, is ever put in a sentence.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct postgres_url {
	struct buffer for_libpq; /* without `schema` */
	struct buffer shown;     /* with stars for secrets, or for all of it if it is malformed */
	struct slice schema;     /* borrowed from the text; its data is NULL if there is none */
	bool has_several_hosts;
};

/* `text` has passed url_is_postgres(). Free the URL whatever the result. */
bool postgres_url_parse(struct postgres_url *url, struct slice text, struct status *status);
void postgres_url_free(struct postgres_url *url);

/* Adds a value of store.url as it may be shown. */
void postgres_url_add_shown(struct buffer *out, struct slice text);
