#include "http/server/forwarding.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "format/keywords.h"

enum {
	HTTP_PORT = 80,
	HTTPS_PORT = 443,
};

/* What one proxy says of the request that it received. An absent part is empty. */
struct proxy_claims {
	struct slice client;
	struct slice scheme;
	struct slice host;
	struct slice port;
	struct slice prefix;
};

void forwarding_headers_add(struct forwarding_headers *headers, struct slice name,
			    struct slice value)
{
	static const char *const names[FORWARDING_HEADER_COUNT + 1] = {
		[HEADER_FORWARDED] = "Forwarded",
		[HEADER_X_FORWARDED_FOR] = "X-Forwarded-For",
		[HEADER_X_FORWARDED_PROTO] = "X-Forwarded-Proto",
		[HEADER_X_FORWARDED_HOST] = "X-Forwarded-Host",
		[HEADER_X_FORWARDED_PORT] = "X-Forwarded-Port",
		[HEADER_X_FORWARDED_PREFIX] = "X-Forwarded-Prefix",
	};
	int index = keywords_find(names, name);

	if (index < 0 || !value.length)
		return;
	if (headers->values[index].length)
		buffer_add_byte(&headers->values[index], ',');
	buffer_add(&headers->values[index], value);
}

void forwarding_headers_free(struct forwarding_headers *headers)
{
	for (size_t i = 0; i < FORWARDING_HEADER_COUNT; i++)
		buffer_free(&headers->values[i]);
}

static bool is_escaped(struct slice text, size_t at)
{
	size_t backslashes = 0;

	while (backslashes < at && text.data[at - backslashes - 1] == '\\')
		backslashes++;
	return backslashes % 2;
}

/*
 * Takes the last item that is not blank off a list, or returns false and leaves `item` alone. Read
 * from the end, a quote that the client left open cannot swallow what a proxy has appended.
 */
static bool take_last(struct slice *list, char separator, struct slice *item)
{
	while (list->length) {
		size_t start = list->length;
		bool is_quoted = false;

		for (; start && (is_quoted || list->data[start - 1] != separator); start--)
			is_quoted ^= list->data[start - 1] == '"' && !is_escaped(*list, start - 1);

		struct slice last = slice_trim(slice_skip(*list, start));

		list->length = start ? start - 1 : 0;
		if (last.length) {
			*item = last;
			return true;
		}
	}
	return false;
}

/* Takes the last element off a Forwarded header. */
static void take_forwarded(struct slice *lists, struct proxy_claims *claims)
{
	struct slice pairs = {0};
	struct slice name;
	struct slice value;

	take_last(&lists[HEADER_FORWARDED], ',', &pairs);
	for (struct slice pair; take_last(&pairs, ';', &pair);) {
		slice_cut(pair, '=', &name, &value);
		if (slice_fits(value, SLICE("\"*\"")))
			value = slice_prefix(slice_skip(value, 1), value.length - 2);
		if (slice_is_any_case(name, "for"))
			claims->client = value;
		else if (slice_is_any_case(name, "proto"))
			claims->scheme = value;
		else if (slice_is_any_case(name, "host"))
			claims->host = value;
	}
}

/* Most proxies append only to X-Forwarded-For, so the other lists may run out sooner. */
static void take_x_forwarded(struct slice *lists, struct proxy_claims *claims)
{
	take_last(&lists[HEADER_X_FORWARDED_FOR], ',', &claims->client);
	take_last(&lists[HEADER_X_FORWARDED_PROTO], ',', &claims->scheme);
	take_last(&lists[HEADER_X_FORWARDED_HOST], ',', &claims->host);
	take_last(&lists[HEADER_X_FORWARDED_PORT], ',', &claims->port);
}

/*
 * A proxy passes on unchanged the kind of header that it does not write, so the two kinds are never
 * mixed. Nearly every proxy writes X-Forwarded-For.
 */
