/*
 * A network address as people write it: `host:port`, `[::1]:port`, or a port alone for loopback.
 * Any thread. It resolves nothing.
 */
#pragma once

#include "base/buffer.h"
#include "base/status.h"

struct endpoint {
	char host[256];
	char port[sizeof("65535")];
};

bool endpoint_parse(struct slice text, struct endpoint *endpoint, struct status *status);

/*
 * Takes the next address off a comma-separated list, skipping blank items and "none". False at the
 * end of the list.
 */
bool endpoint_next(struct slice *list, struct slice *text);

/* Whether the host is an IPv4 or IPv6 address, and not a name. */
bool host_is_address(struct slice host);
