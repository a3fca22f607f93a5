/*
 * How a resource declares its routes, and how a request finds its route. The tables are constant;
 * matching is on the loop thread.
 *
 * A route is declared once. Matching, authorization, the check for unknown fields, the OpenAPI
 * document and the reference page all come from that declaration.
 */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/status.h"
#include "http/json/shape.h"
#include "message/rights.h"

struct exchange;

#define API_PREFIX "/api/v1/"
#define BYTES_MEDIA_TYPE "application/octet-stream"

/* Where the caller must have a route's right. A route that declares no rule denies everyone. */
enum rule_scope {
	SCOPE_NO_RULE,
	SCOPE_OPEN,        /* no login is needed */
	SCOPE_LOGIN,       /* any login will do */
	SCOPE_SOMEWHERE,   /* in its role; the operation then keeps to the caller's grants */
	SCOPE_DESTINATION, /* on the destination in the path */
	SCOPE_ALL,         /* on every destination */
};

struct access_rule {
	enum rule_scope scope;
	enum right right;
};

/* What a route does with an Idempotency-Key; see idempotency.h. */
enum key_use {
	KEY_REPLAYS_RESPONSE,
	KEY_REFUSES_REPEAT, /* the response has a secret, so it is not stored */
	KEY_NAMES_PROGRESS, /* the handler stores its progress, and a repeat continues from there */
	KEY_OF_HANDLER,     /* the broker stores the key with the messages or the job */
	KEY_UNUSED,         /* the route changes nothing, or only opens or ends a login session */
};

/* Which node of a cluster must handle a route's requests; see cluster/owner.h. */
struct route_owner {
	/* Returns the node's index, or -1 while no owner can be reached. */
	int (*find)(const struct exchange *exchange);
	bool is_by_destination; /* the node owns the destination in the path */
	bool reads_body;        /* `find` works only until the body has been parsed */
};

/*
 * A path that does not start with a slash is under API_PREFIX. Its first part may be
 *   D  a destination: queues/{name} or topics/{name}
 *   S  a source of messages: queues/{name} or topics/{name}/subscriptions/{subscription}
 *   P  whatever can be paused: any of those three
 */
struct http_route {
	const char *method;
	const char *path;
	void (*handle)(struct exchange *exchange); /* must reply, now or from a callback */
	struct access_rule rule;
	const char *summary;

	/* Each is NULL, or names from api/parameters.c with spaces between. */
	const char *parameters; /* of the query */
	const char *fields;     /* of the body; without these or `body`, the body must be empty */
	const char *required;   /* those of the parameters and fields that must be given */

	/* If set, `path` is a prefix from the root, and the rest becomes this parameter. */
	const char *subpath_parameter;

	/* Types, as in shape.h. Without `response`, `item` or `content_type`, the status is 204. */
	const char *body;     /* of a request whose handler checks the fields itself */
	const char *response; /* "P" is a Destination or a Subscription, as the path says */
	const char *item;     /* of a paged list, which is also available as CSV */
	const char *page;     /* the shape of what such a list has besides its items, or NULL */

	const char *content_type; /* of a response that is not JSON */
	const char *statuses;     /* of success, if not just 200 */
	size_t body_bytes;        /* the limit on the body, if not LIMIT_JSON_BYTES */

	/*
	 * If set, `handle` runs before the body is read, and must allocate its state. `upload` then
	 * gets each part of the body, and at the end a slice with NULL data.
	 */
	void (*upload)(struct exchange *exchange, struct slice part);

	/*
	 * If set, the route answers with an ETag and honours preconditions; see precondition.h. It
	 * adds the configuration of what the path names, and returns false if that is not found.
	 */
	bool (*etag)(const struct exchange *exchange, struct buffer *configuration);

	/*
	 * In a cluster, a request goes to its `owner`, or goes to every node and `merge` replies
	 * from the list of their partial results. With neither, the node that is asked handles it.
	 */
	const struct route_owner *owner;
	void (*merge)(struct exchange *exchange, json_t *partials);
	bool may_be_incomplete; /* `merge` waits for a slot's transfer, but not for a takeover */
	bool needs_barrier;     /* the owner first waits for what other nodes have sent to it */

	enum key_use key_use; /* read it with route_key_use() */
	bool takes_messages;  /* they return to their queue unless the response is written */
	bool needs_body;      /* an empty body does not stand for an empty object */
	bool takes_list;      /* the body may be a list in place of an object */
	bool is_for_monitors; /* it only reads, so it admits any Origin from a tool */
	bool audited;         /* the request goes into the audit trail, so it takes a `reason` */
};

/* A group of related routes, and the shapes of their JSON. */
struct http_resource {
	const struct http_route *routes;
	size_t route_count;
	const struct shape *shapes;
	size_t shape_count;
	const struct http_route *internal_route; /* or NULL; only another node can call it */
};

struct http_api {
	const struct http_resource *const *resources; /* ended by NULL */
	shape_find_fn *find_shape;
	bool (*is_list_parameter)(struct slice name); /* a query may then repeat it */
};

/* The public routes, numbered from 0 in the order of the reference page. NULL after the last. */
const struct http_route *route_at(const struct http_api *api, size_t index);
size_t route_count(const struct http_api *api);

/*
 * Finds a public or internal route by its method and its path as declared. NULL if there is none.
 */
const struct http_route *route_find(const struct http_api *api, struct slice method,
				    struct slice path);

/*
 * Sets the exchange's route and target from its path. If the path takes only other methods, it
 * fails with STATUS_METHOD_NOT_ALLOWED and lists them in `allowed`.
 */
bool route_match(struct exchange *exchange, const char *method, struct buffer *allowed,
		 struct status *status);

bool route_has_method(const struct http_route *route, const char *method);

/*
 * Whether the response is a file that is not text. A client may also ask for it as
 * BYTES_MEDIA_TYPE, the only such type that all generators of clients know.
 */
bool route_sends_bytes(const struct http_route *route);

enum key_use route_key_use(const struct http_route *route);

/* Adds the route's rule in words, such as "manage on it". */
void route_add_rule(struct buffer *out, const struct http_route *route);

/* Adds the names of all the route's parameters, with spaces between. */
void route_add_parameters(struct buffer *out, const struct http_route *route);
