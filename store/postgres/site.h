/*
 * Where a PostgreSQL store is. Any thread.
 * The URL is libpq's, and may also have the parameter `schema`.
 */
#pragma once

#include "format/endpoint.h"

struct site {
	char *url;    /* for libpq */
	char *schema; /* needs no quoting */
	char *label;  /* for sentences: the URL as given, without its password */
	bool has_several_hosts;
};

/* Free it whatever the result. */
bool site_parse(struct site *site, const char *text, struct status *status);
void site_free(struct site *site);
