/* Fuzzes what a proxy sends: the PROXY protocol's header, and the forwarding headers of HTTP. */
#include "fuzz/fixture.h"
#include "http/server/forwarding.h"
#include "os/proxy_header.h"
#include "sim/fail.h"

#define TRUSTED "10.0.0.0/9, fd00::/8"
#define CLIENT "192.0.2.1"

static void check_proxy_header(struct slice input)
{
	struct proxy_header header = proxy_header_parse(input);

	if (header.state == PROXY_HEADER_UNDECIDED || header.state == PROXY_HEADER_PARTIAL)
		expect(input.length < MAX_PROXY_HEADER_BYTES, "it waits beyond its limit");
	if (header.state != PROXY_HEADER_COMPLETE)
		return;
	expect(header.length <= input.length &&
		       proxy_header_parse(slice_prefix(input, header.length)).length ==
			       header.length,
	       "the header depends on what follows it");
	for (size_t length = 0; length < header.length; length++) {
		enum proxy_header_state state =
			proxy_header_parse(slice_prefix(input, length)).state;

		expect(state == PROXY_HEADER_UNDECIDED || state == PROXY_HEADER_PARTIAL,
		       "a header that comes in pieces is not awaited");
	}
}

/* The input has the client's own headers, one on each line, and a trusted proxy appends one. */
static struct forwarding resolve(struct slice input, enum proxy_headers kind, struct slice name,
				 struct slice value)
{
	char trusted[] = TRUSTED;
	struct settings settings = {.http_trusted_proxies = trusted, .http_proxy_headers = kind};
	struct ip_address peer = ip_address_from_bytes(SLICE("\x0a\0\0\1"), 1);
	struct forwarding_headers headers = {0};
	struct forwarding forwarding;

	for (struct slice line, own_name, own_value; slice_next_part(&input, '\n', &line);)
		if (slice_cut(line, ':', &own_name, &own_value))
			forwarding_headers_add(&headers, own_name, own_value);
	forwarding_headers_add(&headers, name, value);
	forwarding_resolve(&forwarding, &settings, &peer, SLICE("broker"), &headers);
	forwarding_headers_free(&headers);
	expect(!strpbrk(forwarding.host, "\r\n /") && !strpbrk(forwarding.prefix.text, "\r\n ;"),
	       "the host or the prefix is not safe in a header");
	return forwarding;
}

static void expect_client(struct forwarding forwarding)
{
	expect(slice_is(SLICE(CLIENT), ip_address_name(&forwarding.client).text),
	       "a client has chosen its own address");
}

void fuzz_proxy(struct slice input)
{
	struct status status;

	check_proxy_header(input);
	ip_ranges_check(input, &status);
	resolve(input, PROXY_HEADERS_AUTO, SLICE("Via"), SLICE("1.1 proxy"));
	expect_client(resolve(input, PROXY_HEADERS_AUTO, SLICE("X-Forwarded-For"), SLICE(CLIENT)));
	expect_client(
		resolve(input, PROXY_HEADERS_FORWARDED, SLICE("Forwarded"), SLICE("for=" CLIENT)));
}
