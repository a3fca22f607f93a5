/*
 * Serves the console's files, which are built into the binary and need no login. Loop thread.
 */
#pragma once

#include "http/server/route.h"

/* The route of every GET that matches no other, outside /api/. */
extern const struct http_route console_route;

bool console_has_file(const char *path);

/* Returns the console's Content-Security-Policy, which the caller frees. */
char *console_page_policy(void);
