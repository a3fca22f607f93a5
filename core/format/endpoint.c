#include "format/endpoint.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/text.h"
#include "format/keywords.h"

bool endpoint_parse(struct slice text, struct endpoint *endpoint, struct status *status)
{
	const char *colon = text.length ? memrchr(text.data, ':', text.length) : NULL;
	struct slice host =
		colon ? slice_prefix(text, (size_t)(colon - text.data)) : SLICE("127.0.0.1");
	struct slice port = colon ? slice_skip(text, host.length + 1) : text;
	struct slice shown = text_excerpt(text);
	bool bracketed =
		host.length && host.data[host.length - 1] == ']' && slice_take_prefix(&host, "[");
	uint64_t number;

	host.length -= bracketed;
	if (!host.length || host.length >= sizeof(endpoint->host) || slice_has(host, ' ') ||
	    slice_has(host, '/') || (!bracketed && slice_has(host, ':')) ||
	    port.length >= sizeof(endpoint->port) || !slice_to_u64(port, &number) ||
	    number > UINT16_MAX)
		return status_fail(status, STATUS_INVALID,
				   "\"%.*s\" is not an address; write HOST:PORT, such as "
				   "127.0.0.1:9700 or [::1]:9700, with commas between several.",
				   SLICE_ARGS(shown));
	*slice_copy(endpoint->host, host) = '\0';
	*slice_copy(endpoint->port, port) = '\0';
	return true;
}

bool endpoint_next(struct slice *list, struct slice *text)
{
	while (keywords_next(list, text))
		if (!slice_is_any_case(*text, "none"))
			return true;
	return false;
}

bool host_is_address(struct slice host)
{
	char text[INET6_ADDRSTRLEN] = "";
	struct in6_addr unused;

	slice_copy(text, slice_prefix(host, sizeof(text) - 1));
	return inet_pton(AF_INET, text, &unused) == 1 || inet_pton(AF_INET6, text, &unused) == 1;
}
