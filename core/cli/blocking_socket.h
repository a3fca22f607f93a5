/*
 * A blocking connection to the broker, with or without TLS.
 */
#pragma once

#include <openssl/types.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/status.h"
#include "format/endpoint.h"

struct line {
	int fd;
	SSL *tls;
};

/* A socket, or -1. */
int line_connect(const struct endpoint *endpoint, struct status *status);

/* Verifies the broker's certificate for that host, by PENSTOCK_CA or else the system's authorities.
 */
bool line_secure(struct line *line, const char *host, struct status *status);

bool line_send(const struct line *line, struct slice bytes);

/* Closing it closes the line. */
NEVER_NULL FILE *line_open_input(struct line *line);
