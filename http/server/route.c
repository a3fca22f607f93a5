#include "http/server/route.h"

#include "base/text.h"
#include "broker/queue/registry.h"
#include "broker/runtime/broker_state.h"
#include "http/server/console.h"
#include "http/server/exchange.h"

/* What a path's variable parts hold, still percent-encoded. */
struct path_captures {
	struct queue_ref ref;
	struct slice id;
	struct slice subpath;
};

static bool take_word(struct slice *path, const char *word)
{
	struct slice rest = *path;
	struct slice part;

	if (!slice_next_part(&rest, '/', &part) || !slice_is(part, word))
		return false;
	*path = rest;
	return true;
}

static bool take_variable(struct slice *path, struct slice *value)
{
	return slice_next_part(path, '/', value) && value->length;
}

static bool take_ref(struct slice *path, char kind, struct queue_ref *ref)
{
	ref->type = take_word(path, "topics") ? DESTINATION_TOPIC : DESTINATION_QUEUE;
	if (ref->type == DESTINATION_QUEUE)
		return take_word(path, "queues") && take_variable(path, &ref->name);
	if (!take_variable(path, &ref->name))
		return false;
	if (kind != 'D' && take_word(path, "subscriptions"))
		return take_variable(path, &ref->subscription);
	return kind != 'S';
}

static bool take_segment(struct slice *path, struct slice wanted, struct path_captures *captures)
{
	struct slice part;

	if (wanted.length == 1)
		return take_ref(path, wanted.data[0], &captures->ref);
	if (slice_is(wanted, "{id}"))
		return take_variable(path, &captures->id);
	if (slice_is(wanted, "{subscription}"))
		return take_variable(path, &captures->ref.subscription);
	if (slice_is(wanted, "{name}")) {
		captures->ref.type = DESTINATION_TOPIC;
		return take_variable(path, &captures->ref.name);
	}
	return slice_next_part(path, '/', &part) && slice_equal(part, wanted);
}

static bool matches(const struct http_route *route, struct slice path,
		    struct path_captures *captures)
{
	struct slice pattern = slice_of(route->path);

	*captures = (struct path_captures){0};
	if (route->subpath_parameter) {
		captures->subpath = path;
		return slice_take_prefix(&captures->subpath, route->path) &&
		       (!captures->subpath.length || slice_take_prefix(&captures->subpath, "/"));
	}
	if (route->path[0] == '/')
		return slice_equal(path, pattern);
	if (!slice_take_prefix(&path, API_PREFIX))
		return false;
	for (struct slice wanted; slice_next_part(&pattern, '/', &wanted);)
		if (!take_segment(&path, wanted, captures))
			return false;
	return !path.data;
}

/*
 * Browsers and proxies remove "." and ".." from a path, and some proxies decode it. So a client may
 * write "_" there and give the real name in a parameter.
 */
static bool decode_part(struct exchange *exchange, struct slice raw, const char *parameter,
			struct buffer *out, struct slice *decoded, struct status *status)
{
	if (!raw.data)
		return true;
	struct slice given = input_string(&exchange->query, parameter);

	if (given.data && slice_is(raw, "_")) {
		buffer_add(out, given);
		json_object_del(exchange->query.object, parameter);
	} else if (!input_unescape(raw, out, status)) {
		return false;
	}
	*decoded = buffer_slice(out);
	return true;
}

/* As a parameter, the rest of the path also reaches the other nodes of a cluster. */
static bool set_subpath(struct exchange *exchange, struct slice raw, struct status *status)
{
	struct buffer subpath = {0};
	bool is_valid = input_unescape(raw, &subpath, status);

	if (is_valid)
		json_object_set_new(exchange->query.object, exchange->route->subpath_parameter,
				    json_stringn(subpath.data, subpath.length));
	buffer_free(&subpath);
	return is_valid;
}

static bool set_target(struct exchange *exchange, const struct http_route *route,
		       const struct path_captures *captures, struct status *status)
{
	struct slice shown = text_excerpt(captures->id);
	struct queue_ref *ref = &exchange->target.ref;

	exchange->route = route;
	if (captures->subpath.length)
		return set_subpath(exchange, captures->subpath, status);
	ref->type = captures->ref.type;
	if (captures->id.data && !slice_to_u64(captures->id, &exchange->target.id))
		return status_fail(status, STATUS_NOT_FOUND,
				   "Nothing has the id \"%.*s\"; use an id as the API gave it.",
				   SLICE_ARGS(shown));
	if (!decode_part(exchange, captures->ref.name, "name", &exchange->target.name, &ref->name,
			 status))
		return false;
	/* An alias reaches the routes below a destination, but not the destination itself. */
	if (route->path[0] && strchr("DSP", route->path[0]) && route->path[1] == '/')
		ref->name = registry_resolve(exchange->server->admin->broker->registry,
					     (struct address){.type = ref->type, .name = ref->name})
				    .name;
	return decode_part(exchange, captures->ref.subscription, "subscription",
			   &exchange->target.subscription, &ref->subscription, status);
}

