/*
 * Maps between the paths that a client uses and the broker's own, which differ by http.base_path
 * and by a prefix that a proxy removes. Loop thread. Routes and handlers see only the broker's own.
 */
#pragma once

#include "http/server/exchange.h"

/*
 * Takes http.base_path off the front of the exchange's path, if it is there. For the base path
 * alone, it replies with a redirect to the console, whose relative links need the final slash.
 */
void public_path_strip_base(struct exchange *exchange);

/* Adds what the client is known to write before the broker's own paths: "/mq", or nothing. */
void public_path_add_prefix(struct buffer *out, const struct exchange *exchange);

/*
 * Adds a reference by which the client reaches `path`, which starts with a slash. The reference is
 * relative to the request if a proxy may have removed a prefix without saying so.
 */
void public_path_add_reference(struct buffer *out, const struct exchange *exchange,
			       const char *path);

/*
 * Adds the attribute, with its "; ", that has a cookie sent to the whole API and nowhere else. The
 * exchange's route must be directly below API_PREFIX.
 */
void public_path_add_cookie_scope(struct buffer *out, const struct exchange *exchange);
