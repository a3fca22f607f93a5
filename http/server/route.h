/*
 * The routes, declared once in a table. Matching, the check for unknown fields, the OpenAPI
 * document and the reference page all come from it.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/status.h"
#include "message/rights.h"

struct exchange;

#define API_PREFIX "/api/v1/"

/* Where a route's right has to hold. A route without a rule lets nobody in. */
enum rule_scope {
	SCOPE_NO_RULE,
	SCOPE_OPEN,        /* it needs no login */
	SCOPE_LOGIN,       /* any login will do */
	SCOPE_SOMEWHERE,   /* the role has to have it, and the operation keeps to the grants */
	SCOPE_DESTINATION, /* on the destination in the path */
	SCOPE_ALL,
};

struct access_rule {
	enum rule_scope scope;
	enum right right;
};

/* What a route does with an Idempotency-Key; see idempotency.h. */
enum key_use {
	KEY_REPLAYS_RESPONSE,
	KEY_REFUSES_REPEAT, /* its answer has a token's secret, so a repeat is refused */
	KEY_NAMES_PROGRESS, /* its handler stores how far it has come, and goes on from there */
	KEY_OF_HANDLER,     /* the broker stores the key with the messages or the job */
	KEY_UNUSED,         /* it changes nothing, or only opens or ends a session */
};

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
	struct access_rule rule;
	const char *summary;
	const char *parameters; /* names with spaces between, or NULL */
	const char *fields;     /* the same; NULL takes only an empty body */
	const char *required;   /* among the parameters and fields */

	/* Names of shapes; see shape.h. A route with neither answer nor item nor type gives 204.
	 */
	const char *body; /* of a request whose handler checks the fields itself */
	const char *answer;
	const char *item;         /* of a list, which also comes as CSV */
	const char *content_type; /* of an answer that is not JSON */
	const char *statuses;     /* of success, if not just 200 */

	size_t body_bytes; /* its limit, if not LIMIT_JSON_BYTES */
	/* Gets the body as it comes, after `handle`, and at its end a slice without data. */
	void (*upload)(struct exchange *exchange, struct slice part);
	/* In a cluster; see forwarder.h. With neither of the two, the node that is asked answers.
	 */
	int (*owner)(const struct exchange *exchange);
	void (*merge)(struct exchange *exchange, json_t *partials);
	bool may_be_incomplete; /* its merge waits for a handover, but not for a takeover */
	bool needs_barrier;     /* its home first takes in what the others have sent it */

	enum key_use key_use; /* read it with route_key_use() */

	bool takes_messages; /* which return to their queue unless the answer is written */
	bool needs_body;     /* an empty one does not stand for an empty object */
	bool takes_list;     /* in place of an object */
	bool audited;        /* and so takes a reason */
};

extern const struct http_route route_table[];
extern const size_t route_count;

/* Those that only nodes call. */
extern const struct http_route share_route;
extern const struct http_route snapshot_route;

/* By its method and its path as declared; NULL if there is none. */
const struct http_route *route_find(struct slice method, struct slice path);

enum key_use route_key_use(const struct http_route *route);

/* Adds who may call it, such as "manage on it". */
void route_add_rule(struct buffer *out, const struct http_route *route);

/* Adds the names of all its parameters, with spaces between. */
void route_add_parameters(struct buffer *out, const struct http_route *route);

/* Sets the exchange's route, and its place and id from the path. */
bool routes_match(struct exchange *exchange, const char *method, struct status *status);
