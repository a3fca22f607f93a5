/*
 * Where a PostgreSQL store is. Any thread.
 * The URL is libpq's, and may also have the parameter `schema`.
 */
#pragma once

#include "format/endpoint.h"

struct pg_url {
	char *conninfo; /* for libpq */
	char *schema;   /* needs no quoting */
	char *label;    /* for sentences: the URL as given, without its password */
	bool has_several_hosts;
};

/* Free it whatever the result. */
bool pg_url_parse(struct pg_url *url, const char *text, struct status *status);
void pg_url_free(struct pg_url *url);