const struct http_route *route_at(const struct http_api *api, size_t index)
{
	for (const struct http_resource *const *resource = api->resources; *resource; resource++) {
		if (index < (*resource)->route_count)
			return &(*resource)->routes[index];
		index -= (*resource)->route_count;
	}
	return NULL;
}

size_t route_count(const struct http_api *api)
{
	size_t count = 0;

	for (const struct http_resource *const *resource = api->resources; *resource; resource++)
		count += (*resource)->route_count;
	return count;
}

bool route_match(struct exchange *exchange, const char *method, struct buffer *allowed,
		 struct status *status)
{
	const struct http_route *route;
	struct slice path = slice_of(exchange->target.path);
	struct slice shown = text_prefix(path, STATUS_DETAIL_BYTES / 2);
	struct path_captures captures;

	if (strcmp(method, "HEAD") == 0)
		method = "GET";
	for (size_t i = 0; (route = route_at(exchange->server->api, i)); i++) {
		if (!matches(route, path, &captures))
			continue;
		if (route_has_method(route, method))
			return set_target(exchange, route, &captures, status);
		buffer_printf(allowed, "%s%s", allowed->length ? ", " : "", route->method);
	}
	if (allowed->length)
		return status_fail(status, STATUS_METHOD_NOT_ALLOWED,
				   "%.*s takes only %s; use that.", SLICE_ARGS(shown),
				   buffer_string(allowed));
	if (strcmp(method, "GET") == 0 && !slice_take_prefix(&path, "/api/")) {
		exchange->route = &console_route;
		return true;
	}
	return status_fail(
		status, STATUS_NOT_FOUND,
		"There is no route %.*s; check the path, and write a slash in a name as %%2F. "
		"Behind a proxy, check http.base_path, and write such a name as _ with ?name=NAME.",
		SLICE_ARGS(shown));
}

static bool is_route(const struct http_route *route, struct slice method, struct slice path)
{
	return slice_is(method, route->method) && slice_is(path, route->path);
}

const struct http_route *route_find(const struct http_api *api, struct slice method,
				    struct slice path)
{
	const struct http_route *route;

	for (size_t i = 0; (route = route_at(api, i)); i++)
		if (is_route(route, method, path))
			return route;
	for (const struct http_resource *const *resource = api->resources; *resource; resource++)
		if ((route = (*resource)->internal_route) && is_route(route, method, path))
			return route;
	return NULL;
}

bool route_has_method(const struct http_route *route, const char *method)
{
	return strcmp(route->method, method) == 0;
}

bool route_sends_bytes(const struct http_route *route)
{
	struct slice type = slice_of(route->content_type);

	return type.length && !slice_take_prefix(&type, "text/");
}

enum key_use route_key_use(const struct http_route *route)
{
	if (route->key_use != KEY_REPLAYS_RESPONSE)
		return route->key_use;
	if (route_has_method(route, "GET"))
		return KEY_UNUSED;

	bool starts_job = input_is_among("dry_run", route->fields);

	return route->takes_list || starts_job ? KEY_OF_HANDLER : KEY_REPLAYS_RESPONSE;
}

static void add_names(struct buffer *out, const char *names)
{
	if (names)
		buffer_printf(out, "%s%s", out->length ? " " : "", names);
}

void route_add_parameters(struct buffer *out, const struct http_route *route)
{
	add_names(out, route->parameters);
	add_names(out, route->item ? "format" : NULL);
	add_names(out, route->audited ? "reason" : NULL);
}

void route_add_rule(struct buffer *out, const struct http_route *route)
{
	static const char *const scopes[] = {
		[SCOPE_NO_RULE] = "nobody",     [SCOPE_OPEN] = "nothing",
		[SCOPE_LOGIN] = "a login",      [SCOPE_SOMEWHERE] = ", where granted",
		[SCOPE_DESTINATION] = " on it", [SCOPE_ALL] = " on all",
	};

	if (route->rule.scope >= SCOPE_SOMEWHERE)
		buffer_add_string(out, right_names[route->rule.right]);
	if (route->rule.right < RIGHT_ADMINISTER)
		buffer_add_string(out, scopes[route->rule.scope]);
}
