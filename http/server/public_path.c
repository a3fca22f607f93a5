#include "http/server/public_path.h"

#include "http/server/console.h"
#include "http/server/forwarding.h"

static bool take_segments(struct slice *path, const char *segments)
{
	return slice_take_prefix(path, segments) && (!path->length || path->data[0] == '/');
}

/* A base path such as /admin or /api must not hide what the broker serves there itself. */
static bool is_own_path(const struct exchange *exchange, const char *path)
{
	const struct http_route *route;

	for (size_t i = 0; (route = route_at(exchange->server->api, i)); i++) {
		struct slice rest = slice_of(path);

		if (take_segments(&rest, route->path) && (route->subpath_parameter || !rest.length))
			return true;
	}
	return slice_fits(slice_of(path), SLICE(API_PREFIX "*")) || console_has_file(path);
}

void public_path_strip_base(struct exchange *exchange)
{
	struct base_path base = base_path_of_setting(exchange->op.admin->settings->http_base_path);
	struct slice rest = slice_of(exchange->target.path);

	if (!*base.text || !take_segments(&rest, base.text) ||
	    is_own_path(exchange, exchange->target.path))
		return;
	exchange->target.base_path =
		slice_prefix(slice_of(exchange->target.path), strlen(base.text));
	exchange->target.path += exchange->target.base_path.length;
	if (rest.length)
		return;
	reply_bytes(exchange, MHD_HTTP_FOUND, NULL, SLICE(""));
	reply_header(exchange, "Location", "/");
}

void public_path_add_prefix(struct buffer *out, const struct exchange *exchange)
{
	const struct forwarding *forwarding = exchange->caller.forwarding;
	struct slice removed = slice_of(forwarding ? forwarding->prefix.text : NULL);

	/* Some proxies announce a prefix that they have left in the path. */
	if (!slice_equal(removed, exchange->target.base_path))
		buffer_add(out, removed);
	buffer_add(out, exchange->target.base_path);
}

static bool is_prefix_stated(const struct exchange *exchange)
{
	const struct forwarding *forwarding = exchange->caller.forwarding;

	return exchange->target.base_path.length || (forwarding && forwarding->has_prefix);
}

void public_path_add_reference(struct buffer *out, const struct exchange *exchange,
			       const char *path)
{
	const struct forwarding *forwarding = exchange->caller.forwarding;

	if (!forwarding || !forwarding->has_headers || is_prefix_stated(exchange)) {
		public_path_add_prefix(out, exchange);
	} else {
		struct slice below_root = slice_skip(slice_of(exchange->target.path), 1);

		buffer_add_byte(out, '.');
		for (size_t i = 0; i < below_root.length; i++)
			if (below_root.data[i] == '/')
				buffer_add_string(out, "/..");
	}
	buffer_add_string(out, path);
}

/*
 * A cookie without a path goes to the folder of the URL that the client asked for. That is right
 * behind any proxy, even one that shows in no header.
 */
void public_path_add_cookie_scope(struct buffer *out, const struct exchange *exchange)
{
	struct slice api = SLICE(API_PREFIX);

	assert(!strchr(exchange->route->path, '/'));
	if (!is_prefix_stated(exchange))
		return;
	buffer_add_string(out, "; Path=");
	public_path_add_prefix(out, exchange);
	buffer_add(out, slice_prefix(api, api.length - 1));
}
