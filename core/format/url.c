#include "format/url.h"

struct url url_split(struct slice text)
{
	struct url url = {0};
	struct slice before;
	struct slice after;

	if (slice_cut(text, ':', &before, &after) && !slice_has(before, '/') &&
	    slice_take_prefix(&after, "//")) {
		url.scheme = before;
		text = after;
	}
	if (slice_cut(text, '/', &url.address, &after))
		url.path = slice_skip(text, url.address.length);
	if (slice_cut(url.address, '@', &before, &after)) {
		url.login = before;
		url.address = after;
	}
	return url;
}

bool url_endpoint(const struct url *url, const char *default_port, struct endpoint *endpoint,
		  struct status *status)
{
	struct slice address = url->address;
	struct buffer text = {0};

	buffer_add(&text, address);
	/* The colons of an IPv6 address are inside its brackets. */
	if (!slice_has(address, ':') || address.data[address.length - 1] == ']')
		buffer_printf(&text, ":%s", default_port);

	bool parsed = endpoint_parse(buffer_slice(&text), endpoint, status);

	buffer_free(&text);
	return parsed;
}

bool url_is_postgres(struct slice text)
{
	struct slice scheme = url_split(text).scheme;

	return slice_is_any_case(scheme, "postgresql") || slice_is_any_case(scheme, "postgres");
}
