/*
 * Splits the URL of a broker or a store into its parts. Any thread. Nothing is decoded or
 * normalised, and each caller decides which schemes and parts it takes.
 *
 * This does not use libcurl's parser, which refuses hosts that stored bridges may have, and which
 * libpenstock would have to load along with all of libcurl's dependencies.
 */
#pragma once

#include "format/endpoint.h"

/* [SCHEME://][LOGIN@]ADDRESS[/PATH]. The parts are borrowed, and an absent one has NULL data. */
struct url {
	struct slice scheme;
	struct slice login;   /* USER or USER:PASSWORD */
	struct slice address; /* HOST or HOST:PORT; never absent, but it may be empty */
	struct slice path;    /* from the first slash to the end, with any query */
};

struct url url_split(struct slice text);

/* Parses the URL's address, and gives it `default_port` if it has no port. */
bool url_endpoint(const struct url *url, const char *default_port, struct endpoint *endpoint,
		  struct status *status);

/* Whether the text starts with postgresql:// or postgres://, in any letter case. */
bool url_is_postgres(struct slice text);
