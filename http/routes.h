/*
 * The routes, declared once in a table. Matching, the check for unknown fields and the reference
 * page all come from it.
 */
#pragma once

#include "base/status.h"

struct exchange;

#define API_PREFIX "/api/v1/"

/*
 * A path that does not start with a slash is under API_PREFIX. Its first part may be
 *   D  queues/{name} or topics/{name}
 *   S  queues/{name} or topics/{name}/subscriptions/{subscription}
 *   P  any of those three: what can be paused
 */
struct http_route {
	const char *method;
	const char *path;
	void (*handle)(struct exchange *exchange);
	const char *summary;
	const char *parameters; /* names with spaces between, or NULL */
	const char *fields;     /* the same; NULL takes only an empty body */
	bool checks_own_fields;
	bool takes_messages; /* and so a large body, and a list in place of an object */
	bool open;           /* needs no login */
};

extern const struct http_route route_table[];
extern const size_t route_count;

/* Sets the exchange's route, and its place and id from the path. */
bool routes_match(struct exchange *exchange, const char *method, struct status *status);
