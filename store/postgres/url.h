/*
 * The parsed location of a PostgreSQL store. Immutable once parsed, so any thread may read it. The
 * URL is libpq's, with one extra parameter, `schema`.
 */
#pragma once

#include "format/endpoint.h"

struct pg_url {
	char *conninfo; /* the URL for libpq, without `schema` */
	char *schema;   /* validated, so safe to put into SQL */
	char *label;    /* for messages: the URL as given, without its password */
	bool has_several_hosts;
};

/* Call pg_url_free() even on failure. */
bool pg_url_parse(struct pg_url *url, const char *text, struct status *status);
void pg_url_free(struct pg_url *url);
