/*
 * Works out a request's client, and the scheme, host and path that it used, from the headers of the
 * reverse proxies in between: X-Forwarded-For and its kin, or Forwarded (RFC 7239). Any thread.
 *
 * A proxy appends to what its client sent, so a list is read from its end, and only for as long as
 * the one who wrote the item is in http.trusted_proxies.
 */
#pragma once

#include "base/buffer.h"
#include "config/settings.h"
#include "format/base_path.h"
#include "os/ip_address.h"

enum {
	MAX_PROXY_HOPS = 16,
	MAX_FORWARDED_HOST_BYTES = 255,
};

enum forwarding_header {
	HEADER_FORWARDED,
	HEADER_X_FORWARDED_FOR,
	HEADER_X_FORWARDED_PROTO,
	HEADER_X_FORWARDED_HOST,
	HEADER_X_FORWARDED_PORT,
	HEADER_X_FORWARDED_PREFIX,
	FORWARDING_HEADER_COUNT,
};

/* The lines of each header, joined by commas. It starts zeroed. */
struct forwarding_headers {
	struct buffer values[FORWARDING_HEADER_COUNT];
};

enum forwarded_scheme {
	SCHEME_NOT_FORWARDED,
	SCHEME_HTTP,
	SCHEME_HTTPS,
};

struct forwarding {
	struct ip_address client;
	bool has_headers; /* whether or not they were believed */

	/* The trusted proxies that the request has passed, the nearest first, without ports. */
	struct ip_address proxies[MAX_PROXY_HOPS];
	size_t proxy_count;

	/* What those say. Each is empty if they say nothing valid. */
	enum forwarded_scheme scheme;
	char host[MAX_FORWARDED_HOST_BYTES + sizeof(":65535")]; /* as in a Host header */
	struct base_path prefix;                                /* which a proxy has removed */
	bool has_prefix;
};

/* Call with each header of a request, in order. It keeps those that concern forwarding. */
void forwarding_headers_add(struct forwarding_headers *headers, struct slice name,
			    struct slice value);
void forwarding_headers_free(struct forwarding_headers *headers);

/* `peer` is the other end of the connection, and `host` the request's own Host header. */
void forwarding_resolve(struct forwarding *forwarding, const struct settings *settings,
			const struct ip_address *peer, struct slice host,
			const struct forwarding_headers *headers);

/* Whether the request seems to come through a proxy that is not in http.trusted_proxies. */
static inline bool forwarding_is_untrusted(const struct forwarding *forwarding)
{
	return forwarding->has_headers && !forwarding->proxy_count;
}