static bool uses_forwarded(const struct settings *settings, const struct slice *lists)
{
	if (settings->http_proxy_headers != PROXY_HEADERS_AUTO)
		return settings->http_proxy_headers == PROXY_HEADERS_FORWARDED;
	return lists[HEADER_FORWARDED].length && !lists[HEADER_X_FORWARDED_FOR].length;
}

/* Sets the client and the proxies, and returns what the outermost trusted proxies say. */
static struct proxy_claims follow_proxies(struct forwarding *forwarding,
					  const struct settings *settings, struct slice *lists)
{
	struct slice trusted = slice_of(settings->http_trusted_proxies);
	bool is_forwarded = uses_forwarded(settings, lists);
	const struct slice *clients =
		&lists[is_forwarded ? HEADER_FORWARDED : HEADER_X_FORWARDED_FOR];
	struct proxy_claims claims = {0};

	while (forwarding->proxy_count < MAX_PROXY_HOPS &&
	       ip_ranges_contain(trusted, &forwarding->client)) {
		struct ip_address *proxy = &forwarding->proxies[forwarding->proxy_count++];

		*proxy = forwarding->client;
		proxy->port = 0;
		claims.client = (struct slice){0};
		if (is_forwarded)
			take_forwarded(lists, &claims);
		else
			take_x_forwarded(lists, &claims);
		take_last(&lists[HEADER_X_FORWARDED_PREFIX], ',', &claims.prefix);
		/* A proxy that names no address, as with "unknown", stands for its client. */
		if (!ip_address_parse_with_port(claims.client, &forwarding->client) ||
		    !clients->length)
			break;
	}
	return claims;
}

static enum forwarded_scheme scheme_of(struct slice text)
{
	if (slice_is_any_case(text, "https"))
		return SCHEME_HTTPS;
	return slice_is_any_case(text, "http") ? SCHEME_HTTP : SCHEME_NOT_FORWARDED;
}

static bool is_host(struct slice host)
{
	for (size_t i = 0; i < host.length; i++)
		if (!isalnum((uint8_t)host.data[i]) && !slice_has(SLICE("-._:[]"), host.data[i]))
			return false;
	return host.length && host.length <= MAX_FORWARDED_HOST_BYTES;
}

/* Leaves a default port out, as a browser does in the Origin that the host is compared with. */
static void set_host(struct forwarding *forwarding, struct slice host, struct slice port)
{
	uint64_t default_port = forwarding->scheme == SCHEME_HTTPS ? HTTPS_PORT : HTTP_PORT;
	uint64_t number;

	if (!is_host(host))
		return;

	char *text = forwarding->host;

	slice_copy(text, host);

	size_t name_length = socket_name_host(text).length;

	/* X-Forwarded-Port may be that of an inner proxy, behind the one that has ended TLS. */
	if (slice_is(port, "80") || slice_is(port, "443"))
		port = (struct slice){0};
	if (name_length < host.length)
		port = slice_skip(host, name_length + 1);
	text[name_length] = '\0';
	if (slice_to_u64(port, &number) && number <= UINT16_MAX && number != default_port)
		snprintf(text + name_length, sizeof(forwarding->host) - name_length, ":%" PRIu64,
			 number);
}

void forwarding_resolve(struct forwarding *forwarding, const struct settings *settings,
			const struct ip_address *peer, struct slice host,
			const struct forwarding_headers *headers)
{
	struct slice lists[FORWARDING_HEADER_COUNT];

	*forwarding = (struct forwarding){.client = *peer};
	for (size_t i = 0; i < FORWARDING_HEADER_COUNT; i++) {
		lists[i] = buffer_slice(&headers->values[i]);
		forwarding->has_headers |= lists[i].length > 0;
	}
	if (!forwarding->has_headers)
		return;

	struct proxy_claims claims = follow_proxies(forwarding, settings, lists);

	if (!forwarding->proxy_count)
		return;
	forwarding->scheme = scheme_of(claims.scheme);
	set_host(forwarding, claims.host.length ? claims.host : host, claims.port);
	forwarding->has_prefix =
		claims.prefix.length && base_path_parse(claims.prefix, &forwarding->prefix);
}
